"""Projects of many small documents at two sizes, and how a command's cost grows from one to the other. The
scale applies to the large one."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Bench, Command
from prose import Prose

SMALL, LARGE = 10_000, 1_000_000
MOST_GROWTH = 1.5
SAMPLE = "sample"
SAMPLE_DOCUMENTS = 1000


def write_mailbox(path: Path, numbers: range, prose: Prose) -> None:
    with path.open("wb") as box:
        for number in numbers:
            box.write(b"From a@example.org Mon Apr  1 10:00:00 2019\n" + prose.mail(number) + b"\n")


def note(number: int, prose: Prose) -> tuple[str, bytes]:
    """A name and bytes. One in fifty is a damaged PDF, which becomes a gap."""
    if number % 50 == 0:
        return f"{number}.pdf", b"%%PDF-1.7\n%%%d\n" % number
    return f"{number}.txt", f"Note {number} for clerk{number % 900}@example.org\n{prose.text(2)}\n".encode()


def write_zip(path: Path, numbers: range, prose: Prose) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for number in numbers:
            archive.writestr(*note(number, prose))


def write_loose(folder: Path, numbers: range, prose: Prose) -> None:
    """Every tenth file has a copy."""
    folder.mkdir()
    for number in numbers:
        name, data = note(number, prose)
        (folder / name).write_bytes(data)
        if number % 10 == 1:
            (folder / f"copy of {name}").write_bytes(data)


def write_tree(folder: Path, numbers: range, prose: Prose) -> None:
    """A quarter in one mailbox, a twentieth in loose files, and the rest in zips of 500."""
    folder.mkdir()
    mail, loose = len(numbers) // 4, len(numbers) // 20
    write_mailbox(folder / "mail.mbox", numbers[:mail], prose)
    for write, share, suffix in (
        (write_loose, numbers[mail : mail + loose], ""),
        (write_zip, numbers[mail + loose :], ".zip"),
    ):
        for start in range(0, len(share), 500):
            write(folder / f"{share[start]}{suffix}", share[start : start + 500], prose)


def write_files(folder: Path, documents: int) -> None:
    prose = Prose(documents)
    write_tree(folder / SAMPLE, range(SAMPLE_DOCUMENTS), prose)
    write_tree(folder / "rest", range(SAMPLE_DOCUMENTS, documents), prose)


@dataclass
class Project:
    documents: int
    files: Path
    state: Path

    @property
    def name(self) -> str:
        return f"project-{self.documents}"

    @property
    def address(self) -> Command:
        return ["--stateDir", self.state, "-P", self.name]


class Projects:
    """Indexes both projects, which is the first thing that it reports."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.both: list[Project] = []
        for documents in (SMALL, max(bench.scaled(LARGE), 2 * SMALL)):
            files = bench.input(f"project-{documents}", partial(write_files, documents=documents))
            bench.warm(files)
            self.both.append(Project(documents, files, bench.fresh(f"state-{documents}")))
        self.measure("`ds index`", lambda project: [bench.ds, "index", project.files, "--ocr", "false"])

    def measure(
        self, what: str, command: Callable[[Project], Command], *, constant: bool = False, rounds: int = 1
    ) -> None:
        """A `constant` job is the same in both projects; any other grows with the documents."""
        timings = [
            self.bench.time([*command(project), *project.address], rounds=rounds, memory=True) for project in self.both
        ]
        for project, timing in zip(self.both, timings, strict=True):
            unit = f"s ({timing.cpu:.3g} s of CPU), {timing.memory / 1e6:.0f} MB"
            self.bench.report(f"{what}, {project.documents:,} documents", timing.wall, unit)
        growth = timings[1].wall / timings[0].wall
        if not constant:
            growth *= self.both[0].documents / self.both[1].documents
        self.bench.report("  growth in time" + ("" if constant else " a document"), growth, "times", most=MOST_GROWTH)

    def measure_stages(self, what: str, stages: str, *options: str) -> None:
        self.measure(what, lambda _: [self.bench.ds, "stage", "run", "--stages", stages, *options])

    def measure_artifacts(self, what: str, *options: str, constant: bool = False) -> None:
        command: Command = [self.bench.ds, "stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", *options]
        self.measure(what, lambda project: [*command, "--artifactDir", project.state / "artifacts"], constant=constant)
