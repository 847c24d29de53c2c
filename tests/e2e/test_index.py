"""SCAN, DEDUPLICATE and INDEX on plain folders."""

import gzip
import hashlib
import os
import shutil
import unicodedata

import pytest
from samples import mail, pdf, scan, tar_of, zip_of


def test_words_are_found_in_a_pdf_an_attachment_and_a_scan(ds, data):
    (data / "letter.pdf").write_bytes(pdf("the quartermaster signed"))
    (data / "note.eml").write_bytes(mail("Note", "see attached", {"terms.txt": b"a confidential retainer"}))
    (data / "page.png").write_bytes(scan("Wire transfer approved"))
    ds("index", data)
    for phrase, title in [
        ("quartermaster signed", "letter.pdf"),
        ("confidential retainer", "terms.txt"),
        ("transfer approved", "page.png"),
    ]:
        assert [hit["title"] for hit in ds.search(f'"{phrase}"')] == [title]


def test_content_decides_the_type_and_the_rest_is_found_by_name(ds, data):
    (data / "really-a-pdf.txt").write_bytes(pdf("disguised"))
    (data / "firmware.bin").write_bytes(bytes(range(256)) * 4)
    (data / "empty").touch()
    ds("index", data)
    documents = ds.documents()
    assert documents["really-a-pdf.txt"]["contentType"] == "application/pdf"
    assert documents["firmware.bin"]["ds"]["state"] == "unsupported"
    assert documents["empty"]["metadata"]["tika_metadata_x_extract_no_content_reason"] == "empty-file"
    assert [hit["title"] for hit in ds.search("firmware")] == ["firmware.bin"]


def test_ids_are_datashares(ds, data):
    def sha(*pieces):
        return hashlib.sha256(b"".join(p if isinstance(p, bytes) else p.encode() for p in pieces)).hexdigest()

    archive = zip_of({"folder/file.txt": b"level2\n"})
    (data / "a.zip").write_bytes(archive)
    ds("index", data, "--digestAlgorithm", "SHA-256", "--digestProjectName", "prj")
    root = sha("prj", archive)
    assert ds.documents()["a.zip"]["id"] == root
    assert ds.documents()["file.txt"]["id"] == sha(sha("prj", b"level2\n"), root, "folder/file.txt", "folder/file.txt")


def test_an_index_keeps_its_id_scheme(ds, data):
    (data / "a.txt").write_text("first")
    ds("index", data, "--digestAlgorithm", "MD5", "--digestProjectName", "prj")
    refused = ds("index", data, "--digestAlgorithm", "SHA256", check=False)
    assert refused.returncode == 1 and "--digestAlgorithm MD5" in refused.stderr
    (data / "b.txt").write_text("second")
    ds("index", data)
    assert ds.documents()["b.txt"]["id"] == hashlib.md5(b"prjsecond").hexdigest()
    unknown = ds("index", data, "--queueType", "MEMORY", check=False)
    assert unknown.returncode == 1 and "--digestProjectName" in unknown.stderr


