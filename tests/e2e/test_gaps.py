"""What was not read is accounted for, and is read once that becomes possible."""

import csv
import gzip
import hashlib
import io
import os
import shlex
import subprocess

from samples import mail, mbox, pdf, scan, tar_of, zip_of


def locked_archive(folder, name, text):
    (folder / f"{name}.txt").write_text(text)
    subprocess.run(["7z", "a", "-psesame", folder / name, folder / f"{name}.txt"], check=True, capture_output=True)
    return (folder / name).read_bytes()


def test_ocr_that_is_owed_is_done_later_and_nothing_else_is_read_again(ds, data):
    (data / "a.eml").write_bytes(mail("Scans", "body", {"page.png": scan("Nominee director"), "note.txt": b"plain"}))
    (data / "b.pdf").write_bytes(scan("First sheet", "Second sheet", "Third sheet", kind="PDF"))
    ds("index", data, "--ocr", "false")
    assert ds.gaps() == {"page.png": "ocr", "b.pdf": "ocr"}
    assert "2 pending" in ds("search", "nominee", check=False).stderr
    dates = ds.dates()
    ds("index", data, "--parallelism", "3")
    assert ds.written_since(dates) == ["b.pdf", "page.png"]
    assert ds.documents()["b.pdf"]["content"].split() == "First sheet Second sheet Third sheet".split()
    ds("index", data, "-P", "clean", "--parallelism", "1")
    assert ds.export() == ds.export("-P", "clean")


def test_a_scan_attached_to_many_mails_is_recognised_once(ds, data):
    page = scan("Bearer shares")
    (data / "box.mbox").write_bytes(mbox(mail(f"Copy {n}", "again", {"page.png": page}) for n in range(40)))
    run = ds("index", data, "--parallelism", "3", "--logLevel", "DEBUG")
    assert len(ds.search("bearer", "--all")) == 40
    assert run.stderr.count("recognised a picture") == 1


def test_a_later_password_redoes_only_what_was_locked_and_is_never_stored(ds, data, tmp_path):
    attachments = {name: locked_archive(tmp_path, name, f"hidden in {name}") for name in ("a.zip", "b.7z")}
    (data / "a.eml").write_bytes(mail("Locked", "body", attachments | {"open.txt": b"open"}))
    ds("index", data)
    assert list(ds.gaps().values()) == ["locked"] * 2 and ds.search("hidden") == []
    dates = ds.dates()
    (tmp_path / "passwords").write_bytes("wrong\r\n\r\nsesame\r\n".encode("utf-16"))
    run = ds("index", data, "--passwordFile", tmp_path / "passwords", "--logLevel", "DEBUG")
    assert len(ds.search("hidden")) == 2 and ds.gaps() == {} and len(ds.export()) == 6
    assert not {"a.eml", "open.txt"} & set(ds.written_since(dates))
    assert "sesame" not in run.stderr
    assert not any(b"sesame" in path.read_bytes() for path in ds.state.rglob("*") if path.is_file())
    ds("index", data)
    assert len(ds.search("hidden")) == 2


def test_the_report_balances_and_its_commands_mend(ds, data):
    (data / "a.txt").write_text("same")
    (data / "b.txt").write_text("same")
    (data / "c.bin").write_bytes(bytes(range(256)))
    (data / "d.zip").write_bytes(zip_of({"e.zip": zip_of({"=f.txt": b"deep"}), "g.txt": b"fine"}))
    os.mkfifo(data / "pipe")
    ds("index", data, "--maxEmbedDepth", "1")
    assert ds.totals() == {
        "files": {"found": 5, "read": 2, "duplicates": 1, "waiting": 0, "gaps": {"special-file": 1, "unsupported": 1}},
        "items": {"found": 2, "read": 1, "duplicates": 0, "waiting": 0, "gaps": {"depth": 1}},
    }
    assert ds.totals("--path", data / "d.zip")["files"]["found"] == 1
    rows = list(csv.DictReader(io.StringIO(ds("report", "--csv").stdout)))
    assert sorted(row["cause"] for row in rows) == ["depth", "special-file", "unsupported"]
    (command,) = [line.split(": ")[1] for line in ds("report").stdout.splitlines() if "To mend" in line]
    ds(*shlex.split(command)[1:])
    assert len(ds.search("deep")) == 1
    assert ds.totals("--id", ds.documents()["e.zip"]["id"])["items"]["found"] == 1


def test_what_was_left_out_stays_out_after_the_command_that_mends_and_after_other_runs(ds, data, tmp_path):
    (data / "a.zip").write_bytes(zip_of({"b.zip": zip_of({"c.txt": b"deep"}), "my private.txt": b"secret"}))
    (data / "my private.txt").write_text("loose secret")
    (tmp_path / "other.txt").write_text("other")
    ds("index", data, "--maxEmbedDepth", "1", "--exclude", "my private.*")

    def mend(cause):
        ds(*shlex.split(ds("report", "--cause", cause).stdout.split("To mend: ")[1])[1:])

    mend("depth")
    ds("index", tmp_path / "other.txt")
    ds("redo", "--path", tmp_path / "other.txt")
    assert len(ds.search("deep")) == 1 and ds.search("secret") == []
    mend("excluded")
    assert len(ds.search("secret")) == 2


