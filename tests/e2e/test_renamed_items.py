"""An embedded item's id hangs on its name, which a newer reader may spell otherwise.

An item without a name takes its root's, so renaming the root has the same effect.
"""

import subprocess

from samples import mbox, nameless_mail, scan


def rename_root(ds, data, *options):
    (data / "old.mbox").rename(data / "new.mbox")
    ds("index", data, *options)
    ds("prune")


def documents(ds):
    return [record for record in ds.export() if record["type"] == "Document"]


def contents(ds):
    return [document["content"] for document in documents(ds)]


def read_again(ds, data):
    ds("redo", "--path", data)
    ds("index", data)


def test_prune_drops_what_was_read_again_under_another_id(ds, data):
    (data / "old.mbox").write_bytes(mbox([nameless_mail({"deed.txt": b"bearer shares"})]))
    ds("index", data)
    rename_root(ds, data)
    assert ds("get", ds.documents()["deed.txt"]["id"]).stdout == "bearer shares"
    read_again(ds, data)
    assert len(ds("prune", "--dryRun").stdout.splitlines()) == 2 and contents(ds).count("bearer shares") == 2
    assert "2 documents have been read again" in ds("prune").stderr
    ds("index", data, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean")


def test_the_artifacts_of_the_earlier_id_go_with_it(ds, data, tmp_path):
    (data / "old.mbox").write_bytes(mbox([nameless_mail({"deed.txt": b"bearer shares"})]))
    ds("index", data, "--artifacts", "raw", "--artifactDir", tmp_path / "cache")
    rename_root(ds, data)
    read_again(ds, data)
    assert len(list(tmp_path.glob("cache/*/??/??/*/raw"))) == 2
    ds("prune")
    assert list(tmp_path.glob("cache/*/??/??/*/raw")) == []


def test_prune_keeps_an_earlier_reading_that_has_more_and_what_holds_it(ds, data, tmp_path):
    locking = ["7z", "a", "-psesame", "-sihidden.txt", tmp_path / "locked.7z"]
    subprocess.run(locking, input=b"bearer shares", check=True, capture_output=True)
    (tmp_path / "passwords").write_text("sesame")
    attachments = {"locked.7z": (tmp_path / "locked.7z").read_bytes(), "note.txt": b"plain"}
    (data / "old.mbox").write_bytes(mbox([nameless_mail(attachments)]))
    ds("index", data, "--passwordFile", tmp_path / "passwords")
    rename_root(ds, data)
    read_again(ds, data)
    ds("prune")
    assert contents(ds).count("bearer shares") == contents(ds).count("plain") == 1
    left = documents(ds)
    assert {d["parentDocument"] for d in left if d["extractionLevel"]} <= {d["id"] for d in left}


def test_ocr_leaves_an_item_the_id_that_its_children_name(ds, data):
    (data / "old.mbox").write_bytes(mbox([nameless_mail({"deed.txt": b"shares"}, scan("Nominee director"))]))
    ds("index", data, "--ocr", "false")
    rename_root(ds, data, "--ocr", "false")
    ids = [document["id"] for document in documents(ds)]
    ds("index", data)
    assert len(ds.search("nominee")) == 1 and [document["id"] for document in documents(ds)] == ids
