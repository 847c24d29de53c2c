"""Three hosts share one mailbox while everything around them fails. It takes minutes and needs iproute2, so it runs
only when named, and in a network of its own:

    unshare --net --map-root-user /usr/bin/python3 -m pytest tests/e2e/three_hosts.py
"""

import os
import signal
import subprocess

import pytest
from backends import ask, on_redis, servers
from programs import wait_until
from samples import mbox, plain_mail

SERVERS = "10.77.0.1"
MESSAGES = int(os.environ.get("DS_MESSAGES", "100000"))


def ip(command, *wrapper):
    return subprocess.run([*wrapper, "ip", *command.split()], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def hosts():
    """For each host, the words that run a command on it."""
    assert len(ip("-oneline link show up").splitlines()) == 0, "run this under `unshare --net`"
    for command in ("link set lo up", "link add lan type bridge", f"addr add {SERVERS}/24 dev lan", "link set lan up"):
        ip(command)
    holders, wrappers = [], []
    for number in (2, 3, 4):
        holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        holder.stdin.write(b"\n")
        holder.stdout.readline()
        wrapper = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        ip(f"link add host{number} master lan up type veth peer name eth0 netns {holder.pid}")
        ip(f"addr add 10.77.0.{number}/24 dev eth0", *wrapper)
        ip("link set eth0 up", *wrapper)
        holders.append(holder)
        wrappers.append(wrapper)
    yield wrappers
    for holder in holders:
        holder.communicate()


def test_the_index_equals_that_of_one_clean_run(ds, data, hosts, tmp_path):
    (data / "tagged.txt").write_text("tagged before")
    with servers.Redis(SERVERS) as redis, servers.OpenSearch(SERVERS) as opensearch:
        backends = ["-P", "leak", "--elasticsearchAddress", opensearch.address, *on_redis(redis.address)]
        ds("index", data, *backends, "--reportName", "earlier")
        tagged = ds.documents(*backends)["tagged.txt"]["id"]
        ask(opensearch, "POST", f"/leak/_update/{tagged}", {"doc": {"tags": ["keep"]}})

        (data / "box.mbox").write_bytes(mbox(plain_mail(number) for number in range(MESSAGES)))
        ds("stage", "run", "--stages", "SCAN", "--dataDir", data, *backends)
        command = ["stage", "run", "--stages", "INDEX", "--parallelism", 1, *backends]
        killed, paused, steady = (
            ds.start(*command, "--stateDir", tmp_path / str(number), wrapper=host) for number, host in enumerate(hosts)
        )

        def holders():
            return len(redis.ask("KEYS", "ds:held:*").split())

        wait_until(lambda: holders() == 3)
        os.killpg(paused.pid, signal.SIGSTOP)
        ds.kill(killed)
        for server in (redis, opensearch):
            server.kill()
            server.start()
        wait_until(lambda: redis.ask("ZCARD", "ds:leases") == "1")
        os.killpg(paused.pid, signal.SIGCONT)
        for survivor in (steady, paused):
            messages = survivor.communicate()[1]
            assert survivor.returncode == 0, messages

        ds.store("check", *backends)
        ds("index", data, "-P", "clean")
        expected = ds.export("-P", "clean")
        next(record for record in expected if record["id"] == tagged)["tags"] = ["keep"]
        found = ds.export(*backends)
        assert len(found) == MESSAGES + 2
        assert not [pair for pair in zip(found, expected, strict=True) if pair[0] != pair[1]][:1]
