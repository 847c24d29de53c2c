"""Difficult pages, scripts and models."""

import math
import random
import struct
from pathlib import Path

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

INSTALLED = next(Path("/usr/share").glob("tesseract-ocr/*/tessdata"))

ENGLISH = [
    "The trustees met in the harbour office",
    "and approved a transfer of 74,250 dollars",
    "to the account of Zorvath Holdings.",
    "No minutes of that meeting were kept,",
    "and the ledger was moved offshore",
    "before the auditors could ask for it.",
    "Nobody has seen the contract since then.",
]
FRENCH = [
    "Le conseil a décidé de transférer les fonds",
    "à une société étrangère dès le mois prochain.",
    "Le reçu sera conservé au siège, près du dépôt,",
    "et les bénéficiaires ne seront pas informés.",
]
RUSSIAN = [
    "Совет директоров утвердил перевод средств",
    "на счет зарубежной компании в прошлом году.",
    "Договор хранится в архиве управления,",
    "а бухгалтерия ничего об этом не знает.",
]
ARABIC = [
    "وافق مجلس الإدارة على تحويل الأموال إلى حساب الشركة",
    "وتم توقيع العقد في مكتب الميناء خلال الشهر الماضي",
    "ولم يتم إبلاغ المستفيدين بهذا القرار حتى الآن",
    "وتحفظ جميع الوثائق في أرشيف الإدارة العامة",
]


