"""After a power cut the same command finishes the job, and a run that had ended has nothing left to lose."""

import operator
import os
import random
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest
from outcomes import differences, outcome, write_leak
from power_cuts import early_renames, record_syncs, restore
from preloads import with_preloaded_workers
from programs import Ds
from samples import pdf, zip_of

pytestmark = pytest.mark.once
CUTS = int(os.environ.get("DS_CUTS", 10))

PROJECT = "/state/local-datashare"
SHARDS = f"{PROJECT}/index/[-0-9a-f]+"
CACHE = "/artifacts/local-datashare"
DRAFT = f"{CACHE}/.drafts/[^/]+/[^/]+"
# Every sync that a run makes on a disk where it does not use syncfs, by kind and path.
SYNCS = {
    "the folder above state and artifacts": "folder ",
    "the state folder": "folder /state",
    "the project's folder": f"folder {PROJECT}",
    "the project's notes": f"file {PROJECT}/project.ini.*",
    "the job store's folder": f"folder {PROJECT}/jobs",
    "the job store": f"(file|range) {PROJECT}/jobs/data.mdb",
    "the index's folder": f"folder {PROJECT}/index",
    "the index's format": f"file {PROJECT}/index/format.*",
    "the shards' folder": f"folder {SHARDS}",
    "the shards": rf"file {SHARDS}/\d+.db",
    "the shards' logs": rf"file {SHARDS}/\d+.db-(wal|journal)",
    "the artifact folder": "folder /artifacts",
    "the project's artifact folder": f"folder {CACHE}",
    "the first level of ids": f"folder {CACHE}/..",
    "the second level of ids": f"folder {CACHE}/../..",
    "a draft's folder": f"folder {DRAFT}",
    "an original": f"file {DRAFT}/raw(.json)?",
    "pages": f"file {DRAFT}/(pages|structure).*",
    "a folder of pages": f"folder {DRAFT}/(pages|structure)",
    "a manifest": f"file {DRAFT}/manifest.json",
}
# Those of a document that has a folder already.
CHANGE_SYNCS = {
    "a document's folder": f"folder {CACHE}/../../[0-9a-f]+",
    "a manifest that withdraws entries": f"file {DRAFT}/manifest.json.shorter",
    "a manifest that adds entries": f"file {DRAFT}/manifest.json.next",
}
# Only a file system without a journal needs this one.
KNOWN_SYNCS = SYNCS | CHANGE_SYNCS | {"the folder of drafts": f"folder {CACHE}/.drafts/[^/]+"}


def is_sync_of(name, sync):
    return re.fullmatch(KNOWN_SYNCS[name], f"{sync.kind} {sync.path}")


class Run:
    """No stage looks through the index for work, so nothing that a cut loses is mended by chance."""

    def __init__(self, leak, disk):
        self.ds, self.disk = Ds(disk / "state"), disk
        self.arguments = ["stage", "run", "--stages", "SCAN,INDEX,NLP,ARTIFACT", "--dataDir", leak, "--shards", 2]
        self.arguments += ["--nlpPipeline", "EMAIL", "--artifactDir", disk / "artifacts"]

    def outcome(self):
        # The notes are how `project delete` finds the artifacts.
        notes = [path.read_text().replace(str(self.disk), "") for path in self.ds.state.glob("*/project.ini")]
        return outcome(self.ds, artifacts=self.disk / "artifacts") | {"notes": notes}

    def harm(self, clean, repeat):
        try:
            if repeat:
                self.ds(*self.arguments)
            else:
                # Their removal is not synced, since the next run would remove them.
                shutil.rmtree(f"{self.disk}{CACHE}/.drafts", ignore_errors=True)
            return differences(self.outcome(), clean)
        except AssertionError as error:
            return str(error)


