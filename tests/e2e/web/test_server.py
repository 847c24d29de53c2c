import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import leak
import pytest
from PIL import Image
from samples import mbox, plain_mail, zip_of
from serving import serving, serving_the_leak

SUBJECTS = ["search", "facet", "document", "text", "original", "page", "status", "report"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_the_leak(tmp_path_factory.mktemp("server")) as started:
        yield started


def test_it_listens_on_loopback_alone(server):
    sockets = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    listening = [fields[1] for fields in sockets if fields[3] == "0A" and fields[1].endswith(f":{server.port:04X}")]
    assert listening == [f"0100007F:{server.port:04X}"]


@pytest.mark.parametrize("path", ["", "main.js", *(f"api/{subject}" for subject in SUBJECTS)])
def test_nothing_is_served_without_the_whole_token(server, path):
    token = server.root.strip("/")
    assert re.fullmatch("[0-9a-f]{32}", token)
    for root in ("/", f"/{token[:-1]}/", f"/{token[:-1]}x/", f"/{token}0/"):
        response = server.send(root + path)
        assert response.status == 403 and token.encode() not in response.body


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1234", 200), ("127.0.0.1", 200), ("site.test", 403), ("localhost.site.test", 403), ("", 403)],
)
def test_it_answers_only_to_its_own_names(server, host, status):
    assert server.send(server.root, Host=host).status == status


def test_it_takes_no_writes_and_serves_no_other_files(server):
    assert server.send(server.root + "api/search", "POST").status == 501
    assert server.send(server.root + "../server.c").status == 404


def test_every_answer_has_a_strict_policy(server):
    for response in (server.send(server.root), server.send("/"), server.get("search"), server.get("search", q="(")):
        policy = dict(rule.strip().split(" ", 1) for rule in response.headers["Content-Security-Policy"].split(";"))
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'", "'script'"}
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert response.headers["Cache-Control"] == "no-store"


def test_an_original_is_only_a_download_under_a_safe_name(server):
    response = server.get("original", id=server.id_of("booby AND type:html"))
    assert response.body == leak.HOSTILE_PAGE
    assert response.headers["Content-Type"] == "application/octet-stream"
    disposition = "attachment; filename*=UTF-8''_img src_x onerror__window.ran_1___txt.html"
    assert unquote(response.headers["Content-Disposition"]) == disposition


@pytest.mark.parametrize(
    ("subject", "parameters", "status", "message"),
    [
        ("search", {"q": 'deed "harbour'}, 400, 'never closed\n  deed "harbour\n       ^'),
        ("search", {"offset": "-1"}, 400, "offset must be a whole number"),
        ("search", {"sort": "colour"}, 400, "cannot sort by"),
        ("search", {"date": "soon.."}, 400, "is not a date"),
        ("search", {"language": b"\xff"}, 400, "is not a language"),
        ("facet", {}, 400, "no such facet"),
        ("text", {}, 400, "is no id"),
        ("original", {"id": "abcdef012345"}, 404, "no document has the id"),
    ],
)
def test_a_mistake_is_explained(server, subject, parameters, status, message):
    response = server.get(subject, **parameters)
    assert response.status == status and message in response.body.decode()


def test_it_says_when_a_space_meant_or(server):
    hints = [server.ask("search", q=query).get("anyTerm") for query in ("harbour deed", "harbour OR deed", "harbour")]
    assert hints == [True, None, None]


def test_a_second_type_widens_and_other_filters_narrow(server):
    types = server.facet("type", q="harbour")
    assert types == {"message/rfc822": 2, "application/pdf": 2, "text/plain": 1}
    assert server.facet("type", q="harbour", type="text/plain") == types
    mail = ["Harbour minutes", "Harbour offer"]
    assert server.titles(q="harbour", type=["text/plain", "message/rfc822"]) == [*mail, "note.txt"]
    assert server.titles(q="harbour", language="FRENCH") == ["note.txt"]
    assert server.facet("date", q="harbour") == {"2010-02": 1, "2019-04": 1}
    assert server.titles(q="harbour", date="..2018") == server.titles(date="2010-02") == mail[:1]
    assert server.facet("email")["desk@example.org"] == 1
    assert server.titles(email=["desk@example.org", "reader@example.org"]) == mail[:1]


def test_folders_are_counted_where_the_matches_part_ways(server):
    folders = server.facet("folder", q="harbour")
    odd = 'say "when" (or*)'
    assert {Path(path).name: count for path, count in folders.items()} == {"mail": 3, "mail copies": 1, odd: 1}
    assert server.facet("folder", folder=server.data / "mail") == {str(server.data / "mail/old"): 1}
    assert server.titles(folder=server.data / odd) == ["note.txt"]


def test_a_long_text_comes_in_parts_from_its_first_match(server):
    asked = {"id": server.id_of("needle"), "q": "needle"}
    first = server.ask("text", **asked)
    assert first["part"] == 1 and [count for count in first["matchesByPart"] if count] == [1, 2]
    runs = [
        run for part in range(len(first["matchesByPart"])) for run in server.ask("text", part=part, **asked)["runs"]
    ]
    assert [run["match"] for run in runs if "match" in run] == ["needle"] * 3
    assert "".join(run.get("text") or run["match"] for run in runs).split() == leak.LONG_TEXT.split()
    assert server.get("text", part=len(first["matchesByPart"]), **asked).status == 400


