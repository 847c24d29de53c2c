import bz2
import gzip
import hashlib
import lzma
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import pytest
from samples import mail, prose, tar_of, zip_of

MEMBERS = {f"note{n}.txt": f"marker{n} {prose(n, 3000)}".encode() for n in range(4)}


@pytest.fixture
def read(ds, data):
    """The documents of the data folder, by the name of their root file and then by their own."""

    def read(*options):
        found = {}
        for document in ds.lines("extract", "--ocr", "false", *options, data):
            found.setdefault(document["path"].rsplit("/", 1)[1], {})[document["ds"].get("name")] = document
        return found

    return read


@pytest.fixture
def pack(tmp_path):
    """Runs an archiver in a folder that holds the members."""
    folder = tmp_path / "members"
    folder.mkdir()
    for name, content in MEMBERS.items():
        (folder / name).write_bytes(content)

    def pack(*command, names=MEMBERS):
        subprocess.run([*command, *names], cwd=folder, check=True, capture_output=True)

    pack.folder = folder
    return pack


def assert_whole(documents):
    assert {d["ds"]["state"] for d in documents.values()} == {"read"}
    assert {name: documents[name]["content"].encode() for name in MEMBERS} == MEMBERS


def passwords(tmp_path, *words):
    (tmp_path / "passwords").write_text("\n".join(words) + "\n")
    return "--passwordFile", tmp_path / "passwords"


def filtered(program, content):
    return subprocess.run([program, "-c"], input=content, check=True, capture_output=True).stdout


def test_every_kind_of_archive_gives_its_members(read, data, pack):
    for method in ("Copy", "Deflate64", "BZip2", "LZMA", "PPMd", "XZ"):
        pack("7z", "a", "-tzip", f"-mm={method}", data / f"{method}.zip")
    pack("zip", "-fz", data / "zip64.zip")
    pack("7z", "a", data / "solid.7z")
    pack("7z", "a", "-ms=off", data / "apart.7z")
    pack("7z", "a", data / "image.wim")
    pack("ar", "r", data / "library.a")
    for extension in ("-J", "-R", "-udf"):
        pack("genisoimage", extension, "-o", data / f"disc{extension}.iso")
    tar = tar_of(MEMBERS)
    (data / "a.tar.lzma").write_bytes(lzma.compress(tar, lzma.FORMAT_ALONE, preset=0))
    (data / "a.tar.Z").write_bytes(filtered("compress", tar))
    (data / "setup.exe").write_bytes(b"MZ" + bytes(20000) + zip_of(MEMBERS))
    (data / "two.tar").write_bytes(tar_of({"first.txt": b"first"}) + tar)
    found = read()
    assert len(found) == 18
    for documents in found.values():
        assert_whole(documents)


def test_a_disc_whose_udf_folders_are_lost_says_so_and_gives_its_iso_files(read, data, pack):
    pack("genisoimage", "-udf", "-R", "-o", data / "disc.iso")
    image = bytearray((data / "disc.iso").read_bytes())
    sector = 2048
    for start in range(32 * sector, 64 * sector, sector):  # both sequences of volume descriptors
        image[start : start + sector] = bytes(sector)
    (data / "disc.iso").write_bytes(image)
    documents = read()["disc.iso"]
    disc = documents.pop("disc.iso")["ds"]
    assert disc["state"] == "partial"
    assert "its UDF folders were not read" in disc["reason"]
    assert_whole(documents)


def test_all_the_members_of_a_compressed_file_are_one_child(read, data):
    packers = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lambda b: lzma.compress(b, preset=0)}
    packers |= {"zst": lambda b: filtered("zstd", b), "lz4": lambda b: filtered("lz4", b)}
    for suffix, compress in packers.items():
        (data / f"log.txt.{suffix}").write_bytes(compress(b"first ") + compress(b"second") + bytes(8))
    found = read()
    for suffix in packers:
        child = found[f"log.txt.{suffix}"]["log.txt"]
        assert (child["content"], child["ds"]["state"]) == ("first second", "read")


def test_a_compressed_tar_is_two_levels(read, data):
    (data / "box.tgz").write_bytes(gzip.compress(tar_of(MEMBERS)))
    documents = read()["box.tgz"]
    assert (documents["box.tar"]["extractionLevel"], documents["note0.txt"]["extractionLevel"]) == (1, 2)


