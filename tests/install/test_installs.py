"""Each way to install gives a `ds` that indexes and searches, for a plain user, with no network and no checkout."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import PROJECT
from roots import USER, output_of
from samples import mail, pdf, scan, zip_of

OFFICE_DOCUMENT = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
DOCX = {
    "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="r" Type="{OFFICE_DOCUMENT}" Target="word/document.xml"/></Relationships>',
    "word/document.xml": '<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    "<body><p><r><t>quo</t></r><r><t>rum</t></r></p></body></document>",
}
WORD_IN_FILE = {
    "nominee": "scan.png",
    "settlor": "deed.pdf",
    "consignment": "letter.eml",
    "quorum": "minutes.docx",
    "bearer": "locked.7z",
    "гавани": "windows.txt",
}


@pytest.fixture
def leak(tmp_path):
    # With a password, so that only 7-Zip's library can read it.
    subprocess.run(["7z", "a", "-psesame", "-sia.txt", tmp_path / "a.7z"], input=b"bearer shares", check=True)
    return {
        "leak/scan.png": scan("Nominee director"),
        "leak/deed.pdf": pdf("the settlor"),
        "leak/letter.eml": mail("Cargo", "the consignment"),
        "leak/minutes.docx": zip_of(DOCX),
        "leak/locked.7z": (tmp_path / "a.7z").read_bytes(),
        "leak/windows.txt": "Договор был подписан вчера вечером в гавани, при свидетелях.".encode("cp1251"),
        "passwords": b"sesame\n",
    }


def assert_works(root, leak, prefix):
    root.disconnect()
    root.give_user(leak)
    assert root.as_user("command -v ds") == f"{prefix}/bin/ds\n"
    root.as_user("ds doctor; ds index leak --passwordFile passwords; ds-store check")
    assert root.as_user("ds report --json") == ""
    hits = {word: json.loads(root.as_user(f"ds search --json {word}")) for word in WORD_IN_FILE}
    assert {word: Path(hit["path"]).name for word, hit in hits.items()} == WORD_IN_FILE
    root.as_user(f"ds get {hits['settlor']['id']} | cmp - leak/deed.pdf")
    root.as_user(f"zgrep -q ocrLanguage {prefix}/share/man/man1/ds.1.gz")
    root.as_user(f"source {prefix}/share/bash-completion/completions/ds; complete -p ds")


def test_the_package(root, work, package, leak):
    root.connect(work / "downloads")
    root.give_user({"docsieve.deb": package.read_bytes()})
    root.as_root(f"apt-get update; apt-get install --yes --no-install-recommends /home/{USER}/docsieve.deb")
    assert_works(root, leak, "/usr")


def test_the_bundle(root, package, leak, tmp_path):
    making = [PROJECT / "tools/package/bundle", "--package", package, "--ocrLanguage", "rus", "--output", tmp_path]
    bundle = Path(output_of(*making).strip())
    root.give_user({f"my stick/{path.name}": path.read_bytes() for path in tmp_path.glob(f"{bundle.name}*")})
    root.as_user(f"cd 'my stick'; sha256sum --check {bundle.name}.sha256; tar -xf {bundle.name}")
    install = shlex.quote(f"/home/{USER}/my stick/{bundle.stem}/install")

    dependency = next((root.home / "my stick" / bundle.stem).glob("packages/liblmdb0_*"))
    whole = dependency.read_bytes()
    dependency.write_bytes(whole[:-1])
    assert "is damaged" in root.as_root(f"! {install} 2>&1")
    dependency.write_bytes(whole)
    assert "with sudo" in root.as_user(f"! {install} 2>&1")

    root.as_root(install)
    assert_works(root, leak, "/usr")
    root.give_user({"russian.png": scan("Номинальный директор")})
    assert "директор" in json.loads(root.as_user("ds extract --ocrLanguage rus russian.png"))["content"]


def test_a_clone(root, work, leak):
    """It is of the last commit, so it lacks what is not committed."""
    root.connect(work / "downloads")
    output_of("git", "clone", "--bare", "--no-local", "--depth=1", PROJECT, root.home / "docsieve.git")
    root.give_user(leak)
    root.as_root("apt-get update; apt-get install --yes --no-install-recommends git sudo")
    (root.folder / "etc/sudoers.d" / USER).write_text(f"{USER} ALL=(ALL) NOPASSWD: ALL\n")

    root.as_user("git clone file://$HOME/docsieve.git; cd docsieve; tools/run index ~/leak")
    assert "deed.pdf" in root.as_user("cd docsieve; build/ds search settlor")
    assert "--passwordFile" in root.as_user("cd docsieve; build/ds report")
    assert root.as_user("cd docsieve; git status --porcelain") == ""

    root.as_user("cd docsieve; sudo cmake --install build; cd; rm -rf docsieve docsieve.git .local/share/docsieve")
    assert_works(root, leak, "/usr/local")
