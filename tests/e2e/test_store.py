"""ds-store, and runs on Redis."""

import os
import signal

import pytest
from backends import certificate_for, interrupt_in_outage, on_redis, servers
from preloads import stopped_worker, with_first_worker_stopped
from programs import wait_until
from proxies import reply_losing_proxy
from samples import mbox, plain_mail


def scan(ds, data, *options, **more):
    return ds("stage", "run", "--stages", "SCAN", "--dataDir", data, *options, **more)


def test_a_run_moves_from_lmdb_to_redis_and_goes_on(ds, data, redis, tmp_path):
    (data / "done.txt").write_text("first")
    ds("index", data)
    (data / os.fsdecode(b"caf\xe9\n.txt")).write_text("second")
    scan(ds, data)
    dump = ds.store("dump").stdout
    (tmp_path / "dump").write_bytes(b"\xef\xbb\xbf" + dump.replace("\n", "\r\n").encode())

    ds.store("load", tmp_path / "dump", *on_redis(redis.address))
    assert sorted(ds.store("dump", *on_redis(redis.address)).stdout.split("\n")) == sorted(dump.split("\n"))
    assert "has jobs already" in ds.store("load", tmp_path / "dump", *on_redis(redis.address), check=False).stderr
    ds("stage", "run", "--stages", "INDEX", *on_redis(redis.address))
    assert sorted(record["content"] for record in ds.export()) == ["first", "second"]
    ds.store("check", *on_redis(redis.address))


def test_a_dump_with_a_bad_line_loads_nothing(ds, tmp_path):
    (tmp_path / "dump").write_text('{"queue":"q","value":"a"}\n{"queue":"q","val')
    result = ds.store("load", tmp_path / "dump", check=False)
    assert result.returncode == 1 and "line 2" in result.stderr
    assert ds.store("dump").stdout == ""


def test_removing_takes_only_what_is_named(ds, data):
    for name in "abc":
        (data / name).write_text(name)
    scan(ds, data)
    assert ds.store("remove", "extract:queue:index", check=False).returncode == 2
    ds.store("remove", "extract:queue:index", data / "a")
    ds("stage", "run", "--stages", "INDEX")
    ds.store("remove", "extract:report:local-datashare", data / "b")
    ds.store("remove", "extract:queue:nlp", "--all")
    ds.store("compact")
    rows = ds.lines("dump", "extract:report:local-datashare", program="ds-store")
    assert [row["key"] for row in rows] == [str(data / "c")]
    assert not any("queue" in line for line in ds.lines("stat", "--json", program="ds-store"))


def test_compacting_during_a_run_loses_nothing(ds, data):
    (data / "box.mbox").write_bytes(mbox(plain_mail(number) for number in range(1000)))
    (data / "slow.txt").write_text("slow")
    scan(ds, data)
    run = ds.start("stage", "run", "--stages", "INDEX", env={"DS_WORKER_FAULT": "slow:slow.txt"})
    while run.poll() is None:
        ds.store("compact")
    assert run.returncode == 0, run.stderr.read()
    ds.store("check")
    references = [job["value"] for job in ds.lines("dump", "extract:queue:nlp", program="ds-store")]
    assert len(references) == len(set(references)) == len(ds.export()) == 1002


def test_rediss_is_verified_and_can_show_a_certificate(ds, data, tmp_path):
    (data / "box.mbox").write_bytes(mbox(plain_mail(number) for number in range(500)))
    pem, port = certificate_for("IP:127.0.0.1", tmp_path / "server.pem"), servers.free_port("127.0.0.1")
    ours, other = (certificate_for("DNS:ds", tmp_path / name) for name in ("ours.pem", "other.pem"))
    tls = {"tls-port": port, "tls-cert-file": pem, "tls-key-file": pem, "tls-ca-cert-file": ours}
    with servers.Redis(more_options={name: str(value) for name, value in tls.items()}) as redis:
        redis.ask("ACL", "SETUSER", "ann", "on", ">hunter2", "~*", "+@all")
        address = f"rediss://ann:hunter2@127.0.0.1:{port}/2"
        trusting = ["--redisCaFile", pem, "--redisCertFile", ours]
        for place, options, complaint in [
            (address, [], "--redisCaFile"),
            (address, ["--redisCaFile", other], "not trusted"),
            (address, ["--redisCaFile", tmp_path / "none"], "No such file"),
            (address, ["--redisCaFile", pem], "--redisCertFile"),
            (f"rediss://localhost:{port}", trusting, "not for localhost"),
            (f"redis://127.0.0.1:{port}", [], "cannot reach"),
        ]:
            refused = ds("index", data, *on_redis(place), *options, check=False)
            assert refused.returncode == 1 and complaint in refused.stderr and "hunter2" not in refused.stderr
        assert redis.ask("-n", "2", "DBSIZE") == "0"

        program = with_first_worker_stopped(tmp_path / "programs")
        run = ds.start("index", data, *on_redis(address), *trusting, program=program)
        worker = stopped_worker(run)
        wait_until(lambda: redis.ask("CLIENT", "KILL", "USER", "ann") != "0")
        os.kill(worker, signal.SIGCONT)
        assert run.wait() == 0, run.stderr.read()
        assert redis.ask("-n", "2", "LLEN", "extract:queue:nlp") == "501"


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP], ids=["gone", "silent"])
def test_an_interruption_does_not_wait_for_a_redis_that_is_away(ds, data, redis, outage):
    (data / "a.txt").write_text("a")
    (data / "slow.txt").write_text("slow")
    redis.ask("CONFIG", "SET", "appendfsync", "always")
    run = ds.start("index", data, *on_redis(redis.address), env={"DS_WORKER_FAULT": "hang:slow.txt"})
    wait_until(lambda: redis.ask("KEYS", "ds:held:*"))
    os.killpg(redis.process.pid, outage)
    interrupt_in_outage(run)
    redis.kill()
    redis.start()
    ds("index", data, *on_redis(redis.address))
    assert set(ds.documents()) == {"a.txt", "slow.txt"}


