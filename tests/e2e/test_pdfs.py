import subprocess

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
