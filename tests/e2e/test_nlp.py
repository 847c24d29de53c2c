"""The NLP stages with the built-in pipeline, and with a stand-in helper that fails on demand."""

import csv
import functools
import io
import os
import re
import shutil
import signal

import pytest
from entities import ENGLISH, FRENCH, RUSSIAN, mentions, tag, tagged
from programs import Ds, is_alive, wait_until, workers_of
from samples import mail, scan


def write(data, **texts):
    for name, text in texts.items():
        (data / name).write_text(text)


def test_addresses_come_from_text_headers_and_attachments(ds, data):
    (data / "a.eml").write_bytes(mail("hello", "😀 ask John.Doe@Example.ORG", {"b.txt": "or иван@почта.рф".encode()}))
    ds("index", data, "--stages", "SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL")
    assert mentions(ds) == [("a.eml", "EMAIL", 7, "John.Doe@Example.ORG"), ("b.txt", "EMAIL", 3, "иван@почта.рф")]
    in_headers = {(e["header"], e["mention"], *e["offsets"]) for e in ds.lines("entities", "--all", "--json")}
    assert ("tika_metadata_message_to", "reader@example.org", -1) in in_headers
    assert [d["nerTags"] for d in ds.export()] == [["EMAIL"], ["EMAIL"]]


def test_entities_are_counted_limited_by_a_query_and_searched(ds, data):
    write(data, a="tax ann@x.org ann@x.org +1@x.org", b="tax ann@x.org", c="fish ann@x.org bo@x.org")
    ds("index", data)
    assert "No pipeline has read 3 documents" in ds("entities").stderr
    tag(ds, "EMAIL")
    assert ds("entities").stdout.split()[:4] == ["Documents", "EMAIL", "3", "ann@x.org"]
    assert ds.lines("entities", "--json", "--limit", "1") == [
        {"category": "EMAIL", "mention": "ann@x.org", "documents": 3}
    ]
    assert list(csv.reader(io.StringIO(ds("entities", "tax", "--csv").stdout))) == [
        ["category", "mention", "documents"],
        ["EMAIL", "ann@x.org", "2"],
        ["EMAIL", "'+1@x.org", "1"],
    ]
    assert ds.lines("entities", "--json", "--category", "person") == []
    assert [hit["title"] for hit in ds.search('entity:"bo@x.org"')] == ["c"]


def test_a_scan_is_tagged_after_its_ocr(ds, data):
    (data / "scan.png").write_bytes(scan("Please write to maria@example.org today"))
    ds("index", data, "--stages", "SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL")
    assert [mention[3] for mention in mentions(ds)] == ["maria@example.org"]


def test_a_rerun_does_only_what_is_untagged(ds, data):
    write(data, a="ann@x.org")
    ds("index", data)
    tag(ds, "EMAIL")
    write(data, b="bo@x.org")
    ds("index", data)
    assert "documents tagged: 1," in tag(ds, "EMAIL").stderr
    assert "documents tagged: 0," in tag(ds, "EMAIL").stderr


def test_a_kill_in_mid_stage_gives_the_result_of_a_clean_run(ds, data, tmp_path):
    write(data, **{f"f{n}": f"from a{n}@x.org to b{n % 7}@y.org" for n in range(300)})
    clean = Ds(tmp_path / "clean")
    for each in (clean, ds):
        each("index", data)
    tag(clean, "EMAIL")
    for fault in ("after-entities:1", "after-entities:90", "after-claim:2"):
        assert tag(ds, "EMAIL", env={"DS_FAULT": fault}, check=False).returncode == -signal.SIGKILL
        assert {mention[0] for mention in mentions(ds)} == tagged(ds)
    tag(ds, "EMAIL")
    assert len(mentions(ds)) == 600
    assert (mentions(ds), ds.export()) == (mentions(clean), clean.export())