def test_a_rerun_skips_what_is_unchanged_and_reads_what_changed(ds, data):
    for name in "abc":
        (data / f"{name}.txt").write_text(f"original {name}")
    ds("index", data)
    dates = {d["path"]: d["extractionDate"] for d in ds.lines("export")}
    before = (data / "b.txt").stat()
    (data / "b.txt").write_text("altered! b")
    os.utime(data / "b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(data / "c.txt", (1, 1))
    (data / "d.txt").write_text("added")
    ds("index", data)
    after = ds.lines("export")
    assert sorted(d["content"] for d in after) == ["added", "altered! b", "original a", "original b", "original c"]
    assert all(d["extractionDate"] == dates[d["path"]] for d in after if d["content"].startswith("original"))


@pytest.mark.parametrize("size", [10, 2_000_000, 9_000_000])
def test_the_first_copy_is_the_document_and_the_others_are_duplicates(ds, data, size):
    for number in range(12):
        (data / f"copy{number:02}.txt").write_text("same " + "x " * (size // 2))
    ds("index", data, "--parallelism", "4")
    records = ds.export()
    (document,) = [r for r in records if r["type"] == "Document"]
    assert document["path"] == str(data / "copy00.txt")
    assert [r["documentId"] for r in records if r["type"] == "Duplicate"] == [document["id"]] * 11


def test_a_copy_takes_over_when_its_original_changed_before_it_was_read(ds, data):
    (data / "a.txt").write_text("shared words")
    (data / "b.txt").write_text("shared words")
    assert ds("index", data, env={"DS_FAULT": "after-reserve"}, check=False).returncode == -9
    (data / "a.txt").write_text("other words!")
    ds("index", data)
    assert {d["path"]: d["content"] for d in ds.export()} == {
        str(data / "a.txt"): "other words!",
        str(data / "b.txt"): "shared words",
    }


def test_a_memory_queue_still_knows_the_copies_of_earlier_runs(ds, data):
    for folder in "ab":
        (data / folder).mkdir()
        (data / folder / "same.txt").write_text("twice")
        ds("index", data / folder, "--queueType", "MEMORY")
    assert sorted((r["type"], "/a/" in r["path"]) for r in ds.export()) == [("Document", True), ("Duplicate", False)]


def test_a_full_memory_queue_holds_the_scan_back(ds, data):
    for number in range(300):
        (data / f"{number}.txt").write_text(f"file {number}")
    run = ds("index", data, "--queueType", "MEMORY", "--queueCapacity", "2")
    assert "--queueCapacity" in run.stderr and len(ds.export()) == 300


def test_done_means_done_in_this_very_index(ds, data):
    (data / "a.txt").write_text("kept")
    ds("index", data)
    shutil.rmtree(ds.state / "local-datashare" / "index")
    ds("index", data)
    assert [d["content"] for d in ds.export()] == ["kept"]


def test_a_file_that_vanishes_after_the_scan_is_reported_and_retried(ds, data):
    (data / "gone.txt").write_text("back again")
    ds("stage", "run", "--stages", "SCAN", "-d", data)
    (data / "gone.txt").rename(data.parent / "aside")
    ds("stage", "run", "--stages", "INDEX", "-d", data)
    assert ds.gaps() == {"gone.txt": "vanished"}
    (data.parent / "aside").rename(data / "gone.txt")
    ds("index", data)
    assert ds.gaps() == {} and len(ds.search("again")) == 1


def test_an_unplugged_folder_stops_the_run_and_is_charged_to_no_file(ds, data):
    (data / "a.txt").write_text("words")
    ds("stage", "run", "--stages", "SCAN", "-d", data)
    data.rename(data.parent / "unplugged")
    stopped = ds("stage", "run", "--stages", "INDEX", "-d", data, check=False)
    assert stopped.returncode != 0 and str(data) in stopped.stderr and ds.gaps() == {}
    (data.parent / "unplugged").rename(data)
    ds("stage", "run", "--stages", "INDEX", "-d", data)
    assert len(ds.search("words")) == 1


def test_deduplicate_remembers_through_a_kill_and_forgets_when_it_ends(ds, data):
    for name in "ab":
        (data / name).write_text(name)
    command = ["stage", "run", "--stages", "SCAN,DEDUPLICATE", "-d", data]
    for queued in (2, 4):
        ds(*command, env={"DS_FAULT": "after-claim"}, check=False)
        killed = ds("stage", "run", "--stages", "DEDUPLICATE", env={"DS_FAULT": "after-commit"}, check=False)
        assert killed.returncode == -9
        assert len(ds.lines("dump", "extract:queue:index", program="ds-store")) == queued
        ds(*command)
        assert len(ds.lines("dump", "extract:queue:index", program="ds-store")) == queued


def test_the_scan_keeps_out_of_the_state_folder_and_opens_no_fifo(ds, data):
    ds.state = data / "state"
    os.mkfifo(data / "pipe")
    (data / ".hidden").write_text("dot file")
    for _ in range(2):
        ds("index", data)
    assert list(ds.documents()) == [".hidden"]
    assert ds.gaps() == {"pipe": "special-file"}
    assert (data / "state" / "local-datashare").stat().st_mode & 0o077 == 0


def test_links_are_followed_only_from_the_top_or_within_the_folder(ds, data, tmp_path):
    (tmp_path / "chosen.txt").write_text("chosen")
    (tmp_path / "private.txt").write_text("private")
    (data / "deep").mkdir()
    (data / "deep" / "real.txt").write_text("real")
    (data / "top").symlink_to(tmp_path / "chosen.txt")
    (data / "deep" / "within").symlink_to("real.txt")
    (data / "deep" / "out").symlink_to(tmp_path / "private.txt")
    (data / "deep" / "loop").symlink_to("..")
    ds("index", data)
    assert sorted(d["content"] for d in ds.documents().values()) == ["chosen", "real"]
    assert ds.gaps() == {"out": "link"}
    assert ds.totals()["files"]["duplicates"] == 1
    ds("index", data, "--followSymlinks", "true")
    assert len(ds.search("private")) == 1 and ds.gaps() == {}
    ds("index", data, "-P", "none", "--followSymlinks", "false")
    assert list(ds.documents("-P", "none")) == ["real.txt"]


def test_odd_names_are_indexed_and_retrievable_in_the_c_locale(ds, data):
    names = [b"bad\xff.txt", b"bad\xfe.txt", b"two\nlines.txt", unicodedata.normalize("NFD", "café.txt").encode()]
    for number, name in enumerate(names):
        with open(os.path.join(bytes(data), name), "w") as file:
            file.write(f"marker{number}")
    folder = os.open(data, os.O_RDONLY)
    for _ in range(25):
        os.mkdir("d" * 200, dir_fd=folder)
        outer, folder = folder, os.open("d" * 200, os.O_RDONLY, dir_fd=folder)
        os.close(outer)
    with open(os.open("deep.txt", os.O_WRONLY | os.O_CREAT, dir_fd=folder), "w") as file:
        file.write("marker4")
    os.close(folder)
    ds("index", data, env={"LANG": "C", "LC_ALL": "C"})
    assert len({d["path"] for d in ds.export()}) == 5
    for number in range(5):
        (hit,) = ds.search(f"marker{number}")
        assert ds("get", hit["id"], env={"LC_ALL": "C"}).stdout == f"marker{number}"


def test_deep_children_have_their_chain_of_parents(ds, data):
    inner = zip_of({"c.txt": b"third", "deepest.zip": zip_of({"d.txt": b"fourth"})})
    (data / "outer.tar.gz").write_bytes(
        gzip.compress(tar_of({"b.eml": mail("Second", "second", {"inner.zip": inner})}))
    )
    ds("index", data)
    (hit,) = ds.search("fourth")
    (shown,) = ds.lines("show", "--json", hit["id"][:12])
    assert [p["title"] for p in shown["parents"]] == ["outer.tar.gz", "outer.tar", "Second", "inner.zip", "deepest.zip"]
    assert shown["extractionLevel"] == 5 and ds.documents()["outer.tar.gz"]["nbChildrenEmitted"] == 6


def test_zips_inside_a_word_file_are_read_at_every_level(ds, data):
    inner = zip_of({"two.txt": b"second", "inner.zip": zip_of({"three.txt": b"third"})})
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{namespace}"><w:body><w:p><w:r><w:t>first</w:t></w:r></w:p></w:body></w:document>'
    (data / "a.docx").write_bytes(zip_of({"word/document.xml": body, "word/embeddings/outer.zip": inner}))
    ds("index", data)
    assert "wordprocessingml" in ds.documents()["a.docx"]["contentType"]
    for word, depth in [("first", 0), ("second", 2), ("third", 3)]:
        (hit,) = ds.search(word)
        (shown,) = ds.lines("show", "--json", hit["id"])
        assert [parent["title"] for parent in shown["parents"]] == ["a.docx", "outer.zip", "inner.zip"][:depth]


def test_a_long_number_in_a_sheet_is_found_as_it_was_typed(ds, data):
    sheet = "<worksheet><row><c><v>123456789012345</v></c><c><v>9.87654321098765E+14</v></c></row></worksheet>"
    (data / "a.xlsx").write_bytes(zip_of({"xl/workbook.xml": "<workbook/>", "xl/worksheets/sheet1.xml": sheet}))
    ds("index", data)
    assert len(ds.search("123456789012345 AND 987654321098765")) == 1


def test_every_place_of_the_same_bytes_is_findable(ds, data):
    deed = pdf("deed of trust")
    (data / "loose.pdf").write_bytes(deed)
    for subject in ("One", "Two"):
        (data / f"{subject}.eml").write_bytes(mail(subject, "attached", {"deed.pdf": deed}))
    ds("index", data)
    hits = ds.search("trust", "--all")
    assert sorted(os.path.basename(hit["path"]) for hit in hits) == ["One.eml", "Two.eml", "loose.pdf"]
    assert len(ds.lines("show", "--json", hits[0]["id"])[0]["copies"]) == 2


def test_an_external_entity_is_not_read(ds, data, tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    (data / "a.xml").write_text(
        f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]><a>open &e;</a>'
    )
    ds("index", data)
    assert len(ds.search("open")) == 1 and ds.search("swordfish") == []


def test_extract_prints_each_copy_and_keeps_no_state(ds, data, tmp_path):
    for name in "ab":
        (data / f"{name}.png").write_bytes(scan("Board minutes"))
    (tmp_path / "temporary").mkdir()
    documents = ds.lines("extract", data, env={"TMPDIR": str(tmp_path / "temporary")})
    assert [(d["content"], d["ds"]["state"]) for d in documents] == [("Board minutes", "read")] * 2
    assert not ds.state.exists() and not os.listdir(tmp_path / "temporary")