def test_page_images_can_be_asked_for_at_once(server):
    deed, sheets = server.id_of("signed"), server.id_of("name:pages.tiff")
    assert [server.ask("document", id=item)["pageImages"] for item in (deed, sheets)] == [1, 2]
    asked = [(deed, 1), (sheets, 1), (sheets, 2)] * 3
    with ThreadPoolExecutor(3) as pool:
        images = list(pool.map(lambda one: server.get("page", id=one[0], page=one[1]).body, asked))
    assert images == images[:3] * 3 and len(set(images)) == 3
    assert all(Image.open(io.BytesIO(image)).convert("L").getextrema()[0] < 100 for image in images[:3])
    assert server.get("page", id=deed, page=2).status == 400
    assert server.get("page", id=server.id_of("needle")).status == 422


def test_pages_of_hits_are_the_commands_hits(ds, data):
    (data / "all.zip").write_bytes(zip_of({f"{number:02}.txt": f"ledger {number}" for number in range(45)}))
    ds("index", data)
    with serving(ds) as server:
        pages = [server.ask("search", q="ledger", sort="title", offset=offset) for offset in (0, 20, 40)]
    assert [(page.get("previous"), page.get("next")) for page in pages] == [(None, 20), (0, 40), (20, None)]
    assert [hit for page in pages for hit in page["hits"]] == ds.search("ledger", "--sort", "title")


def test_a_changed_source_is_not_handed_out(ds, data):
    (data / "note.txt").write_text("ledger")
    ds("index", data)
    (data / "note.txt").write_text("forged")
    with serving(ds) as server:
        response = server.get("original", id=server.id_of("ledger"))
    assert response.status == 404 and b"has changed or gone" in response.body


def test_each_start_has_its_own_token_and_a_taken_port_is_explained(ds, data, server):
    assert "ds index" in ds("serve", check=False).stderr
    ds("index", data)
    with serving(ds) as second:
        assert second.root != server.root
        refused = ds("serve", "--port", second.port, check=False)
    assert refused.returncode == 1 and "--port" in refused.stderr and not refused.stdout


def test_a_folder_has_its_copies_and_what_is_inside_them(ds, data):
    names = [f"member{number}.txt" for number in range(12)]
    bundle = zip_of({name: f"text of {name}" for name in names})
    leak.write(data, {"a/bundle.zip": bundle, "a/only.txt": b"text in a"})
    ds("index", data)
    leak.write(data, {"b/copy.zip": bundle, "b/sub/own.txt": b"text in b"})
    ds("index", data)
    copied = ["bundle.zip", *sorted(names)]
    with serving(ds) as server:
        assert server.titles(folder=data / "b") == [*copied, "own.txt"]
        assert server.facet("folder", folder=data / "b") == {str(data / "b/sub"): 1}
        for query, titles in {
            f'path:"{data}/b"': [*copied, "own.txt"],
            f'path:"{data}/b/copy.zip"': copied,
            f'dirname:"{data}/b"': copied,
            "path:*/b/c*": copied,
            f'level:1 AND path:"{data}/b"': sorted(names),
            f'level:0 AND NOT path:"{data}/b"': ["only.txt"],
            f'path:"{data}/b/sub"': ["own.txt"],
        }.items():
            assert server.titles(q=query) == titles, query


@pytest.mark.parametrize("filler", [0, 10_000], ids=["few matches", "many"])
def test_a_folder_counts_the_files_that_it_has_copies_of_once(ds, data, filler):
    bundle = zip_of({"deed.txt": "harbour deed", "box.mbox": mbox(map(plain_mail, range(filler)))})
    leak.write(data, {"a/x/bundle.zip": bundle, "a/x/only.txt": b"alone", "b/own.txt": b"own"})
    ds("index", data)
    leak.write(data, dict.fromkeys(["a/y/copy.zip", "b/1.zip", "b/deep/2.zip", "c/d/3.zip", "4.zip"], bundle))
    ds("index", data)
    inside = 3 + filler
    with serving(ds) as server:
        for asked, expected in [
            ({}, {"a": inside + 1, "b": inside + 1, "c": inside}),
            ({"q": "name:deed"}, {"a": 1, "b": 1, "c": 1}),
            ({"q": "content:alone"}, {"a/x": 1}),
            ({"q": "absent"}, {}),
            ({"folder": data / "a"}, {"a/x": inside + 1, "a/y": inside}),
            ({"folder": data / "b"}, {"b/deep": inside}),
            ({"folder": data / "c"}, {"c/d": inside}),
        ]:
            counts = server.facet("folder", **asked)
            assert counts == {str(data / name): count for name, count in expected.items()}, asked
            for folder, count in counts.items():
                assert server.ask("search", **asked | {"folder": folder})["total"] == count


def test_the_command_for_all_copies_leads_to_the_same_project(ds, data):
    leak.write(data, {f"{number}.txt": b"same" for number in range(120)})
    ds("index", data, "-P", "leak")
    with serving(ds, "-P", "leak") as server:
        command = server.ask("document", id=server.id_of("same"))["allCopies"]
    shown = ds(*command.split()[1:]).stdout
    assert all(f"/{number}.txt" in shown for number in range(120))
