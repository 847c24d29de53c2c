"""`ds extract` and `ds index` beside Apache Tika, Kreuzberg and Recoll, with OCR off on every side."""

import os
import shlex
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Timing, median_of
from leak import FULL_COUNT, SMALL_COUNT, files_in, leak
from peer_programs import (
    Texts,
    WarmPeer,
    configure_recoll,
    kreuzberg_pipeline,
    recoll_texts,
    texts_in,
    tika_pipeline,
    warm_peer,
)
from words import words_of

EVERYTHING = ("--ocr", "false", "--maxContentLength", "-1")
WARM_UP_ROUNDS = 3
COMPARED_FILES = 300


@dataclass
class Result:
    timing: Timing
    words: dict[str, set[str]]  # by root, in a sample of the roots


def sampled_words(texts: Texts, source: Path) -> dict[str, set[str]]:
    step = max(1, len(files_in(source)) // COMPARED_FILES)
    words: dict[str, set[str]] = defaultdict(set)
    for path, text in texts:
        if zlib.crc32(os.fsencode(os.path.relpath(path, source))) % step == 0:
            words[path] |= words_of(" ".join(set(text.split())))
    return words


def share_of(wanted: Result, finder: Result) -> str:
    total = sum(map(len, wanted.words.values()))
    found = sum(len(words & finder.words.get(path, set())) for path, words in wanted.words.items())
    return f"{found / total:.1%}" if total else "none"


def compare(bench: Bench, what: str, ours: Result, peer: str, theirs: Result, least: float) -> None:
    words = f"ds has {share_of(theirs, ours)} of its words, and it has {share_of(ours, theirs)} of ours"
    unit = f"times (ds {ours.timing}; {peer} {theirs.timing}; {words})"
    bench.report(f"{what}, against {peer}", theirs.timing.wall / ours.timing.wall, unit, least=least)


def described(source: Path) -> str:
    files = files_in(source)
    return f"{len(files):,} files, {sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"


def extract_with_each(bench: Bench, peers: dict[str, WarmPeer], source: Path) -> dict[str, Result]:
    """The programs take turns, so that a slow spell of the machine falls on all."""
    timings: dict[str, list[Timing]] = defaultdict(list)
    command = [str(bench.ds), "extract", *EVERYTHING, str(source)]
    bench.warm(source)
    for _ in range(bench.rounds):
        timings["ds"].append(bench.time(command, rounds=1, output=bench.scratch / "ds", memory=True))
        for name, peer in peers.items():
            timings[name].append(peer.extract(source, bench.scratch / name))
    return {
        name: Result(median_of(each), sampled_words(texts_in(bench.scratch / name), source))
        for name, each in timings.items()
    }


def measure_families(bench: Bench, peers: dict[str, WarmPeer], folder: Path) -> None:
    for family in sorted(folder.iterdir()):
        results = extract_with_each(bench, peers, family)
        what = f"Extract {family.name}: {described(family)}"
        compare(bench, what, results["ds"], "Tika", results["Tika"], least=2)
        if any(results["Kreuzberg"].words.values()) or not any(results["ds"].words.values()):
            compare(bench, what, results["ds"], "Kreuzberg", results["Kreuzberg"], least=1)


def measure_mixed(bench: Bench, peers: dict[str, WarmPeer], folder: Path) -> Result:
    """Returns Tika's result."""
    results = extract_with_each(bench, peers, folder)
    ours, tika = results["ds"], results["Tika"]
    what = f"Extract the mixed set: {described(folder)}"
    compare(bench, what, ours, "Tika", tika, least=5)
    bench.report("  Tika's memory against ours", tika.timing.memory / ours.timing.memory, "times", least=5)
    compare(bench, what, ours, "Kreuzberg", results["Kreuzberg"], least=2)
    return tika


def measure_indexing(bench: Bench, folder: Path, tika: Result) -> None:
    state, home, exported = bench.scratch / "state", bench.scratch / "recoll", bench.scratch / "exported"
    bench.warm(folder)
    index = [str(bench.ds), "index", "--stateDir", str(state), *EVERYTHING, str(folder)]
    timing = bench.time(index, before=lambda: bench.fresh("state"), memory=True)
    bench.time([bench.ds, "export", "--stateDir", state], rounds=1, output=exported)
    ours = Result(timing, sampled_words(texts_in(exported), folder))
    what = f"Index the mixed set: {described(folder)}"
    compare(bench, what, ours, "Tika's extraction", tika, least=2)

    timing = bench.time(
        ["recollindex", "-c", home],
        before=lambda: configure_recoll(bench.fresh("recoll"), folder),
        env={"PATH": os.defpath},  # so that its helpers get Debian's Python, which has their modules
        memory=True,
    )
    compare(bench, what, ours, "Recoll", Result(timing, sampled_words(recoll_texts(home), folder)), least=5)


def measure_cold_start(bench: Bench, folder: Path) -> None:
    for family in ("mail/eml", "office/docx", "pdf/exported"):
        file = min(files_in(folder / family), key=lambda path: path.stat().st_size)
        request = shlex.quote(f"{file}\t{bench.scratch / 'Tika'}")
        tika = bench.time(["sh", "-c", f"echo {request} | {shlex.join(map(str, tika_pipeline()))}"], memory=True)
        ours = bench.time([bench.ds, "extract", *EVERYTHING, file], rounds=9, output=bench.scratch / "ds", memory=True)
        results = [
            Result(timing, sampled_words(texts_in(bench.scratch / name), file))
            for name, timing in (("ds", ours), ("Tika", tika))
        ]
        compare(bench, f"Extract one small {file.suffix} from a cold start", results[0], "Tika", results[1], least=20)


def run(bench: Bench) -> None:
    small, large = leak(bench, "first", SMALL_COUNT), leak(bench, "second", bench.scaled(FULL_COUNT))
    measure_cold_start(bench, large)
    with (
        warm_peer(tika_pipeline(), bench.cache / "tika.log") as tika,
        warm_peer(kreuzberg_pipeline(bench), bench.cache / "kreuzberg.log") as kreuzberg,
    ):
        peers = {"Tika": tika, "Kreuzberg": kreuzberg}
        for peer in [tika] * WARM_UP_ROUNDS + [kreuzberg]:
            peer.extract(small, bench.scratch / "warm-up")
        by_tika = {}
        for folder in (small, large):
            by_tika[folder] = measure_mixed(bench, peers, folder)
            measure_families(bench, peers, folder)
    for folder, result in by_tika.items():
        measure_indexing(bench, folder, result)