def test_a_missing_pipeline_stops_the_run_before_any_work(ds, data, tmp_path):
    write(data, a=ENGLISH)
    result = ds("index", data, "--stages", "SCAN,INDEX,NLP", "--nlpDir", tmp_path / "none", check=False)
    assert result.returncode == 1
    assert "run `ds nlp fetch CORENLP" in result.stderr
    assert ds.export() == []


SLOW_CONDA = """#!/bin/sh
echo "$1" >> "$0.calls"
[ "$1" = install ] && exit
mkdir "$4" "$4/conda-meta" && cp -a "$0.payload"/* "$4" || exit
touch "$0.busy"
until [ -e "$0.go" ]; do sleep 0.05; done
"""


@pytest.mark.parametrize(("killed", "calls"), [(False, "create install"), (True, "create create")])
def test_a_fetch_waits_for_another_and_a_half_made_folder_is_not_used(ds, data, stand_in, tmp_path, killed, calls):
    conda = tmp_path / "micromamba"
    conda.write_text(SLOW_CONDA)
    conda.chmod(0o755)
    (tmp_path / "nlp/spacy").rename(f"{conda}.payload")
    write(data, a=ENGLISH)
    ds("index", data)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    first = ds.start("nlp", "fetch", "SPACY", env=path)
    wait_until(conda.with_suffix(".busy").exists)
    assert "not installed" in tag(ds, "SPACY", check=False).stderr
    second = ds.start("nlp", "fetch", "SPACY", env=path)
    assert any(b"Waiting for another fetch" in line for line in second.stderr)
    if killed:
        ds.kill(first)
    conda.with_suffix(".go").touch()
    assert second.wait() == 0 and first.wait() == (-signal.SIGKILL if killed else 0)
    assert conda.with_suffix(".calls").read_text().split() == calls.split()
    tag(ds, "SPACY")
    assert tagged(ds) == {"a"}


@pytest.mark.parametrize("end", ["exit 1", "kill -9 0"])
@pytest.mark.parametrize("from_conda", [True, False])
def test_what_the_user_copies_in_after_a_failed_fetch_is_used_and_kept(ds, data, stand_in, tmp_path, end, from_conda):
    conda = tmp_path / "micromamba"
    conda.write_text(f'#!/bin/sh\n[ "$1" = install ] && exit\nmkdir -p "$4/conda-meta"\n{end}\n')
    conda.chmod(0o755)
    brought = stand_in.parent.rename(tmp_path / "brought")
    if from_conda:
        (brought / "conda-meta").mkdir()
    fetch = functools.partial(
        ds, "nlp", "fetch", "SPACY", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, check=False
    )
    assert fetch().returncode
    shutil.copytree(brought, stand_in.parent, symlinks=True, dirs_exist_ok=True)
    write(data, a=ENGLISH)
    ds("index", data)
    tag(ds, "SPACY")
    assert tagged(ds) == {"a"}
    again = fetch()
    assert again.returncode == 0 if from_conda else "is no conda environment" in again.stderr
    assert (stand_in / "python").exists()


def test_offsets_hold_across_pieces(ds, data, stand_in):
    write(data, long=" ".join([ENGLISH] * 1500))
    ds("index", data)
    tag(ds, "SPACY")
    assert len(mentions(ds)) == 3000


def test_a_language_without_a_model_is_reported_and_stays_untagged(ds, data, stand_in):
    write(data, english=ENGLISH, french=FRENCH, russian=RUSSIAN, empty="", short="1 + 1")
    ds("index", data)
    assert "stay untagged: 1 FRENCH, 1 RUSSIAN; run `ds nlp fetch SPACY fr --" in tag(ds, "SPACY").stderr
    assert tagged(ds) == {"english", "empty", "short"}


