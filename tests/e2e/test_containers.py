"""Containers resume and spread, and a bad item harms only itself."""

import gzip
import os
import random
import re
import subprocess

import pytest
from interruptions import end_the_hang, stall, start_stuck
from programs import SANITIZED, wait_until
from samples import mail, mbox, pdf, plain_mail, prose, scan, tar_of, zip_of

COUNT = 3000


def messages():
    """The walk yields after the slow one, so a run that is stuck at the next has committed four fifths."""
    made = [plain_mail(number) for number in range(COUNT)]
    made[COUNT * 8 // 10] = mail("Slow", "body", {"slow.txt": b"slow"})
    made[COUNT * 9 // 10] = mail("Stuck", "body", {"stuck.txt": b"stuck"})
    return made


def as_files(made):
    return {f"{number}.eml": message for number, message in enumerate(made)}


CONTAINERS = {
    "box.mbox": mbox,
    "box.zip": lambda made: zip_of(as_files(made)),
    "box.tar.gz": lambda made: gzip.compress(tar_of(as_files(made)), 1),
    "mbox.zip": lambda made: zip_of({"box.mbox": mbox(made)}),
}


def kill_near_the_end(ds, data, *options):
    ds.kill(stall(ds, "index", data, *options))


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_container_resumes_without_reading_committed_messages_again(ds, data, name):
    (data / name).write_bytes(CONTAINERS[name](messages()))
    kill_near_the_end(ds, data)
    dates = ds.dates()
    ds("index", data, "--parallelism", "4")
    assert len(ds.written_since(dates)) <= COUNT // 5 + 5
    ds("index", data, "-P", "clean", "--parallelism", "3")
    assert ds.export() == ds.export("-P", "clean")


@pytest.mark.once
@pytest.mark.parametrize("name", ["box.mbox", "box.zip", "box.tar.gz"])
def test_fifty_thousand_messages_resume_from_nine_tenths(ds, data, name):
    """In the second run, a tripwire crashes the worker that reads it."""
    made = [b"From: a@example.org\nTo: b@example.org\nSubject: note\n\nmarker%05d\n" % n for n in range(50_000)]
    made[45_000] = mail("Slow", "body", {"slow.txt": b"slow"})
    made[45_001] = mail("Stuck", "body", {"stuck.txt": b"stuck"})
    for number in (0, 22_000, 44_990, 49_990):
        made[number] = mail("Tripwire", "body", {f"{number}.txt": b"once"})
    (data / name).write_bytes(CONTAINERS[name](made))
    kill_near_the_end(ds, data)
    ds("index", data, env={"DS_WORKER_FAULT": ",".join(f"crash:{n}.txt" for n in (0, 22_000, 44_990, 49_990))})
    assert ds.gaps() == {"49990.txt": "crash"}
    assert ds.status()["documents"]["read"] == 50_000 + 5 + (2 if name == "box.tar.gz" else 1)


def test_a_stream_too_large_for_the_spool_is_read_forward(ds, data):
    noise = random.Random(1)
    members = {f"{n}.bin": noise.randbytes(1 << 20) for n in range(20)} | {"last.txt": b"the last words"}
    (data / "big.tar.gz").write_bytes(gzip.compress(tar_of(members), 1))
    ds("index", data, "-P", "roomy")
    ds("index", data, "--spoolSize", "4M", "--parallelism", "3")
    assert ds.export() == ds.export("-P", "roomy") and len(ds.export()) == 23
    assert ds("get", ds.documents()["7.bin"]["id"], text=False).stdout == members["7.bin"]
    assert not os.listdir(ds.state / "local-datashare" / "spool")


def test_a_solid_archive_gives_the_same_with_any_number_of_workers(ds, data, tmp_path):
    (tmp_path / "members").mkdir()
    for number in range(30):
        (tmp_path / "members" / f"{number}.mbox").write_bytes(
            mbox(plain_mail(number * 1000 + n) + b"x " * 2000 for n in range(40))
        )
    subprocess.run(["7z", "a", "-mx=1", data / "solid.7z", tmp_path / "members"], check=True, capture_output=True)
    ds("index", data, "-P", "one", "--parallelism", "1")
    ds("index", data, "--parallelism", "4")
    assert ds.export() == ds.export("-P", "one") and len(ds.export()) == 1231


@pytest.mark.parametrize(("fault", "cause"), [("crash", "crash"), ("hang", "item-timeout"), ("memory", "memory")])
def test_the_innermost_item_is_blamed_and_the_rest_is_read(ds, data, fault, cause):
    if fault == "memory" and SANITIZED:
        pytest.skip("the sanitizers cannot run under a memory cap")
    members = {f"{number}.txt": f"member {number}".encode() for number in range(99)}
    members["50.txt"] = mail("Carrier", "body", {"bad.txt": b"never read", "good.txt": b"sibling"})
    (data / "a.zip").write_bytes(zip_of(members))
    limits = ["--itemTimeout", "2s" if fault == "hang" else "1m", "--workerMemory", "300M"]
    ds("index", data, *limits, env={"DS_WORKER_FAULT": f"{fault}:bad.txt"})
    assert ds.gaps() == {"bad.txt": cause}
    assert ds.status()["documents"] | {"read": 101, "failed": 1} == ds.status()["documents"]
    dates = ds.dates()
    ds("index", data, *limits)
    assert ds.written_since(dates) == []
    if fault == "crash":
        ds("redo", "--cause", "crash")
    else:
        ds("index", data)
    assert ds.gaps() == {} and ds.documents()["bad.txt"]["content"] == "never read" and len(ds.export()) == 102


def test_status_names_the_item_that_hangs_and_only_it_fails_and_no_process_is_left(ds, data):
    members = {f"{number}.txt": f"member {number}".encode() for number in range(100)}
    (data / "a.zip").write_bytes(zip_of(members))
    os.mkfifo(data / "pipe")
    process = start_stuck(ds, "index", data, name="50.txt")
    assert re.search(rf"{re.escape(str(data))}/a.zip.* > 50.txt", ds("status").stdout)
    ds.kill(process)
    process = ds.start("index", data, "--itemTimeout", "2s", env={"DS_WORKER_FAULT": "hang:50.txt"})
    assert process.wait() == 0
    assert ds.gaps() == {"50.txt": "item-timeout", "pipe": "special-file"} and ds.status()["documents"]["read"] == 100
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_one_broken_message_does_not_end_a_mailbox(ds, data):
    messages = [plain_mail(number) for number in range(10)]
    messages[4] = (
        b'Subject: broken\nContent-Type: multipart/mixed; boundary="a"\n\n--a\nContent-Type: ;;;\x00\xff\n--b--\n'
    )
    (data / "box.mbox").write_bytes(mbox(messages))
    ds("index", data)
    items = ds.totals()["items"]
    assert len(ds.search("marker*")) == 9 and items["found"] >= 10
    assert items["found"] == items["read"] + sum(items["gaps"].values())


@pytest.mark.once
def test_a_line_larger_than_a_workers_memory_is_cut_and_the_cut_is_on_the_document(ds, data):
    (data / "line.gz").write_bytes(gzip.compress(b"word " * (2 << 20), 1) * 308)
    ds("index", data, "--workerMemory", "300M", "--spoolSize", "4M", "--maxContentLength", "1M")
    cut = ds.documents()["line"]
    assert ds.gaps() == {"line": "content-length"} and "--maxContentLength" in cut["ds"]["reason"]
    assert (cut["ds"]["state"], cut["contentLength"], len(cut["content"])) == ("partial", 3080 << 20, 1 << 20)


def test_a_bomb_is_cut_and_the_cut_is_on_the_document(ds, data):
    (data / "bomb.gz").write_bytes(gzip.compress(b"a" * (80 << 20), 1))
    ds("index", data, "--maxExpansion", "2", "--maxContentLength", "1000", "--workerMemory", "300M")
    cut = ds.documents()["bomb"]
    assert cut["ds"]["state"] == "partial" and "--maxExpansion" in cut["ds"]["reason"] and len(cut["content"]) == 1000
    ds("index", data, "--maxContentLength", "1000")
    assert ds.gaps() == {"bomb": "content-length"} and len(ds.export()) == 2


@pytest.mark.parametrize(
    ("limit", "cause", "name"),
    [
        (["--maxEmbedDepth", "1"], "depth", "b.eml"),
        (["--maxEntries", "2"], "entry-count", "a.zip"),
        (["--maxContentLength", "50"], "content-length", "b.eml"),
        (["--exclude", "*.PDF"], "excluded", "c.pdf"),
    ],
)
def test_a_raised_limit_redoes_only_the_items_concerned(ds, data, limit, cause, name):
    letter = mail("Long", prose(1), {"c.pdf": pdf("attached")})
    (data / "a.zip").write_bytes(zip_of({"first.txt": b"first", "b.eml": letter, "last.txt": b"last"}))
    ds("index", data, *limit)
    assert ds.gaps() == {name: cause} and limit[0] in ds.documents()[name]["ds"]["reason"]
    assert cause != "content-length" or ds.documents()["c.pdf"]["content"] == "attached"
    dates = ds.dates()
    ds("index", data)
    ds("index", data, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean") and ds.gaps() == {}
    assert "first.txt" not in ds.written_since(dates)


def test_the_parse_timeout_keeps_what_was_read_and_a_longer_one_reads_the_rest(ds, data):
    (data / "box.mbox").write_bytes(mbox(mail(f"Mail {number}", "body", {"slow.txt": b"slow"}) for number in range(5)))
    ds("index", data, "--parseTimeout", "2500ms", "--parallelism", "1", env={"DS_WORKER_FAULT": "slow:slow.txt"})
    assert ds.gaps() == {"box.mbox": "parse-timeout"} and 1 < len(ds.export()) < 11
    ds("index", data)
    root = ds.documents()["box.mbox"]
    assert (root["ds"]["state"], root["nbChildrenEmitted"]) == ("read", 10)


def test_an_image_over_the_limit_is_a_gap_until_that_is_raised(ds, data):
    (data / "page.png").write_bytes(scan("Signed in Panama"))
    ds("index", data, "--maxImagePixels", "1000")
    assert ds.gaps() == {"page.png": "image-size"}
    ds("index", data)
    assert ds.documents()["page.png"]["content"] == "Signed in Panama"


def test_include_reaches_into_containers_and_counts_the_rest(ds, data):
    (data / "a.zip").write_bytes(zip_of({"keep.pdf": pdf("wanted"), "drop.txt": b"unwanted"}))
    (data / "loose.txt").write_text("unwanted")
    (data / "cache").mkdir()
    (data / "cache" / "old.pdf").write_bytes(pdf("unwanted"))
    ds("index", data, "--include", "*.pdf", "--exclude", "cache")
    assert len(ds.search("wanted")) == 1 and ds.search("content:unwanted") == []
    assert ds.gaps() == {"drop.txt": "excluded", "loose.txt": "excluded", "old.pdf": "excluded"}


def test_what_is_included_under_the_name_of_any_copy_is_read(ds, data):
    for name in ("a.bak", "b.pdf"):
        (data / name).write_bytes(pdf("wanted"))
    for name in ("c.bak", "d.bak"):
        (data / name).write_text("unwanted")
    for folder in ("attic", "chosen"):
        (data / folder).mkdir()
        (data / folder / "e.zip").write_bytes(zip_of({"f.png": scan("Nominee director"), "g.txt": b"unwanted"}))
    patterns = ["--include", "*.pdf", "--include", "chosen/*.png"]
    ds("index", data, *patterns)
    assert len(ds.search("wanted")) == len(ds.search("nominee")) == 1
    assert ds.gaps() == {"c.bak": "excluded", "g.txt": "excluded"}
    before = ds.lines("export")
    ds("index", data, *patterns)
    assert ds.lines("export") == before


def test_a_copy_counts_whichever_run_found_it_unless_it_is_excluded(ds, data):
    for name in ("a.bak", "b.old"):
        (data / name).write_text("wanted")
    ds("index", data, "--include", "*.pdf")
    ds("index", data, "--include", "*.old", "--exclude", "b.*")
    assert ds.gaps() == {"a.bak": "excluded"}
    ds("index", data, "--include", "*.old")
    assert len(ds.search("wanted")) == 1 and ds.gaps() == {}


def test_what_is_excluded_in_one_copy_is_read_for_another(ds, data, tmp_path):
    archive = zip_of({"in.zip": zip_of({"c.txt": b"wanted"}), "d.log": b"later"})
    for name in ("a.zip", "b.zip"):
        (data / name).write_bytes(archive)
    ds("index", data, "--exclude", "a.zip/in.zip", "--exclude", "*.log")
    assert len(ds.search("wanted")) == 1 and ds.gaps() == {"d.log": "excluded"}
    (tmp_path / "other").mkdir()
    ds("index", tmp_path / "other")
    assert ds.gaps() == {"d.log": "excluded"}
    (tmp_path / "other/e.zip").write_bytes(archive)
    ds("index", tmp_path / "other")
    assert len(ds.search("later")) == 1 and ds.gaps() == {}


def test_a_source_that_changes_between_runs_is_never_read_at_old_offsets(ds, data):
    (data / "box.mbox").write_bytes(mbox(messages()))
    kill_near_the_end(ds, data)
    (data / "box.mbox").write_bytes(mbox(map(plain_mail, range(90_000, 90_100))))
    ds("index", data)
    ds("prune")
    ds("index", data, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean") and ds.gaps() == {}


def test_a_source_that_changes_while_it_is_read_is_read_afresh(ds, data):
    (data / "a.zip").write_bytes(zip_of({"stuck.txt": b"old"}))
    process = start_stuck(ds, "index", data)
    (data / "a.zip").write_bytes(zip_of({"fresh.txt": b"new"}))
    end_the_hang(process)
    assert process.wait() == 0
    assert sorted(ds.documents()) == ["a.zip", "fresh.txt"] and ds.gaps() == {}


def test_a_copy_serves_the_parts_of_an_original_that_has_gone(ds, data):
    for name in "ab":
        (data / f"{name}.mbox").write_bytes(mbox(messages()))
    kill_near_the_end(ds, data)
    (data / "a.mbox").unlink()
    ds("index", data)
    assert ds.status()["documents"]["read"] == COUNT + 3 and ds.gaps() == {}


def test_a_full_disk_stops_the_run_and_a_rerun_completes(ds, data):
    (data / "big.gz").write_bytes(gzip.compress(b"some words\n" * (3 << 20), 1))
    full = ds("index", data, "--maxContentLength", "100", wrapper=["prlimit", f"--fsize={10 << 20}"], check=False)
    assert full.returncode == 1 and "spool" in full.stderr and ds.gaps() == {}
    ds("index", data, "--maxContentLength", "100")
    assert ds.documents()["big"]["contentLength"] == 33 << 20


def test_a_split_archive_is_read_whole_or_names_its_missing_part(ds, data, tmp_path):
    (tmp_path / "noise.bin").write_bytes(random.Random(1).randbytes(25_000))
    (tmp_path / "words.txt").write_text("across three volumes")
    command = ["7z", "a", "-v10k", data / "set.7z", tmp_path / "noise.bin", tmp_path / "words.txt"]
    subprocess.run(command, check=True, capture_output=True)
    (data / "set.7z.002").rename(tmp_path / "aside")
    ds("index", data)
    assert "set.7z.002" in ds.documents()["set.7z.001"]["ds"]["reason"]
    (tmp_path / "aside").rename(data / "set.7z.002")
    ds("index", data)
    (hit,) = ds.search("volumes")
    assert ds("get", hit["id"]).stdout == "across three volumes"


def test_new_settings_also_mend_what_an_interrupted_run_had_passed(ds, data):
    (data / "box.mbox").write_bytes(mbox([mail("Early", "body", {"early.pdf": pdf("wanted")}), *messages()]))
    kill_near_the_end(ds, data, "--exclude", "*.pdf")
    assert ds.gaps() == {"early.pdf": "excluded"}
    ds("index", data, "--queueName", "another")
    assert ds.gaps() == {} and len(ds.search("wanted")) == 1 and ds.status()["documents"]["read"] == COUNT + 5


def test_a_second_process_gets_a_share_of_one_mailbox(ds, data):
    (data / "box.mbox").write_bytes(mbox(mail(f"Mail {n}", prose(n, 2000), {"slow.txt": b"slow"}) for n in range(200)))
    ds("stage", "run", "--stages", "SCAN", "-d", data)
    for _ in range(2):
        ds.start("stage", "run", "--stages", "INDEX", "--parallelism", "1", env={"DS_WORKER_FAULT": "slow:slow.txt"})
    wait_until(lambda: len(ds.status()["reading"]) == 2)
    assert ds.status()["containers"][0]["parts"] >= 2
