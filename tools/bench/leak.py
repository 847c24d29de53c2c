"""A folder shaped like a leak, laid out as KIND/FAMILY/FILE.

By count it is 45% mail, 20% PDF, 20% Office, 10% text and HTML, and 5% archives. No two files are the same, but
attachments and members are drawn from the files, as copies are in a real leak.
"""

import base64
import io
import random
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from mimetypes import guess_type
from pathlib import Path

from harness import Bench
from office_documents import write_office_files
from PIL import Image
from real_documents import Documents, real_documents

SMALL_COUNT = 400
FULL_COUNT = 5_500  # a little over 1 GB
OFFICE_SHARES = {"docx": 7, "doc": 3, "xlsx": 3.5, "xls": 2, "pptx": 1.5, "ppt": 1, "odt": 0.6, "ods": 0.4, "rtf": 1}


def files_in(*folders: Path) -> list[Path]:
    return sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())


def made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def copy_into(folder: Path, files: Iterable[Path]) -> None:
    for number, path in enumerate(files):
        shutil.copyfile(path, made(folder) / f"{number}-{path.name}")


def write_scan(path: Path, printed: Path) -> None:
    """The first pages of a PDF as an office scanner saves them: a JPEG a page, and no text."""
    with tempfile.TemporaryDirectory() as pages:
        subprocess.run(["pdftoppm", "-q", "-gray", "-r", "200", "-l", "4", printed, f"{pages}/page"], check=True)
        first, *rest = (Image.open(page) for page in sorted(Path(pages).iterdir()))
        first.save(path, save_all=True, append_images=rest, resolution=200, quality=85)


def message_of(path: Path, attachments: list[Path]) -> bytes:
    message = path.read_bytes()
    if message.startswith(b"From "):
        message = message.partition(b"\n")[2]
    if not attachments:
        return message
    head, _, body = message.partition(b"\n\n")
    fields = head.replace(b"\n ", b"\0 ").replace(b"\n\t", b"\0\t").split(b"\n")
    inner = [field for field in fields if field.lower().startswith(b"content-")]
    outer = [field for field in fields if not field.lower().startswith((b"content-", b"mime-version"))]
    outer += [b"MIME-Version: 1.0", b'Content-Type: multipart/mixed; boundary="=_attached"']
    parts = [b"".join(field.replace(b"\0", b"\n") + b"\n" for field in each) for each in (outer, inner)]
    parts[1] += b"\n" + body
    for file in attachments:
        heading = f"Content-Type: {guess_type(file)[0] or 'application/octet-stream'}\n"
        heading += f'Content-Disposition: attachment; filename="{file.name}"\nContent-Transfer-Encoding: base64\n\n'
        parts.append(heading.encode() + base64.encodebytes(file.read_bytes()))
    return b"\n--=_attached\n".join(parts) + b"\n--=_attached--\n"


def write_mail(folder: Path, count: int, mails: Iterator[Path], files: list[Path], chance: random.Random) -> None:
    def next_message() -> bytes:
        return message_of(next(mails), chance.sample(files, chance.choices((0, 1, 2), (78, 17, 5))[0]))

    mailboxes = max(1, count // 180)
    for number in range(count - mailboxes):
        (made(folder / "eml") / f"{number}.eml").write_bytes(next_message())
    for number in range(mailboxes):
        with (made(folder / "mbox") / f"{number}.mbox").open("wb") as mailbox:
            for _ in range(100):
                quoted = next_message().replace(b"\nFrom ", b"\n>From ")
                mailbox.write(b"From MAILER-DAEMON Mon Apr  1 10:00:00 2019\n" + quoted + b"\n\n")


def zip_of(members: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write_archives(folder: Path, count: int, files: list[Path], chance: random.Random) -> None:
    def members() -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in chance.sample(files, chance.randint(2, 8))}

    for number in range(count):
        chosen = members() | ({"older.zip": zip_of(members())} if number % 3 == 0 else {})
        if number % 5:
            (made(folder / "zip") / f"{number}.zip").write_bytes(zip_of(chosen))
            continue
        with tarfile.open(made(folder / "tar.gz") / f"{number}.tar.gz", "w:gz", compresslevel=6) as archive:
            for name, content in chosen.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))


def write_leak(folder: Path, count: int, real: Documents, chance: random.Random) -> None:
    def percent(share: float) -> int:
        return max(1, round(count * share / 100))

    pdfs, pages = iter(real.pdf), iter(real.html)
    copy_into(folder / "pdf" / "typeset", islice(pdfs, percent(13)))
    for number, printed in enumerate(islice(pdfs, percent(4))):
        write_scan(made(folder / "pdf" / "scanned") / f"scan-{number}.pdf", printed)
    counts = {extension: percent(share) for extension, share in OFFICE_SHARES.items()} | {"pdf": percent(3)}
    write_office_files(folder / "office", counts, pages, chance)
    (folder / "office" / "pdf").rename(folder / "pdf" / "exported")
    copy_into(folder / "text" / "html", islice(pages, percent(5.7)))
    copy_into(folder / "text" / "plain", real.txt[: percent(4)])
    copy_into(folder / "text" / "epub", real.epub[: percent(0.3)])
    write_mail(folder / "mail", percent(45), cycle(real.mail), files_in(folder / "pdf", folder / "office"), chance)
    loose = files_in(folder / "pdf", folder / "office", folder / "text", folder / "mail" / "eml")
    write_archives(folder / "archives", percent(5), loose, chance)


def leak(bench: Bench, which: str, count: int) -> Path:
    """`which` is one of real_documents.SETS."""
    return bench.input(
        f"leak-{count}-{which}",
        lambda folder: write_leak(folder, count, real_documents(bench, which), random.Random(which)),
    )
