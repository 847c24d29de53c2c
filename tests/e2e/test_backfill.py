"""SCANIDX, ENQUEUEIDX, CATEGORIZE, ARTIFACT and the project commands, with no servers."""

import fcntl
import gzip
import json
import os
import signal
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from backends import on_redis
from interruptions import Held
from outcomes import contents_of
from preloads import preload, stopped_worker, with_first_worker_stopped
from programs import SANITIZED, wait_until
from samples import mail, pdf, scan, tar_of, zip_of

DEED = pdf("deed <b> *of* trust")


@pytest.fixture
def indexed(ds, data):
    (data / "a.zip").write_bytes(zip_of({"b.eml": mail("Letter", "é😀 body", {"deed.pdf": DEED})}))
    ds("index", data)
    return ds.documents()


def folder_of(cache, document):
    return cache / "local-datashare" / document["id"][:2] / document["id"][2:4] / document["id"]


def artifact(ds, cache, *arguments, **options):
    stages = ["--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", "extractionLevel:0"]
    return ds("stage", "run", *stages, "--artifactDir", cache, *arguments, **options)


def test_a_root_gives_artifacts_for_its_whole_tree(ds, indexed, tmp_path):
    assert "9 written" in artifact(ds, tmp_path / "cache").stderr
    folder = folder_of(tmp_path / "cache", indexed["deed.pdf"])
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (folder / "raw").read_bytes() == DEED
    assert json.loads((folder / "raw.json").read_text())["resourceName"] == ["deed.pdf"]
    assert manifest["raw"] == {
        "status": "complete",
        "taskInput": {"type": "raw", "version": 1},
        "contentType": "application/pdf",
        "filename": "a.zip",
    }
    assert manifest["page"]["pages"] == {"total": 1, "pagination": {"type": "byteRanges", "ranges": [[0, 19]]}}
    assert json.loads((folder / "pages.json").read_text())["pages"] == [[0, 19]]
    assert (folder / "structure" / "page-1.md").read_text() == "deed \\<b\\> \\*of\\* trust\n\n"
    assert (
        "".join(ElementTree.parse(folder / "structure" / "page-1.xhtml").getroot().itertext()).strip()
        == "deed <b> *of* trust"
    )
    root = json.loads((folder_of(tmp_path / "cache", indexed["a.zip"]) / "manifest.json").read_text())
    assert (root["raw"]["status"], root["page"]["status"]) == ("empty", "empty")


def test_only_what_is_missing_or_forced_is_written_again(ds, indexed, tmp_path):
    cache = tmp_path / "cache"
    artifact(ds, cache)
    assert "0 written, 9 skipped" in artifact(ds, cache).stderr
    (folder_of(cache, indexed["deed.pdf"]) / "raw").unlink()
    assert "1 written, 8 skipped" in artifact(ds, cache).stderr
    assert "3 written, 0 skipped" in artifact(ds, cache, "--artifacts", "raw", "--artifactsForce", "true").stderr


def test_a_kill_before_a_manifest_is_mended_by_a_rerun(ds, indexed, tmp_path):
    artifact(ds, tmp_path / "clean")
    assert artifact(ds, tmp_path / "cache", env={"DS_FAULT": "before-manifest:2"}, check=False).returncode == -9
    artifact(ds, tmp_path / "cache")
    assert contents_of(tmp_path / "cache") == contents_of(tmp_path / "clean")


def test_a_failure_leaves_no_entry_so_a_rerun_tries_again(ds, data, indexed, tmp_path):
    (data / "a.zip").rename(tmp_path / "aside")
    assert "2 failed" in artifact(ds, tmp_path / "cache", "--artifacts", "raw").stderr
    (tmp_path / "aside").rename(data / "a.zip")
    assert "2 written" in artifact(ds, tmp_path / "cache", "--artifacts", "raw").stderr


def test_pages_are_written_again_once_ocr_has_changed_the_text(ds, data, tmp_path):
    (data / "scan.pdf").write_bytes(scan("First sheet", "Second sheet", kind="PDF"))
    for ocr in ("false", "true"):
        ds("index", data, "--ocr", ocr)
        artifact(ds, tmp_path / "cache")
    assert (
        folder_of(tmp_path / "cache", ds.documents()["scan.pdf"]) / "structure/page-2.md"
    ).read_text().strip() == "Second sheet"


