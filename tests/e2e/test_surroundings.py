"""A fault of the machine stops a run or slows it, says why, and is never charged to a document."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from outcomes import differences, files_in, outcome, write_leak
from preloads import has_paused, preload, stopped_worker, with_first_worker_stopped
from programs import BUILD, Ds
from samples import mbox, pdf, plain_mail, scan, zip_of

pytestmark = pytest.mark.once
YEARS = 10 * 365 * 24 * 3600


def assert_stops_for_room(run, place):
    assert run.returncode == 1 and str(place) in run.stderr, run.stderr
    assert "No space left" in run.stderr or "disk is full" in run.stderr, run.stderr


def test_a_state_disk_that_fills_at_any_point_stops_the_run(ds, mixed_leak, mount_disk, in_memory):
    folder, clean = mixed_leak
    disk = mount_disk(in_memory / "disk")
    ds.state = disk.path / "state"
    for kilobytes in (0, 12, 160, 260, 600):
        ballast = disk.fill(leaving=kilobytes << 10)
        assert_stops_for_room(ds("index", folder, check=False), ds.state)
        ballast.unlink()
        ds("index", folder)
        assert not differences(outcome(ds), clean)
        shutil.rmtree(ds.state)


@pytest.mark.parametrize("place", ["jobs", "index", "spool"])
def test_a_full_disk_under_one_part_of_the_state_stops_the_run(ds, data, mount_disk, in_memory, place):
    ds.state = in_memory / "state"
    disk = mount_disk(ds.state / "local-datashare" / place)
    (disk.path / "lost+found").rmdir()
    ds("index", data)
    write_notes(data, 300)
    (data / "a.zip").write_bytes(zip_of({"b.zip": zip_of({"c.txt": b"spooled", "pad.txt": b" " * (17 << 20)}, 0)}))
    ballast = disk.fill(leaving=16 << 10)
    assert_stops_for_room(ds("index", data, "--spoolSize", "1G", check=False), ds.state)
    ballast.unlink()
    ds("index", data)
    assert ds.gaps() == {} and len(ds.export()) == 304


@pytest.mark.parametrize("stages", [["SCAN,INDEX,ARTIFACT"], ["SCAN,INDEX", "--artifacts", "raw"]], ids=" ".join)
def test_a_full_artifact_disk_stops_the_run(ds, mixed_leak, mount_disk, in_memory, stages):
    disk = mount_disk(in_memory / "disk")
    command = ["stage", "run", "--dataDir", mixed_leak[0], "--stages", *stages, "--artifactDir"]
    ds(*command, in_memory / "clean", "--stateDir", in_memory / "other")
    for kilobytes in (0, 300):
        ballast = disk.fill(leaving=kilobytes << 10)
        assert_stops_for_room(ds(*command, disk.path, check=False), disk.path)
        ballast.unlink()
    ds(*command, disk.path)
    assert files_in(disk.path) == files_in(in_memory / "clean")
    assert outcome(ds)["gaps"] == mixed_leak[1]["gaps"]


def test_a_full_disk_leaves_no_short_copy_of_an_original(ds, data, mount_disk, in_memory):
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"evidence " * 50000}))
    ds("index", data)
    disk = mount_disk(in_memory / "disk")
    disk.fill(leaving=100 << 10)
    for selection in ([ds.documents()["b.txt"]["id"]], ["--query", "evidence"]):
        assert_stops_for_room(ds("get", *selection, "-o", disk.path, check=False), disk.path)
        assert not list(disk.path.glob("*b.txt"))


def test_every_command_fails_when_its_output_cannot_be_written(ds, data, tmp_path):
    (data / "a.txt").write_text("Ada Lovelace, ada@example.org")
    (data / "b.bin").write_bytes(bytes(range(256)))
    (tmp_path / "names").write_text("Ada Lovelace\n")
    ds("stage", "run", "--stages", "SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL", "--dataDir", data)
    wanted = ds.documents()["a.txt"]["id"]
    commands = [["export"], ["extract", data], ["search", "ada"], ["match", tmp_path / "names"], ["entities"]]
    commands += [["show", wanted], ["get", wanted], ["report"], ["report", "--csv"], ["status"], ["project", "list"]]
    with open("/dev/full", "w") as full:
        runs = [ds(*command, stdout=full, check=False) for command in commands]
        runs.append(ds.store("dump", stdout=full, check=False))
    assert [run for run in runs if run.returncode != 1 or "No space left" not in run.stderr] == []


def test_a_read_error_is_no_document_and_the_next_run_tries_again(ds, mount_disk, in_memory):
    disk = mount_disk(in_memory / "disk", 16)
    (disk.path / "a.txt").write_text("behind a bad sector")
    mend = disk.spoil()
    ds("index", disk.path)
    assert ds.gaps() == {"a.txt": "unreadable"} and ds.export() == []
    mend()
    ds("index", disk.path)
    assert ds.gaps() == {} and len(ds.search("sector")) == 1


def write_notes(folder, count):
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"note {number}")


def assert_stops_for_disk(code, messages, disk):
    assert code == 1 and f"the disk at {disk.path} fails every read" in messages, messages


def test_a_long_row_of_bad_files_is_only_gaps_while_their_disk_reads_another(ds, mount_disk, in_memory):
    disk = mount_disk(in_memory / "disk", 16)
    disk.write_sound("z.txt")
    write_notes(disk.path, 300)
    disk.spoil()
    for _ in range(2):
        ds("index", disk.path)
        assert list(ds.gaps().values()) == ["unreadable"] * 300 and set(ds.documents()) == {"z.txt"}


@pytest.mark.parametrize("remedy", ["mend", "unmount"])
def test_a_disk_that_fails_every_read_stops_the_run_and_makes_no_gap(ds, mount_disk, in_memory, remedy):
    data = in_memory / "data"
    disk = mount_disk(data / "disk", 16)
    write_notes(disk.path, 20)
    (data / "elsewhere.txt").write_text("on a sound disk")
    with (disk.path / "hollow").open("wb") as hollow:
        hollow.truncate(1 << 20)
    mend = disk.spoil()
    for _ in range(2):
        run = ds("index", data, "--exclude", "hollow", check=False)
        assert_stops_for_disk(run.returncode, run.stderr, disk)
        assert set(ds.gaps()) <= {"hollow"}
    (mend if remedy == "mend" else disk.unmount)()
    ds("index", data, "--exclude", "hollow")
    assert len(ds.search("sound")) == 1 and len(ds.search("note")) == (20 if remedy == "mend" else 0)


@pytest.mark.parametrize(("size", "bad"), [(9 << 10, ()), (9 << 20, (4 << 20, 2 << 20))], ids=["read", "mapped"])
def test_a_disk_that_fails_under_a_worker_stops_the_run_whatever_is_cached(ds, mount_disk, in_memory, size, bad):
    disk = mount_disk(in_memory / "disk", 24)
    (disk.path / "a.pdf").write_bytes(pdf(f"sector) Tj {' ' * size}("))
    running = ds.start("index", disk.path, program=with_first_worker_stopped(in_memory / "programs"))
    worker = stopped_worker(running)
    mend = disk.spoil(*bad)
    os.kill(worker, signal.SIGCONT)
    messages = running.communicate()[1].decode()
    assert_stops_for_disk(running.returncode, messages, disk)
    assert ds.gaps() == {}
    mend()
    ds("index", disk.path)
    assert len(ds.search("sector")) == 1


@pytest.mark.parametrize(("size", "bad"), [(1 << 10, ()), (9 << 20, (4 << 20, 2 << 20))], ids=["read", "mapped"])
def test_a_read_error_in_a_worker_is_not_taken_for_damage_or_a_crash(ds, mount_disk, in_memory, size, bad):
    disk = mount_disk(in_memory / "disk", 24)
    disk.write_sound("z.txt")
    (disk.path / "a.pdf").write_bytes(pdf(f"sector) Tj {' ' * size}("))
    running = ds.start("index", disk.path / "a.pdf", program=with_first_worker_stopped(in_memory / "programs"))
    worker = stopped_worker(running)
    mend = disk.spoil(*bad)
    os.kill(worker, signal.SIGCONT)
    assert running.wait() == 0 and ds.gaps() == {"a.pdf": "unreadable"}
    mend()
    ds("index", disk.path)
    assert ds.gaps() == {} and len(ds.search("sector")) == 1


@pytest.mark.parametrize("inner", ["", "inner"], ids=["the folder", "a disk inside it"])
@pytest.mark.parametrize(("stage", "steps"), [("SCAN", "1"), ("INDEX", "5")])
def test_a_source_that_is_unmounted_and_brought_back_loses_nothing(ds, mount_disk, in_memory, inner, stage, steps):
    data = in_memory / "data"
    disk = mount_disk(data / inner, 16)
    write_leak(disk.path)
    (disk.path / "a.mbox").write_bytes(mbox(map(plain_mail, range(1000, 1600))))
    clean = Ds(in_memory / "clean")
    clean("index", data)
    pause = {"PAUSE_STAGE": stage, "PAUSE_STEPS": steps}
    command = ["stage", "run", "--dataDir", data, "--parallelism", 2, "--stages"]
    if stage == "INDEX":
        ds(*command, "SCAN")
    running = ds.start(*command, stage, env=preload("pause") | pause)
    assert has_paused(running)
    disk.unmount()
    running.send_signal(signal.SIGCONT)
    assert b"mount it again" in running.communicate()[1] and running.returncode == 1
    assert set(ds.gaps()) <= {"nowhere"}
    # Someone repeats the command too soon, and later once more when a container is half read.
    ds("index", data, check=False)
    assert disk.mount()
    ds("index", data, "--parallelism", 3, env={"DS_FAULT": "after-flush:2"}, check=False)
    disk.unmount()
    ds("index", data, check=False)
    assert disk.mount()
    ds("index", data)
    assert (ds.export(), ds.gaps(), ds.totals()) == (clean.export(), clean.gaps(), clean.totals())


@pytest.mark.parametrize("jump", [YEARS, -YEARS], ids=["forward", "back"])
def test_a_clock_that_jumps_in_a_run_times_nothing_out(ds, mixed_leak, tmp_path, jump):
    folder, clean = mixed_leak
    (tmp_path / "clock").write_text("0")
    settings = {"CLOCK_SHIFT": str(tmp_path / "clock"), "PAUSE_STAGE": "INDEX", "PAUSE_STEPS": "120"}
    running = ds.start("index", folder, env=preload("pause", "shift_clock") | settings)
    assert has_paused(running)
    (tmp_path / "clock").write_text(str(jump))
    running.send_signal(signal.SIGCONT)
    assert running.wait() == 0 and not differences(outcome(ds), clean)
    assert max(abs(int(date[:4]) - time.gmtime().tm_year) for date in ds.dates().values()) >= 9


@pytest.mark.parametrize("queue", ["LMDB", "MEMORY"])
def test_what_was_written_under_a_clock_that_ran_ahead_can_still_be_replaced(ds, data, tmp_path, queue):
    (data / "page.png").write_bytes(scan("Nominee director"))
    (tmp_path / "clock").write_text(str(YEARS))
    ahead = preload("shift_clock") | {"CLOCK_SHIFT": str(tmp_path / "clock")}
    ds("index", data, "--queueType", queue, "--ocr", "false", env=ahead)
    ds("index", data, "--queueType", queue)
    assert len(ds.search("nominee")) == 1


def test_a_worker_that_meets_ulimit_before_its_own_limit_stops_the_run(ds, data):
    (data / "a.txt").write_text("words")
    options = {"wrapper": ["prlimit", f"--as={600 << 20}"], "env": {"DS_WORKER_FAULT": "memory:a.txt"}}
    stopped = ds("index", data, check=False, **options)
    assert stopped.returncode == 1 and "ulimit -v" in stopped.stderr and ds.gaps() == {}
    ds("index", data, "--workerMemory", "200M", **options)
    assert ds.gaps() == {"a.txt": "memory"}


def test_two_runs_at_once_share_the_work(ds, mixed_leak):
    folder, clean = mixed_leak
    processes = [ds.start("index", folder) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    # Which of two copies is the original is left to chance.
    found = outcome(ds)
    assert (found["totals"], len(found["export"])) == (clean["totals"], len(clean["export"]))
    assert all(any(document["id"] in line for line in clean["export"]) for document in ds.documents().values())


def test_a_state_folder_on_a_network_file_system_is_refused(ds, data):
    refused = ds("index", data, env=preload("network_disk"), check=False)
    assert refused.returncode == 1 and "give a local --stateDir" in refused.stderr
    assert files_in(ds.state) == []


def test_sshfs_may_hold_the_documents_but_not_the_state(ds, data, tmp_path):
    (data / "a.txt").write_text("words")
    far, server = tmp_path / "far", tmp_path / "server"
    far.mkdir()
    server.write_text("#!/bin/sh\nexec /usr/lib/openssh/sftp-server\n")
    server.chmod(0o700)
    if subprocess.run(["sshfs", "-o", f"ssh_command={server}", f":{data}", far]).returncode:
        pytest.skip("FUSE cannot be mounted here")
    try:
        ds("index", far)
        assert [document["content"] for document in ds.documents().values()] == ["words"]
        ds.state = far / "state"
        assert "give a local --stateDir" in ds("index", far, check=False).stderr
    finally:
        subprocess.run(["fusermount3", "-u", far], check=True)


@pytest.mark.parametrize(
    ("limit", "values", "remedy"),
    [
        ("nofile", [8, 16, 21, 26, 64], "ulimit -n"),
        ("as", [n << 20 for n in (70, 110, 160, 1000)], "ulimit -v"),
    ],
    ids=["ulimit -n", "ulimit -v"],
)
def test_a_low_limit_is_either_enough_or_named(ds, mixed_leak, in_memory, limit, values, remedy):
    folder, clean = mixed_leak
    codes = []
    for value in values:
        ds.state = in_memory / str(value)
        run = ds("index", folder, "--parallelism", 2, wrapper=["prlimit", f"--{limit}={value}"], check=False)
        codes.append(run.returncode)
        if run.returncode:
            assert run.returncode == 1 and remedy in run.stderr, (value, run.stderr)
            ds("index", folder)
        assert not differences(outcome(ds), clean), value
    assert (codes[0], codes[-1]) == (1, 0)


def test_a_user_who_is_not_root_gets_the_same_and_a_gap_for_what_is_closed(ds, in_memory):
    in_memory.chmod(0o777)
    data = write_leak(in_memory / "data")
    ds("index", data)
    for name in ("ds", "ds-worker"):
        shutil.copy(BUILD / name, in_memory)
    if (BUILD / "modules").exists():
        shutil.copytree(BUILD / "modules", in_memory / "modules")
    (data / "closed.txt").write_text("not yours")
    (data / "closed.txt").chmod(0)
    (data / "closed").mkdir(0)
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    user = Ds(in_memory / "state")
    user("index", data, program=in_memory / "ds", wrapper=nobody, cwd=in_memory)
    assert user.export() == ds.export()
    assert user.gaps() == ds.gaps() | {"closed.txt": "unreadable", "closed": "unreadable"}
