"""A PST of half a million messages: how soon it opens, its rate, and its memory with many workers."""

import subprocess
import time
from pathlib import Path

from harness import Bench


def seconds_to_first_document(command: list[str | Path]) -> float:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        return time.monotonic() - start


def run(bench: Bench) -> None:
    count = bench.scaled(500_000)
    folder = bench.input(
        f"pst-{count}", lambda made: subprocess.check_call([bench.build / "pst_maker", str(count), made / "a.pst"])
    )
    bench.warm(folder)
    name = f"PST of {count:,} messages"
    extract: list[str | Path] = [bench.ds, "extract", folder]
    bench.report(f"{name}: first document after", seconds_to_first_document(extract), "s", most=2)

    output = bench.fresh("outlook") / "documents.jsonl"
    timing = bench.time(extract, output=output)
    with output.open("rb") as lines:
        messages = sum(b'"extractionLevel":1,' in line for line in lines)
    bench.report(f"{name}: messages read", messages, "messages", least=count, most=count)
    bench.report(f"{name}: rate of one core", count / timing.cpu, "messages/s", least=2500)
    bench.report(f"{name}: cores in use", timing.cpu / timing.wall, "cores")
    crowded = bench.time([*extract, "--parallelism", "16"], rounds=1, memory=True)
    bench.report(f"{name}: memory with 16 workers", crowded.memory / 1e6, "MB")
