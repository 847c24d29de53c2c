import base64
import subprocess
import zlib

import pytest
from samples import pdf, scan


def qpdf(source, target, *options):
    subprocess.run(["qpdf", *options, source, target], check=True)


def test_each_cipher_opens_with_its_password_and_needs_none_that_is_empty(ds, data, tmp_path):
    (tmp_path / "plain.pdf").write_bytes(pdf("marker"))
    (tmp_path / "passwords").write_text("wrong\nsésame\n")
    for bits in ("40", "128", "256"):
        qpdf(tmp_path / "plain.pdf", data / bits, "--allow-weak-crypto", "--encrypt", "sésame", "owner", bits, "--")
    qpdf(tmp_path / "plain.pdf", data / "empty", "--encrypt", "", "owner", "256", "--extract=n", "--")
    states = {d["ds"]["name"]: d["ds"]["state"] for d in ds.lines("extract", data)}
    assert states == {"40": "locked", "128": "locked", "256": "locked", "empty": "read"}
    assert [d["content"] for d in ds.lines("extract", "--passwordFile", tmp_path / "passwords", data)] == ["marker"] * 4


def test_pages_in_object_streams_are_found_when_the_end_is_lost(ds, data, tmp_path):
    (tmp_path / "plain.pdf").write_bytes(pdf("marker"))
    qpdf(tmp_path / "plain.pdf", tmp_path / "packed.pdf", "--object-streams=generate")
    whole = (tmp_path / "packed.pdf").read_bytes()
    (data / "cut.pdf").write_bytes(whole[: whole.rindex(b"/XRef")])
    (document,) = ds.lines("extract", data)
    assert (document["content"], document["ds"]["state"]) == ("marker", "partial")


@pytest.mark.once
def test_a_scan_under_a_stamp_gives_the_words_of_both(ds, data, tmp_path):
    (tmp_path / "scan.pdf").write_bytes(scan("The trustee signed the contract", kind="PDF"))
    (tmp_path / "stamp.pdf").write_bytes(pdf("CONFIDENTIAL EXHIBIT 000123"))
    qpdf(tmp_path / "scan.pdf", data / "stamped.pdf", "--overlay", tmp_path / "stamp.pdf", "--")
    (document,) = ds.lines("extract", data)
    assert "EXHIBIT 000123" in document["content"]
    assert "trustee signed the contract" in document["content"]


@pytest.mark.once
def test_a_shifted_character_map_gives_the_words_that_a_reader_sees(ds, data):
    shift = "begincmap 1 beginbfrange <61> <7A> <0064> endbfrange endcmap"
    font = f"/Helvetica /ToUnicode 6 0 R >>\nendobj\n6 0 obj\n<< /Length {len(shift)} >>\nstream\n{shift}\nendstream"
    words = "the trustee signed the contract in the harbour office"
    (data / "shifted.pdf").write_bytes(pdf(words).replace(b"/Helvetica >>", font.encode()))
    (document,) = ds.lines("extract", data)
    assert document["content"].startswith("wkh wuxvwhh")
    assert words in document["content"]


def lzw(content):
    """Nine-bit codes for single bytes, with the table cleared before they would widen."""
    codes = [code for start in range(0, len(content), 200) for code in (256, *content[start : start + 200])]
    bits = "".join(f"{code:09b}" for code in [*codes, 257])
    return (int(bits, 2) << -len(bits) % 8).to_bytes((len(bits) + 7) // 8, "big")


def predicted(content):
    return zlib.compress(b"".join(b"\0" + content[start : start + 8] for start in range(0, len(content), 8)))


# Each has its encoder, and the bytes that damage it.
FILTERS = {
    "/FlateDecode": (lambda content: zlib.compress(content, 0), b"0 0 m"),
    "/FlateDecode /DecodeParms << /Predictor 12 /Columns 8 >>": (predicted, b"\xff" * 40),
    "/LZWDecode": (lzw, b"\xff\xff"),
    "/ASCII85Decode": (lambda content: base64.a85encode(content) + b"~>", b"~>"),
    "/ASCIIHexDecode": (lambda content: content.hex().encode() + b">", b"zz"),
    "/RunLengthDecode": (lambda content: b"".join(b"\0%c" % byte for byte in content) + b"\x80", b"\x80\x80"),
}
LINES = b"".join(b"BT /F1 4 Tf 72 %d Td (line%d) Tj ET  \n" % (720 - 5 * n, n) for n in range(100)).ljust(4000)


def pdf_with_stream(filters, encoded, attached=False):
    """The stream is the page's content or an attachment. Readers rebuild the table of objects."""
    extra = b"6 0 obj\n<< /Length %d /Filter %s >>\nstream\n%s\nendstream\nendobj\n"
    whole = pdf("cover").replace(b"xref\n0 6", extra % (len(encoded), filters.encode(), encoded) + b"xref\n0 6")
    if attached:
        return whole.replace(b"/Catalog", b"/Catalog /AF [<< /F (lines.txt) /EF << /F 6 0 R >> >>]")
    return whole.replace(b"/Contents 4", b"/Contents 6")


@pytest.mark.parametrize("attached", [False, True])
def test_damage_inside_any_filter_is_a_gap(ds, data, attached):
    for number, (filters, (encode, damage)) in enumerate(FILTERS.items()):
        sound = encode(LINES)
        middle = len(sound) // 2
        damaged = sound[:middle] + damage + sound[middle + len(damage) :]
        (data / f"sound{number}").write_bytes(pdf_with_stream(filters, sound, attached))
        (data / f"damaged{number}").write_bytes(pdf_with_stream(filters, damaged, attached))
    documents = [d for d in ds.lines("extract", data) if d["extractionLevel"] == attached]
    assert len(documents) == 2 * len(FILTERS)
    for document in documents:
        is_sound = "/sound" in document["path"]
        assert document["ds"]["state"] == ("read" if is_sound else "partial"), document["path"]
        assert ("line99" if is_sound else "line0") in document["content"]


def test_a_missing_checksum_is_no_damage_but_a_damaged_character_map_is(ds, data):
    (data / "unchecked").write_bytes(pdf_with_stream("/FlateDecode", zlib.compress(LINES)[:-4]))
    font = b"/Helvetica /FirstChar 0 /Widths [1] /ToUnicode 6 0 R"
    whole = pdf_with_stream("/LZWDecode", lzw(b"begincmap")[:-3] + b"\xff" * 9, attached=True)
    (data / "map").write_bytes(whole.replace(b"/AF", b"/Af").replace(b"/Helvetica", font))
    reasons = {d["ds"]["name"]: d["ds"].get("reason") for d in ds.lines("extract", "--ocr", "false", data)}
    assert reasons["unchecked"] is None and "a font" in reasons["map"]