def test_a_sparse_member_gets_its_holes_back(read, data, pack):
    with open(pack.folder / "holes", "wb") as file:
        file.seek(100_000)
        file.write(b"end")
    for dialect in ("gnu", "pax"):
        pack("tar", f"--format={dialect}", "-Scf", data / f"{dialect}.tar", "holes")
    for documents in read().values():
        assert documents["holes"]["contentLength"] == 100_003
        assert documents["note3.txt"]["content"].startswith("marker3")


@pytest.mark.parametrize(
    "charset, name",
    [
        ("cp437", "Résumé für März.txt"),
        ("cp1252", "Résumé für März.txt"),
        ("cp866", "Отчёт за год.txt"),
        ("cp1251", "Договор аренды помещения.txt"),
        ("gbk", "年度财务报告.txt"),
        ("cp932", "会議の資料とメモ.txt"),
    ],
)
def test_a_zip_name_in_a_code_page_is_readable(read, data, charset, name):
    stored = name.encode(charset)
    stand_in = "n" * len(stored)
    (data / "a.zip").write_bytes(zip_of({stand_in: b"marker"}).replace(stand_in.encode(), stored))
    assert read()["a.zip"][name]["content"] == "marker"


def test_odd_member_names_are_all_read(ds, data):
    names = ["line\nbreak.txt", "cafe\u0301.txt", "deep/" * 800 + "end.txt", "../../escape.txt", "bad\udcff.txt"]
    (data / "a.tar").write_bytes(tar_of({name: f"marker{n}".encode() for n, name in enumerate(names)}))
    documents = ds.lines("extract", data, env={"LANG": "C", "LC_ALL": "C"})
    assert {d["content"] for d in documents if d["extractionLevel"]} == {f"marker{n}" for n in range(len(names))}


def test_locked_members_are_listed_and_a_password_opens_them(read, data, pack, tmp_path):
    pack("zip", "-P", "sésame", data / "traditional.zip")
    pack("zip", "-0", "-P", "sesame", data / "stored.zip")
    pack("7z", "a", "-tzip", "-mem=AES256", "-psesame", data / "aes.zip")
    pack("7z", "a", "-tzip", "-mem=AES128", "-mm=Deflate64", "-psesame", data / "aes64.zip")
    pack("7z", "a", "-psesame", data / "data.7z")
    pack("7z", "a", "-psesame", "-mhe=on", data / "names.7z")
    found = read(*passwords(tmp_path, "wrong"))
    assert found.pop("names.7z")["names.7z"]["ds"]["state"] == "locked"
    assert [documents[name]["ds"]["state"] for documents in found.values() for name in MEMBERS] == ["locked"] * 20
    for documents in read(*passwords(tmp_path, "wrong", "sesame", "sésame")).values():
        assert_whole(documents)


def test_members_with_different_passwords_each_wait_for_their_own(read, data, pack, tmp_path):
    pack("7z", "a", "-pfirst", data / "a.7z", names=["note0.txt", "note1.txt"])
    pack("7z", "a", "-psecond", data / "a.7z", names=["note2.txt", "note3.txt"])
    documents = read(*passwords(tmp_path, "first"))["a.7z"]
    assert [documents[name]["ds"]["state"] for name in MEMBERS] == ["read", "read", "locked", "locked"]
    assert_whole(read(*passwords(tmp_path, "second", "first"))["a.7z"])


def test_a_password_is_tried_with_and_without_the_blanks_around_it(read, data, pack, tmp_path):
    pack("zip", "-P", "sesame", data / "bare.zip")
    pack("zip", "-P", " sesame\t", data / "padded.zip")
    found = read(*passwords(tmp_path, " sesame\t"))
    assert_whole(found["bare.zip"])
    assert_whole(found["padded.zip"])


def test_a_wrong_password_is_not_believed_for_a_long_stored_member(read, data, pack, tmp_path):
    (pack.folder / "long.txt").write_text("marker " * 200_000)
    pack("7z", "a", "-mx0", "-psesame", data / "a.7z", names=["long.txt"])
    assert read(*passwords(tmp_path, "wrong", "sesame"))["a.7z"]["long.txt"]["content"].startswith("marker marker")


