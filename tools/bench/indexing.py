"""`ds index` on many small files, again when nothing has changed, and on one file."""

from pathlib import Path

from harness import Bench
from prose import Prose


def write_files(folder: Path, count: int) -> None:
    prose = Prose(count)
    for number in range(count):
        inner = folder / f"{number // 500:04}"
        if number % 500 == 0:
            inner.mkdir()
        (inner / f"note-{number}.txt").write_text(f"Note {number}\n{prose.text(4)}\n")


def small_files(bench: Bench, count: int) -> Path:
    return bench.input(f"small-files-{count}", lambda folder: write_files(folder, count))


def run(bench: Bench) -> None:
    count = bench.scaled(500_000)
    files = small_files(bench, count)
    state = bench.scratch / "state"
    index = [str(bench.ds), "index", "--stateDir", str(state), "--ocr", "false"]

    bench.warm(files)
    first = bench.time([*index, files], before=lambda: bench.fresh("state"), rounds=1, memory=True)
    bench.report(f"Index {count:,} text files of 0.6 kB", count / first.wall, "files/s", least=10_000)
    bench.report("  memory of all processes", first.memory / 1e6, "MB", most=400)
    find = bench.time(["find", files, "-printf", "%s %T@\n"], rounds=3)
    again = bench.time([*index, files], rounds=3)
    bench.report("  again, unchanged, against `find` with size and time", again.wall / find.wall, "times", most=2.5)

    one = bench.time([*index, files / "0000" / "note-0.txt"], before=lambda: bench.fresh("state"), rounds=9)
    bench.report("Index one small file into a new project", one.wall, "s", most=0.3)
