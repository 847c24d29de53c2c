"""However a run ends, the same command finishes it with the documents of one that was never interrupted."""

import os
import signal

import pytest
from campaign import Campaign, Site
from interruptions import start_stuck
from outcomes import differences, outcome
from preloads import stopped_worker, with_first_worker_stopped
from programs import is_alive, wait_until, workers_of
from samples import mbox, plain_mail, zip_of


@pytest.mark.once
def test_a_short_campaign_of_kills_changes_no_result(in_memory, redis):
    Campaign(in_memory, seed=1).play_until_each_stage_is_hit([Site(in_memory), Site(in_memory, redis)])


@pytest.mark.parametrize(
    "point", ["after-claim:2", "after-reserve", "after-write:50", "before-flush", "after-flush", "after-commit:2"]
)
def test_a_kill_at_each_fault_point_loses_nothing(ds, mixed_leak, point):
    folder, clean = mixed_leak
    assert ds("index", folder, env={"DS_FAULT": point}, check=False).returncode == -signal.SIGKILL
    ds("index", folder)
    assert not differences(outcome(ds), clean)


def test_scanidx_does_not_pass_off_a_copy_whose_job_was_cut_short(ds, data):
    for name in ("a.txt", "b.txt"):
        (data / name).write_text("same")
    ds("stage", "run", "--stages", "SCAN", "--dataDir", data)
    index = ["stage", "run", "--stages", "SCANIDX,INDEX", "--dataDir", data, "--parallelism", 1]
    assert ds(*index, env={"DS_FAULT": "after-flush"}, check=False).returncode == -signal.SIGKILL
    ds(*index)
    assert ds.totals()["files"]["duplicates"] == 1
    (data / "b.txt").write_text("edited")
    ds("index", data)
    assert len(ds.search("edited")) == 1


def test_a_killed_worker_costs_no_artifact(ds, data, tmp_path):
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"words"}))
    ds("index", data)
    stages = ["--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", "extractionLevel:0", "--parallelism", 1]
    program = with_first_worker_stopped(tmp_path / "programs")
    process = ds.start("stage", "run", *stages, "--artifactDir", tmp_path / "cache", program=program)
    os.kill(stopped_worker(process), signal.SIGKILL)
    assert b" 0 failed" in process.communicate()[1]
    assert [path.read_text() for path in tmp_path.glob("cache/**/raw")] == ["words"]


def test_the_artifacts_of_a_mailbox_are_shared_out_as_jobs(ds, data, in_memory):
    (data / "box.mbox").write_bytes(mbox(map(plain_mail, range(100))))
    ds("index", data)
    command = ["stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", "extractionLevel:0"]
    ds(*command, "--artifactDir", in_memory, env={"DS_FAULT": "before-manifest:2"}, check=False)
    assert ds.status()["queued"] + ds.status()["claimed"] == 100
    ds(*command, "--artifactDir", in_memory)
    assert len(list(in_memory.glob("**/raw"))) == 100


def start_stuck_alone(ds, data):
    (data / "stuck.txt").write_text("never read")
    return start_stuck(ds, "index", data, "--parallelism", 1)


def test_no_worker_outlives_its_supervisor(ds, data):
    process = start_stuck_alone(ds, data)
    (worker,) = workers_of(process)
    process.kill()
    wait_until(lambda: not is_alive(worker))


def test_an_interrupt_commits_what_is_done(ds, data):
    for name in ("a.txt", "b.txt"):
        (data / name).write_text(f"text of {name}")
    process = start_stuck_alone(ds, data)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) != 0
    dates = ds.dates()
    ds("index", data)
    assert ds.written_since(dates) == ["stuck.txt"] and ds.gaps() == {}
