"""Pictures with their true text, drawn from Debian's fonts, licences, message catalogues and photographs."""

import gettext
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

FONTS = Path("/usr/share/fonts/truetype")
PHOTOGRAPHS = Path("/usr/share/backgrounds/mate/nature")
SERIF = ["liberation2/LiberationSerif-Regular.ttf", "dejavu/DejaVuSerif.ttf", "noto/NotoSerif-Regular.ttf"]
SANS = ["liberation2/LiberationSans-Regular.ttf", "dejavu/DejaVuSans.ttf", "noto/NotoSans-Regular.ttf"]
MONO = ["liberation2/LiberationMono-Regular.ttf", "dejavu/DejaVuSansMono.ttf"]
LOCALES = {"fra": "fr", "rus": "ru", "ara": "ar", "chi_sim": "zh_CN"}
OWN_FONTS = {"ara": ["noto/NotoNaskhArabic-Regular.ttf"], "chi_sim": ["wqy/wqy-microhei.ttc"]}
MESSAGES = {"ara": r"[\u0621-\u064a ]{20,}", "chi_sim": r"[\u4e00-\u9fff]{8,}"}

Colour = str | tuple[int, int, int]


@dataclass
class Sample:
    image: Image.Image
    text: str = ""
    suffix: str = ".png"
    dpi: tuple[int, int] = (300, 300)
    language: str = "eng"


@cache
def vocabulary(language: str) -> list[str]:
    if language == "eng":
        names = ("GPL-3", "Apache-2.0", "GFDL-1.3", "MPL-2.0")
        text = " ".join(Path("/usr/share/common-licenses", name).read_text() for name in names)
        return [word for word in text.split() if re.search(r"\w", word) and len(word) < 20]
    catalogue: dict[object, str] = vars(gettext.translation("glib20", languages=[LOCALES[language]]))["_catalog"]
    pattern = MESSAGES.get(language, r"[^%_<>=\n/]{30,}")
    messages = [message for message in catalogue.values() if re.fullmatch(pattern, message)]
    return list("".join(messages)) if language == "chi_sim" else " ".join(messages).split()


class Sheet:
    """A picture that remembers what is written on it."""

    def __init__(self, rng: random.Random, size: tuple[int, int], paper: Colour = "white", language: str = "eng"):
        self.rng, self.language = rng, language
        self.image = Image.new("RGB", size, paper)
        self.draw = ImageDraw.Draw(self.image)
        self.written: list[str] = []

    def font(self, family: list[str], size: int) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(str(FONTS / self.rng.choice(OWN_FONTS.get(self.language, family))), size)

    def words(self, count: int) -> str:
        words = vocabulary(self.language)
        start = self.rng.randrange(len(words) - count)
        return ("" if self.language == "chi_sim" else " ").join(words[start : start + count])

    def write(self, x: int, y: int, text: str, font: ImageFont.FreeTypeFont, ink: Colour = "black") -> None:
        self.draw.text((x, y), text, font=font, fill=ink)
        self.written.append(text)

    def fill(self, box: tuple[int, int, int, int], font: ImageFont.FreeTypeFont, ink: Colour = "black") -> None:
        left, top, right, bottom = box
        for y in range(top, bottom, int(font.size * (1.7 if self.language == "ara" else 1.35))):
            line = self.words(60)
            while font.getlength(line) > right - left:
                line = line[:-1] if self.language == "chi_sim" else line.rpartition(" ")[0]
            self.write(left, y, line, font, ink)

    def sample(self) -> Sample:
        return Sample(self.image, "\n".join(self.written), language=self.language)


def grain(rng: random.Random, size: tuple[int, int]) -> Image.Image:
    return Image.frombytes("L", size, rng.randbytes(size[0] * size[1]))


def scanned(rng: random.Random, sample: Sample, blur: float = 0.9, noise: float = 0.12) -> Sample:
    image = sample.image.rotate(rng.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=sample.image.getpixel((0, 0)))
    image = image.filter(ImageFilter.GaussianBlur(blur))
    sample.image, sample.suffix = Image.blend(image, grain(rng, image.size).convert("RGB"), noise), ".jpg"
    return sample


def prose(rng: random.Random, size: int = 42, language: str = "eng") -> Sample:
    sheet = Sheet(rng, (2200, 1500), language=language)
    sheet.fill((150, 150, 2050, 150 + 28 * size), sheet.font(SERIF + SANS, size))
    return sheet.sample()


