"""OCR beside Tesseract as Datashare runs it: a process for each picture, page segmentation mode 1, one thread.

Tesseract is told each page's language, and ds is not. Words are compared in lower case, in any order; each Chinese
character is a word.
"""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import Bench
from ocr_samples import PAGES, SMALL, save_samples

# The thresholds in the code were chosen on seed 1.
SEED = 2

# Each needs these flags of /proc/cpuinfo.
KERNELS = {"avx512-vnni": {"avx512_vnni"}, "avx2": {"avx2"}, "portable": set()}


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", re.sub(r"-\n+", "", text).lower()))


@dataclass
class Reading:
    cpu: float = 0
    texts: dict[str, str] = field(default_factory=dict)
    gaps: int = 0


@dataclass
class Samples:
    folder: Path
    truths: dict[str, str]
    tesseract: Reading

    def right(self, reading: Reading, name: str) -> int:
        return (words(self.truths[name]) & words(reading.texts[name])).total()

    def recall(self, reading: Reading, kind: str = "") -> float:
        names = [name for name in self.truths if name.startswith(kind)]
        return 100 * sum(self.right(reading, n) for n in names) / sum(words(self.truths[n]).total() for n in names)

    def precision(self, reading: Reading) -> float:
        given = sum(words(text).total() for text in reading.texts.values())
        return 100 * sum(self.right(reading, name) for name in self.truths) / max(given, 1)

    def lost(self, reading: Reading) -> int:
        """Pictures in which Tesseract finds a true word, and this reading none."""
        return sum(self.right(self.tesseract, name) > 0 and not self.right(reading, name) for name in self.truths)


def read_with_tesseract(bench: Bench, folder: Path, languages: dict[str, str]) -> Reading:
    reading, output = Reading(), bench.scratch / "text"
    for name, language in languages.items():
        command = ["tesseract", str(folder / name), "-", "--psm", "1", "-l", language]
        reading.cpu += bench.time(command, rounds=1, output=output, env={"OMP_THREAD_LIMIT": "1"}).cpu
        reading.texts[name] = output.read_text()
    return reading


def prepare(bench: Bench, title: str, kinds: list[str], count: int) -> Samples:
    def make(folder: Path) -> None:
        (folder / "pictures").mkdir()
        truths, languages = {}, {}
        for kind in kinds:
            for path, sample in save_samples(folder / "pictures", kind, count, SEED):
                truths[path.name], languages[path.name] = sample.text, sample.language
        (folder / "known.json").write_text(json.dumps({"truths": truths, "languages": languages}))

    folder = bench.input(f"ocr-pictures-{title}-{SEED}-{count}", make)
    known, pictures = json.loads((folder / "known.json").read_text()), folder / "pictures"
    bench.warm(pictures)
    return Samples(pictures, known["truths"], read_with_tesseract(bench, pictures, known["languages"]))


def read(bench: Bench, samples: Samples, kernel: str) -> Reading:
    output = bench.scratch / "documents"
    timing = bench.time([bench.ds, "extract", samples.folder], output=output, env={"DS_WORKER_OCR_KERNEL": kernel})
    documents = [json.loads(line) for line in output.read_bytes().splitlines()]
    texts = {Path(document["path"]).name: document["content"] for document in documents}
    return Reading(timing.cpu, texts, sum(document["ds"]["state"] != "read" for document in documents))


def compare(bench: Bench, title: str, samples: Samples, least_ratio: float) -> Reading:
    flags = set(Path("/proc/cpuinfo").read_text().split())
    readings = {kernel: read(bench, samples, kernel) for kernel, needed in KERNELS.items() if needed <= flags}
    theirs, count = samples.tesseract, len(samples.truths)
    bench.report(f"OCR, {count} {title}: Tesseract's CPU for each", 1000 * theirs.cpu / count, "ms")
    bench.report(f"OCR, {title}: Tesseract's recall", samples.recall(theirs), "%")
    bench.report(f"OCR, {title}: Tesseract's precision", samples.precision(theirs), "%")
    best = next(iter(readings.values()))
    for kernel, ours in readings.items():
        what = f"OCR, {title}, {kernel}:"
        ratio = theirs.cpu / ours.cpu
        bench.report(f"{what} less CPU than Tesseract", ratio, "times", least=least_ratio if ours is best else None)
        bench.report(f"{what} recall", samples.recall(ours), "%", least=round(samples.recall(theirs) - 0.3, 1))
        bench.report(f"{what} precision", samples.precision(ours), "%", least=round(samples.precision(theirs) - 0.3, 1))
    bench.report(f"OCR, {title}: read by Tesseract alone", samples.lost(best), "pictures", most=0)
    bench.report(f"OCR, {title}: gaps", best.gaps, "pictures")
    return best


def run(bench: Bench) -> None:
    subprocess.run([Path(__file__).parents[1] / "setup", "tools/bench/ocr_packages"], check=True)
    pages = prepare(bench, "pages", list(PAGES), bench.scaled(4))
    ours = compare(bench, "pages", pages, least_ratio=3)
    for kind in PAGES:
        theirs = pages.recall(pages.tesseract, f"{kind}-")
        bench.report(f"OCR, {kind}: recall (Tesseract's is {theirs:.1f})", pages.recall(ours, f"{kind}-"), "%")
    compare(bench, "small pictures", prepare(bench, "small", list(SMALL), bench.scaled(60)), least_ratio=8)
