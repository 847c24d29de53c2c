"""What every benchmark uses: a place for inputs, a way to time commands, and the table of results."""

import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]
FORKED_WITHOUT_EXEC = 0x40


@dataclass
class Timing:
    wall: float
    cpu: float
    memory: int  # the peak, in bytes, of all its processes together; 0 unless it was asked for
    read: int = 0  # bytes that came from a disk rather than the page cache
    spread: float = 0.0  # of the wall times, as a share of their median

    def __str__(self) -> str:
        spread = f" ±{self.spread / 2:.0%}" if self.spread else ""
        return f"{self.wall:.3g} s{spread}, {self.cpu:.3g} s CPU, {self.memory / 1e6:,.0f} MB"


def median_of(timings: Sequence[Timing]) -> Timing:
    walls = [timing.wall for timing in timings]
    wall = statistics.median(walls)
    cpu = statistics.median(timing.cpu for timing in timings)
    return Timing(
        wall, cpu, max(timing.memory for timing in timings), timings[0].read, (max(walls) - min(walls)) / wall
    )


def processes_of_session(leader: int) -> Iterator[tuple[list[str], str]]:
    """For each, the fields of /proc/PID/stat that follow its name, and /proc/PID/status."""
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.getsid(int(process)) == leader:
                stat = Path("/proc", process, "stat").read_text()
                yield stat.rpartition(")")[2].split(), Path("/proc", process, "status").read_text()


def memory_of_session(leader: int) -> int:
    """Resident memory without mapped files. Those, LMDB's among them, are page cache that the kernel can take back."""
    # Between fork and exec a process shows its parent's memory.
    statuses = (status for stat, status in processes_of_session(leader) if not int(stat[6]) & FORKED_WITHOUT_EXEC)
    lines = (line for status in statuses for line in status.splitlines())
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(("RssAnon", "RssShmem")))


@contextmanager
def memory_samples(leader: int) -> Iterator[list[int]]:
    samples, ended = [0], threading.Event()

    def watch() -> None:
        pause = 0.002
        while not ended.wait(pause):
            samples.append(memory_of_session(leader))
            pause = min(2 * pause, 0.1)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        ended.set()
        watcher.join()


def time_once(command: Command, output: Path | None, env: Mapping[str, str] | None, memory: bool) -> Timing:
    with open(output or os.devnull, "wb") as out, tempfile.TemporaryFile() as err:
        start = time.monotonic()
        process = subprocess.Popen(
            command, stdout=out, stderr=err, env={**os.environ, **(env or {})}, start_new_session=True
        )
        with memory_samples(process.pid) if memory else nullcontext([0]) as samples:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            err.seek(0)
            raise RuntimeError(f"{command} exited {process.returncode}: {err.read().decode(errors='replace')[-2000:]}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, max(samples), usage.ru_inblock * 512)


@dataclass
class Bench:
    build: Path
    cache: Path  # inputs and peers, kept between runs
    scratch: Path  # emptied after each benchmark
    scale: float  # 1 is the full size
    rounds: int
    missed: list[str] = field(default_factory=list)

    @property
    def ds(self) -> Path:
        return self.build / "ds"

    def scaled(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills once. Its name must tell its size."""
        folder = self.cache / "inputs" / name
        if not folder.exists():
            unfinished = folder.with_name(name + ".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(folder)
            os.sync()
        return folder

    def warm(self, path: Path) -> None:
        """Reads the input, so that no run pays for the disk on behalf of a later one."""
        subprocess.run(["find", path, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL, check=True)

    def fresh(self, name: str) -> Path:
        """An empty folder."""
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def time(
        self,
        command: Command,
        *,
        before: Callable[[], object] | None = None,
        rounds: int | None = None,
        output: Path | None = None,
        env: Mapping[str, str] | None = None,
        memory: bool = False,
    ) -> Timing:
        """Medians over the rounds. `before` runs, untimed, ahead of each."""
        timings = []
        for _ in range(rounds or self.rounds):
            if before:
                before()
            timings.append(time_once(command, output, env, memory))
        return median_of(timings)

    def report(
        self, what: str, value: float, unit: str, *, least: float | None = None, most: float | None = None
    ) -> None:
        """Prints a row of the table."""
        target = f"at least {least:,g}" if least is not None else f"at most {most:,g}" if most is not None else ""
        if (least is not None and value < least) or (most is not None and value > most):
            self.missed.append(what)
            target += ": missed"
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        print(f"| {what} | {shown} {unit} | {target} |", flush=True)