def test_a_wrong_password_that_passes_the_short_check_is_not_believed(read, data, pack, tmp_path):
    pack("zip", "-P", "sesame", data / "a.zip")
    assert_whole(read(*passwords(tmp_path, *(f"wrong{n}" for n in range(2000)), "sesame"))["a.zip"])


def vint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + vint(value >> 7)


def rar4_block(kind, flags, rest=b""):
    body = struct.pack("<BHH", kind, flags, 7 + len(rest)) + rest
    return struct.pack("<H", zlib.crc32(body) & 0xFFFF) + body


def rar5_block(*numbers, rest=b""):
    body = b"".join(map(vint, numbers)) + rest
    return struct.pack("<I", zlib.crc32(vint(len(body)) + body)) + vint(len(body)) + body


def encrypted_rar(content, password, method=0):
    salt = iv = bytes(16)
    key = hashlib.pbkdf2_hmac("sha256", password, salt, 2)
    command = ["openssl", "enc", "-aes-256-cbc", "-K", key.hex(), "-iv", iv.hex()]
    data = subprocess.run(command, input=content, check=True, capture_output=True).stdout
    record = bytes([36, 1, 0, 0, 1]) + salt + iv
    rest = struct.pack("<I", zlib.crc32(content)) + vint(method << 7) + b"\1\5a.txt" + record
    member = rar5_block(2, 3, len(record), len(data), 4, len(content), 0o644, rest=rest)
    return b"Rar!\x1a\x07\x01\0" + rar5_block(1, 0, 0) + member + data + rar5_block(5, 0, 0)


def test_an_encrypted_rar_is_locked_until_its_password_is_given(read, data, tmp_path):
    (data / "a.rar").write_bytes(encrypted_rar(b"marker", b"sesame"))
    assert read(*passwords(tmp_path, "wrong"))["a.rar"]["a.txt"]["ds"]["state"] == "locked"
    assert read(*passwords(tmp_path, "wrong", "sesame"))["a.rar"]["a.txt"]["content"] == "marker"


@pytest.mark.skipif(any(Path("/usr/lib").glob("*7zip/Codecs/Rar.so")), reason="the codec is installed")
def test_a_missing_rar_codec_is_named(read, data, tmp_path):
    (data / "a.rar").write_bytes(encrypted_rar(b"marker", b"sesame", method=3))
    assert "p7zip-rar" in read(*passwords(tmp_path, "sesame"))["a.rar"]["a.txt"]["ds"]["reason"]


def test_damaged_deflate_data_gives_only_what_came_before(read, data):
    packer = zlib.compressobj(wbits=31)
    sound = packer.compress(MEMBERS["note0.txt"] * 4) + packer.flush(zlib.Z_FULL_FLUSH)
    reserved_symbol = b"\x1b\x03"
    (data / "a.txt.gz").write_bytes(sound + reserved_symbol + bytes(100))
    child = read()["a.txt.gz"]["a.txt"]
    assert (child["content"].encode(), child["ds"]["state"]) == (MEMBERS["note0.txt"] * 4, "partial")


def rar_volumes(version, size):
    """The members, stored, in volumes that each hold `size` bytes of them."""

    block = rar4_block if version == 4 else rar5_block

    def member(name, content, start, end):
        before, after, part = start > 0, end < len(content), content[start:end]
        crc = zlib.crc32(part if after else content)
        if version == 4:
            fields = struct.pack("<IIBIIBBHI", len(part), len(content), 3, crc, 0, 29, 0x30, len(name), 0o100644)
            return block(0x74, 0x8000 | before | after << 1, rest=fields + name) + part
        rest = struct.pack("<IBBB", crc, 0, 1, len(name)) + name
        return block(2, 2 | before << 3 | after << 4, len(part), 4, len(content), 0o644, rest=rest) + part

    bodies, room = [b""], size
    for name, content in MEMBERS.items():
        start = 0
        while start < len(content):
            if not room:
                bodies, room = [*bodies, b""], size
            end = min(len(content), start + room)
            bodies[-1] += member(name.encode(), content, start, end)
            start, room = end, room - (end - start)
    for number, body in enumerate(bodies):
        more = number + 1 < len(bodies)
        if version == 4:
            yield b"Rar!\x1a\x07\0" + block(0x73, 0x11 | (not number) << 8, rest=bytes(6)) + body + block(0x7B, more)
        else:
            yield b"Rar!\x1a\x07\x01\0" + block(1, 0, *((3, number) if number else (1,))) + body + block(5, 0, more)


