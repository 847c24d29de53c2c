"""Projects keep apart, and a run notices when its own store goes."""

import os
import re
import shutil
import signal

import pytest
from backends import on_redis
from preloads import stopped_worker, with_first_worker_stopped
from programs import wait_until


def test_what_one_project_has_done_is_not_done_for_another_with_the_same_report(ds, data, redis):
    options = ["--reportName", "shared", *on_redis(redis.address)]
    (data / "a.txt").write_text("wanted")
    for project in ("one", "two"):
        ds("index", data, "-P", project, *options)
        assert len(ds.search("wanted", "-P", project)) == 1


def test_deleting_a_project_leaves_the_redis_keys_of_others(ds, data, redis):
    (data / "a.bin").write_bytes(bytes(range(256)))
    redis.ask("SET", "leak:foreign", "kept")
    options = on_redis(redis.address)
    ds("index", data, "-P", "leak-2", "--queueName", "own", *options)
    ds("stage", "run", "--stages", "SCAN", "-d", data, "-P", "leak-2", *options)

    def keys():
        return {key for key in redis.ask("KEYS", "*").split() if not key.startswith(("ds:owner", "ds:leases"))}

    before, dump = keys(), ds.store("dump", "-P", "leak-2", *options).stdout
    ds("index", data, "-P", "leak", "--queueName", "leak", *options)
    assert keys() > before
    ds("project", "delete", "leak", "--yes", "--queueName", "leak", *options)
    assert keys() == before and ds.store("dump", "-P", "leak-2", *options).stdout == dump


def test_a_second_machine_that_would_make_other_ids_is_refused(ds, data, redis):
    options = on_redis(redis.address)
    (data / "stuck.txt").write_text("first")
    ds.start("index", data, "--digestProjectName", "one", *options, env={"DS_WORKER_FAULT": "hang:stuck.txt"})
    wait_until(lambda: "stuck.txt" in ds("status", *options, check=False).stdout)
    for other in (["--digestProjectName", "two"], ["--noDigestProject"], ["--digestAlgorithm", "MD5"]):
        refused = ds("stage", "run", "--stages", "INDEX", *other, *options, check=False)
        assert refused.returncode == 1 and "the ids of project" in refused.stderr


@pytest.mark.parametrize("part", ["index", "jobs"])
def test_a_store_that_is_deleted_in_a_run_ends_it_and_a_rerun_completes(ds, data, tmp_path, part):
    for word in ("first", "second"):
        (data / f"{word}.txt").write_text(word)
    process = ds.start("index", data, "--parallelism", 1, program=with_first_worker_stopped(tmp_path / "programs"))
    worker = stopped_worker(process)
    shutil.rmtree(ds.state / "local-datashare" / part)
    os.kill(worker, signal.SIGCONT)
    assert re.search(b"deleted|vanished", process.communicate()[1]) and process.returncode == 1
    ds("index", data)
    assert sorted(d["content"] for d in ds.export()) == ["first", "second"]


def test_a_report_says_when_its_job_store_knows_nothing_of_the_index(ds, data):
    (data / "a.bin").write_bytes(bytes(range(256)))
    ds("index", data, "--queueType", "MEMORY")
    report = ds("report")
    assert "--queueType" in report.stderr and "no gaps" not in report.stdout
    ds("index", data)
    assert ds("report").stderr == "" and ds.gaps() == {"a.bin": "unsupported"}
