"""What counts as done, and what a later run makes of files that were touched, copied, changed or moved."""

import os
import random
import shutil
import subprocess

import pytest
from backends import on_redis
from interruptions import end_the_hang, kill_inside_the_mailbox, stall, stalling_mailbox
from programs import wait_until
from samples import mail, scan, zip_of

REPORT = "extract:report:local-datashare"


def delete_index(ds):
    shutil.rmtree(ds.state / "local-datashare" / "index")


def files_read(ds, *arguments):
    """The names of the documents that the command writes."""
    dates = ds.dates()
    ds(*arguments)
    return ds.written_since(dates)


def test_only_a_file_whose_times_differ_is_hashed_again_and_it_is_not_parsed(ds, data):
    for name in ("touched", "chmodded", "alone"):
        (data / name).write_text(name)
    ds("index", data)
    os.utime(data / "touched", (1, 1))
    (data / "chmodded").chmod(0o400)
    for hashed in (["chmodded", "touched"], []):
        ds("stage", "run", "--stages", "SCAN,INDEX", "-d", data, env={"DS_FAULT": "after-claim"}, check=False)
        queued = ds.lines("dump", "extract:queue:index", program="ds-store")
        assert [os.path.basename(job["value"]) for job in queued] == hashed
        assert files_read(ds, "index", data) == []


def test_a_file_is_known_by_its_absolute_path_however_that_was_typed(ds, data):
    (data / "a.txt").write_text("words")
    for typed, folder in [("data", data.parent), (".", data), ("../data//", data), ("./a.txt", data)]:
        ds("index", typed, cwd=folder)
    assert [record["path"] for record in ds.export()] == [str(data / "a.txt")]


def test_a_missing_entry_forces_a_parse_unless_the_file_is_in_progress(ds, data):
    (data / "a.txt").write_text("done")
    (data / "box.mbox").write_bytes(stalling_mailbox())
    kill_inside_the_mailbox(ds, data)
    ds.store("remove", REPORT, "--all")
    read = files_read(ds, "index", data)
    assert "a.txt" in read and "stuck.txt" in read and "slow.txt" not in read
    assert ds.totals()["files"]["read"] == 2 and ds.status()["documents"]["read"] == 8


def test_datashares_entries_follow_its_retry_codes(ds, data, redis):
    (data / "first.txt").write_text("first")
    ds("index", data, *on_redis(redis.address))
    skipped = ["0", "SUCCESS", "10", "11|TimeoutException", "FAILURE_FATAL", "FAILURE_TIMEOUT"]
    retried = ["1", "2", "3", "4|TikaException", "8", "FAILURE_NOT_PARSED"]
    for code in skipped + retried:
        (data / code).write_text(f"status {code}")
        redis.ask("HSET", REPORT, str(data / code), code)
    assert files_read(ds, "index", data, *on_redis(redis.address)) == sorted(retried)
    assert set(ds.gaps(*on_redis(redis.address))) == set(skipped[2:])


@pytest.mark.parametrize("first", ["nothing", "prune", "index"])
def test_entries_without_details_do_not_count_against_an_emptied_index(ds, data, tmp_path, first):
    (data / "a.txt").write_text("wanted")
    (tmp_path / "other.txt").write_text("other")
    ds("index", data)
    ds("stage", "run", "--stages", "SCANIDX", "--reportName", "bare")
    delete_index(ds)
    if first == "prune":
        ds("stage", "run", "--stages", "SCANIDX")
        ds("prune")
    elif first == "index":
        ds("index", tmp_path / "other.txt")
    ds("index", data, "--reportName", "bare")
    assert len(ds.search("wanted")) == 1


def test_scanidx_marks_no_unfinished_root(ds, data):
    (data / "a.txt").write_text("done")
    (data / "box.mbox").write_bytes(stalling_mailbox())
    kill_inside_the_mailbox(ds, data)
    ds("stage", "run", "--stages", "SCANIDX", "--reportName", "fresh")
    assert [row["key"] for row in ds.lines("dump", "fresh", program="ds-store")] == [str(data / "a.txt")]