def test_redo_reads_the_selection_again_and_a_dry_run_does_not(ds, data):
    (data / "a.zip").write_bytes(zip_of({"b.pdf": pdf("one"), "c.txt": b"two"}))
    (data / "d.txt").write_text("three")
    ds("index", data)
    export = ds.export()
    for selection, names in [
        (["--type", "application/pdf"], ["b.pdf"]),
        (["--path", data / "a.zip"], ["a.zip", "b.pdf", "c.txt"]),
        (["--id", ds.documents()["c.txt"]["id"]], ["c.txt"]),
    ]:
        dates = ds.dates()
        assert len(ds("redo", "--dryRun", *selection).stdout.splitlines()) == 1
        ds("index", data)
        assert ds.written_since(dates) == []
        ds("redo", *selection)
        assert ds.written_since(dates) == names
        assert ds.export() == export and ds.gaps() == {}


def test_a_search_counts_the_files_that_have_no_document(ds, data):
    (data / "a.txt").write_text("words")
    (data / "b.log").write_text("hidden")
    (data / "link").symlink_to("nowhere")
    os.mkfifo(data / "pipe")
    ds("index", data, "--exclude", "*.log")
    assert ds.gaps()["link"] == "vanished"  # following all links would not mend it
    assert "3 files passed over" in ds("search", "hidden", check=False).stderr
    (data / "pipe").unlink()
    (data / "pipe").mkdir()
    ds("index", data)
    assert "1 file passed over" in ds("search", "absent", check=False).stderr
    (data / "link").unlink()
    ds("prune")
    assert "passed over" not in ds("search", "absent", check=False).stderr


def test_an_original_comes_back_from_any_depth_also_after_a_move(ds, data, tmp_path):
    deed = pdf("deed")
    (data / "a.tar.gz").write_bytes(
        gzip.compress(tar_of({"b.zip": zip_of({"c.eml": mail("C", "see", {"d.pdf": deed})})}))
    )
    ds("index", data)
    wanted = ds.documents()["d.pdf"]["id"]
    assert ds("get", wanted, text=False).stdout == deed
    moved = data.rename(tmp_path / "moved")
    missing = ds("get", wanted, check=False)
    assert missing.returncode != 0 and "--dataDir" in missing.stderr and missing.stdout == ""
    assert ds("get", wanted, "--dataDir", moved, text=False).stdout == deed
    ds("index", moved)
    ds("get", wanted, "-o", tmp_path / "out.pdf")
    assert (tmp_path / "out.pdf").read_bytes() == deed
    assert ds("get", wanted, "-o", tmp_path / "out.pdf", check=False).returncode != 0


def test_bytes_that_changed_are_not_given_as_the_original(ds, data):
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"genuine"}))
    ds("index", data)
    (data / "a.zip").write_bytes(zip_of({"b.txt": b"forgery"}))
    for document in ds.export():
        refused = ds("get", document["id"], check=False, text=False)
        assert refused.returncode != 0 and refused.stdout == b""


def test_a_selection_is_copied_under_safe_names_with_a_manifest(ds, data, tmp_path):
    members = {"../../up.txt": b"evidence one", "-rf \x1b[2J.txt": b"evidence two", "other.txt": b"nothing"}
    (data / "a.zip").write_bytes(zip_of(members))
    ds("index", data)
    ds("get", "--query", "evidence", "-o", tmp_path / "out")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out" / "manifest.csv").read_text("utf-8-sig"))))
    assert sorted(row["file"][13:] for row in rows) == ["_rf __2J.txt", "up.txt"]
    assert all(hashlib.sha256((tmp_path / "out" / r["file"]).read_bytes()).hexdigest() == r["sha256"] for r in rows)


def test_a_retry_under_worse_settings_never_reads_less(ds, data, tmp_path):
    (data / "a.zip").write_bytes(locked_archive(tmp_path, "a.zip", "hidden words"))
    (data / "b.png").write_bytes(scan("Nominee director"))
    (tmp_path / "passwords").write_text("sesame")
    ds("index", data, "--passwordFile", tmp_path / "passwords")
    export = ds.export()
    ds("redo", "--type", "text/plain")
    ds("redo", "--type", "image/png", "--ocr", "false")
    assert [d["content"] for d in ds.export()] == [d["content"] for d in export]
    ds("index", data, "--passwordFile", tmp_path / "passwords")
    assert ds.export() == export and ds.gaps() == {}


def test_reading_a_container_again_leaves_no_stand_in_for_what_was_locked(ds, data, tmp_path):
    (data / "a.zip").write_bytes(locked_archive(tmp_path, "a.zip", "hidden words"))
    (tmp_path / "passwords").write_text("sesame")
    ds("index", data)
    ds("redo", "--path", data, "--passwordFile", tmp_path / "passwords")
    assert [d["ds"]["state"] for d in ds.export()] == ["read", "read"]