def test_pages_that_were_read_before_ocr_do_not_replace_those_from_after(ds, data, tmp_path):
    (data / "a.eml").write_bytes(mail("Scan", "see it", {"pages.tif": scan("First page", "Second page", kind="TIFF")}))
    ds("index", data, "--ocr", "false")
    stages = ["--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", "extractionLevel:0", "--queueName", "slow"]
    program = with_first_worker_stopped(tmp_path / "programs")
    slow = ds.start("stage", "run", *stages, "--artifactDir", tmp_path / "cache", program=program)
    worker = stopped_worker(slow)
    ds("index", data)
    artifact(ds, tmp_path / "cache")
    os.kill(worker, signal.SIGCONT)
    assert slow.wait() == 0
    artifact(ds, tmp_path / "clean")
    assert contents_of(tmp_path / "cache") == contents_of(tmp_path / "clean")


def test_no_entry_outlives_the_pages_that_it_stood_for(ds, data, tmp_path):
    (data / "a.pdf").write_bytes(pdf("First sheet", "Second sheet"))
    ds("index", data, "--maxContentLength", 5)
    artifact(ds, tmp_path / "cache")
    ds("index", data)
    artifact(ds, tmp_path / "cache", env={"DS_FAULT": "before-manifest"}, check=False)
    folder = folder_of(tmp_path / "cache", ds.documents()["a.pdf"])
    assert "Second" in (folder / "pages/content.txt").read_text()
    assert list(json.loads((folder / "manifest.json").read_text())) == ["raw"]


def test_an_empty_entry_does_not_stand_for_a_document_that_has_since_been_read(ds, indexed, tmp_path):
    artifact(ds, tmp_path / "cache")
    path = folder_of(tmp_path / "cache", indexed["a.zip"]) / "manifest.json"
    manifest = path.read_text()
    path.write_text(manifest.replace('"complete"', '"empty"'))
    assert "1 written" in artifact(ds, tmp_path / "cache").stderr and path.read_text() == manifest


