"""Only `ds prune` deletes, and only what has certainly changed or gone."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from interruptions import STALLS, kill_inside_the_mailbox, stalling_mailbox
from programs import wait_until
from samples import mail, scan, zip_of


def assert_as_clean(ds, folder):
    ds("index", folder, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean") and ds.totals() == ds.totals("-P", "clean")


def test_a_run_deletes_nothing_and_prune_drops_the_stale_or_hands_it_to_a_copy(ds, data):
    archive = zip_of({"inside.txt": b"inherited"})
    (data / "a.zip").write_bytes(archive)
    (data / "b.zip").write_bytes(archive)
    (data / "gone.zip").write_bytes(zip_of({"lost.txt": b"lost"}))
    (data / "edited.txt").write_text("draft")
    ds("index", data)
    (data / "a.zip").unlink()
    (data / "gone.zip").unlink()
    (data / "edited.txt").write_text("final")
    ds("index", data)
    before = ds.export()
    assert {"inherited", "lost", "draft", "final"} <= {record.get("content") for record in before}
    assert len(ds("prune", "--dryRun").stdout.splitlines()) == 3 and ds.export() == before
    ds("prune")
    assert_as_clean(ds, data)


def test_a_missing_folder_is_spared_until_it_is_back_and_empty(ds, data):
    (data / "a.txt").write_text("still wanted")
    ds("index", data)
    data.rename(data.parent / "elsewhere")
    assert "may be unplugged" in ds("prune").stderr and len(ds.search("wanted")) == 1
    data.mkdir()
    ds("prune")
    assert ds.export() == []


@pytest.fixture
def other_disk(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        assert os.stat(folder).st_dev != tmp_path.stat().st_dev
        yield Path(folder)


def test_an_empty_mount_point_is_spared_even_after_a_run_on_it(ds, tmp_path, other_disk):
    (other_disk / "a.txt").write_text("still wanted")
    mount_point = tmp_path / "mounted"
    mount_point.symlink_to(other_disk)
    ds("index", mount_point)
    mount_point.unlink()
    mount_point.mkdir()
    for _ in range(2):
        ds("prune")
        assert len(ds.search("wanted")) == 1
        ds("index", mount_point)


def test_a_file_behind_a_link_is_spared_while_the_link_leads_nowhere(ds, data, tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk" / "a.txt").write_text("still wanted")
    (data / "chosen.txt").symlink_to(tmp_path / "disk" / "a.txt")
    ds("index", data)
    shutil.rmtree(tmp_path / "disk")
    ds("prune")
    assert len(ds.search("wanted")) == 1
    (data / "chosen.txt").unlink()
    ds("prune")
    assert ds.export() == []


def test_documents_follow_a_folder_that_has_moved(ds, data, tmp_path):
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"words", "odd.bin": bytes(range(256))}))
    ds("index", data)
    moved = data.rename(tmp_path / "moved")
    ds("index", moved)
    ds("prune")
    assert {d["path"] for d in ds.documents().values()} == {str(moved / "a.zip")}
    assert [gap["path"] for gap in ds.lines("report", "--json")] == [str(moved / "a.zip")]
    assert [r["path"] for r in ds.export() if r["type"] == "Duplicate"] == [(data / "a.zip").as_uri()]
    data.mkdir()
    ds("prune")
    assert_as_clean(ds, moved)


def test_what_was_pruned_is_read_again_whichever_report_knew_it(ds, data, tmp_path):
    (data / "box").mkdir()
    (data / "box" / "a.txt").write_text("wanted")
    ds("index", data, "--reportName", "named")
    (data / "box").rename(tmp_path / "aside")
    ds("prune")
    assert ds.export() == []
    (tmp_path / "aside").rename(data / "box")
    ds("index", data, "--reportName", "named")
    assert len(ds.search("wanted")) == 1


def test_an_heir_keeps_the_status_code_of_what_it_inherits(ds, data):
    for name in ("a.zip", "b.zip"):
        (data / name).write_bytes(zip_of({"c.txt": b"words " * 99})[:60])
    ds("index", data)
    (data / "a.zip").unlink()
    ds("prune")
    rows = ds.lines("dump", "extract:report:local-datashare", program="ds-store")
    assert [(row["key"], row["value"]["code"]) for row in rows] == [(str(data / "b.zip"), 4)]


def test_a_file_that_waits_for_ocr_is_pruned_only_afterwards(ds, data):
    for name in ("a.eml", "b.eml"):
        (data / name).write_bytes(mail("Scan", "body", {"page.png": scan("Nominee director")}))
    (data / "stuck.txt").write_text("stuck")
    process = ds.start("index", data, "--parallelism", "1", env={"DS_WORKER_FAULT": "hang:stuck.txt"})
    wait_until(lambda: ':ocr"' in ds.store("dump", check=False).stdout)
    ds.kill(process)
    (data / "a.eml").unlink()
    pruned = ds("prune")
    ds("index", data)
    ds("prune")
    assert len(ds.search("nominee")) == 1 and "still being read" in pruned.stderr
    assert_as_clean(ds, data)


def test_a_copy_that_took_the_id_over_inherits_the_documents_of_the_old_path(ds, data):
    (data / "a.mbox").write_bytes(stalling_mailbox())
    kill_inside_the_mailbox(ds, data)
    (data / "a.mbox").rename(data / "b.mbox")
    ds.store("remove", "extract:report:local-datashare", "--all")
    for _ in range(2):
        ds("index", data)
    ds("prune")
    assert_as_clean(ds, data)


def test_what_an_unfinished_file_left_deep_inside_it_is_dropped(ds, data):
    inner = zip_of({"deep.txt": b"orphan", "large.txt": b"words " * 200_000, "stuck.txt": b"stuck"})
    (data / "a.zip").write_bytes(zip_of({"in.zip": inner}))
    for folder in "bcdef":
        (data / folder).mkdir()
        (data / folder / "slow.txt").write_text(f"each commit syncs the index: {folder} " * 3000)
    process = ds.start("index", data, "--parallelism", "2", env=STALLS)
    wait_until(lambda: "deep.txt" in ds("search", "orphan", check=False).stdout)
    ds.kill(process)
    (data / "a.zip").unlink()
    ds("index", data)
    assert len(ds.search("orphan")) == 1
    ds("prune")
    assert_as_clean(ds, data)


def test_a_copy_of_a_file_that_was_never_finished_is_read_after_it_inherits(ds, data):
    for name in ("a.zip", "b.zip"):
        (data / name).write_bytes(zip_of({"odd.bin": bytes(range(256))}))
    ds("index", data)
    ds.store("remove", "extract:report:local-datashare", data / "a.zip")
    ds.store("remove", "gaps", "--all")
    (data / "a.zip").unlink()
    ds("prune")
    ds("index", data)
    assert_as_clean(ds, data)


def test_a_path_keeps_prune_to_one_folder(ds, data):
    for folder in ("a", "ab"):
        (data / folder).mkdir()
        (data / folder / "note.txt").write_text(folder)
    ds("index", data)
    for folder in ("a", "ab"):
        (data / folder / "note.txt").unlink()
    ds("prune", "--path", data / "a")
    assert [d["content"] for d in ds.export()] == ["ab"]


def test_artifacts_go_with_their_documents_even_after_a_kill(ds, data, tmp_path):
    def cached():
        return {path.parent.name for path in tmp_path.glob("cache*/*/??/??/*/manifest.json")}

    for name in ("a.zip", "b.zip"):
        (data / name).write_bytes(zip_of({"c.txt": b"in both"}))
    (data / "gone.zip").write_bytes(zip_of({"c.txt": b"in both", "d.png": scan("Nominee director")}))
    ds("index", data, "--artifacts", "raw", "--artifactDir", tmp_path / "cache")
    ds("stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--artifacts", "raw", "--artifactDir", tmp_path / "cache2")
    (data / "a.zip").unlink()
    (data / "gone.zip").unlink()
    ds("prune", "--dryRun")
    assert len(cached()) == 5
    assert ds("prune", env={"DS_FAULT": "before-removal:2"}, check=False).returncode
    ds("prune")
    survivors = {document["id"] for document in ds.export()}
    assert len(survivors) == 2 and cached() == survivors
    assert {row["key"] for row in ds.lines("dump", "manifests", program="ds-store")} == survivors
    assert "Nominee" in ds.store("dump").stdout
    ds.store("remove", "ocr", "--all")
    assert "Nominee" not in ds.store("dump").stdout
