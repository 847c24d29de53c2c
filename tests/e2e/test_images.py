"""Image files: their pixels, as OCR sees them, and their metadata."""

import io
import struct
import zlib

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps, PngImagePlugin
from samples import scan

MARKER = "Harbour ledger 4417"


def picture(text=MARKER):
    return Image.open(io.BytesIO(scan(text))).crop((0, 60, 600, 200))


def saved(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def on_nothing(ink):
    """The letters are in the alpha channel alone."""
    image = Image.new("RGBA", picture().size, ink)
    image.putalpha(ImageOps.invert(picture()))
    return image


def extracted(ds, data, files, *options):
    for name, content in files.items():
        (data / name).write_bytes(content)
    return {d["ds"]["name"]: d for d in ds.lines("extract", *options, data)}


def test_every_format_is_known_by_its_content_and_read(ds, data):
    grey, rgb, bilevel = picture(), picture().convert("RGB"), picture().convert("1", dither=Image.Dither.NONE)
    black_on_black = grey.point(lambda level: level < 128)
    black_on_black.putpalette([0, 0, 0, 1, 1, 1])
    cases = {
        "image/png": [
            saved(image, "PNG")
            for image in (grey, rgb, bilevel, rgb.convert("P"), on_nothing("black"), on_nothing("white"))
        ],
        "image/jpeg": [saved(grey, "JPEG"), saved(rgb, "JPEG", progressive=True), saved(rgb.convert("CMYK"), "JPEG")],
        "image/gif": [
            saved(grey, "GIF"),
            saved(black_on_black, "GIF", transparency=0, optimize=False),
        ],
        "image/bmp": [saved(image, "BMP") for image in (grey, rgb, bilevel, rgb.convert("RGBA"))],
        "image/tiff": [
            saved(bilevel, "TIFF", compression="group4"),
            saved(grey, "TIFF", compression="tiff_lzw"),
            saved(rgb, "TIFF", compression="jpeg"),
            saved(rgb.convert("CMYK"), "TIFF"),
            saved(rgb.convert("P"), "TIFF"),
        ],
        "image/webp": [saved(rgb, "WEBP"), saved(on_nothing("black"), "WEBP")],
        "image/jp2": [saved(grey, "JPEG2000"), saved(rgb, "JPEG2000")],
        "image/x-jp2-codestream": [saved(grey, "JPEG2000", no_jp2=True)],
        "image/x-portable-bitmap": [saved(bilevel, "PPM")],
        "image/x-portable-graymap": [saved(grey, "PPM")],
        "image/x-portable-pixmap": [saved(rgb, "PPM")],
    }
    files = {f"{kind[6:]} {i}.txt": content for kind, some in cases.items() for i, content in enumerate(some)}
    found = {
        name: (d["contentType"], d["content"], d["ds"]["state"], d["metadata"]["tika_metadata_tiff_imagewidth"])
        for name, d in extracted(ds, data, files).items()
    }
    assert found == {name: (f"image/{name.split()[0]}", MARKER, "read", "600") for name in files}


def test_white_and_black_letters_on_nothing_are_both_read(ds, data):
    both = Image.new("RGBA", (600, 280), "black")
    both.paste("white", (0, 140, 600, 280))
    letters = Image.new("L", both.size)
    letters.paste(ImageOps.invert(picture()))
    letters.paste(ImageOps.invert(picture("Second line")), (0, 140))
    both.putalpha(letters)
    assert (
        extracted(ds, data, {"both": saved(both, "PNG")})["both"]["content"].split() == f"{MARKER} Second line".split()
    )


def test_exif_orientation_is_applied_mirrors_included(ds, data):
    turn = Image.Transpose
    stored = {
        2: turn.FLIP_LEFT_RIGHT,
        3: turn.ROTATE_180,
        4: turn.FLIP_TOP_BOTTOM,
        5: turn.TRANSPOSE,
        6: turn.ROTATE_90,
        7: turn.TRANSVERSE,
        8: turn.ROTATE_270,
    }
    files = {}
    for orientation, how in stored.items():
        exif = Image.Exif()
        exif[0x112] = orientation
        files[f"{orientation}.jpg"] = saved(picture().transpose(how), "JPEG", exif=exif)
        files[f"{orientation}.tif"] = saved(picture().convert("RGB").transpose(how), "TIFF", exif=exif)
    assert {name: d["content"] for name, d in extracted(ds, data, files).items()} == dict.fromkeys(files, MARKER)


def test_each_frame_of_a_tiff_is_a_page(ds, data):
    document = extracted(ds, data, {"fax": scan("First sheet", "Second sheet", "Third sheet", kind="TIFF")})["fax"]
    assert document["content"].split() == "First sheet Second sheet Third sheet".split()
    assert document["metadata"]["tika_metadata_xmptpg_npages"] == "3"


def test_each_picture_of_an_animation_is_read_or_makes_a_gap(ds, data):
    second = {"save_all": True, "append_images": [picture("Second frame").convert("RGB")]}
    files = {kind: saved(picture().convert("RGB"), kind, **second) for kind in ("GIF", "WEBP", "PNG")}
    shades = [Image.new("L", (40, 40), shade) for shade in range(70)]
    files["long"] = saved(shades[0], "GIF", save_all=True, append_images=shades[1:])
    documents = extracted(ds, data, files)
    assert [documents[kind]["content"] for kind in ("GIF", "WEBP")] == [f"{MARKER}\nSecond frame"] * 2
    assert documents["PNG"]["content"] == MARKER
    assert "only 1 of the animation's 2 pictures" in documents["PNG"]["ds"]["reason"]
    assert "only 64 of the animation's 70 pictures" in documents["long"]["ds"]["reason"]


def test_a_tiff_that_is_cut_short_keeps_its_first_page_and_names_the_next(ds, data):
    whole = scan("First sheet", "Second sheet", kind="TIFF")
    document = extracted(ds, data, {"fax": whole[: len(whole) * 6 // 10]})["fax"]
    assert (document["content"], document["ds"]["state"]) == ("First sheet", "partial")
    assert "page 2" in document["ds"]["reason"]


def test_the_camera_its_time_and_its_place_are_metadata(ds, data):
    exif = Image.Exif()
    exif[0x10F], exif[0x13B], exif[0x132] = "Obscura", "Ana Ruiz", "2020:02:03 04:05:06"
    exif[0x9C9B] = "Quai de l'Été".encode("utf-16le")
    exif[0x8769] = {0x9003: "2019:04:01 12:00:00", 0x9011: "+02:00"}
    exif[0x8825] = {1: "S", 2: (12.0, 30.0, 0.0), 3: "E", 4: (54.0, 7.0, 30.0)}
    files = {kind: saved(picture(), kind, exif=exif) for kind in ("JPEG", "PNG", "WEBP")}
    expected = {
        "tiff_make": "Obscura",
        "dc_creator": "Ana Ruiz",
        "dc_title": "Quai de l'Été",
        "dcterms_created": "2019-04-01T10:00:00Z",
        "dcterms_modified": "2020-02-03T04:05:06Z",
        "geo_lat": "-12.500000",
        "geo_long": "54.125000",
    }
    documents = extracted(ds, data, files, "--ocr", "false")
    for kind in files:
        assert {key: documents[kind]["metadata"].get(f"tika_metadata_{key}") for key in expected} == expected


def test_captions_in_png_text_and_iptc_are_metadata(ds, data):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Title", "Quay", zip=True)
    texts.add_itxt("Author", "Иван", zip=True)
    iptc = b"".join(struct.pack(">BBBH", 28, 2, tag, len(v)) + v for tag, v in ((5, b"Quay"), (80, "Иван".encode())))
    segment = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc
    jpeg = b"\xff\xd8\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + saved(picture(), "JPEG")[2:]
    documents = extracted(ds, data, {"png": saved(picture(), "PNG", pnginfo=texts), "jpeg": jpeg}, "--ocr", "false")
    for name in ("png", "jpeg"):
        metadata = documents[name]["metadata"]
        assert (metadata["tika_metadata_dc_title"], metadata["tika_metadata_dc_creator"]) == ("Quay", "Иван")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP"])
def test_an_image_that_is_cut_short_gives_what_it_still_shows(ds, data, kind):
    page = Image.effect_noise((600, 900), 4).point(lambda level: level + 120)
    page.paste(picture(), (0, 760 if kind == "BMP" else 0))
    whole = saved(page, kind)
    document = extracted(ds, data, {"cut": whole[: len(whole) * 3 // 4]})["cut"]
    assert (document["content"], document["ds"]["state"]) == (MARKER, "partial")


def test_a_huge_image_is_a_gap_before_it_is_decoded(ds, data):
    small = saved(picture(), "PNG")
    header = b"IHDR" + struct.pack(">II", 900_000, 900_000) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    documents = extracted(ds, data, {"huge": huge, "small": small})
    assert "900000 by 900000 pixels" in documents["huge"]["ds"]["reason"]
    assert documents["small"]["content"] == MARKER


def test_a_png_chunk_that_claims_gigabytes_is_damage(ds, data):
    whole = saved(picture(), "PNG")
    document = extracted(ds, data, {"png": whole[:33] + b"\x7f\0\0\0sPLT" + whole[33:]})["png"]
    assert "PNG: read beyond end of data" in document["ds"]["reason"]


def test_a_photoshop_file_without_a_merged_picture_is_a_gap(ds, data):
    def psd(is_merged, image):
        resources = b"8BIM\4\x21\0\0" + struct.pack(">IIBx", 5, 1, is_merged)
        header = b"8BPS" + struct.pack(">H6xHIIHHII", 1, 1, image.height, image.width, 8, 1, 0, len(resources))
        return header + resources + bytes(6) + image.tobytes()

    found = extracted(ds, data, {"merged": psd(True, picture()), "layers": psd(False, picture(" "))})
    assert found["merged"]["content"] == MARKER
    assert "Maximize Compatibility" in found["layers"]["ds"]["reason"]


def test_a_strip_as_low_as_its_letters_is_read(ds, data):
    strip = Image.new("L", (260, 7), 255)
    ImageDraw.Draw(strip).text((2, -2), "ZORVATH HOLDINGS", font=ImageFont.truetype("DejaVuSans.ttf", 8), fill=0)
    assert extracted(ds, data, {"strip": saved(strip, "PNG")})["strip"]["content"] == "ZORVATH HOLDINGS"


def test_an_icon_is_not_decoded(ds, data):
    icon = extracted(ds, data, {"icon": saved(Image.new("L", (16, 16)), "PNG")}, "--maxImagePixels", "1")["icon"]
    assert icon["ds"]["state"] == "read"