def test_a_commit_whose_reply_is_lost_takes_effect_once(ds, data, redis):
    (data / "box.mbox").write_bytes(mbox(plain_mail(number) for number in range(50)))
    commits = []

    def every_other_commit(request):
        if b"\r\ncommit\r\n" not in request:
            return False
        commits.append(request)
        return len(commits) % 2 == 1

    with reply_losing_proxy(redis, every_other_commit) as port:
        ds("index", data, *on_redis(f"redis://127.0.0.1:{port}"))
    assert len(commits) >= 4
    assert redis.ask("LLEN", "extract:queue:nlp") == "51"


def test_a_redis_that_loses_its_contents_ends_the_run(ds, data, redis):
    (data / "a.txt").write_text("a")

    def flush(request):
        return b"\r\ncommit\r\n" in request and not redis.ask("FLUSHALL")

    with reply_losing_proxy(redis, flush) as port:
        result = ds("index", data, *on_redis(f"redis://127.0.0.1:{port}"), check=False)
    assert result.returncode == 1 and "vanished" in result.stderr


def test_a_redis_that_may_drop_keys_is_warned_of(ds, data, redis):
    redis.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert "noeviction" not in scan(ds, data, *on_redis(redis.address)).stderr
    redis.ask("CONFIG", "SET", "maxmemory", "1gb")
    assert "noeviction" in scan(ds, data, *on_redis(redis.address)).stderr


def test_deleting_a_project_takes_the_web_interfaces_lists_and_no_others(ds, data, redis):
    lists = ["leak", "leak:-1234:index", "leaked", "index", "index:7:nlp"]
    for name in lists:
        redis.ask("RPUSH", f"extract:queue:{name}", "/a")
    for project in ("leak", "index"):
        ds("project", "create", project, *on_redis(redis.address))
        ds("project", "delete", project, "--yes", *on_redis(redis.address))
    assert set(redis.ask("KEYS", "extract:*").split()) == {"extract:queue:leaked", "extract:queue:index"}


def test_a_dump_during_a_run_says_that_it_is_no_snapshot(ds, data):
    (data / "stuck.txt").write_text("stuck")
    scan(ds, data)
    assert ds.store("dump").stderr == ""
    ds.start("index", data, env={"DS_WORKER_FAULT": "hang:stuck.txt"})
    wait_until(lambda: "stop the run" in ds.store("dump").stderr)


def test_two_projects_share_a_redis_but_never_a_list_of_files(ds, data, redis):
    (data / "a.txt").write_text("a")
    for project in ("one", "two"):
        ds("index", data, "-P", project, *on_redis(redis.address))
    (data / "b.txt").write_text("b")
    scan(ds, data, "-P", "one", *on_redis(redis.address))
    refused = ds("index", data, "-P", "two", *on_redis(redis.address), check=False)
    assert refused.returncode == 1 and "--queueName" in refused.stderr
    assert set(ds.documents("-P", "two")) == {"a.txt"}


def test_deleting_a_report_entry_with_redis_cli_forces_a_new_reading(ds, data, redis):
    (data / "a.txt").write_text("a")
    ds("index", data, *on_redis(redis.address))
    before = ds.lines("export")[0]["extractionDate"]
    assert redis.ask("HDEL", "extract:report:local-datashare", str(data / "a.txt")) == "1"
    ds("index", data, *on_redis(redis.address))
    assert ds.lines("export")[0]["extractionDate"] > before
