import bz2
import hashlib
import json
import plistlib
import sqlite3
import struct
import zlib
from contextlib import closing

import pytest
from samples import mail, pdf, tar_of, zip_of


def make_sqlite(path, rows):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute('CREATE TABLE "odd ""name" (payee, account, scan)')
        database.executemany('INSERT INTO "odd ""name" VALUES (?, ?, ?)', rows)
        database.execute("CREATE VIEW endless AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n")
        database.commit()


def test_sqlite_rows_are_text_and_files_in_cells_are_children(ds, data):
    make_sqlite(data / "a.db", [("Zoë", 123456789012345678, b"\xff\0\1"), ("Ann", None, pdf("marker"))])
    root, child = sorted(ds.lines("extract", data), key=lambda d: d["extractionLevel"])
    assert root["content"] == 'odd "name\npayee\taccount\tscan\nZoë\t123456789012345678\t\nAnn'
    assert (child["ds"]["name"], child["content"]) == ("scan_2", "marker")


def test_a_binary_cell_that_holds_text_is_read(ds, data):
    make_sqlite(data / "a.db", [("Ann", 1, ("Zürich " * 10).encode("utf-16-le"))])
    (document,) = ds.lines("extract", data)
    assert document["content"].endswith("Ann\t1\t" + "Zürich " * 9 + "Zürich")


def test_short_wrapped_and_serialised_cells_give_their_words(ds, data):
    cells = {
        "Müller": "Müller".encode("latin-1"),
        "Иванов": "Иванов".encode("cp1251"),
        "Zoë": "Zoë".encode("utf-16-le"),
        "ソフトウェアです": "ソフトウェアです".encode("cp932"),
        "deflated": zlib.compress(b"deflated"),
        "Петров": plistlib.dumps({"name": "Петров"}, fmt=plistlib.FMT_BINARY),
        "Kowalski": b"\x08\x96\x01\x12\x08KowalskiB\x02\x08\x01",
        "Сидоров": json.dumps(["Сидоров"]),
    }
    make_sqlite(data / "a.db", [(None, None, cell) for cell in cells.values()])
    ds("index", data)
    assert [word for word in cells if not ds.search(word)] == [] and ds.gaps() == {}


def test_only_json_has_its_backslashes_decoded(ds, data):
    cells = [r"[ERROR] C:\reports\new", r'[12:30] "D:\tax\file"', r"{\rtf1 one\tab two}", r'["E:\new\Deeds"]']
    make_sqlite(data / "a.db", [(cell, None, None) for cell in [*cells, r'{"a": [1, "\"Jos\u00e9']])
    (document,) = ds.lines("extract", data)
    assert [row.strip() for row in document["content"].splitlines()[2:]] == [*cells, '{"a": [1, ""José']


def test_hashes_give_no_children_and_next_to_no_text(ds, data):
    hashes = [hashlib.shake_128(b"%d" % n).digest(16 << n % 5) for n in range(2000)]
    make_sqlite(data / "a.db", [(None, None, cell) for cell in [*hashes, b"\x1f\x9d\x0c" + hashes[4]]])
    (document,) = ds.lines("extract", data)
    assert len(document["content"].split()) < 40


def test_any_readable_file_in_a_cell_is_a_child_after_those_of_common_kinds(ds, data):
    letter = mail("Deed", "posted", {"a.txt": b"attached"}).decode()
    cells = [bz2.compress(b"squeezed " + bytes(range(97, 123))), tar_of({"t": b"tarred"}), letter]
    make_sqlite(data / "a.db", [(None, None, cell) for cell in [*cells, zlib.compress(pdf("packed")), pdf("common")]])
    ds("index", data)
    assert [len(ds.search(word)) for word in ("squeezed", "tarred", "posted", "attached", "packed")] == [1] * 5
    children = [d for d in ds.lines("extract", "--parallelism", "1", data) if d["extractionLevel"] == 1]
    assert [d["ds"]["name"] for d in children] == ["scan_5", "scan_1", "scan_2", "scan_3", "scan_4"]
    assert ds("get", children[-1]["id"], text=False).stdout == pdf("packed")


