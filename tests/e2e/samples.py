"""Makes the files that tests read."""

import io
import random
import tarfile
import zipfile
from email.message import EmailMessage

from PIL import Image, ImageDraw, ImageFont

WORDS = "account transfer board meeting invoice harbour shipment payment contract trustee ledger offshore".split()


def prose(seed, words=40):
    chooser = random.Random(seed)
    return " ".join(chooser.choice(WORDS) for _ in range(words))


def mail(subject, body, attachments=None):
    message = EmailMessage()
    message["From"] = "Sender <sender@example.org>"
    message["To"] = "reader@example.org"
    message["Date"] = "Mon, 01 Apr 2019 10:00:00 +0000"
    message["Subject"] = subject
    message.set_content(body)
    for name, content in (attachments or {}).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    if attachments:
        message.set_boundary("boundary")
    return message.as_bytes()


def nameless_mail(attachments, picture=None):
    """Without a subject, and showing the picture in its body."""
    message = EmailMessage()
    message["From"], message["To"] = "sender@example.org", "reader@example.org"
    message.set_content('<p>See <img src="cid:picture"></p>', subtype="html")
    if picture:
        message.add_related(picture, "image", "png", cid="<picture>")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def plain_mail(number):
    """Quick enough to make by the hundred thousand."""
    headers = f"From: a@example.org\nTo: b@example.org\nSubject: note {number}\n"
    return f"{headers}\nmarker{number} {prose(number % 97)}\n".encode()


def mbox(messages):
    return b"".join(b"From a@example.org Mon Apr  1 10:00:00 2019\n" + message + b"\n" for message in messages)


def zip_of(members, compression=zipfile.ZIP_DEFLATED):
    """`members` is a dictionary, or pairs where names repeat."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return out.getvalue()


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def scan(*pages, kind="PNG"):
    """An image, multi-page TIFF or PDF with each text drawn on a page."""
    font = ImageFont.truetype("DejaVuSans.ttf", 40)
    images = [Image.new("L", (1200, 300), 255) for _ in pages]
    for image, text in zip(images, pages, strict=True):
        ImageDraw.Draw(image).text((60, 100), text, font=font, fill=0)
    more = {"save_all": True, "append_images": images[1:]} if kind != "PNG" else {}
    out = io.BytesIO()
    images[0].save(out, kind, **more, **({"resolution": 200} if kind == "PDF" else {"dpi": (200, 200)}))
    return out.getvalue()


def pdf(*texts):
    """A page for each."""
    numbers, pages = [3, *range(6, 4 + 2 * len(texts), 2)], []
    for number, text in zip(numbers, texts, strict=True):
        stream = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
        pages += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {number + 1} 0 R "
            "/Resources << /Font << /F1 5 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{' '.join(f'{number} 0 R' for number in numbers)}] /Count {len(texts)} >>",
        *pages[:2],
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        *pages[2:],
    ]
    out, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<< /Size {size} /Root 1 0 R >>\n"
    return (out + table + f"startxref\n{len(out)}\n%%EOF\n").encode()
