"""Installs and drives the programs that `ds` is timed beside."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, Timing, memory_samples, processes_of_session
from recoll import recoll
from tika_text import tika_command

KREUZBERG = "4.10.4"
# The collector with the best throughput, and a heap that is ample for the inputs but not left to fill the machine.
JVM_OPTIONS = ("-XX:+UseParallelGC", "-Xmx1g")
# As Recoll's manual advises for a large set, and without the stems and spelling lists that `ds` does not make.
RECOLL_SETTINGS = """
topdirs = {folder}
loglevel = 0
idxflushmb = 200
thrQSizes = 2 2 2
thrTCounts = {cores} {cores} 1
indexstemminglanguages =
noaspell = 1
textfilemaxmbs = -1
compressedfilemaxkbs = -1
"""

Texts = Iterator[tuple[str, str]]  # the path of a document's root, and the document's text


def tika_pipeline() -> Command:
    return tika_command("Pipeline", *JVM_OPTIONS)


def kreuzberg_pipeline(bench: Bench) -> Command:
    home = bench.cache / f"kreuzberg-{KREUZBERG}"
    if not (home / "bin" / "kreuzberg").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", f"kreuzberg=={KREUZBERG}"], check=True)
    return [home / "bin" / "python", Path(__file__).with_name("kreuzberg_driver.py")]


@dataclass
class WarmPeer:
    process: subprocess.Popen[str]

    def cpu_so_far(self) -> float:
        # proc(5): utime, stime, cutime and cstime are fields 14 to 17, and the name ends field 2.
        stats = (stat for stat, _ in processes_of_session(self.process.pid))
        return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")

    def extract(self, source: Path, output: Path) -> Timing:
        assert self.process.stdin and self.process.stdout
        cpu, start = self.cpu_so_far(), time.monotonic()
        with memory_samples(self.process.pid) as samples:
            print(source, output, sep="\t", file=self.process.stdin, flush=True)
            if "done\n" not in self.process.stdout:
                raise RuntimeError(f"{self.process.args!r} ended in {source}")
            wall = time.monotonic() - start
        return Timing(wall, self.cpu_so_far() - cpu, max(samples))


@contextmanager
def warm_peer(command: Command, log: Path) -> Iterator[WarmPeer]:
    pipe = subprocess.PIPE
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True, start_new_session=True) as process,
    ):
        yield WarmPeer(process)


def texts_in(json_lines: Path) -> Texts:
    with json_lines.open("rb") as lines:
        for document in map(json.loads, lines):
            yield document["path"], document["content"] or ""


def configure_recoll(home: Path, folder: Path) -> None:
    (home / "recoll.conf").write_text(RECOLL_SETTINGS.format(folder=folder, cores=len(os.sched_getaffinity(0))))
    (home / "mimeconf").write_text("[index]\napplication/x-tar = execm rcltar.py\n")


def recoll_texts(home: Path) -> Texts:
    query = recoll.connect(confdir=str(home)).query()
    query.execute("dir:/", fetchtext=True)
    for document in query:
        yield document.url.removeprefix("file://"), document.text or ""
