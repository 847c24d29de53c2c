"""PST files from the tests' own writer, and Datashare's account of them."""

import subprocess

from programs import BUILD


def write_pst(path, messages, lost_messages=(), lost_attachments=()):
    """Every tenth message has an attachment. What is to be lost is given by the numbers of messages."""
    subprocess.run([BUILD / "pst_maker", str(messages), path], check=True)
    mailbox = bytearray(path.read_bytes())
    for number in lost_messages:
        block = mailbox.index(f"Reference {number}.".encode("utf-16-le")) // 64 * 64
        mailbox[block : block + 64] = b"\xff" * 64
    for number in lost_attachments:
        mailbox[mailbox.index(f"Reference {number}.".encode())] ^= 1
    path.write_bytes(mailbox)


def accounts(records):
    fields = ("pstExpected", "pstEmitted", "pstUnrecovered", "recoveryStatus")
    roots = (record for record in records if record.get("extractionLevel") == 0)
    return {root["ds"]["name"]: tuple(root.get(field) for field in fields) for root in roots}


def write_sound_and_damaged(folder):
    """Returns the accounts that they should get."""
    write_pst(folder / "sound.pst", 12)
    write_pst(folder / "attachment.pst", 12, lost_attachments=[10])
    write_pst(folder / "messages.pst", 12, lost_messages=[3, 7])
    (folder / "header.pst").write_bytes((folder / "sound.pst").read_bytes()[:300])
    return {
        "sound.pst": (12, 12, 0, "COMPLETE"),
        "attachment.pst": (12, 12, 1, "PARTIAL"),
        "messages.pst": (12, 10, 0, "LOSSY"),
        "header.pst": (None, 0, 0, "LOSSY"),
    }
