"""Datashare's scenarios in each pairing of backends, and what only Elasticsearch has to withstand."""

import base64
import contextlib
import json
import os
import shutil
import signal
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from backends import ask, certificate_for, interrupt_in_outage, on_redis, servers
from campaign import Campaign
from campaign import Site as KilledSite
from entities import mentions
from interruptions import Held
from mailboxes import accounts, write_sound_and_damaged
from programs import BUILD, wait_until
from proxies import http_proxy
from races import BOTH_ADDRESSES, TAGGING, each_race, index_cut_short
from samples import mail, mbox, nameless_mail, pdf, plain_mail, scan, zip_of

P = ["--defaultProject", "my-project"]
N = ["--reportName", "report:my-project"]
NO_OCR = ["--ocr", "false"]
once = pytest.mark.once


class Site:
    """The manual's $E and $R, which are empty without their server."""

    def __init__(self, ds, data, opensearch=None, redis=None):
        self.ds, self.data, self.opensearch, self.redis = ds, data, opensearch, redis
        self.e = ["--elasticsearchAddress", opensearch.address] if opensearch else []
        self.r = on_redis(redis.address) if redis else []

    def stages(self, stages, *options, **more):
        return self.ds("stage", "run", "--stages", stages, *P, *options, **more)

    def first_pass(self, folder=None, **more):
        return self.stages("SCAN,INDEX", "--dataDir", folder or self.data, *self.e, *N, *self.r, *NO_OCR, **more)

    def documents(self):
        return self.ds.documents(*P, *self.e)

    def dates(self):
        return {record["id"]: record.get("extractionDate") for record in self.ds.lines("export", *P, *self.e)}

    def queued(self, queue):
        if self.redis:
            return self.redis.ask("LRANGE", queue, "0", "-1").splitlines()
        return [job["value"] for job in self.ds.lines("dump", queue, *P, program="ds-store")]

    def write(self, files):
        for name, content in files.items():
            (self.data / name).parent.mkdir(parents=True, exist_ok=True)
            (self.data / name).write_bytes(content)


@pytest.fixture(
    params=["", "redis", pytest.param("opensearch", marks=once), pytest.param("opensearch redis", marks=once)],
    ids=lambda names: names or "no servers",
)
def site(request, ds, data):
    site = Site(ds, data, **{name: request.getfixturevalue(name) for name in request.param.split()})
    site.write({"a/note.txt": b"harbour", "a/deed.pdf": pdf("trustee"), "b/box.zip": zip_of({"in.txt": "ledger"})})
    return site


NAMES = {"note.txt", "deed.pdf", "box.zip", "in.txt"}


def test_a_first_pass_is_not_repeated_and_takes_in_new_files(site):
    site.first_pass()
    assert set(site.documents()) == NAMES
    if site.opensearch:
        body = {"query": {"term": {"type": "Document"}}, "aggs": {"types": {"terms": {"field": "contentType"}}}}
        buckets = ask(site.opensearch, "POST", "/my-project/_search", body)["aggregations"]["types"]["buckets"]
        assert {b["key"]: b["doc_count"] for b in buckets} == {
            "text/plain": 2,
            "application/pdf": 1,
            "application/zip": 1,
        }
    if site.redis:
        assert site.redis.ask("HVALS", "report:my-project").split() == ["0"] * 3
    before = site.dates()

    site.write({"new.txt": b"fresh"})
    site.stages("SCANIDX", *site.e, *N, *site.r)
    site.first_pass()
    site.first_pass()
    after = site.dates()
    assert before.items() < after.items() and len(after) == len(before) + 1
    assert [hit["title"] for hit in site.ds.search("ledger", *P, *site.e)] == ["in.txt"]


def test_one_machine_scans_and_several_index_later(site, tmp_path):
    site.write({f"many/{number}.txt": b"file %d" % number for number in range(200)})
    site.stages("SCAN", "--dataDir", site.data, *site.r)
    assert sorted(site.queued("extract:queue:index")) == sorted(str(p) for p in site.data.rglob("*.*"))

    command = [
        "stage",
        "run",
        "--stages",
        "INDEX",
        *P,
        "--dataDir",
        site.data,
        *site.e,
        *N,
        *site.r,
        "--parallelism",
        2,
    ]
    apart = site.redis and site.opensearch
    machines = [site.ds.start(*command, *(["--stateDir", tmp_path / name] if apart else [])) for name in "xy"]
    for machine in machines:
        assert machine.wait() == 0, machine.stderr.read()
    assert len(site.documents()) == 204
    references = site.queued("extract:queue:nlp")
    assert len(references) == len(set(references)) == 204