def test_the_archive_after_a_program_is_read(read, data, pack):
    pack("7z", "a", "-mx1", "a.7z")
    archives = [(pack.folder / "a.7z").read_bytes(), *rar_volumes(4, 1 << 20), *rar_volumes(5, 1 << 20)]
    program = b"MZ" + b"".join(archive[:8] + bytes(5000) for archive in archives)
    for number, archive in enumerate([*archives, b""]):
        (data / f"{number}.exe").write_bytes(program + archive)
    found = read()
    assert found.pop("3.exe")["3.exe"]["ds"]["state"] == "unsupported"
    assert len(found) == 3
    for documents in found.values():
        assert_whole(documents)


@pytest.fixture
def split_archives(data, pack):
    """The parts of each archive, with the one that reads the whole first."""
    (pack.folder / "filler.txt").write_text(prose(9, 7000))
    pack("zip", "-0", "-s", "64k", data / "text.zip", "filler.txt")
    pack("7z", "a", "-mx0", "-v40k", data / "cut.7z")
    pack("7z", "a", "-mx0", "-v40k", data / "cut.zip")
    archives = [
        ["text.zip", "text.z01", "text.z02"],
        ["cut.7z.001", "cut.7z.002", "cut.7z.003"],
        ["cut.zip.001", "cut.zip.002", "cut.zip.003"],
        ["four.part1.rar", "four.part2.rar", "four.part3.rar"],
        ["old.rar", "old.r00", "old.r01"],
        ["five.part1.rar", "five.part2.rar", "five.part3.rar"],
    ]
    for version, names in zip((4, 4, 5), archives[3:], strict=True):
        for name, volume in zip(names, rar_volumes(version, 40_000), strict=True):
            (data / name).write_bytes(volume)
    return archives


def test_a_split_archive_is_read_whole_and_once(read, split_archives):
    found = read()
    for main, *others in split_archives:
        assert_whole(found[main])
        for name in others:
            assert [(d["contentType"], d["ds"]["state"]) for d in found[name].values()] == [
                ("application/x-archive-volume", "read")
            ]


def test_a_split_zipx_is_read_whole(read, data, split_archives):
    for name in split_archives[0]:
        (data / name).rename(data / name.replace(".zip", ".zipx").replace(".z0", ".zx0"))
    found = read()
    assert_whole(found["text.zipx"])
    assert found["text.zx02"]["text.zx02"]["ds"]["state"] == "read"


@pytest.mark.parametrize("holder", ["zip", "tar.gz", "7z", "eml"])
def test_a_split_archive_inside_a_container_is_read_whole(ds, data, split_archives, tmp_path, holder):
    parts = {name: (data / name).read_bytes() for names in split_archives for name in reversed(names)}
    del parts["old.r01"]
    box = tmp_path / f"box.{holder}"
    in_folder = {f"folder/{name}": content for name, content in parts.items()}
    if holder == "7z":
        subprocess.run(["7z", "a", "-mx1", box, *parts], cwd=data, check=True, capture_output=True)
    elif holder == "eml":
        box.write_bytes(mail("Parts", "attached", parts))
    else:
        box.write_bytes(zip_of(in_folder) if holder == "zip" else gzip.compress(tar_of(in_folder), 1))
    ds("index", box)
    documents = [d for d in ds.lines("export") if "ds" in d]
    last = [d for d in documents if d["ds"].get("name") == "note3.txt" and d["ds"]["state"] == "read"]
    assert [d["content"].encode() for d in last] == [MEMBERS["note3.txt"]] * 5
    assert {d["ds"]["reason"] for d in documents if "reason" in d["ds"]} == {"the archive's part old.r01 is missing"}
    for document in last:
        assert ds("get", document["id"], text=False).stdout == MEMBERS["note3.txt"]


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_missing_part_is_named(read, data, split_archives, lost):
    for parts in split_archives:
        (data / parts[lost]).unlink()
    found = read()
    for parts in split_archives:
        teller = parts[0 if lost else 1]
        assert f"{parts[lost]} is missing" in found[teller][teller]["ds"]["reason"]