def test_a_manifest_that_another_is_changing_is_not_trusted_and_keeps_their_keys(ds, indexed, tmp_path):
    cache = tmp_path / "cache"
    artifact(ds, cache)
    path = folder_of(cache, indexed["deed.pdf"]) / "manifest.json"
    manifest = json.loads(path.read_text())
    with path.with_name("manifest.json.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        process = ds.start("stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--artifactDir", cache)
        wait_until(lambda: list(cache.glob("*/.drafts/*/*/pages.json")))
        path.write_text(json.dumps({"page": {"status": "empty"}, "theirs": [1]}))
    assert process.wait() == 0
    assert json.loads(path.read_text()) == manifest | {"theirs": [1]}


@pytest.mark.skipif(SANITIZED, reason="a preload makes the disk pass for NFS")
def test_few_manifests_are_locked_at_a_time_on_a_disk_that_machines_share(ds, data, in_memory):
    for number in range(200):
        (data / f"{number}.txt").write_text(f"note {number}")
    cache = in_memory / "cache"
    ds("index", data, "--artifacts", "raw", "--artifactDir", cache)
    stages = ["stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--artifactDir", cache]
    environment = preload("record_syncs") | {"SYNC_JOURNAL": os.devnull, "DS_FAULT": "before-manifest"}
    run = Held(ds, "before-flush", *stages, env=environment)
    wait_until(lambda: len(list(cache.glob("*/.drafts/*/*/structure"))) == 200)
    run.release()
    assert run.process.wait() == -signal.SIGKILL
    assert 0 < len(list(cache.rglob("manifest.json.lock"))) <= 128


@pytest.mark.parametrize("query", ["*", "extractionLevel:2"])
def test_the_members_of_a_stream_are_queued_once_and_in_its_order(ds, data, tmp_path, query):
    names = [f"{number}.txt" for number in range(20)]
    (data / "a.tar.gz").write_bytes(gzip.compress(tar_of({name: name.encode() for name in names})))
    ds("index", data)
    documents = ds.documents()
    command = ["stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", query, "--artifactDir", tmp_path]
    ds(*command, "--parallelism", 1, env={"DS_FAULT": "after-claim"}, check=False)
    jobs = [row for row in ds.lines("dump", program="ds-store") if ":artifact" in row.get("queue", "")]
    wanted = ["a.tar.gz"] if query == "*" else names
    assert [job["value"].split("|")[0] for job in jobs] == [documents[name]["id"] for name in wanted]


def test_index_writes_the_same_raw_artifacts_as_it_goes(ds, data, indexed, tmp_path):
    artifact(ds, tmp_path / "later", "--artifacts", "raw")
    run = ds(
        "index", data, "--stateDir", tmp_path / "other", "--artifacts", "raw,page", "--artifactDir", tmp_path / "along"
    )
    assert "ARTIFACT stage" in run.stderr
    assert contents_of(tmp_path / "along") == contents_of(tmp_path / "later")


def test_scanidx_fills_a_fresh_report_so_only_new_files_are_read(ds, data, indexed):
    dates = ds.dates()
    (data / "new.txt").write_text("new")
    ds("stage", "run", "--stages", "SCAN,SCANIDX,INDEX", "-d", data, "--reportName", "fresh", "--scrollSlices", "2")
    assert ds.written_since(dates) == ["new.txt"]


@pytest.mark.parametrize("backend", ["LMDB", "Redis"])
def test_a_file_that_only_scanidx_knows_is_read_again_when_it_changes(ds, data, backend, request):
    store = ["--reportName", "new", *(on_redis(request.getfixturevalue("redis").address) if backend == "Redis" else [])]
    for name in ("before", "after", "never"):
        (data / name).write_text(f"old {name}")
    ds("index", data)
    dates = ds.dates()
    (data / "before").write_text("of another size")
    ds("stage", "run", "--stages", "SCANIDX", *store)
    (data / "after").write_text("new after")
    (data / "never").chmod(0o600)
    ds("stage", "run", "--stages", "SCANIDX", *store)
    ds("index", data, *store)
    assert ds.written_since(dates) == ["after", "before"]


def test_scanidx_leaves_the_details_that_notice_a_change(ds, data, indexed):
    ds("stage", "run", "--stages", "SCANIDX")
    (data / "a.zip").write_bytes(zip_of({"c.txt": b"changed"}))
    ds("index", data)
    assert len(ds.search("changed")) == 1


def test_a_query_is_not_overruled_by_the_references_that_index_left(ds, indexed):
    run = ds("stage", "run", "--stages", "ENQUEUEIDX,CATEGORIZE,NLP", "--nlpPipeline", "EMAIL", "--searchQuery", "deed")
    assert "0 filled, 1 skipped" in run.stderr
    assert [name for name, document in ds.documents().items() if document["nerTags"]] == ["deed.pdf"]


def test_deleting_a_project_removes_its_state_and_artifacts_and_no_others(ds, data, tmp_path):
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"words"}))
    for name in ("first", "second"):
        ds("index", data, "-P", name, "--artifacts", "raw", "--artifactDir", tmp_path / "cache")
    assert "kept" in ds("project", "delete", "first", stdin=subprocess.DEVNULL).stderr
    ds("project", "delete", "first", "--yes")
    assert [p.name for p in (*ds.state.iterdir(), *(tmp_path / "cache").iterdir())] == ["second", "second"]
    for arguments, code in [
        (["delete", "first", "-y"], 3),
        (["delete", "first", "--if-exists"], 0),
        (["create", "first", "--label", "First"], 0),
        (["create", "first"], 4),
        (["create", "../Bad"], 5),
        (["create"], 2),
    ]:
        assert ds("project", *arguments, check=False).returncode == code
    assert ds("project", "list").stdout == "first\nsecond\n" and ds.export("-P", "first") == []


def test_datashares_project_table_is_kept_in_step(ds, tmp_path):
    database = sqlite3.connect(tmp_path / "datashare.db", isolation_level=None)
    database.executescript("""
        CREATE TABLE project (id PRIMARY KEY, label, description, path, source_url, maintainer_name, publisher_name,
                              logo_url, allow_from_mask, creation_date, update_date);
        CREATE TABLE document_tag (label, prj_id);
        INSERT INTO document_tag VALUES ('a', 'leak'), ('b', 'other');
    """)
    url = ["--dataSourceUrl", f"jdbc:sqlite:file:{tmp_path}/datashare.db"]
    ds("project", "create", "leak", "--label", "O'Leak", "--creation-date", "2026-01-31T09:00:00Z", *url)
    assert database.execute("SELECT label, creation_date FROM project").fetchall() == [
        ("O'Leak", "2026-01-31 09:00:00")
    ]
    ds("project", "delete", "leak", "--yes", *url)
    assert database.execute("SELECT prj_id FROM document_tag UNION SELECT id FROM project").fetchall() == [("other",)]
