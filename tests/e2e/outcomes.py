"""A small mixed leak, and all that a finished run makes of it, in a form that is equal for equal results."""

import gzip
import hashlib
import json
import warnings
import zipfile

import pytest
from programs import Ds
from samples import mail, mbox, pdf, plain_mail, prose, scan, tar_of, zip_of

# What says who did the work or saves doing it again, and Datashare's list of what SCANIDX found at the time.
INCIDENTAL_TABLES = {"activity", "schemes", "folders", "ocr", "manifests", "report/extract:report"}


def write_leak(folder, scale=1):
    """Loose files, copies, nested containers, a stream, pictures to recognise, and things that cannot be read."""

    def mails(first, count):
        return [plain_mail(number) for number in range(first * scale, (first + count) * scale)]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        namesakes = zip_of([("same.txt", b"one"), ("same.txt", b"two"), ("same.txt", b"two"), ("", b"no name")])
    page = scan("Nominee director")
    box = mbox([*mails(0, 20), mail("Scan", "see it", {"page.png": page}), *mails(20, 20)])
    files = {
        **{f"notes/{n:03}.txt": f"{prose(n % 12)} n{n % 12}@example.org".encode() for n in range(16 * scale)},
        "box.mbox": box,
        "box copy.mbox": box,
        "nested.zip": zip_of({"namesakes.zip": namesakes, "inner.mbox": mbox(mails(40, 12)), "a.pdf": pdf("deed")}),
        "mails.tar.gz": gzip.compress(tar_of({f"{n}.eml": message for n, message in enumerate(mails(60, 8))})),
        "page.png": page,
        "scan.eml": mail("Scan", "see it", {"pages.tif": scan("First page", "Second page", kind="TIFF")}),
        "broken.zip": zip_of({"a.txt": prose(1, 5000).encode()})[:900],
        "unknown.bin": bytes(range(256)),
    }
    if scale > 1:
        # Too large for a worker's memory, so it goes through the spool.
        padded = {"padding": bytes(range(256)) * (65 << 10), "spooled.mbox": mbox(mails(70, 4))}
        files["spooled.zip"] = zip_of({"padded.zip": zip_of(padded, zipfile.ZIP_STORED)})
    (folder / "notes").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "nowhere").symlink_to("missing")
    return folder


def contents_of(folder):
    """By name. A manifest has a lock file only if it was ever changed."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.json.lock"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def files_in(folder):
    contents = contents_of(folder)
    return sorted(f"{name} {hashlib.sha1(content).hexdigest()} {content[:600]}" for name, content in contents.items())


def as_set(records):
    return sorted(json.dumps(record, sort_keys=True) for record in records)


def job_store(ds, *options):
    """Every row and waiting job, without the index's identity. INDEX may leave a document twice in `:nlp`."""
    dump = ds.lines("dump", *options, program="ds-store")
    tags = [row["key"] for row in dump if row.get("table") == "schemes"]
    kept = [row for row in dump if row.get("table") not in INCIDENTAL_TABLES]
    lines = as_set({name: value for name, value in row.items() if name != "base64"} for row in kept)
    for tag in tags:
        lines = [line.replace(tag, "TAG") for line in lines]
    return sorted(set(lines))


def outcome(ds, jobs=(), index=(), artifacts=None):
    """`jobs` and `index` are the options that name the servers."""
    ds.store("check", *jobs)
    return {
        "export": as_set(ds.export(*index)),
        "entities": as_set(ds.lines("entities", "--all", "--json", *index)),
        "gaps": as_set(ds.lines("report", "--json", *jobs, *index)),
        "totals": as_set([ds.totals(*jobs, *index)]),
        "job store": job_store(ds, *jobs),
        "artifacts": files_in(artifacts) if artifacts else [],
    }


def differences(found, clean):
    """A few lines of each part that differs; nothing for equal outcomes."""
    lines = []
    for part in clean:
        if found[part] != clean[part]:
            lines.append(f"{part}: {len(found[part])} entries, and {len(clean[part])} after a clean run")
            for sign, one, other in (("-", clean, found), ("+", found, clean)):
                lines += [f"  {sign} {line[:1500]}" for line in sorted(set(one[part]) - set(other[part]))[:3]]
    return "\n".join(lines)


@pytest.fixture(scope="session")
def mixed_leak(tmp_path_factory):
    """A folder, and what a clean run makes of it."""
    folder = write_leak(tmp_path_factory.mktemp("leak"))
    clean = Ds(tmp_path_factory.mktemp("clean"))
    clean("index", folder)
    return folder, outcome(clean)