def grey(rng: random.Random, language: str = "eng") -> Sample:
    sample = scanned(rng, prose(rng, language=language))
    sample.image = sample.image.convert("L")
    return sample


def colour(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (2400, 1700), (245, 236, 210))
    sheet.write(150, 90, sheet.words(4), sheet.font(SANS, 90), (150, 20, 20))
    sheet.image.paste(photograph(rng, (950, 500)).image, (1280, 280))
    body = sheet.font(SERIF, 38)
    sheet.fill((150, 280, 1150, 1550), body, (20, 20, 70))
    sheet.fill((1280, 850, 2250, 1550), body, (20, 20, 70))
    return scanned(rng, sheet.sample())


def amount(rng: random.Random) -> str:
    return f"{rng.uniform(1, 10 ** rng.randint(1, 5)):.2f}"


def form(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (2400, 1600))
    label, typed = sheet.font(SANS, 30), sheet.font(MONO, 40)
    sheet.draw.rectangle((120, 80, 2280, 190), "black")
    sheet.write(160, 100, sheet.words(5), sheet.font(SANS, 56), "white")
    for y in range(240, 1450, 150):
        for x in (120, 1200):
            sheet.draw.rectangle((x, y, x + 1080, y + 150), outline="black", width=3)
            sheet.write(x + 15, y + 10, sheet.words(3), label)
            sheet.write(x + 60, y + 70, rng.choice([sheet.words(2), str(rng.randrange(10**9))]), typed)
            sheet.draw.line((x + 50, y + 118, x + 1000, y + 118), "black", 2)
    return scanned(rng, sheet.sample())


def table(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (2400, 1500))
    font = sheet.font(SANS + SERIF, 36)
    for y in range(120, 1350, 64):
        cells = [str(rng.randint(1, 40)), sheet.words(2), sheet.words(1), amount(rng), amount(rng)]
        edges = [120, 300, 1150, 1650, 1980, 2300]
        for left, right, cell in zip(edges, edges[1:], cells, strict=False):
            sheet.draw.rectangle((left, y, right, y + 64), outline="black", width=2)
            sheet.write(left + 18, y + 10, cell, font)
    return scanned(rng, sheet.sample())


def receipt(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (640, 1100), (235, 232, 225))
    font = sheet.font(MONO, 24)
    for y in range(60, 1020, 34):
        fade = rng.randint(70, 150)
        sheet.write(30, y, f"{sheet.words(2).upper()[:26]:<28}{amount(rng):>10}", font, (fade, fade, fade))
    sample = scanned(rng, sheet.sample(), 0.7, 0.08)
    sample.dpi = (200, 200)
    return sample


def small_print(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (1100, 600))
    sheet.fill((60, 60, 1040, 540), sheet.font(SANS + SERIF, 16))
    sample = scanned(rng, sheet.sample(), 0.5, 0.08)
    sample.dpi = (200, 200)
    return sample


def bilevel(sample: Sample, threshold: int) -> Sample:
    sample.image = sample.image.convert("L").point(lambda level: 255 * (level > threshold)).convert("1")
    sample.suffix = ".tif"
    return sample


def speckled(rng: random.Random) -> Sample:
    sample = scanned(rng, prose(rng), 1.2, 0.3)
    specks = grain(rng, (1100, 750)).point(lambda level: 255 * (level > 1)).resize((2200, 1500), Image.Resampling.BOX)
    sample.image = ImageChops.darker(sample.image.convert("L"), specks)
    return bilevel(sample, 135)


def fax(rng: random.Random) -> Sample:
    sample = scanned(rng, prose(rng, 46), 1.0, 0.2)
    sample.image, sample.dpi = sample.image.resize((1496, 490), Image.Resampling.BOX), (204, 98)
    return bilevel(sample, 140)