def test_parts_of_a_corpus_accumulate(site, tmp_path):
    (tmp_path / "chosen").mkdir()
    (tmp_path / "chosen" / "box.zip").symlink_to(site.data / "b" / "box.zip")
    site.stages("SCAN,DEDUPLICATE,INDEX", "--dataDir", site.data / "a", *site.e, *N, *site.r, *NO_OCR)
    site.first_pass(tmp_path / "chosen")
    assert set(site.documents()) == NAMES


@once
def test_a_mailbox_gives_a_document_for_each_message_and_attachment(site):
    box = mbox([plain_mail(1), mail("photo", "see", {"scan.png": scan("Offshore invoice")})])
    site.write({"mail/box.mbox": box})
    options = ["--ocrLanguage", "eng+fra", "--parseTimeout", "48h"]
    site.stages("SCAN,INDEX", "--dataDir", site.data / "mail", *site.e, *N, *site.r, *options)
    records = site.ds.export(*P, *site.e)
    assert sorted(record["extractionLevel"] for record in records) == [0, 1, 1, 2]
    assert {record["ds"]["state"] for record in records} == {"read"}
    assert "Offshore invoice" in site.documents()["scan.png"]["content"]


def test_backfilling_and_starting_over(site, tmp_path):
    site.first_pass()
    artifacts = tmp_path / "artifacts"
    if site.opensearch:
        script = {"script": "ctx._source.remove('contentTypeCategory')"}
        ask(site.opensearch, "POST", "/my-project/_update_by_query?refresh", script)
    site.stages("ENQUEUEIDX,CATEGORIZE", *site.e, *site.r)
    if site.opensearch:
        ask(site.opensearch, "POST", "/my-project/_refresh")
        assert ask(site.opensearch, "GET", "/my-project/_count?q=contentTypeCategory:DOCUMENT")["count"] == 3

    backfill = [
        "ENQUEUEIDX,ARTIFACT",
        "--searchQuery",
        "extractionLevel:0",
        "--artifactDir",
        artifacts,
        *site.e,
        *site.r,
    ]
    site.stages(*backfill)
    assert [path.read_bytes() for path in artifacts.rglob("raw")] == [b"ledger"]
    written = {path: path.stat().st_mtime_ns for path in artifacts.rglob("*.json")}
    site.stages(*backfill)
    assert written == {path: path.stat().st_mtime_ns for path in artifacts.rglob("*.json")}

    site.ds("project", "delete", "my-project", "--yes", "--artifactDir", artifacts, *site.e, *site.r)
    assert not (artifacts / "my-project").exists()
    if site.opensearch:
        assert ask(site.opensearch, "GET", "/my-project")["status"] == 404
    if site.redis:
        assert site.redis.ask("KEYS", "*") == "ds:token"
    site.ds("project", "create", "my-project", "--label", "My Project", *site.e, *site.r)
    assert not site.documents()
    site.first_pass()
    assert set(site.documents()) == NAMES