@pytest.fixture(scope="module")
def recorded():
    """A run, its syncs in order, and its outcome."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = Path(name)
        (folder / "disk").mkdir()
        run = Run(write_leak(folder / "leak"), folder / "disk")
        program = with_preloaded_workers(folder / "programs", "hurry")
        yield run, record_syncs(run.ds, run.arguments, run.disk, ["hurry"], program=program), run.outcome()


def test_a_cut_after_the_end_loses_nothing(recorded):
    run, syncs, clean = recorded
    restore(run.disk, syncs)
    assert not run.harm(clean, repeat=False) and not early_renames(syncs)


def test_after_a_cut_at_any_sync_the_same_command_finishes(recorded):
    run, syncs, clean = recorded
    # Nearly all syncs are of artifacts, so a cut first picks its kind of sync.
    kinds = [[n for n, sync in enumerate(syncs) if is_sync_of(name, sync)] for name in SYNCS]
    commits = [n for n, sync in enumerate(syncs) if sync.kind == "range"]
    chance = random.Random(1)
    for number in range(CUTS):
        last = chance.choice(commits if number % 2 else chance.choice(kinds))
        restore(run.disk, syncs[: last + 1])
        assert not run.harm(clean, repeat=True), f"after sync {last} of {len(syncs)}, of {syncs[last].path}"


@pytest.mark.parametrize("name", SYNCS)
def test_a_cut_does_harm_without_the_sync_of(recorded, name):
    run, syncs, clean = recorded

    def moments():
        """The end, and then each commit from the last back."""
        yield len(syncs)
        yield from [n + 1 for n, sync in enumerate(syncs) if sync.kind == "range"][::-4]

    for moment in moments():
        restore(run.disk, [sync for sync in syncs[:moment] if not is_sync_of(name, sync)])
        if run.harm(clean, repeat=moment < len(syncs)):
            return
    pytest.fail("nothing depends on it")


def test_no_sync_is_missing_from_that_list(recorded):
    syncs = [sync for sync in recorded[1] if sync.kind != "rename"]
    assert [sync.path for sync in syncs if not any(is_sync_of(name, sync) for name in KNOWN_SYNCS)] == []


class History:
    """Commands that make a long book's artifacts, add to them and replace them; and one in which INDEX makes some."""

    def __init__(self, folder, syncfs):
        for name in ("disk", "leak", "more"):
            (folder / name).mkdir(parents=True)
        (folder / "leak" / "book.pdf").write_bytes(pdf(*[f"page {n}" for n in range(150)]))
        (folder / "more" / "a.zip").write_bytes(zip_of({"b.txt": b"words"}))
        self.run = run = Run(folder / "leak", folder / "disk")
        self.syncs, self.steps = [], []
        for options in (
            ["--stages", "SCAN,INDEX,ARTIFACT", "--maxContentLength", 1200, "--artifacts", "structure"],
            ["--stages", "ENQUEUEIDX,ARTIFACT", "--artifactsForce", "true"],
            ["--stages", "SCAN,INDEX,ARTIFACT"],
            ["--stages", "SCAN,INDEX", "--dataDir", folder / "more", "--artifacts", "raw"],
        ):
            arguments, start = [*run.arguments, *options], len(self.syncs)
            self.syncs += record_syncs(run.ds, arguments, run.disk, syncfs_tree=syncfs and run.disk / "artifacts")
            self.steps.append((arguments, range(start, len(self.syncs)), run.outcome()))

    def suffers_without(self, is_left_out):
        for _, numbers, clean in self.steps:
            syncs = [sync for sync in self.syncs[: numbers.stop] if not is_left_out(sync)]
            restore(self.run.disk, syncs)
            if early_renames(syncs) or self.run.harm(clean, repeat=False):
                return True
        return False


@pytest.fixture(scope="module")
def histories():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        yield {way: History(Path(name, way), way == "syncfs") for way in ("fsync", "syncfs")}


@pytest.mark.parametrize("way", ["fsync", "syncfs"])
def test_a_cut_while_artifacts_change_loses_nothing(histories, way):
    history = histories[way]
    run, syncs = history.run, history.syncs
    assert not history.suffers_without(lambda _: False)
    for run.arguments, numbers, clean in history.steps:
        for last in numbers:
            if syncs[last].kind in ("range", "syncfs") or is_sync_of("a document's folder", syncs[last]):
                restore(run.disk, syncs[: last + 1])
                assert not run.harm(clean, repeat=True), f"after sync {last}, of {syncs[last].path}"


@pytest.mark.parametrize("name", CHANGE_SYNCS)
def test_a_cut_harms_changing_artifacts_without_the_sync_of(histories, name):
    assert histories["fsync"].suffers_without(lambda sync: is_sync_of(name, sync))


def test_a_cut_does_harm_without_each_syncfs(histories):
    history = histories["syncfs"]
    steps = [
        [history.syncs[n] for n in numbers if history.syncs[n].kind == "syncfs"] for _, numbers, _ in history.steps
    ]
    needed = [[history.suffers_without(partial(operator.is_, sync)) for sync in step] for step in steps]
    # When entries are withdrawn, the sync of the shorter manifest also covers the drafts.
    assert needed == [[True] * 2, [True] * 3, [False] + [True] * 4, []]


def test_what_a_killed_run_published_is_synced_before_it_is_skipped(in_memory):
    for name in ("disk", "leak"):
        (in_memory / name).mkdir()
    (in_memory / "leak" / "a.zip").write_bytes(zip_of({"b.txt": b"words"}))
    run = Run(in_memory / "leak", in_memory / "disk")
    tree = {"syncfs_tree": run.disk / "artifacts"}
    syncs = record_syncs(run.ds, [*run.arguments, "--stages", "SCAN,INDEX"], run.disk, **tree)
    run.arguments += ["--stages", "ENQUEUEIDX,ARTIFACT"]
    syncs += record_syncs(run.ds, run.arguments, run.disk, fault="before-manifest:2", **tree)
    syncs += record_syncs(run.ds, run.arguments, run.disk, **tree)
    clean = run.outcome()
    restore(run.disk, syncs)
    assert not run.harm(clean, repeat=False)


def test_cuts_on_a_real_file_system_lose_nothing(recorded, mount_disk, in_memory):
    first, _, clean = recorded
    disk = mount_disk(in_memory / "disk", 24)
    run = Run(first.disk.parent / "leak", disk.path)
    for point in ("after-flush", "after-commit:4", "before-manifest:20", "after-entities:5", "never"):
        run.ds(*run.arguments, env={"DS_FAULT": point}, check=False)
        disk.cut_power()
    assert not run.harm(clean, repeat=False)