def test_a_short_cell_is_read_in_the_charset_of_its_table(ds, data):
    names = ["Ян", *["Директор перевёл деньги на счёт"] * 3]
    with closing(sqlite3.connect(data / "a.db")) as database, database:
        database.execute("CREATE TABLE t (name)")
        database.executemany("INSERT INTO t VALUES (CAST(? AS TEXT))", [(name.encode("koi8-r"),) for name in names])
    (document,) = ds.lines("extract", data)
    assert document["content"].split("\n")[2:] == names


def test_a_truncated_sqlite_gives_its_first_rows(ds, data):
    make_sqlite(data / "a.db", [(f"payee{n}", n, None) for n in range(5000)])
    (data / "a.db").write_bytes((data / "a.db").read_bytes()[:40_000])
    (document,) = ds.lines("extract", data)
    assert document["ds"]["state"] == "partial"
    assert "payee500\t" in document["content"]


def dbf(language, records):
    fields = [(b"NAME", b"C", 20), (b"PAID", b"D", 8), (b"SUM", b"I", 4)]
    header = struct.pack("<4BIHH17xB2x", 0x30, 119, 4, 1, len(records), 33 + 32 * len(fields), 33, language)
    header += b"".join(struct.pack("<11sc4xB15x", *field) for field in fields) + b"\r"
    return header + b"".join(b" " + name.ljust(20) + date + struct.pack("<i", sum_) for name, date, sum_ in records)


def test_dbf_cells_are_read_in_the_code_page_of_the_table(ds, data):
    whole = dbf(0x65, [("Иванов".encode("cp866"), b"20190401", -250), (b"Smith", b" " * 8, 7)])
    (data / "whole").write_bytes(whole)
    (data / "cut").write_bytes(whole[:-10])
    documents = {d["ds"]["name"]: d for d in ds.lines("extract", data)}
    assert documents["whole"]["content"] == "NAME\tPAID\tSUM\nИванов\t2019-04-01\t-250\nSmith\t\t7"
    assert documents["cut"]["ds"]["state"] == "partial"
    assert "Smith" in documents["cut"]["content"]


def test_a_damaged_or_encrypted_access_database_says_which(ds, data):
    header = b"\0\1\0\0Standard ACE DB\0\2"
    (data / "cut.accdb").write_bytes(header)
    (data / "encrypted.accdb").write_bytes(header.ljust(8192, b"\0"))
    states = {d["ds"]["name"]: (d["contentType"], d["ds"]["state"]) for d in ds.lines("extract", data)}
    assert states["encrypted.accdb"] == ("application/x-msaccess", "locked")
    assert states["cut.accdb"] == ("application/x-msaccess", "failed")


def memo_table(version, pointers):
    width = len(pointers[0])
    header = struct.pack("<4BIHH17xB2x", version, 119, 4, 1, len(pointers), 97, 2 + width, 0x65)
    header += struct.pack("<11sc4xB15x11sc4xB15x", b"KEY", b"C", 1, b"NOTE", b"M", width) + b"\r"
    return header + b"".join(b" k" + pointer for pointer in pointers)


def tables_with_memos():
    """Each has a memo of three blocks, none, and a PDF."""
    memos = [("Иванов " * 170 + "end").encode("cp866"), pdf("marker")]
    digits = [b"1".rjust(10), b" " * 10, b"4".rjust(10)]

    def blocks(header, wrap):
        return header.ljust(512, b"\0") + wrap(memos[0]).ljust(1536, b"x") + wrap(memos[1])

    return {
        "three.dbf": memo_table(0x83, digits),
        "three.dbt": blocks(b"", lambda memo: memo + b"\x1a\x1a"),
        "FOUR.DBF": memo_table(0x8B, digits),
        "FOUR.dbt": blocks(bytes(20) + b"\0\2", lambda memo: struct.pack("<II", 0x8FFFF, len(memo) + 8) + memo),
        "fox.dbf": memo_table(0x30, [struct.pack("<I", block) for block in (8, 0, 32)]),
        "fox.fpt": blocks(bytes(7) + b"\x40", lambda memo: struct.pack(">II", 1, len(memo)) + memo),
    }