@pytest.fixture
def elastic(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    site.write({f"{number}.txt": b"small %d" % number for number in range(50)})
    return site


def first_pass_through(site, meddle, **more):
    """`meddle` sees only the bulk requests."""

    def on_bulk(request, body, forward):
        return meddle(body, forward) if "/_bulk" in request.path else forward(body)

    with http_proxy(site.opensearch, on_bulk) as port:
        address = f"http://127.0.0.1:{port}"
        return site.stages("SCAN,INDEX", "--dataDir", site.data, "--elasticsearchAddress", address, *N, **more)


@once
def test_elasticsearch_keeps_the_contract_of_an_index(opensearch):
    result = subprocess.run([BUILD / "test_elasticsearch_index", opensearch.address], capture_output=True, text=True)
    assert result.returncode == 0 and "PASSED" in result.stderr, result.stdout + result.stderr


@once
def test_every_document_arrives_despite_refusals_and_a_lost_reply(elastic):
    def reject_every_other(body, forward):
        lines = body.splitlines(keepends=True)
        pairs = [lines[i] + lines[i + 1] for i in range(0, len(lines), 2)]
        stored = iter(json.loads(forward(b"".join(pairs[::2]))[1])["items"])
        items = [{"create": {"status": 429}} if i % 2 else next(stored) for i in range(len(pairs))]
        return 200, json.dumps({"items": items}).encode()

    faults = [lambda *_: (429, b""), reject_every_other, lambda body, forward: forward(body) and None]
    lock = threading.Lock()

    def meddle(body, forward):
        with lock:
            return faults.pop(0)(body, forward) if faults else forward(body)

    first_pass_through(elastic, meddle)
    assert not faults and len(elastic.documents()) == 50


@once
def test_a_document_that_is_too_large_is_a_gap_and_harms_no_other(elastic):
    elastic.write({"large.txt": b"many words " * 200_000})
    first_pass_through(elastic, lambda body, forward: (413, b"") if len(body) > 1 << 20 else forward(body))
    states = {name: document["ds"]["state"] for name, document in elastic.documents().items()}
    assert states == {"large.txt": "failed", **{f"{number}.txt": "read" for number in range(50)}}
    gaps = elastic.ds.lines("report", "--json", *P, *N, *elastic.e)
    assert [(gap["cause"], gap["path"]) for gap in gaps] == [("refused", str(elastic.data / "large.txt"))]

    elastic.first_pass()
    assert elastic.documents()["large.txt"]["ds"]["state"] == "read"
    assert not elastic.ds.lines("report", "--json", *P, *N, *elastic.e)


@once
def test_a_document_too_large_for_the_servers_memory_does_not_stop_the_run(elastic):
    elastic.write({"huge.txt": b"many words " * 5_500_000})
    elastic.stages("SCAN,INDEX", "--dataDir", elastic.data, *elastic.e, "--maxContentLength", "100M")
    assert "too large" in elastic.documents()["huge.txt"]["ds"]["reason"]


@once
def test_a_document_too_large_for_the_node_that_holds_its_shard_is_a_gap(elastic):
    reason = "rejected execution of primary operation [primary_operation_bytes=3000000, max_primary_bytes=2500000]"
    refusal = json.dumps({"items": [{"create": {"status": 429, "error": {"reason": reason}}}]}).encode()
    elastic.write({"large.txt": b"many words " * 280_000})
    first_pass_through(elastic, lambda body, forward: (200, refusal) if len(body) > 3e6 else forward(body))
    assert "too large" in elastic.documents()["large.txt"]["ds"]["reason"]


@once
def test_entities_that_do_not_fit_in_one_request_all_arrive(elastic):
    elastic.write({"list.txt": b" ".join(b"user%d@example.org" % number for number in range(301))})
    elastic.first_pass()
    with http_proxy(elastic.opensearch, lambda _, body, on: (413, b"") if len(body) > 30_000 else on(body)) as port:
        elastic.stages("NLP", "--nlpPipeline", "EMAIL", "--elasticsearchAddress", f"http://127.0.0.1:{port}")
    assert elastic.documents()["list.txt"]["nerTags"] == ["EMAIL"]
    assert ask(elastic.opensearch, "GET", "/my-project/_count?q=type:NamedEntity")["count"] == 301


@once
def test_a_fuzzy_search_finds_every_variant(elastic):
    elastic.write({f"name{number}.txt": b"ivanov%02d" % number for number in range(100)})
    elastic.first_pass()
    assert len(elastic.ds.search("ivanov~2", *P, *elastic.e)) == 100


def create_as_datashare_does(opensearch, name):
    """The server maps each field of the metadata by itself."""
    index = json.loads((Path(__file__).parents[2] / "store/index/elasticsearch/mapping.json").read_text())
    index["mappings"]["_meta"] = {"owner": "another program"}
    for field in ("metadata", "ds"):
        del index["mappings"]["properties"][field]
    assert ask(opensearch, "PUT", f"/{name}", index)["acknowledged"]


@once
@pytest.mark.parametrize("maker", ["Docsieve", "Datashare"])
def test_accents_make_no_difference_in_any_field_whoever_made_the_index(ds, data, opensearch, maker):
    site = Site(ds, data, opensearch)
    if maker == "Datashare":
        create_as_datashare_does(opensearch, "my-project")
    custom = '<Properties><property name="Client"><lpwstr>Zoë d\'Haïti Straße</lpwstr></property></Properties>'
    parts = {"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>", "docProps/custom.xml": custom}
    letter = "Organization: Nuñez\n".encode() + mail("Deja vu", "body")
    site.write({"a.docx": zip_of(parts), "Genève/Société.txt": b"words", "Łódź/b.eml": letter, "z/Côte.eml": letter})
    site.first_pass()
    expected = {
        "a.docx": ["zoe", "ZOË", "strasse", '"zoe d\'haiti strasse"', '"strasse zoe"~1', "stras*", "z?e"],
        "Société.txt": ["societe", "name:societe", "path:geneve", 'path:"geneve societe"'],
        "Côte.eml": ["déjà", "lodz", "cote", "metadata.tika_metadata_message_raw_header_organization:nunez"],
        None: ['"strasse zoe"', "zo", "content:zoe", "societ"],
    }
    expected["Société.txt"].append(" ".join(["societe", *(f"absent{number}" for number in range(44))]))
    for name, queries in expected.items():
        for query in queries:
            assert list(ds.documents(query, *P, *site.e)) == ([name] if name else []), query
    meta = ask(opensearch, "GET", "/my-project/_mapping")["my-project"]["mappings"]["_meta"]
    assert ("owner" in meta) == (maker == "Datashare")


@once
def test_the_documents_that_have_a_name_are_counted_exactly(elastic):
    elastic.write({"box.mbox": mbox(b"From: a@example.org\nSubject: %d\n\nwords\n" % n for n in range(4000))})
    elastic.stages("SCAN,INDEX,NLP", "--dataDir", elastic.data, "--nlpPipeline", "EMAIL", *elastic.e)
    assert [row["documents"] for row in elastic.ds.lines("entities", "--json", *P, *elastic.e)] == [4000]


@once
def test_nothing_counts_as_done_that_a_blocked_index_refused(elastic):
    elastic.ds("project", "create", "my-project", *elastic.e)
    ask(elastic.opensearch, "PUT", "/my-project/_settings", {"index.blocks.write": True})
    refused = elastic.first_pass(check=False)
    assert refused.returncode == 1 and "403" in refused.stderr
    ask(elastic.opensearch, "PUT", "/my-project/_settings", {"index.blocks.write": False})
    elastic.first_pass()
    assert len(elastic.documents()) == 50


@once
def test_an_index_that_is_deleted_in_a_run_is_not_created_without_its_mapping(elastic):
    def delete_first(body, forward):
        ask(elastic.opensearch, "DELETE", "/my-project")
        return forward(body)

    result = first_pass_through(elastic, delete_first, check=False)
    assert result.returncode == 1 and "deleted" in result.stderr
    assert ask(elastic.opensearch, "GET", "/_all") == {}


@once
def test_an_index_that_datashare_emptied_is_filled_again(elastic):
    elastic.first_pass()
    ask(elastic.opensearch, "POST", "/my-project/_refresh")
    ask(elastic.opensearch, "POST", "/my-project/_delete_by_query?refresh", {"query": {"match_all": {}}})
    elastic.first_pass()
    assert len(elastic.documents()) == 50


@once
def test_an_index_that_is_emptied_in_a_run_ends_it_and_is_filled_again(elastic):
    emptied = []

    def empty_before_the_first_check(request, body, forward):
        if "_source=false" in request.path and not emptied:
            emptied.append(ask(elastic.opensearch, "POST", "/my-project/_refresh"))
            ask(elastic.opensearch, "POST", "/my-project/_delete_by_query", {"query": {"match_all": {}}})
        return forward(body)

    with http_proxy(elastic.opensearch, empty_before_the_first_check) as port:
        options = ["--dataDir", elastic.data, "--elasticsearchAddress", f"http://127.0.0.1:{port}", *N]
        result = elastic.stages("SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL", *options, check=False)
    assert result.returncode == 1 and "emptied" in result.stderr
    elastic.first_pass()
    assert len(elastic.documents()) == 50


@once
def test_odd_metadata_rejects_nothing_and_the_mapping_stays_bounded(elastic):
    dates = ["Mon, 01 Apr 2019 10:00:00 +0000", "soon", "Sat, 01 Jan 0000 00:00:00 +0000"]
    dates.append(f"{dates[0]}\nDate: {dates[0]}\nSeen: 2020-01-01T00:00:00Z\nSeen: 2021-01-01T00:00:00Z")
    dates.append(f"{dates[0]}\nSeen: never")
    headers = [f"Own{n}: v\nAa: 1\nAa.bb: x\nDate: {dates[-n % 5]}\n".encode() for n in range(2, 1502)]
    elastic.write({"box.mbox": mbox(header + plain_mail(n) for n, header in enumerate(headers))})
    elastic.first_pass()
    assert [record["ds"]["state"] for record in elastic.ds.export(*P, *elastic.e)] == ["read"] * 1551
    mapping = ask(elastic.opensearch, "GET", "/my-project/_mapping")["my-project"]["mappings"]
    assert len(mapping["properties"]["metadata"]["properties"]) < 200
    key = "metadata.tika_metadata_message_raw_header_own1400"
    assert "tika_metadata_message_raw_header_own1400" not in mapping["properties"]["metadata"]["properties"]
    found = [len(elastic.ds.search(query, *P, *elastic.e)) for query in (f"{key}:v", f"_exists_:{key}", f"{key}:w")]
    assert found == [1, 1, 0]


@once
def test_a_document_that_lost_the_race_to_map_a_field_is_sent_again_whole(elastic):
    raced = threading.Event()

    def lose_once(body, forward):
        if raced.is_set():
            return forward(body)
        raced.set()
        reason = "mapper [metadata.seen] cannot be changed from type [date] to [text]"
        item = {"create": {"status": 400, "error": {"type": "illegal_argument_exception", "reason": reason}}}
        return 200, json.dumps({"errors": True, "items": [item] * (body.count(b"\n") // 2)}).encode()

    first_pass_through(elastic, lose_once)
    assert raced.is_set() and {record["ds"]["state"] for record in elastic.ds.export(*P, *elastic.e)} == {"read"}


@once
def test_a_word_among_the_unmapped_metadata_is_not_taken_for_a_key(elastic):
    headers = "".join(f"Own{n}: resourcename absent v\n" for n in range(150)).encode()
    elastic.write({"a.eml": headers + plain_mail(1)})
    elastic.first_pass()

    def hits(*queries):
        return [len(elastic.ds.search(query, *P, *elastic.e)) for query in queries]

    key = "metadata.tika_metadata_"
    assert hits(f"{key}message_raw_header_own99:v", f"{key}resourcename:v", f"_exists_:{key}absent") == [1, 0, 0]
    as_earlier_builds_wrote = {
        "query": {"exists": {"field": "metadata.other"}},
        "script": "ctx._source.metadata.other = 'rare: resourcename v'",
    }
    assert ask(elastic.opensearch, "POST", "/my-project/_update_by_query?refresh", as_earlier_builds_wrote)["updated"]
    assert hits(f"{key}rare:v", f"{key}resourcename:v") == [1, 0]


@once
def test_metadata_that_the_mapping_refuses_does_not_cost_the_text(elastic):
    elastic.ds("project", "create", "my-project", *elastic.e)
    field = {"tika_metadata_message_raw_header_count": {"type": "long"}}
    ask(elastic.opensearch, "PUT", "/my-project/_mapping", {"properties": {"metadata": {"properties": field}}})
    elastic.write({"odd.eml": b"Count: many\n" + mail("odd", "unharmed")})
    elastic.first_pass()
    document = elastic.documents()["odd.eml"]
    assert document["ds"]["state"] == "partial" and "unharmed" in document["content"]


@once
def test_tags_translations_and_hidden_mentions_outlive_a_new_extraction(elastic):
    elastic.write({"mail.txt": b"write to ann@example.org"})
    elastic.first_pass()
    elastic.stages("NLP", "--nlpPipeline", "EMAIL", *elastic.e)
    identifier = elastic.documents()["mail.txt"]["id"]
    added = {"tags": ["Urgent"], "content_translated": [{"content": "écrivez"}]}
    ask(elastic.opensearch, "POST", f"/my-project/_update/{identifier}?refresh", {"doc": added})
    hide = {"query": {"term": {"type": "NamedEntity"}}, "script": "ctx._source.isHidden = true"}
    ask(elastic.opensearch, "POST", "/my-project/_update_by_query?refresh", hide)

    elastic.stages("SCAN,INDEX", "--dataDir", elastic.data, *elastic.e, "--reportName", "new", "--maxContentLength", 5)
    stored = ask(elastic.opensearch, "GET", f"/my-project/_doc/{identifier}")["_source"]
    assert stored.items() >= {**added, "content": "write", "nerTags": [], "status": "INDEXED"}.items()
    assert ask(elastic.opensearch, "GET", "/my-project/_count?q=isHidden:true")["count"] == 1


@once
def test_what_datashare_indexed_is_read_and_only_its_stubs_are_done_again(elastic):
    elastic.first_pass()
    stub = elastic.documents()["7.txt"]["id"]
    script = f"ctx._source.remove('ds'); if (ctx._id == '{stub}') ctx._source.recoveryStatus = 'PARTIAL'"
    ask(elastic.opensearch, "POST", "/my-project/_update_by_query?refresh", {"script": script})
    shutil.rmtree(elastic.ds.state)
    before = elastic.dates()
    assert [hit["title"] for hit in elastic.ds.search("8 AND state:read", *P, *elastic.e)] == ["8.txt"]

    elastic.stages("SCANIDX", "--scrollSlices", 2, "--scrollSize", 10, *elastic.e, *N)
    elastic.first_pass()
    assert [identifier for identifier, _ in elastic.dates().items() - before.items()] == [stub]


@once
def test_mailboxes_keep_their_counts_through_a_retry_and_a_new_reading(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    expected = write_sound_and_damaged(data)

    def stored():
        ask(opensearch, "POST", "/my-project/_refresh")
        hits = ask(opensearch, "GET", "/my-project/_search?q=extractionLevel:0")["hits"]["hits"]
        return accounts(hit["_source"] for hit in hits)

    site.stages("SCAN,INDEX", "--dataDir", data, *site.e, *N, "--maxEntries", 5)
    assert stored()["sound.pst"] == (None, 5, 0, "LOSSY")
    site.first_pass()
    assert stored() == accounts(ds.export(*P, *site.e)) == expected
    site.stages("SCAN,INDEX", "--dataDir", data, *site.e, "--reportName", "new")
    assert stored() == expected


@once
def test_prune_spares_what_is_tagged_and_a_copy_inherits_the_tags(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    site.write({"a.zip": zip_of({"in.txt": "inner"}), "b.txt": b"b", "c.txt": b"c"})
    site.first_pass()
    site.write({"d.txt": b"c"})
    site.first_pass()
    before = site.documents()
    for document in (before["in.txt"], before["c.txt"]):
        path = f"/my-project/_update/{document['id']}?routing={document['rootDocument']}"
        ask(opensearch, "POST", path, {"doc": {"tags": ["keep"]}})
    for name in ("a.zip", "b.txt", "c.txt"):
        (data / name).unlink()
    ds("prune", *P, *N, *site.e)
    assert {record["id"]: (record["path"], record["tags"]) for record in ds.export(*P, *site.e)} == {
        before["a.zip"]["id"]: (str(data / "a.zip"), []),
        before["in.txt"]["id"]: (str(data / "a.zip"), ["keep"]),
        before["c.txt"]["id"]: (str(data / "d.txt"), ["keep"]),
    }


@once
def test_a_tagged_document_outlives_its_reading_under_another_id(elastic):
    elastic.write({"old.mbox": mbox([nameless_mail({"deed.txt": b"bearer shares", "note.txt": b"untagged"})])})
    elastic.first_pass()
    deed = elastic.documents()["deed.txt"]
    for tagged in (deed["parentDocument"], deed["id"]):
        path = f"/my-project/_update/{tagged}?routing={deed['rootDocument']}"
        ask(elastic.opensearch, "POST", path, {"doc": {"tags": ["keep"]}})
    (elastic.data / "old.mbox").rename(elastic.data / "new.mbox")
    elastic.first_pass()
    elastic.ds("prune", *P, *N, *elastic.e)
    elastic.ds("redo", "--id", deed["parentDocument"], *P, *N, *elastic.e)
    elastic.first_pass()
    assert "kept, since they have tags" in elastic.ds("prune", *P, *N, *elastic.e).stderr
    left = [d for d in elastic.ds.export(*P, *elastic.e) if d.get("rootDocument") == deed["rootDocument"]]
    assert {record["id"] for record in left if record["tags"]} == {deed["parentDocument"], deed["id"]}
    assert len(left) == 6 and elastic.documents()["new.mbox"]["nbChildrenEmitted"] == 5


@once
def test_artifacts_stay_while_either_index_has_their_document(ds, data, opensearch, tmp_path):
    e = Site(ds, data, opensearch).e
    for name in ("a", "b"):
        (data / name).write_bytes(zip_of({"c.txt": name}))
    ds("index", data, "--artifacts", "raw", "--artifactDir", tmp_path / "cache")
    ds("push", *e)
    for name, order, left in (("a", ([], e), [2, 1]), ("b", (e,), [1])):
        (data / name).unlink()
        for index, count in zip(order, left, strict=True):
            assert "dropped" in ds("prune", *index).stderr
            assert len(list(tmp_path.glob("cache/*/??/??/*/raw"))) == count


@once
def test_an_index_in_a_newer_format_is_refused_by_name(elastic):
    elastic.ds("project", "create", "my-project", *elastic.e)
    ask(elastic.opensearch, "PUT", "/my-project/_mapping", {"_meta": {"docsieve": {"format": 99}}})
    refused = elastic.first_pass(check=False)
    assert refused.returncode == 1 and "format 99" in refused.stderr


@once
@pytest.mark.parametrize("outage", ["busy", "silent"])
def test_an_interruption_does_not_wait_for_an_index_that_is_away(elastic, outage):
    asked, over = threading.Event(), threading.Event()

    def fail_bulks(request, body, forward):
        if "/_bulk" not in request.path:
            return forward(body)
        asked.set()
        return (503, b"") if outage == "busy" else over.wait() and None

    with http_proxy(elastic.opensearch, fail_bulks) as port:
        run = elastic.ds.start("index", elastic.data, *P, *N, "--elasticsearchAddress", f"http://127.0.0.1:{port}")
        wait_until(asked.is_set)
        interrupt_in_outage(run)
        over.set()
    elastic.first_pass()
    assert len(elastic.documents()) == 50


@once
def test_push_publishes_what_was_indexed_offline(elastic):
    elastic.write({"copy.txt": b"small 1", "box.zip": zip_of({"in.txt": "ask ann@example.org"})})
    elastic.stages("SCAN,INDEX,NLP", "--dataDir", elastic.data, "--nlpPipeline", "EMAIL")
    elastic.ds("push", *P, *elastic.e)
    assert elastic.ds.export(*P, *elastic.e) == elastic.ds.export(*P)
    assert "ann@example.org" in elastic.ds("entities", *P, *elastic.e).stdout
    assert elastic.ds("get", elastic.documents()["in.txt"]["id"], *P, *elastic.e).stdout == "ask ann@example.org"


@once
@each_race
def test_a_stale_reading_changes_no_result(ds, data, opensearch, race):
    race(ds, data, *Site(ds, data, opensearch).e)


@contextlib.contextmanager
def held_at(site, words, *command):
    """Runs a command, whose first request with these words waits for the end of the block. It gives `finish`."""
    arrived, released = threading.Event(), threading.Event()

    def hold(request, body, forward):
        if words in request.path.encode() + body and not arrived.is_set():
            arrived.set()
            released.wait()
        return forward(body)

    def finish():
        released.set()
        assert run.wait(120) == 0, run.stderr.read()

    with http_proxy(site.opensearch, hold) as port:
        run = site.ds.start(*command, "--elasticsearchAddress", f"http://127.0.0.1:{port}")
        wait_until(arrived.is_set)
        yield finish
        finish()


@once
def test_taking_back_stale_entities_spares_those_that_the_new_text_shares(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    index_cut_short(ds, data, *site.e)
    with held_at(site, b'"action":"tag"', *TAGGING):
        ds("index", data, *site.e)
        ds(*TAGGING, *site.e)
    assert mentions(ds, *site.e) == BOTH_ADDRESSES


def tag_until_killed(ds, opensearch):
    def kill_at_the_tag(request, body, forward):
        return os.killpg(ds.started[-1].pid, signal.SIGKILL) if b'"action":"tag"' in body else forward(body)

    with http_proxy(opensearch, kill_at_the_tag) as port:
        assert ds(*TAGGING, "--elasticsearchAddress", f"http://127.0.0.1:{port}", check=False).returncode


@once
def test_entities_that_a_kill_left_without_their_tag_go_with_their_text(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    index_cut_short(ds, data, *site.e)
    tag_until_killed(ds, opensearch)
    ds("index", data, *site.e)
    ds(*TAGGING, *site.e)
    assert len(ds.lines("entities", "--all", "--json", *site.e)) == 2


@once
@pytest.mark.parametrize("command", ["redo", "prune"])
def test_untagged_entities_of_a_read_document_go_with_its_text(ds, data, opensearch, command):
    def stored_entities():
        ask(opensearch, "POST", "/local-datashare/_refresh")
        return ask(opensearch, "GET", "/local-datashare/_count?q=type:NamedEntity")["count"]

    site = Site(ds, data, opensearch)
    (data / "a.txt").write_text("The text as it is read today")
    ds("index", data, *site.e)
    assert stored_entities() == 0
    as_an_older_reader_had_it = {"script": "ctx._source.content = 'ann@x.org'"}
    assert ask(opensearch, "POST", "/local-datashare/_update_by_query?refresh", as_an_older_reader_had_it)["updated"]
    tag_until_killed(ds, opensearch)
    assert stored_entities() == 1
    if command == "prune":
        (data / "a.txt").unlink()
    ds(command, "--path", data, *site.e)
    assert stored_entities() == 0


@once
def test_new_entities_are_not_dropped_with_those_of_the_old_text(ds, data, opensearch):
    site = Site(ds, data, opensearch)
    index_cut_short(ds, data, *site.e)
    ds(*TAGGING, *site.e)
    with held_at(site, b"_delete_by_query", "index", data) as finish_index, held_at(site, b'"action":"tag"', *TAGGING):
        finish_index()
    assert mentions(ds, *site.e) == BOTH_ADDRESSES


@once
def test_a_category_is_not_derived_from_a_type_that_has_since_changed(elastic):
    elastic.first_pass()
    script = "ctx._source.remove('contentTypeCategory'); ctx._source.contentType = 'image/png'"
    ask(elastic.opensearch, "POST", "/my-project/_refresh")
    ask(elastic.opensearch, "POST", "/my-project/_update_by_query?refresh", {"script": script})
    with held_at(elastic, b"_bulk", "stage", "run", "--stages", "ENQUEUEIDX,CATEGORIZE", *P):
        elastic.stages("SCAN,INDEX", "--dataDir", elastic.data, *elastic.e, "--reportName", "new")
    assert len(elastic.ds.search("contentTypeCategory:DOCUMENT", *P, *elastic.e)) == 50


@once
@pytest.mark.parametrize("killed", [False, True], ids=["in a push", "between two"])
def test_a_push_brings_what_changed_after_its_turn(ds, data, opensearch, killed):
    target = Site(ds, data, opensearch).e
    index_cut_short(ds, data)
    ds(*TAGGING)
    if killed:
        assert ds("push", *target, env={"DS_FAULT": "after-slice"}, check=False).returncode
    push = None if killed else Held(ds, "before-pushed-entities", "push", *target)
    ds("index", data)
    ds(*TAGGING)
    ds("push", *target) if killed else push.finish()
    assert ds.export(*target) == ds.export() and mentions(ds, *target) == BOTH_ADDRESSES


@once
def test_kills_in_each_stage_and_in_a_push_change_no_result(opensearch, redis, in_memory):
    sites = [KilledSite(in_memory, redis, opensearch), KilledSite(in_memory, push_to=opensearch)]
    Campaign(in_memory, seed=1).play_until_each_stage_is_hit(sites)


@once
def test_tls_is_verified_and_credentials_are_sent_but_never_shown(elastic, tmp_path):
    certificate = certificate_for("IP:127.0.0.1", tmp_path / "server.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    accepted = {"Basic " + base64.b64encode(b"ann:hunter%2@/").decode(), "ApiKey hunter3"}

    def guard(request, body, forward):
        return forward(body) if request.headers["Authorization"] in accepted else (401, b"")

    with http_proxy(elastic.opensearch, guard, tls) as port:

        def index(credentials, *options):
            address = f"https://{credentials}127.0.0.1:{port}"
            result = elastic.ds("index", elastic.data, "--elasticsearchAddress", address, *options, check=False)
            assert "hunter" not in result.stdout + result.stderr
            return result

        trusting = ["--elasticsearchCaFile", certificate]
        assert "--elasticsearchCaFile" in index("ann:hunter%2@/@").stderr
        assert "401" in index("ann:hunter9@", *trusting).stderr
        assert index("ann:hunter%2@/@", *trusting).returncode == 0
        assert index("", "--elasticsearchApiKey", "hunter3", *trusting).returncode == 0
    assert "hunter" not in elastic.ds.store("dump").stdout


@pytest.mark.parametrize("options", ["--elasticsearchAddress http", "--queueType REDIS --redisAddress redis"])
def test_a_server_that_is_down_gives_one_line(ds, data, options):
    port = servers.free_port("127.0.0.1")
    result = ds("index", data, *f"{options}://ann:hunter2@127.0.0.1:{port}".split(), check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and f"127.0.0.1:{port}" in result.stderr and "hunter2" not in result.stderr