def test_an_id_is_reserved_before_anything_is_written(ds, data):
    (data / "b.txt").write_text("same")
    ds("index", data, env={"DS_FAULT": "after-reserve"}, check=False)
    assert [row["value"] for row in ds.lines("dump", "roots", program="ds-store")] == [str(data / "b.txt")]
    assert ds.export() == []


def test_a_copy_is_not_done_while_its_original_has_no_document(ds, data):
    for name in ("a.zip", "b.zip"):
        (data / name).write_bytes(zip_of({"stuck.txt": b"wanted"}))
    process = ds.start("index", data, env={"DS_WORKER_FAULT": "hang:stuck.txt"})
    wait_until(lambda: "duplicate" in ds.store("dump", REPORT, check=False).stdout)
    ds.kill(process)
    (data / "a.zip").unlink()
    ds("index", data)
    assert [hit["path"] for hit in ds.search("wanted")] == [str(data / "b.zip")]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_copy_that_takes_over_from_a_changed_original_never_reads_less(ds, data, zipped):
    page = scan("Nominee director")
    for name in "ab":
        (data / name).write_bytes(zip_of({"page.png": page}) if zipped else page)
    ds("index", data)
    (data / "a").write_text("overwritten")
    for command in (["index", data, "--ocr", "false"], ["index", data, "--ocr", "false"], ["prune"]):
        ds(*command)
    assert [hit["path"] for hit in ds.search("nominee")] == [str(data / "b")]


def test_one_run_finishes_a_mailbox_whose_folder_moved_after_a_kill(ds, data, tmp_path):
    (data / "box.mbox").write_bytes(stalling_mailbox())
    kill_inside_the_mailbox(ds, data)
    read = files_read(ds, "index", data.rename(tmp_path / "moved"))
    assert "stuck.txt" in read and "slow.txt" not in read
    assert ds.gaps() == {} and ds.status()["documents"]["read"] == 7


def test_one_run_does_the_ocr_that_a_moved_folder_is_owed(ds, data, tmp_path):
    (data / "a.eml").write_bytes(mail("Scan", "body", {"page.png": scan("Nominee director")}))
    ds("index", data, "--ocr", "false")
    ds("index", data.rename(tmp_path / "moved"))
    assert len(ds.search("nominee")) == 1 and ds.gaps() == {}


@pytest.mark.parametrize(
    ("archive", "late", "arrived", "moved"),
    [
        ("set.7z", "set.7z.002", None, False),
        ("set.7z", "set.7z.002", None, True),
        ("set.7z", "set.7z.003", 100, False),
        ("set.zip", "set.z02", None, False),
    ],
)
def test_a_split_archive_is_read_whole_once_its_last_bytes_have_come(ds, data, tmp_path, archive, late, arrived, moved):
    (tmp_path / "first.txt").write_text("first")
    (tmp_path / "words.txt").write_text(random.Random(1).randbytes(150_000).hex() + " wanted")
    packer = ["7z", "a", "-v64k", "-mx=1"] if archive.endswith("7z") else ["zip", "-s", "64k"]
    subprocess.run([*packer, data / archive, "first.txt", "words.txt"], cwd=tmp_path, check=True, capture_output=True)
    whole = (data / late).read_bytes()
    (data / late).unlink()
    if arrived:
        (data / late).write_bytes(whole[:arrived])
    ds("index", data)
    assert ds.search("wanted") == [] and ds.gaps()
    folder = data.rename(tmp_path / "moved") if moved else data
    (folder / late).write_bytes(whole)
    ds("index", folder)
    ds("index", folder, "-P", "clean")
    assert len(ds.search("wanted")) == 1 and ds.gaps() == {}
    inside = [[d["id"] for d in ds.export(*project) if d.get("extractionLevel")] for project in ([], ["-P", "clean"])]
    assert inside[0] == inside[1] and files_read(ds, "index", folder) == []