def test_a_truncated_archive_gives_what_it_can_and_says_so(read, data, pack):
    pack("7z", "a", "-mx0", data / "a.7z")
    wholes = {
        "a.zip": zip_of(MEMBERS),
        "stored.zip": zip_of(MEMBERS, zipfile.ZIP_STORED),
        "a.tar": tar_of(MEMBERS),
        "a.tgz": gzip.compress(tar_of(MEMBERS)),
        "a.txz": lzma.compress(tar_of(MEMBERS), preset=0),
        "a.7z": (data / "a.7z").read_bytes(),
    }
    for name, whole in wholes.items():
        (data / name).write_bytes(whole[: len(whole) * 6 // 10])
    found = read()
    assert "cut short" in found.pop("a.7z")["a.7z"]["ds"]["reason"]
    for documents in found.values():
        assert documents["note0.txt"]["content"].encode() == MEMBERS["note0.txt"]
        assert documents["note2.txt"]["content"].startswith("marker2")
        assert documents["note2.txt"]["ds"]["state"] == "partial"
        assert "cut short" in documents["note2.txt"]["ds"]["reason"]


def test_damage_harms_only_the_member_that_it_is_in(read, data):
    (data / "a.zip").write_bytes(zip_of(MEMBERS, zipfile.ZIP_STORED).replace(b"marker1", b"MARKER1"))
    (data / "a.tar").write_bytes(tar_of(MEMBERS).replace(b"note1", b"NOTE1"))
    found = read()
    assert "checksum" in found["a.zip"]["note1.txt"]["ds"]["reason"]
    assert [d["ds"]["reason"] for d in found["a.tar"].values() if d["ds"]["state"] == "failed"] == [
        "its header in the tar is damaged"
    ]
    for documents in found.values():
        assert documents["note2.txt"]["content"].encode() == MEMBERS["note2.txt"]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_large_stored_member_is_checked_too(read, data, damaged):
    archive = zip_of({"inner.tar": tar_of(MEMBERS).ljust(65 << 20, b"\0")}, zipfile.ZIP_STORED)
    (data / "a.zip").write_bytes(archive.replace(b"marker1", b"MARKER1") if damaged else archive)
    documents = read()["a.zip"]
    assert documents["inner.tar"]["ds"].get("reason") == ("its checksum is wrong" if damaged else None)
    assert documents["note2.txt"]["content"].encode() == MEMBERS["note2.txt"]


def test_a_zip_cut_after_a_zip_inside_it_is_not_taken_for_that_one(read, data):
    whole = zip_of({"outer.txt": b"outer", "inner.zip": zip_of(MEMBERS)}, zipfile.ZIP_STORED)
    (data / "a.zip").write_bytes(whole[: whole.rindex(b"PK\5\6", 0, -22) + 22])
    documents = read()["a.zip"]
    assert (documents["outer.txt"]["content"], documents["note0.txt"]["extractionLevel"]) == ("outer", 2)


def test_a_zip_that_claims_thousands_of_parts_is_not_searched_through_them(read, data):
    whole = zip_of(MEMBERS)
    (data / "a.zip").write_bytes(whole[:-18] + struct.pack("<H", 2000) + whole[-16:])
    documents = read()["a.zip"]
    assert "a.z01 is missing" in documents["a.zip"]["ds"]["reason"]
    assert documents["note3.txt"]["content"].startswith("marker3")


def test_a_signature_with_no_archive_after_it_is_damage(read, data):
    (data / "a.lzh").write_bytes(b"\0\0-lh5-" + b"\xff" * 40)
    assert "damaged" in read()["a.lzh"]["a.lzh"]["ds"]["reason"]


def test_members_that_share_their_bytes_are_refused(ds, data):
    one = zip_of({"a.txt": prose(1, 100_000).encode()})
    start, end = one.rindex(b"PK\1\2"), one.rindex(b"PK\5\6")
    directory = b"".join(one[start:end].replace(b"a.txt", b"%05d" % n) for n in range(100))
    (data / "a.zip").write_bytes(
        one[:start] + directory + struct.pack("<4s4xHHII2x", b"PK\5\6", 100, 100, len(directory), start)
    )
    reasons = [d["ds"].get("reason", "") for d in ds.lines("extract", data)]
    assert sum("zip bomb" in reason for reason in reasons) == 98