@pytest.mark.parametrize("zipped", [False, True])
def test_dbf_memos_are_read_with_their_table(ds, data, zipped):
    files = tables_with_memos()
    for name, content in {"a.zip": zip_of(files)}.items() if zipped else files.items():
        (data / name).write_bytes(content)
    documents = ds.lines("extract", data)
    assert {d["ds"]["state"] for d in documents} == {"read"}
    assert sorted(d["content"] for d in documents if d["content"]) == [
        *["KEY\tNOTE\nk\t" + "Иванов " * 170 + "end\nk\t\nk"] * 3,
        *["marker"] * 3,
    ]


def test_memos_that_are_missing_or_cut_short_are_a_gap(ds, data):
    files = tables_with_memos()
    (data / "three.dbf").write_bytes(files["three.dbf"])
    (data / "fox.dbf").write_bytes(files["fox.dbf"])
    (data / "fox.fpt").write_bytes(files["fox.fpt"][:-10])
    assert {d["ds"]["name"]: d["ds"]["reason"] for d in ds.lines("extract", data) if d["ds"]["state"] == "partial"} == {
        "three.dbf": "its memo file three.dbt is missing",
        "fox.dbf": "its memo file is damaged or cut short",
    }


def database_and_log(folder, before, after):
    """Their bytes while the database is open, with a checkpoint between the two scripts."""
    folder.mkdir()
    with closing(sqlite3.connect(folder / "a.db", isolation_level=None)) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; {before}; PRAGMA wal_checkpoint(RESTART); {after}")
        return {name: (folder / name).read_bytes() for name in ("a.db", "a.db-wal")}


@pytest.mark.parametrize("tarred", [False, True])
def test_a_log_gives_the_rows_that_it_adds_or_changes(ds, data, tmp_path, tarred):
    files = database_and_log(
        tmp_path / "live",
        "CREATE TABLE t (payee); INSERT INTO t VALUES ('kept'), ('before'), ('deleted')",
        "UPDATE t SET payee = 'after' WHERE rowid = 2; DELETE FROM t WHERE rowid = 3; INSERT INTO t VALUES ('added');"
        "CREATE TABLE u (key PRIMARY KEY) WITHOUT ROWID; INSERT INTO u VALUES ('new')",
    )
    for name, content in {"a.tar": tar_of(files)}.items() if tarred else files.items():
        (data / name).write_bytes(content)
    found = {d["ds"]["name"]: (d["ds"]["state"], d["content"]) for d in ds.lines("extract", data)}
    assert found["a.db"] == ("read", "t\npayee\nkept\nbefore\ndeleted")
    assert found["a.db-wal"] == ("read", "t\npayee\nafter\nadded\nu\nkey\nnew")


def test_equal_databases_with_different_logs_lose_no_rows(ds, data, tmp_path):
    for word in ("first", "second"):
        files = database_and_log(tmp_path / word, "CREATE TABLE t (payee)", f"INSERT INTO t VALUES ('{word}')")
        for name, content in files.items():
            (data / f"{word}-{name}").write_bytes(content)
    assert (data / "first-a.db").read_bytes() == (data / "second-a.db").read_bytes()
    ds("index", data)
    assert [len(ds.search(f"content:{word}")) for word in ("first", "second")] == [1, 1]


def test_a_log_that_is_damaged_or_alone_gives_what_it_can(ds, data, tmp_path):
    files = database_and_log(
        tmp_path / "live", "", "CREATE TABLE t (payee); INSERT INTO t VALUES ('early'); INSERT INTO t VALUES ('later')"
    )
    (data / "a.db").write_bytes(files["a.db"])
    (data / "a.db-wal").write_bytes(files["a.db-wal"].replace(b"later", b"LATER"))
    (data / "alone-wal").write_bytes(files["a.db-wal"])
    found = {d["ds"]["name"]: (d["ds"].get("reason"), d["content"]) for d in ds.lines("extract", data)}
    assert found["a.db-wal"] == ("its later transactions are damaged", "t\npayee\nearly")
    assert found["alone-wal"] == ("its database alone is missing", "t\npayee\nearly\nlater")
