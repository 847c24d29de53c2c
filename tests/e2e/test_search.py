import csv
import io
import zipfile

import pytest

MAIL = """From: Ana Ruiz <ana@example.org>
To: bo@example.com
Cc: Cy Okafor <cy@example.net>
Date: Tue, 30 Apr 2019 10:00:00 +0000
Subject: =cmd|calc
Content-Type: multipart/mixed; boundary=B

--B

Wire it to Sean O'Brien.
--B
Content-Disposition: attachment; filename=deed.txt

The shell company of Иван Петров.
--B--
"""


@pytest.fixture
def leak(ds, data):
    (data / "mail.eml").write_text(MAIL)
    (data / "deed.txt").write_text("The shell company of Иван Петров.")
    (data / "twin-a.txt").write_text("a company of twins")
    (data / "twin-b.txt").write_text("a company of twins")
    (data / "bell\x1b[2J.txt").write_text("a hostile \x9b31m \u202e name")
    (data / "mystery.bin").write_bytes(bytes(range(256)) * 4)
    ds("index", data)
    return ds


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_a_hit_says_where_it_is(leak, data):
    shown = leak("search", "O'Brien").stdout
    assert f"{data}/mail.eml\n" in shown and "2019-04-30" in shown and "Wire it to Sean O'Brien." in shown
    assert f"{data}/mail.eml > deed.txt" in leak("search", "shell", "--all").stdout
    (hit,) = leak.search("ПЕТРОВ")
    ((start, end),) = hit["highlights"]
    assert hit["snippet"][start:end] == "Петров"
    assert [hit["title"] for hit in leak.search("okafor")] == ["=cmd|calc"]


def test_copies_fold_but_are_counted(leak):
    assert [hit["copies"] for hit in leak.search("company")] == [1, 1]
    assert leak("search", "company", "--count").stdout == "3\n"
    assert leak.search("name:twin-a")[0]["id"] == leak.search("name:twin-b")[0]["id"]


def test_a_space_means_or_and_says_so(leak):
    assert "2 documents match any of the terms" in leak("search", "twins", "type:email").stderr
    assert "any of the terms" in leak("search", "OKAFOR TWINS").stderr
    assert "any of" not in leak("search", "twins OR type:email").stderr


def test_pages_follow_each_other(leak):
    every = [hit["id"] for hit in leak.search("*", "--sort", "-size")]
    pages = [leak.lines("search", "*", "--json", "--sort", "-size", "--limit", 2, "--offset", n) for n in (0, 2, 4)]
    assert [hit["id"] for page in pages for hit in page] == every
    assert "--offset 2" in leak("search", "*", "--limit", 2).stderr


def test_finding_nothing_says_what_was_not_searched(leak):
    result = leak("search", "absent")
    assert result.stdout == "" and "1 unsupported" in result.stderr.splitlines()[-1]
    assert [hit["state"] for hit in leak.search("mystery")] == ["unsupported"]


def test_hostile_text_stays_text(leak):
    shown = leak("search", "hostile").stdout
    assert "hostile" in shown and not {"\x1b", "\x9b", "\u202e"} & set(shown)
    assert rows(leak("search", "from:ana", "--csv").stdout)[0]["title"] == "'=cmd|calc"


def test_a_mistake_is_pointed_at(leak):
    result = leak("search", 'shell "company', check=False)
    assert result.returncode == 2 and result.stderr.endswith('  shell "company\n        ^\n')


def test_an_export_has_the_duplicates_of_its_documents(leak):
    assert [record["type"] for record in leak.lines("export", "twins")] == ["Document", "Duplicate"]
    assert [record["type"] for record in leak.lines("export", "-twins", "company")] == ["Document"] * 2
    assert len(leak.lines("export")) == 7
    assert len(leak.lines("export", "--limit", 2)) == 2


def test_every_name_of_a_list_is_answered(leak, data, tmp_path):
    names, evidence = tmp_path / "names.csv", tmp_path / "evidence.csv"
    names.write_text("Name;Country\r\nPetrov Ivan;RU\r\n;\r\n=Nobody;\r\n???;\r\nAna Ruiz;ES\r\n", encoding="utf-8-sig")
    result = leak("match", names, "-o", evidence)
    found = rows(evidence.read_text(encoding="utf-8-sig"))
    assert [(row["name"], row["variant"], row["why"], row["location"]) for row in found] == [
        ("Petrov Ivan", "Иван Петров", "word order, transliteration", f"{data}/deed.txt"),
        ("Petrov Ivan", "Иван Петров", "word order, transliteration", f"{data}/mail.eml > deed.txt"),
        ("'=Nobody", "", "not found", ""),
        ("???", "", "not searched: it has no letter or digit", ""),
        ("Ana Ruiz", "Ana Ruiz", "exact; in the sender", f"{data}/mail.eml"),
    ]
    assert "4 names: 2 found (1 exactly), 1 not found, 1 not searched" in result.stderr


def test_a_name_is_found_in_the_place_of_a_copy_and_in_a_folder_of_an_archive(ds, data, tmp_path):
    (data / "a-scan.txt").write_text("a passport")
    ds("index", data)
    (data / "Maria Okafor.txt").write_text("a passport")
    with zipfile.ZipFile(data / "clients.zip", "w") as archive:
        archive.writestr("Ana Ruiz/deed.txt", "a deed")
    ds("index", data)
    names = tmp_path / "names.txt"
    names.write_text("Maria Okafor\nAna Ruiz\n")
    copy, entry = rows(ds("match", names, "--query", "passport OR name:deed").stdout)
    assert (copy["why"], copy["location"]) == ("exact; in the path of a copy", f"{data}/Maria Okafor.txt")
    assert copy["id"] == ds.search("passport")[0]["id"]
    assert entry["location"] == f"{data}/clients.zip > Ana Ruiz/deed.txt"
    assert rows(ds("match", names, "--query", "deed").stdout)[0]["why"] == "not found"


def test_rows_that_are_taken_for_a_title_are_counted(leak, tmp_path):
    (tmp_path / "names.txt").write_text("Watch list\nMarch\nName\nAna Ruiz\n")
    assert 'from "Name", not from the 2 rows above' in leak("match", tmp_path / "names.txt").stderr


def test_the_evidence_never_replaces_the_list(leak, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("Ana Ruiz\n")
    assert leak("match", names, "-o", names, check=False).returncode == 2
    assert names.read_text() == "Ana Ruiz\n"


def test_a_damaged_index_is_mended_as_its_error_says(leak, data):
    next(leak.state.glob("*/index/*/0.db")).write_text("junk" * 100)
    assert "ds project delete" in leak("search", "shell", check=False).stderr
    leak("project", "delete", "local-datashare", "--yes")
    leak("index", data)
    assert leak.search("shell")
