"""How `ds index` grows with cores and with input. It needs root, to profile and to empty the page cache."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import Bench, Command, Timing
from indexing import small_files
from leak import FULL_COUNT, files_in, leak, made

# Threads of which there is one a core.
PARALLEL_THREADS = ("ds-worker", "feeder", "lane", "shard")
# LMDB has one writer, so a feeder's time in it is serial. A feeder writes to nothing else.
IN_JOB_STORE = re.compile(r"liblmdb|_sys_(pwrite|writev|fdatasync)")


def index_command(bench: Bench, folder: Path, *options: str) -> Command:
    return [bench.ds, "index", "--stateDir", bench.scratch / "state", "--ocr", "false", *options, folder]


def measure_cores(bench: Bench, folder: Path) -> None:
    bench.warm(folder)
    for verb in ("extract", "index"):
        timings = []
        for cores in (1, 2):
            pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
            extract: Command = [bench.ds, "extract", "--ocr", "false", folder]
            command = extract if verb == "extract" else index_command(bench, folder)
            timings.append(bench.time([*pinned, *command], before=lambda: bench.fresh("state")))
        one, two = timings
        what = f"`ds {verb}` of the mixed set: two cores ({two.wall:.1f} s) against one"
        bench.report(what, one.wall / two.wall, "times", least=1.8)


def measure_serial_part(bench: Bench, what: str, folder: Path) -> None:
    profile = bench.scratch / "profile"
    bench.warm(folder)
    record = ["perf", "record", "--quiet", "-g", "--event", "cpu-clock", "--freq", "1000", "-o", str(profile)]
    bench.time([*record, *index_command(bench, folder)], before=lambda: bench.fresh("state"), rounds=1)
    script = ["perf", "script", "--input", str(profile), "--fields", "comm,ip,sym,dso", "--no-inline"]
    samples = [sample.split(maxsplit=1) for sample in subprocess.check_output(script, text=True).strip().split("\n\n")]
    serial = sum(
        thread not in PARALLEL_THREADS or (thread == "feeder" and bool(IN_JOB_STORE.search("".join(calls))))
        for thread, *calls in samples
    )
    bench.report(f"{what}: the serial part of the CPU time", 100 * serial / len(samples), "%", most=2)


def index_from_disk(bench: Bench, folder: Path) -> Timing:
    """The large inputs do not fit in the page cache, so no input starts there."""
    bench.fresh("state")
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    return bench.time(index_command(bench, folder), rounds=1, memory=True)


def compare_sizes(bench: Bench, what: str, small: Timing, large: Timing) -> None:
    bench.report(f"{what} ({small}; then {large}): time", large.wall / small.wall, "times", most=11)
    bench.report("  memory", large.memory / small.memory, "times", most=1.25)


def measure_bytes(bench: Bench, folder: Path) -> None:
    files, tenfold = files_in(folder), bench.fresh("tenfold")
    for copy in range(10):
        for file in files:
            # An ending that readers pass over gives each copy its own digest.
            ending = (b"\0" if file.suffix == ".gz" else b"\n") * copy
            (made(tenfold / str(copy) / file.parent.name) / file.name).write_bytes(file.read_bytes() + ending)
    size = sum(file.stat().st_size for file in files)
    small, large = index_from_disk(bench, folder), index_from_disk(bench, tenfold)
    compare_sizes(bench, f"Ten times the mixed set of {size / 1e9:.2f} GB", small, large)
    bench.report("  bytes read from disk, against the input's", large.read / (10 * size), "times", most=1.05)
    shutil.rmtree(tenfold)


def measure_files(bench: Bench) -> None:
    count = bench.scaled(500_000)
    few, many = small_files(bench, count), small_files(bench, 10 * count)
    measure_serial_part(bench, f"{count:,} files of 0.6 kB", few)
    compare_sizes(bench, f"Ten times {count:,} small files", index_from_disk(bench, few), index_from_disk(bench, many))


def run(bench: Bench) -> None:
    mixed = leak(bench, "second", bench.scaled(FULL_COUNT))
    measure_cores(bench, mixed)
    measure_serial_part(bench, "The mixed set", mixed)
    measure_bytes(bench, mixed)
    measure_files(bench)
