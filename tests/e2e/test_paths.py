"""Paths are bytes wherever they are kept, and different names stay different wherever they are shown."""

import hashlib
import os

import pytest
from backends import on_redis

NAMES = [
    b"a\xff",
    b"a\xfe",
    "a\ufffd".encode(),
    "a\ufffdff".encode(),
    "a\ufffdFF".encode(),
    b"a\\xff",
    b"a%FF",
    b"a\n",
    b"a\r",
    b"a ",
    b"a",
    b"A",
    b"a*",
    b"POISON",
    "caf\u00e9".encode(),
    "cafe\u0301".encode(),
]


@pytest.fixture(params=["LMDB", "REDIS"])
def backend(request):
    return on_redis(request.getfixturevalue("redis").address) if request.param == "REDIS" else []


def write(folder, content):
    folder.mkdir()
    for number, name in enumerate(NAMES):
        (folder / os.fsdecode(name)).write_bytes(content(number))


def test_names_that_look_alike_are_queued_reported_and_pruned_each_for_itself(ds, data, backend):
    write(data / "in", lambda number: b"marker%d" % number)
    ds("stage", "run", "--stages", "SCAN,DEDUPLICATE", "-d", data, *backend)
    assert len({job["value"] for job in ds.lines("dump", "extract:queue:index", *backend, program="ds-store")}) == 16
    ds("stage", "run", "--stages", "INDEX", *backend)
    assert len({d["path"] for d in ds.export()}) == ds.totals(*backend)["files"]["read"] == 16
    assert "16 unchanged" in ds("index", data, *backend).stderr
    for number in (0, 3, 12):
        (data / "in" / os.fsdecode(NAMES[number])).unlink()
    for number in (0, 12):
        ds("prune", "--path", bytes(data / "in") + b"/" + NAMES[number], *backend)
    assert {d["content"] for d in ds.export()} == {f"marker{n}" for n in range(16) if n not in (0, 12)}


def test_the_id_of_a_duplicate_is_the_hash_of_its_paths_bytes(ds, data):
    (data / "first").write_text("same")
    write(data / "in", lambda _: b"same")
    ds("index", data)
    duplicates = [record for record in ds.export() if record["type"] == "Duplicate"]
    assert {d["id"] for d in duplicates} == {hashlib.sha384(bytes(data) + b"/in/" + name).hexdigest() for name in NAMES}
    assert len({d["path"] for d in duplicates}) == 16