def faint(rng: random.Random) -> Sample:
    sample = prose(rng)
    sample.image = sample.image.point(lambda level: 195 + level * 45 // 255)
    return scanned(rng, sample, 0.9, 0.05)


def turned(rng: random.Random, degrees: float) -> Sample:
    sample = prose(rng)
    sample.image = sample.image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    return scanned(rng, sample)


def negative(rng: random.Random) -> Sample:
    sample = grey(rng)
    sample.image = ImageOps.invert(sample.image)
    return sample


def shadowed(rng: random.Random) -> Sample:
    sample = prose(rng)
    shade = Image.radial_gradient("L").resize(sample.image.size).point(lambda level: 255 - level * 2 // 3)
    sample.image = ImageChops.multiply(sample.image, shade.convert("RGB"))
    return scanned(rng, sample, 1.3, 0.06)


def screenshot(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (1000, 500))
    font = sheet.font(SANS, rng.randint(12, 15))
    sheet.draw.rectangle((0, 0, 220, 500), (40, 44, 60))
    for y in range(30, 470, 36):
        sheet.write(16, y, sheet.words(2), font, (220, 220, 230))
    sheet.fill((250, 30, 960, 400), font, (50, 50, 50))
    sheet.draw.rounded_rectangle((250, 440, 470, 475), 6, (20, 100, 210))
    sheet.write(262, 448, sheet.words(2), font, "white")
    sample = sheet.sample()
    sample.dpi = (96, 96)
    return sample


def photograph(rng: random.Random, size: tuple[int, int]) -> Sample:
    with Image.open(rng.choice(sorted(PHOTOGRAPHS.glob("*.jpg")))) as whole:
        return Sample(ImageOps.fit(whole, size, bleed=rng.uniform(0, 0.25)), suffix=".jpg", dpi=(96, 96))


def sign(rng: random.Random) -> Sample:
    paper, ink = rng.choice([("white", "black"), ("navy", "white"), ("gold", "black")])
    sheet = Sheet(rng, (620, 200), paper)
    for y in (25, 105):
        sheet.write(25, y, sheet.words(2).upper()[:14], sheet.font(SANS, 56), ink)
    sample = photograph(rng, (1600, 1200))
    board = sheet.image.convert("RGBA").rotate(rng.uniform(-4, 4), Image.Resampling.BICUBIC, expand=True)
    sample.image.paste(board, (rng.randrange(900), rng.randrange(900)), board)
    sample.text = sheet.sample().text
    return sample


def banner(rng: random.Random) -> Sample:
    """What sits under a mail: a few lines beside a mark."""
    paper, ink = rng.choice([("white", "black"), ("white", "grey"), ("darkgreen", "white"), ("ivory", "navy")])
    lines, size = rng.randint(1, 4), rng.randint(13, 26)
    sheet = Sheet(rng, (600, 30 + lines * size * 3 // 2), paper)
    sheet.draw.ellipse((10, 10, 40, 40), "orange")
    for line in range(lines):
        sheet.write(60, 12 + line * size * 3 // 2, sheet.words(rng.randint(1, 3)), sheet.font(SANS, size), ink)
    sample = sheet.sample()
    sample.dpi = (96, 96)
    return sample


def logo(rng: random.Random) -> Sample:
    sheet = Sheet(rng, (rng.randint(64, 300), rng.randint(64, 160)))
    for _ in range(rng.randint(2, 6)):
        x, y, radius = rng.randrange(sheet.image.width), rng.randrange(sheet.image.height), rng.randint(10, 50)
        fill = (rng.randrange(256), rng.randrange(256), rng.randrange(256))
        sheet.draw.regular_polygon((x, y, radius), rng.randint(3, 12), rng.randrange(90), fill)
    return Sample(sheet.image, dpi=(96, 96))


Maker = Callable[[random.Random], Sample]

PAGES: dict[str, Maker] = {
    **{make.__name__: make for make in (colour, form, table, receipt, small_print, speckled, fax, faint)},
    **{make.__name__: make for make in (negative, shadowed, screenshot, sign)},
    **{f"grey_{language}": partial(grey, language=language) for language in ("eng", *LOCALES)},
    **{f"turned_{degrees}": partial(turned, degrees=degrees) for degrees in (3, 10, 90, 180, 270)},
}
SMALL: dict[str, Maker] = {
    "banner": banner,
    "logo": logo,
    "thumbnail": partial(photograph, size=(400, 300)),
    "photograph": partial(photograph, size=(1600, 1200)),
}


def save_samples(folder: Path, kind: str, count: int, seed: int) -> Iterator[tuple[Path, Sample]]:
    for number in range(count):
        sample = (PAGES | SMALL)[kind](random.Random(f"{kind} {seed} {number}"))
        path = folder / f"{kind}-{seed}-{number}{sample.suffix}"
        sample.image.save(path, dpi=sample.dpi)
        yield path, sample
