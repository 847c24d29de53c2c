"""Stages that have read something when INDEX rewrites it. Each takes the options that choose the index."""

from email import message_from_bytes, policy

import pytest
from entities import mentions, tag
from interruptions import Held
from programs import wait_until
from samples import mail, scan, zip_of

BOTH_ADDRESSES = [("a.txt", "EMAIL", 0, "ann@x.org"), ("a.txt", "EMAIL", 10, "bo@x.org.uk")]
TAGGING = ["stage", "run", "--stages", "ENQUEUEIDX,NLP", "--nlpPipeline", "EMAIL", "--queueType", "MEMORY"]


def index_cut_short(ds, data, *index):
    """The text has one address of the whole file, and one that the whole file does not have."""
    (data / "a.txt").write_text("ann@x.org bo@x.org.uk")
    ds("index", data, "--maxContentLength", 18, *index)


def assert_as_clean(ds, data, *index):
    ds("index", data, "-P", "clean")
    assert ds.export(*index) == ds.export("-P", "clean") and ds.totals(*index) == ds.totals("-P", "clean")


def slow_nlp(ds, data, *index):
    index_cut_short(ds, data, *index)
    slow = Held(ds, "before-entities", *TAGGING, *index)
    ds("index", data, *index)
    slow.finish()
    assert mentions(ds, *index) == []
    tag(ds, "EMAIL", *index)
    assert mentions(ds, *index) == BOTH_ADDRESSES


def slow_task(ds, data, *index):
    index_cut_short(ds, data, *index)
    ds("stage", "run", "--stages", "CREATENLPBATCHESFROMIDX", "--nlpPipeline", "EMAIL", *index)
    slow = Held(ds, "before-entities", "worker", "run", "--untilIdle")
    ds("index", data, "--stages", "SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL", *index)
    slow.finish()
    assert mentions(ds, *index) == BOTH_ADDRESSES


def scanidx_beside_a_run_that_is_killed(ds, data, *index):
    ds("index", data, *index)
    slow = Held(ds, "before-scanidx", "stage", "run", "--stages", "SCANIDX", *index)
    (data / "a.zip").write_bytes(zip_of({"odd.bin": bytes(range(256))}))
    ds("index", data, *index, env={"DS_FAULT": "after-flush"}, check=False)
    slow.finish()
    ds("index", data, *index)
    assert_as_clean(ds, data, *index)


def scanidx_that_corrects_a_code(ds, data, *index):
    (data / "a.txt").write_text("draft")
    ds("index", data, *index)
    failure = ds.state / "failure"
    failure.write_text(f'{{"table":"report/other","key":"{data}/a.txt","value":"4"}}\n')
    ds.store("load", failure)
    other = ["--reportName", "other", *index]
    slow = Held(ds, "after-marks", "stage", "run", "--stages", "SCANIDX", *other)
    ds("index", data, *other)
    slow.finish()
    assert [row["value"]["details"]["kind"] for row in ds.lines("dump", "other", program="ds-store")] == ["root"]


def hold_settling(ds, data, *index):
    (data / "a.zip").write_bytes(zip_of({f"{number}.txt": f"member {number}" for number in range(9)}))
    ds("index", data, "--maxEntries", 3, *index)
    return Held(ds, "before-settled-state", "index", data, "--maxEntries", 6, *index)


def settling_that_a_retry_overtakes(ds, data, *index):
    slow = hold_settling(ds, data, *index)
    quick = ds.start("index", data, *index)
    wait_until(lambda: ds.documents(*index)["a.zip"]["ds"]["state"] == "read" and ds.status(*index)["claimed"] == 1)
    slow.finish(quick)
    assert_as_clean(ds, data, *index)


def settling_that_ends_inside_a_retry(ds, data, *index):
    slow = hold_settling(ds, data, *index)
    retry = Held(ds, "after-write", "index", data, *index)
    slow.release()
    wait_until(lambda: ds.status(*index)["claimed"] == 1)
    # It would take some of the retry's jobs, and do them under its lower limit.
    ds.kill(slow.process)
    retry.finish()
    assert_as_clean(ds, data, *index)


def settling_while_ocr_is_under_way(ds, data, *index):
    members = zip_of({f"{number}.txt": f"member {number}" for number in range(9)})
    message = message_from_bytes(mail("Scan", "body"), policy=policy.default)
    message.set_content('<img src="cid:page">', subtype="html")
    message.add_related(scan("Nominee director"), "image", "png", cid="<page>", disposition="inline")
    message.add_attachment(members, "application", "zip", filename="b.zip")
    (data / "a.eml").write_bytes(message.as_bytes())
    ocr = Held(ds, "before-text-state", "index", data, "--maxEntries", 3, *index)
    settling = Held(ds, "before-settled-state", "index", data, *index)
    ocr.release()
    wait_until(lambda: ds.search("nominee", *index) and ds.status(*index)["claimed"] == 1)
    settling.finish(ocr.process)
    assert_as_clean(ds, data, *index)


def prune_while_the_file_turns_up_elsewhere(ds, data, *index):
    (data / "a.txt").write_text("still wanted")
    ds("index", data, *index)
    (data / "a.txt").rename(data / "b.txt")
    slow = Held(ds, "before-removal", "prune", *index)
    run = ds.start("index", data, *index)
    any(b"Waiting for" in line for line in run.stderr)
    slow.finish(run)
    assert_as_clean(ds, data, *index)


def prune_in_a_run(ds, data, *index):
    (data / "a.txt").write_text("still wanted")
    ds("index", data, *index)
    (data / "a.txt").rename(data / "b.txt")
    run = Held(ds, "before-flush", "index", data, *index)
    prune = ds.start("prune", *index)
    any(b"Waiting for" in line for line in prune.stderr)
    run.finish(prune)
    assert_as_clean(ds, data, *index)


each_race = pytest.mark.parametrize(
    "race",
    [
        slow_nlp,
        slow_task,
        scanidx_beside_a_run_that_is_killed,
        scanidx_that_corrects_a_code,
        settling_that_a_retry_overtakes,
        settling_that_ends_inside_a_retry,
        settling_while_ocr_is_under_way,
        prune_while_the_file_turns_up_elsewhere,
        prune_in_a_run,
    ],
)
