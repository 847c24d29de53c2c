"""After a power cut the same command finishes the job, and a run that had ended has nothing left to lose."""

import os
import random
import re
import tempfile
from pathlib import Path

import pytest
from outcomes import differences, outcome, write_leak
from power_cuts import record_syncs, restore
from preloads import with_preloaded_workers
from programs import Ds

pytestmark = pytest.mark.once
CUTS = int(os.environ.get("DS_CUTS", 10))

PROJECT = "/state/local-datashare"
SHARDS = f"{PROJECT}/index/[-0-9a-f]+"
CACHE = "/artifacts/local-datashare"
DRAFT = f"{CACHE}/.drafts/[^/]+/[^/]+"
# Every sync that a run makes, by kind and path.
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
    "a document's folder": f"folder {CACHE}/../../[0-9a-f]+",
    "an original": f"file {DRAFT}/raw(.json)?",
    "pages": f"file {DRAFT}/(pages|structure).*",
    "a folder of pages": f"folder {DRAFT}/(pages|structure)",
    "a manifest": f"file {DRAFT}/manifest.json",
}


def is_sync_of(name, sync):
    return re.fullmatch(SYNCS[name], f"{sync.kind} {sync.path}")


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
    assert not run.harm(clean, repeat=False)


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
    assert [sync.path for sync in recorded[1] if not any(is_sync_of(name, sync) for name in SYNCS)] == []


def test_cuts_on_a_real_file_system_lose_nothing(recorded, mount_disk, in_memory):
    first, _, clean = recorded
    disk = mount_disk(in_memory / "disk", 24)
    run = Run(first.disk.parent / "leak", disk.path)
    for point in ("after-flush", "after-commit:4", "before-manifest:20", "after-entities:5", "never"):
        run.ds(*run.arguments, env={"DS_FAULT": point}, check=False)
        disk.cut_power()
    assert not run.harm(clean, repeat=False)
