"""Fixtures for the real servers. OpenSearch is slow to start, so the tests that need it share one file."""

import json
import os
import signal
import subprocess
import sys
import types
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "tools" / "bench"))
import servers


@pytest.fixture
def redis():
    with servers.Redis() as server:
        yield server


@pytest.fixture(scope="module")
def shared_opensearch():
    """DS_TEST_ELASTICSEARCH=http://HOST:PORT tries another server instead. The tests delete its indexes."""
    if address := os.environ.get("DS_TEST_ELASTICSEARCH"):
        place = urllib.parse.urlsplit(address)
        server = types.SimpleNamespace(address=address, host=place.hostname, port=place.port)
        assert ask(server, "GET", "/_all") == {}, f"{address} must have no index"
        yield server
        return
    try:
        servers.install_opensearch()
    except servers.UnavailableError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
    with servers.OpenSearch() as server:
        yield server


@pytest.fixture
def opensearch(shared_opensearch):
    yield shared_opensearch
    for index in ask(shared_opensearch, "GET", "/_all"):
        ask(shared_opensearch, "DELETE", f"/{index}")


def ask(server, method, path, body=None):
    request = urllib.request.Request(
        server.address + path, body and json.dumps(body).encode(), {"Content-Type": "application/json"}, method=method
    )
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return json.load(error)


def certificate_for(name, path):
    """Writes a self-signed certificate and its key. `name` is "IP:..." or "DNS:..."."""
    request = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={path.stem} -addext subjectAltName={name} -keyout -"
    path.write_bytes(subprocess.run(request.split(), check=True, capture_output=True).stdout)
    return path


def interrupt_in_outage(run):
    """The limit is below the minute or two for which a server is tried again."""
    run.send_signal(signal.SIGINT)
    messages = run.communicate(timeout=45)[1]
    assert run.returncode == 130 and b"interrupted" in messages, messages


def on_redis(address):
    return ["--queueType", "REDIS", "--redisAddress", address]
