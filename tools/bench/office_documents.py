"""Office files that LibreOffice makes of real web pages and tables."""

import base64
import csv
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import lxml.html
from conversions import PRESENTATION, PROGRAMS
from real_documents import package_records

FILTERS = {extension: name for _, targets in PROGRAMS for _, extension, name in targets}
COLUMNS = ("Package", "Version", "Maintainer", "Installed-Size", "Size", "Section", "Homepage", "Description")
SLIDE = "<draw:page><draw:frame><draw:text-box>{}</draw:text-box></draw:frame></draw:page>"
SMALLEST_PAGE, LARGEST_PAGE = 8_000, 120_000


def write_page(page: Path, path: Path) -> None:
    """A page with its pictures inside, so that the Office file embeds them."""
    tree = lxml.html.parse(str(page))
    for element in list(tree.iter("link", "script", "object", "img")):
        picture = page.parent / element.get("src", "")
        if picture.suffix == ".png" and picture.is_file():
            element.set("src", "data:image/png;base64," + base64.b64encode(picture.read_bytes()).decode())
        else:
            element.drop_tree()
    path.with_suffix(".html").write_bytes(lxml.html.tostring(tree.getroot(), doctype="<!DOCTYPE html>"))


def write_slides(page: Path, path: Path) -> None:
    texts = [" ".join(text.split()) for text in lxml.html.parse(str(page)).xpath("//body//text()")]
    points = [f"<text:p>{escape(text)}</text:p>" for text in texts if len(text) > 30][:120]
    slides = "".join(SLIDE.format("".join(points[at : at + 4])) for at in range(0, len(points), 4))
    path.with_suffix(".fodp").write_text(PRESENTATION.format(slides))


def write_sheet(records: list[dict[str, str]], chance: random.Random, path: Path) -> None:
    rows = chance.sample(records, min(20_000, round(chance.lognormvariate(5, 1.5)) + 5))
    with path.with_suffix(".csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows([COLUMNS, *([row.get(column, "") for column in COLUMNS] for row in rows)])


def write_office_files(folder: Path, counts: dict[str, int], pages: Iterator[Path], chance: random.Random) -> None:
    """Fills FOLDER/EXTENSION with that many files of each extension, no two made of the same page."""
    records = package_records()
    usable = (page for page in pages if SMALLEST_PAGE < page.stat().st_size < LARGEST_PAGE)
    with tempfile.TemporaryDirectory() as scratch:
        soffice = ["soffice", f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}", "--headless"]
        for extension, count in counts.items():
            sources = Path(scratch, extension)
            sources.mkdir()
            opened_as = []
            for number in range(count):
                path = sources / f"{extension}-{number}"
                if extension in ("xlsx", "xls", "ods"):
                    write_sheet(records, chance, path)
                    opened_as = ["--infilter=CSV:44,34,76"]
                elif extension in ("pptx", "ppt", "odp"):
                    write_slides(next(usable), path)
                else:
                    write_page(next(usable), path)
                    opened_as = ["--infilter=HTML (StarWriter)"]
            target = ["--convert-to", f"{extension}:{FILTERS[extension]}", "--outdir", str(folder / extension)]
            files = sorted(map(str, sources.iterdir()))
            # LibreOffice silently drops the arguments after about 250.
            for at in range(0, count, 200):
                command = [*soffice, *opened_as, *target, *files[at : at + 200]]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            if len(list((folder / extension).iterdir())) != count:
                raise RuntimeError(f"LibreOffice did not convert every file to {extension}")