def test_the_gaps_of_a_file_are_listed_and_redone_at_the_place_of_any_copy(ds, data):
    for folder in "ab":
        (data / folder).mkdir()
        (data / folder / "box.zip").write_bytes(zip_of({"odd.bin": bytes(range(256)), "fine.txt": b"fine"}))
    (data / "a" / "apart.bin").write_bytes(bytes(range(255)))
    ds("index", data)
    assert ds.gaps("--path", data / "b") == {"odd.bin": "unsupported"}
    assert files_read(ds, "redo", "--path", data / "b") == ["box.zip", "fine.txt", "odd.bin"]
    assert len(ds("redo", "--dryRun", "--path", data).stdout.splitlines()) == 2


def test_a_mailbox_that_is_rewritten_after_a_yield_is_read_afresh_in_the_same_run(ds, data):
    (data / "box.mbox").write_bytes(stalling_mailbox())
    process = stall(ds, "index", data)
    wait_until(lambda: "stuck.txt" in ds("status").stdout)
    (data / "box.mbox").write_bytes(stalling_mailbox().replace(b"stuck", b"fresh").replace(b"slow", b"fast"))
    end_the_hang(process)
    assert process.wait() == 0
    records = ds.export()
    (fresh,) = [d for d in records if d["ds"]["name"] == "fresh.txt"]
    assert len([d for d in records if d.get("rootDocument") == fresh["rootDocument"]]) == 7
    assert sorted(d["ds"]["state"] for d in records if not d["extractionLevel"]) == ["partial", "read"]


def contents_by_place(ds, *project):
    """The texts that each path leads to, whichever copy is the document."""
    records = ds.export(*project)
    roots = {r["id"]: r["path"] for r in records if r["type"] == "Document" and not r["extractionLevel"]}
    texts = {identifier: [] for identifier in roots}
    for record in records:
        if record["type"] == "Document":
            root = record.get("rootDocument") or record["id"]
            assert record["path"] == roots[root]
            texts[root].append((record["ds"]["state"], record["content"]))
    places = [
        *roots.items(),
        *((r["documentId"], r["path"].removeprefix("file://")) for r in records if r["type"] == "Duplicate"),
    ]
    return sorted((path, sorted(texts[identifier])) for identifier, path in places)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DS_HISTORIES", 3))))
def test_any_history_of_edits_kills_and_prunes_ends_as_a_clean_run(ds, data, seed):
    chance = random.Random(seed)
    versions = [b"one", b"two", bytes(range(256))]
    versions += [zip_of({"in.zip": zip_of({"deep.txt": text}), "top.txt": b"top"}) for text in versions]
    paths = [data / name for name in "abcde"]

    def swap(one, other):
        one.rename(data / "aside")
        if other.exists():
            other.rename(one)
        (data / "aside").rename(other)

    edits = [
        lambda one, _: one.write_bytes(chance.choice(versions)),
        lambda one, other: other.write_bytes(one.read_bytes()),
        lambda one, _: one.unlink(),
        lambda one, _: one.touch(),
        os.replace,
        swap,
    ]
    ds("index", data)
    for _ in range(8):
        for _ in range(3):
            one, other = chance.sample(paths, 2)
            (chance.choice(edits) if one.exists() else edits[0])(one, other)
        fault = chance.choice(["", "", "", "after-reserve", "after-write:2", "after-flush:2"])
        assert ds("index", data, env={"DS_FAULT": fault}, check=False).returncode in (0, -9)
        if chance.random() < 0.4:
            ds("prune")
    ds("index", data)
    ds("prune")
    ds("index", data, "-P", "clean")
    assert contents_by_place(ds) == contents_by_place(ds, "-P", "clean")
    ds("index", data)
    assert ds.totals() == ds.totals("-P", "clean")
    assert files_read(ds, "index", data) == []
