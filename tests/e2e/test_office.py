"""Damaged and locked Office files among good ones."""

import random
import subprocess
import zipfile

from office_samples import SECTOR, encrypted_package, word_6, workbook
from samples import mail, pdf


def test_damaged_documents_are_each_named_and_not_read_again(ds, data):
    chooser = random.Random(1)
    for number in range(200):
        damaged = bytearray(word_6(f"damaged{number}\r"))
        if number % 2:
            del damaged[chooser.randrange(1400, len(damaged) - 2 * SECTOR) :]
        for _ in range(0 if number % 2 else 6):
            structure = chooser.choice([range(8, 80), range(512, 544), range(4608, 4864), range(5120, 5160)])
            damaged[chooser.choice(structure)] ^= 1 << chooser.randrange(8)
        (data / f"damaged{number}.doc").write_bytes(damaged)
    for number in range(10):
        (data / f"good{number}.doc").write_bytes(word_6(f"good{number}\r"))

    assert "gsf" not in ds("index", data).stderr

    documents = ds.documents()
    assert len(documents) == 210
    for name, document in documents.items():
        assert document["ds"]["state"] == "read" or document["ds"]["reason"], name
    for number in range(10):
        assert documents[f"good{number}.doc"]["content"] == f"good{number}"
    for number in range(1, 200, 2):
        cut = documents[f"damaged{number}.doc"]
        assert (cut["ds"]["state"], cut["content"]) == ("partial", f"damaged{number}")

    written = sorted(ds.lines("export"), key=lambda document: document["id"])
    ds("index", data)
    assert sorted(ds.lines("export"), key=lambda document: document["id"]) == written


def test_a_password_given_later_redoes_only_the_four_attachments_that_were_locked(ds, data, tmp_path):
    (tmp_path / "plain.pdf").write_bytes(pdf("hidden in pdf"))
    (tmp_path / "zipped.txt").write_text("hidden in zip")
    (tmp_path / "packed.txt").write_text("hidden in 7z")
    (tmp_path / "a.xlsx").write_bytes(encrypted_package(workbook("hidden in xlsx"), "sesame"))
    for command in (
        "qpdf --encrypt sesame owner 256 -- plain.pdf a.pdf",
        "zip -P sesame a.zip zipped.txt",
        "7z a -psesame -mhe=on a.7z packed.txt",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    attachments = {name: (tmp_path / name).read_bytes() for name in ("a.pdf", "a.xlsx", "a.zip", "a.7z")}
    (data / "mail.eml").write_bytes(mail("Papers", "attached", attachments | {"open.xlsx": workbook("plain")}))

    ds("index", data)
    before, dates = ds.documents(), ds.dates()
    locked = {name for name, document in before.items() if document["ds"]["state"] == "locked"}
    assert locked == {"a.pdf", "a.xlsx", "zipped.txt", "a.7z"}
    assert ds.search("hidden") == []

    (tmp_path / "passwords").write_text("wrong\nsesame\n")
    ds("index", data, "--passwordFile", tmp_path / "passwords")
    after = ds.documents()
    assert {document["ds"]["state"] for document in after.values()} == {"read"}
    assert [len(ds.search(f'"hidden in {kind}"')) for kind in ("pdf", "xlsx", "zip", "7z")] == [1, 1, 1, 1]
    assert after["a.xlsx"]["id"] == before["a.xlsx"]["id"]
    assert set(ds.written_since(dates)) - {"a.zip"} == locked | {"packed.txt"}


def test_a_search_finds_a_custom_property(ds, data):
    (data / "plain.xlsx").write_bytes(workbook("figures"))
    (data / "sent.xlsx").write_bytes(workbook("figures"))
    with zipfile.ZipFile(data / "sent.xlsx", "a") as package:
        package.writestr(
            "docProps/custom.xml",
            "<Properties><property name='_EmailSubject'><lpwstr>Offshore trust</lpwstr></property></Properties>",
        )
    ds("index", data)
    assert len(ds.search('"offshore trust"')) == 1
    metadata = ds.documents()["sent.xlsx"]["metadata"]
    assert metadata["tika_metadata_meta_user_defined"] == "_EmailSubject: Offshore trust"