def write(image, x, y, lines, size=36, ink=0):
    font = ImageFont.truetype("DejaVuSans.ttf", size)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((x, y + number * size * 3 // 2), line, font=font, fill=ink)
    return image


def page(lines=ENGLISH):
    return write(Image.new("L", (1100, 120 + 54 * len(lines)), 255), 60, 60, lines)


def grain(size):
    return Image.frombytes("L", size, random.Random(1).randbytes(size[0] * size[1]))


def read(ds, data, images, *options, **run):
    for name, image in images.items():
        image.save(data / name, "PNG", dpi=image.info.get("dpi", (200, 200)))
    return {d["ds"]["name"]: d for d in ds.lines("extract", *options, data, **run)}


@pytest.fixture
def models(tmp_path):
    """An environment in which only the given languages are installed."""

    def install(*languages, **contents):
        folder = tmp_path / "tessdata"
        folder.mkdir()
        for language in (*languages, "osd"):
            (folder / f"{language}.traineddata").symlink_to(INSTALLED / f"{language}.traineddata")
        for language, content in contents.items():
            (folder / f"{language}.traineddata").write_bytes(content)
        return {"TESSDATA_PREFIX": str(folder)}

    return install


def test_difficult_pages_read_as_a_clean_one(ds, data):
    clean = page()
    fax = clean.resize((clean.width, clean.height // 2), Image.Resampling.BOX).convert("1", dither=Image.Dither.NONE)
    fax.info["dpi"] = (204, 98)
    large = clean.resize((clean.width * 3 // 2, clean.height * 3 // 2))
    dot_matrix = large.copy()
    for at in range(0, large.width, 4):
        ImageDraw.Draw(dot_matrix).line((0, at, at, at, at, 0), 255)
        ImageDraw.Draw(dot_matrix).line((large.width, at, at, at, at, large.height), 255)
    images = {
        "clean": clean,
        "negative": ImageOps.invert(clean),
        "fax": fax,
        "faint": clean.point(lambda level: 200 + level // 7),
        "shadowed": ImageChops.multiply(
            clean, Image.linear_gradient("L").resize(clean.size).point(lambda v: 255 - v * 0.7)
        ),
        "dithered": large.point(lambda level: level * 2 // 3).convert("1"),
        "dot matrix": dot_matrix,
        "grainy": Image.blend(clean, grain(clean.size), 0.25),
        "small": clean.resize((clean.width * 2 // 5, clean.height * 2 // 5), Image.Resampling.LANCZOS),
    }
    for degrees in (90, 180, 270, 2, -9, 187):
        images[f"turned {degrees}"] = clean.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    found = {name: (d["content"].split(), d["ds"]["state"]) for name, d in read(ds, data, images).items()}
    assert found == dict.fromkeys(images, (" ".join(ENGLISH).split(), "read"))


def test_lines_whose_letters_all_touch_a_rule_are_found(ds, data):
    ruled = page()
    for y in range(94, ruled.height - 60, 54):
        ImageDraw.Draw(ruled).line((20, y, ruled.width - 20, y), 0, 2)
    content = read(ds, data, {"ruled": ruled})["ruled"]["content"]
    markers = ["trustees", "transfer", "Zorvath", "minutes", "ledger", "auditors", "contract"]
    assert [marker for marker in markers if marker not in content] == []


def redacted(line, words, rows):
    """A bar over some words of a line, from the letter before them to the one after. `rows` are from its top."""
    sheet = page()
    font = ImageFont.truetype("DejaVuSans.ttf", 36)
    before, _, _ = ENGLISH[line].partition(words)
    left, right = font.getlength(before.rstrip()) - 4, font.getlength(f"{before}{words} ") + 4
    sheet.paste(0, (60 + int(left), 60 + 54 * line + rows[0], 60 + int(right), 60 + 54 * line + rows[1]))
    return sheet


def blocked(*boxes, lines=ENGLISH):
    sheet = page(lines)
    for box in boxes:
        sheet.paste(0, box)
    return sheet


def speckled(sheet):
    return ImageChops.lighter(sheet, grain(sheet.size).point(lambda level: 255 * (level < 3)))


def test_words_that_touch_a_redaction_bar_are_read(ds, data):
    # From the tails of the line above to the top of the tall letters below.
    tall = redacted(2, "account of", (-14, 63))
    images = {
        "beside": redacted(2, "account of", (2, 42)),
        "above and below": tall,
        "in a frame": ImageOps.expand(redacted(2, "account of", (2, 42)), 40, 0),
        "black and white": tall.convert("1", dither=Image.Dither.NONE),
        "negative": ImageOps.invert(tall),
        "grey": tall.point(lambda level: 50 + level * 2 // 3).filter(ImageFilter.GaussianBlur(0.8)),
        "speckled": speckled(tall),
        "askew": tall.rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255),
        "on its side": tall.rotate(90, expand=True),
    }
    expected = " ".join(ENGLISH).replace("account of ", "").split()
    assert outcomes(read(ds, data, images)) == dict.fromkeys(images, (expected, "read"))


def test_lines_that_touch_a_dark_block_are_read(ds, data):
    spaced = [*ENGLISH[:4], "", ENGLISH[5], ""]
    header = write(blocked((30, 5, 1070, 67)), 60, 12, ["Strictly confidential"], ink=255)
    images = {
        "on a bar": (blocked((40, 363, 1000, 420), lines=spaced), spaced),
        "between bars": (blocked((40, 290, 1000, 337), (40, 363, 1000, 420), lines=spaced), spaced),
        "on a thick rule": (blocked((40, 93, 1000, 105)), ENGLISH),
        "alone on a bar": (blocked((40, 93, 1000, 140), lines=ENGLISH[:1]), ENGLISH[:1]),
        "in a border": (blocked((0, 0, 1100, 67), (0, 0, 62, 498), (0, 424, 1100, 498)), ENGLISH),
        "beside a border": (blocked((0, 0, 62, 498), (0, 0, 1100, 30)), ENGLISH),
        "under a header": (header, ["Strictly confidential", *ENGLISH]),
    }
    found = outcomes(read(ds, data, {name: image for name, (image, _) in images.items()}))
    assert found == {name: (" ".join(lines).split(), "read") for name, (_, lines) in images.items()}


def test_a_heavy_headline_is_not_taken_for_a_block(ds, data):
    sheet = Image.new("L", (1100, 720), 255)
    sheet.paste(blocked((40, 93, 1000, 105)), (0, 220))
    ImageDraw.Draw(sheet).text((60, 30), "HARBOUR", font=ImageFont.truetype("DejaVuSans-Bold.ttf", 150), fill=0)
    assert read(ds, data, {"sheet": sheet})["sheet"]["content"].split() == ["HARBOUR", *" ".join(ENGLISH).split()]


def test_a_line_that_a_bar_partly_hides_is_a_gap(ds, data):
    rows = {"tails": (201, 222), "feet": (196, 222), "lower half": (190, 222), "upper half": (160, 191)}
    images = {name: blocked((40, top, 1000, bottom)) for name, (top, bottom) in rows.items()}
    assert {name: d["ds"]["state"] for name, d in read(ds, data, images).items()} == dict.fromkeys(images, "partial")


def on_graph_paper(step, ink, width):
    sheet = page()
    grid = Image.new("L", sheet.size, 255)
    for at in range(7, sheet.width, step):
        ImageDraw.Draw(grid).line((0, at, sheet.width, at), ink, width)
        ImageDraw.Draw(grid).line((at, 0, at, sheet.height), ink, width)
    return ImageChops.darker(sheet, grid).rotate(0.7, Image.Resampling.BICUBIC, fillcolor=255)


def worn(threshold):
    """As a scanner that is set too light leaves thin print."""
    return page().filter(ImageFilter.GaussianBlur(1.2)).point(lambda level: 255 * (level > threshold))


def test_print_on_graph_paper_is_read(ds, data):
    images = {"fine": on_graph_paper(24, 110, 2), "wide": on_graph_paper(59, 110, 2)}
    found = {name: (d["content"].split(), d["ds"]["state"]) for name, d in read(ds, data, images).items()}
    assert found == dict.fromkeys(images, (" ".join(ENGLISH).split(), "read"))


def test_print_that_a_black_grid_or_wear_destroys_is_a_gap(ds, data):
    for document in read(ds, data, {"grid": on_graph_paper(31, 0, 3), "worn": worn(45)}).values():
        assert "confidence of only" in document["ds"]["reason"]


def test_columns_are_read_one_after_the_other(ds, data):
    left, right = ENGLISH * 2, ENGLISH[::-1] * 2
    sheet = write(write(Image.new("L", (1750, 880), 255), 60, 60, left), 880, 60, right)
    assert read(ds, data, {"sheet": sheet})["sheet"]["content"].split() == " ".join(left + right).split()


def test_a_dark_banner_a_note_in_the_margin_and_a_lone_digit_are_read_too(ds, data):
    sheet = Image.new("L", (1200, 760), 255)
    sheet.paste(write(Image.new("L", (1200, 90), 0), 60, 20, ["Strictly confidential"], ink=255))
    sheet.paste(page(), (0, 100))
    sheet.paste(
        write(Image.new("L", (500, 60), 255), 10, 5, ["Received by courier"]).rotate(90, expand=True), (1100, 150)
    )
    write(sheet, 560, 680, ["7"])
    lines = read(ds, data, {"sheet": sheet})["sheet"]["content"].split("\n")
    assert [line for line in lines if line] == ["Strictly confidential", *ENGLISH, "7", "Received by courier"]


def test_pictures_without_text_give_no_words_and_no_gap(ds, data):
    images = {
        "blank": Image.blend(page([]), grain(page([]).size), 0.1),
        "noise": grain((500, 400)),
        "clouds": ImageOps.autocontrast(grain((60, 40)).resize((900, 600), Image.Resampling.BICUBIC)),
        "halftone": Image.radial_gradient("L").convert("1"),
        "fractal": Image.effect_mandelbrot((800, 600), (-0.8, 0, -0.6, 0.15), 100),
    }
    found = {name: (d["content"], d["ds"]["state"]) for name, d in read(ds, data, images).items()}
    assert found == dict.fromkeys(images, ("", "read"))


def test_an_illegible_page_is_a_gap_with_its_confidence(ds, data, models):
    smudged = ImageOps.mirror(page()).filter(ImageFilter.GaussianBlur(1))
    document = read(ds, data, {"smudged": smudged}, env=models("eng"))["smudged"]
    assert document["ds"]["state"] == "partial"
    assert "confidence of only" in document["ds"]["reason"]


def test_each_page_of_a_scan_is_read_in_its_language_or_names_the_missing_one(ds, data, models):
    pages = [page(FRENCH), page(RUSSIAN).rotate(90, expand=True), page(ARABIC)]
    pages[0].save(data / "scan.pdf", save_all=True, append_images=pages[1:], resolution=200)
    [document] = ds.lines("extract", data, env=models("eng", "fra", "rus"))
    assert document["content"].split() == " ".join(FRENCH + RUSSIAN).split()
    assert document["ds"]["state"] == "partial"
    assert "page 3" in document["ds"]["reason"] and "tesseract-ocr-ara" in document["ds"]["reason"]


@pytest.mark.parametrize("options", [[], ["--ocrLanguage", "eng+rus"]])
def test_two_scripts_on_one_page_are_both_read(ds, data, models, options):
    document = read(ds, data, {"both": page(ENGLISH + RUSSIAN)}, *options, env=models("eng", "rus"))["both"]
    assert document["content"].split("\n") == ENGLISH + RUSSIAN


def test_a_script_that_was_not_asked_for_names_the_language_to_add(ds, data, models):
    both = read(ds, data, {"both": page(ENGLISH + RUSSIAN)}, "--ocrLanguage", "eng", env=models("eng", "rus"))["both"]
    assert both["content"].split("\n")[: len(ENGLISH)] == ENGLISH
    assert "add rus to --ocrLanguage" in both["ds"]["reason"]


def test_a_missing_language_stops_the_run_and_names_its_package(ds, data, models):
    run = ds("extract", "--ocrLanguage", "eng+chi_sim", data, env=models("eng"), check=False)
    assert run.returncode != 0 and "tesseract-ocr-chi-sim" in run.stderr


def test_a_damaged_model_is_refused(ds, data, models):
    env = models(eng=(INSTALLED / "eng.traineddata").read_bytes()[:300_000])
    run = ds("extract", data, env=env, check=False)
    assert run.returncode != 0 and "damaged" in run.stderr


def test_a_damaged_model_that_was_not_asked_for_counts_as_missing(ds, data, models):
    env = models("eng", rus=(INSTALLED / "rus.traineddata").read_bytes()[:300_000])
    both = read(ds, data, {"both": page(ENGLISH + RUSSIAN)}, env=env)["both"]
    assert both["content"].split("\n")[: len(ENGLISH)] == ENGLISH
    assert "install tesseract-ocr-rus" in both["ds"]["reason"]


def nested_deeper(model):
    """The same network reversed an even number of times, in more layers than our recogniser follows."""
    (count,) = struct.unpack_from("<i", model)
    offsets = struct.unpack_from(f"<{count}q", model, 4)
    network = offsets[17]
    wrappers = struct.pack("<bI11sbbiiiiII", 0, 11, b"RTLReversed", 0, 0, 0, 36, 111, 0, 0, 1) * 6
    table = struct.pack(f"<i{count}q", count, *(offset + len(wrappers) * (offset > network) for offset in offsets))
    return table + model[len(table) : network] + wrappers + model[network:]


def test_a_model_that_our_recogniser_does_not_cover_is_run_by_tesseract(ds, data, models):
    env = models(eng=nested_deeper((INSTALLED / "eng.traineddata").read_bytes()))
    assert read(ds, data, {"page": page()}, env=env)["page"]["content"].split("\n") == ENGLISH


def outcomes(documents):
    return {name: (d["content"].split(), d["ds"]["state"]) for name, d in documents.items()}


def coloured(paper, ink, size=36):
    """Black print on white, over a line in colours."""
    sheet = Image.new("RGB", (1100, 360), "white")
    sheet.paste(paper, (0, 190, 1100, 360))
    return write(write(sheet, 60, 40, ENGLISH[:2], ink="black"), 60, 240, ENGLISH[2:3], size, ink)


def test_print_that_differs_from_its_ground_in_hue_alone_is_read(ds, data):
    red_on_green = coloured((0, 140, 0), (255, 0, 0))
    red_on_green.save(data / "palette.gif")
    red_on_green.save(data / "scan.pdf", resolution=200)
    red_on_green.convert("P").save(data / "drawn.pdf", resolution=200)
    for subsampling in range(3):
        red_on_green.save(data / f"{subsampling}.jpg", quality=90, subsampling=subsampling)
    images = {
        "red on green": red_on_green,
        "yellow on white": coloured("white", "yellow"),
        "olive on blue": coloured((90, 90, 200), (110, 110, 0), 16),
        "turned": red_on_green.rotate(90, expand=True),
    }
    found = outcomes(read(ds, data, images))
    assert len(found) == 10 and found == dict.fromkeys(found, (" ".join(ENGLISH[:3]).split(), "read"))


def test_pale_print_that_shows_in_grey_and_in_hue_is_given_once(ds, data):
    sheet = write(Image.new("RGB", (1100, 240), "white"), 60, 60, ENGLISH[:2], ink="yellow")
    assert read(ds, data, {"pale": sheet})["pale"]["content"].split("\n") == ENGLISH[:2]


def test_faint_print_beside_bold_is_read_but_not_the_back_of_the_sheet(ds, data):
    front = page([*ENGLISH[:3], "", "", ""])
    faint = write(Image.new("L", front.size, 255), 60, 60 + 3 * 54, ENGLISH[3:6], ink=215)
    images = {
        "faint": ImageChops.darker(front, faint),
        "negative": ImageOps.invert(ImageChops.darker(front, faint)),
        "back": ImageChops.darker(front, ImageOps.mirror(faint)),
    }
    expected = dict.fromkeys(images, (" ".join(ENGLISH[:6]).split(), "read"))
    expected["back"] = (" ".join(ENGLISH[:3]).split(), "read")
    assert outcomes(read(ds, data, images)) == expected


def test_scans_that_are_alike_in_grey_do_not_share_their_words(ds, data):
    for word in ("Harbour", "Zorvath"):
        # Both colours are 75 in grey, and the letters have no soft edge.
        letters = write(Image.new("1", (400, 160)), 40, 40, [word], 60, ink=1).convert("L").point(lambda v: v > 0)
        letters.putpalette([0, 150, 0, 250, 0, 0] * 128)
        letters.save(data / f"{word}.pdf", resolution=72)
    assert sorted(d["content"] for d in ds.lines("extract", data)) == ["Harbour", "Zorvath"]


def test_letters_that_fill_a_poster_are_read(ds, data):
    poster = write(Image.new("L", (3100, 1100), 230), 100, 0, ["Harbour"], 700, ink=30)
    images = {
        "poster": poster,
        "photograph": Image.blend(poster.filter(ImageFilter.BoxBlur(10)), grain(poster.size), 0.15),
        "with a caption": write(poster.copy(), 100, 950, ENGLISH[:1], 60),
    }
    expected = dict.fromkeys(images, (["Harbour"], "read"))
    expected["with a caption"] = ([*ENGLISH[0].split(), "Harbour"], "read")
    assert outcomes(read(ds, data, images)) == expected


def with_fine_print(size):
    """Under a heading that is easily read."""
    sheet = write(Image.new("L", (2000, 800), 255), 60, 40, ["Terms of the contract"], 100)
    write(sheet, 60, 400, [f"{ENGLISH[i]} {ENGLISH[i + 1]}" for i in (0, 2, 4)], size * 4)
    return sheet.resize((500, 200), Image.Resampling.LANCZOS)


def test_fine_print_is_enlarged_or_else_a_gap(ds, data):
    found = read(ds, data, {"small": with_fine_print(7), "specks": with_fine_print(3)})
    markers = ["Terms", "trustees", "transfer", "Zorvath", "minutes", "ledger"]
    assert [marker for marker in markers if found["small"]["content"].count(marker) != 1] == []
    assert found["specks"]["content"].startswith("Terms of the contract")
    assert "too small" in found["specks"]["ds"]["reason"]


def naming(words):
    return page([*ENGLISH[:3], words, *ENGLISH[3:]])


def test_a_few_words_in_a_missing_script_are_a_gap(ds, data, models):
    images = {
        "greek": naming("It was paid to Τράπεζα Κύπρου in March,"),
        "arabic": naming("It was paid to شركة الميناء in March,"),
        "cyrillic": naming("It was paid to Сергей Морозов in March,"),
        "alone": naming("Газпром"),
        "latin": naming("It was paid to McKenna of Xqyvrel GmbH, “mitres,” by iPhone,"),
    }
    found = {name: d["ds"].get("reason", "") for name, d in read(ds, data, images, env=models("eng")).items()}
    assert found.pop("latin") == ""
    assert [name for name, reason in found.items() if "add the language of their script" not in reason] == []


def test_quotation_marks_before_a_short_word_make_no_gap(ds, data, models):
    images = {marks: naming(f"and they cried, {marks}She’s an hostess,") for marks in ("„‘", "‘‘‘")}
    found = read(ds, data, images, env=models("eng"))
    assert {name: d["ds"]["state"] for name, d in found.items()} == dict.fromkeys(images, "read")


def test_a_few_words_in_an_installed_script_are_read(ds, data, models):
    lines = ["It was paid to Сергей Морозов in March,", "It was paid to Иван Петров in March,", "Газпром"]
    found = read(ds, data, {f"{i}": naming(line) for i, line in enumerate(lines)}, env=models("eng", "rus"))
    assert [(found[name]["content"].split("\n")[3], found[name]["ds"]["state"]) for name in sorted(found)] == [
        (line, "read") for line in lines
    ]


def test_a_foreign_word_is_read_below_a_foreign_heading(ds, data, models):
    line = "The money went to Морозов in the spring"
    images = {
        heading: write(page(["", *ENGLISH[:3], line, *ENGLISH[3:]]), 60, 40, [heading])
        for heading in ("Щедрый", "Люди")
    }
    found = read(ds, data, images, env=models("eng", "rus"))
    assert {name: document["content"].splitlines().count(line) for name, document in found.items()} == dict.fromkeys(
        images, 1
    )


def scrawl(image, top, lines, right=1000):
    """Loops of uneven height, joined into words."""
    pen, chance = ImageDraw.Draw(image), random.Random(top)
    for y in range(top, top + 80 * lines, 80):
        x = 60
        while x < right:
            points = []
            for _ in range(chance.randint(2, 8)):
                height, width = 16 * chance.choice([1, 1, 1, 2.3, -1.5]), chance.uniform(9, 16)
                loop = chance.uniform(0, 5)
                for step in range(14):
                    rise = height * (1 - math.cos(step * math.tau / 14)) / 2
                    points.append((x + width * step / 14 + loop * math.sin(step * math.tau / 14) + rise / 3, y - rise))
                x += width
            pen.line(points, 0, 2, "curve")
            x += 22
    return image


def test_handwriting_is_a_gap_and_a_signature_is_not(ds, data, models):
    letter = page([*ENGLISH, "", "", "", ""])
    images = {
        "note": scrawl(letter.copy(), 520, 2),
        "slanting": scrawl(Image.new("L", (1100, 800), 255), 200, 6).rotate(30, fillcolor=255),
        "signed": scrawl(letter.copy(), 520, 1, right=280),
    }
    found = read(ds, data, images, env=models("eng"))
    assert {name: d["ds"]["state"] for name, d in found.items()} == {
        "note": "partial",
        "slanting": "partial",
        "signed": "read",
    }
    assert found["note"]["content"].split("\n")[: len(ENGLISH)] == ENGLISH


def test_handwriting_is_not_taken_for_a_missing_script(ds, data, models):
    images = {f"{top}": scrawl(Image.new("L", (1100, 1000), 255), top, 5) for top in (520, 524, 528)}
    found = read(ds, data, images, env=models("eng"))
    assert [name for name, d in found.items() if "confidence of only" not in d["ds"]["reason"]] == []