@pytest.mark.parametrize(
    ("poison", "complaint"),
    [
        ("crash", "MemoryError: no room"),
        ("hang", "did not answer within --itemTimeout"),
        ("babble", 'answered "PER 5 999999999"'),
        ("socket", "Operation not permitted"),
    ],
)
def test_a_lost_helper_costs_one_document(ds, data, stand_in, poison, complaint):
    good = {f"good{n}": f"{ENGLISH} {n}" for n in range(12)}
    write(data, bad=f"{ENGLISH} {poison}", **good)
    ds("index", data)
    errors = tag(ds, "SPACY", "--itemTimeout", "3s" if poison == "hang" else "1m").stderr
    assert f"{data}/bad: SPACY could not read it" in errors and complaint in errors
    assert tagged(ds) == set(good)
    assert len(mentions(ds)) == 24


def test_a_model_that_does_not_load_is_charged_to_no_document(ds, data, stand_in):
    write(data, a=ENGLISH)
    ds("index", data)
    broken = stand_in / "broken"
    broken.touch()
    result = tag(ds, "SPACY", check=False)
    assert result.returncode == 1 and 'cannot load its model for "en"' in result.stderr
    broken.unlink()
    ds("stage", "run", "--stages", "NLP", "--nlpPipeline", "SPACY")
    assert tagged(ds) == {"a"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stuck_helper_ends_with_its_run(ds, data, stand_in, stop):
    write(data, a=f"{ENGLISH} hang")
    ds("index", data)
    run = ds.start("stage", "run", "--stages", "NLP", "--nlpPipeline", "SPACY")
    wait_until(lambda: list(ds.state.glob("*/spool/*/hanging")))
    (helper,) = workers_of(run)
    run.send_signal(stop)
    assert run.wait(60) in (128 + signal.SIGINT, -signal.SIGKILL)
    wait_until(lambda: not is_alive(helper))


def test_tasks_hold_one_language_and_outlive_a_killed_worker(ds, data):
    write(data, russian=f"{RUSSIAN} r@x.org", **{f"e{n}": f"{ENGLISH} e{n}@x.org" for n in range(5)})
    ds("index", data, "-P", "leak")
    batches = ("stage", "run", "--stages", "CREATENLPBATCHESFROMIDX", "-P", "leak", "--nlpPipeline", "EMAIL")
    assert "tasks queued: 4, documents in them: 6" in ds(*batches, "--batchSize", "2", "--queueType", "MEMORY").stderr
    assert "`ds worker run` executes them" in ds("status", "-P", "leak").stdout
    assert ds("worker", "run", env={"DS_FAULT": "after-entities:3"}, check=False).returncode == -signal.SIGKILL
    ds("worker", "run", "--untilIdle", "--taskWorkers", "2")
    assert len(mentions(ds, "-P", "leak")) == 6
    assert "tasks queued: 0" in ds(*batches).stderr


def test_a_worker_waits_for_tasks_until_it_is_stopped(ds, data):
    worker = ds.start("worker", "run")
    write(data, a="ann@x.org")
    ds("index", data, "--stages", "SCAN,INDEX,CREATENLPBATCHESFROMIDX", "--nlpPipeline", "EMAIL")
    wait_until(lambda: tagged(ds))
    assert worker.poll() is None
    worker.terminate()
    assert worker.wait(60) in (0, 128 + signal.SIGTERM)


def test_a_waiting_worker_outlasts_a_restart_of_redis(ds, data, redis):
    bus = ["--busType", "REDIS", "--redisAddress", redis.address]
    worker = ds.start("worker", "run", *bus)
    # Each round of the worker loads the script.
    wait_until(lambda: re.search(r"cmdstat_script\S*:calls=([3-9]|\d\d)", redis.ask("INFO", "commandstats")))
    redis.kill()
    assert any(b"trying again" in line for line in worker.stderr)
    redis.start()
    write(data, a="ann@x.org")
    ds("index", data, "--stages", "SCAN,INDEX,CREATENLPBATCHESFROMIDX", "--nlpPipeline", "EMAIL", *bus)
    wait_until(lambda: tagged(ds))


def test_batchnlp_logs_its_skip(ds):
    assert "no task class for stage BATCHNLP, skipping it" in ds("stage", "run", "--stages", "BATCHNLP").stderr
