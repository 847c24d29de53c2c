"""Small Office files."""

import hashlib
import struct
import subprocess

from samples import zip_of

SECTOR = 512
STREAM_SECTORS = 8  # a shorter stream would belong in the mini stream
END_OF_CHAIN, FREE, TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def directory_entry(name, kind, sibling, child, start, size):
    encoded = name.encode("utf-16-le") + b"\0\0"
    return struct.pack("<64sHBB3I36xIQ", encoded, len(encoded), kind, 1, FREE, sibling, child, start, size)


def compound(streams):
    """Up to three streams, each padded to 4 KB, followed by their directory and the allocation table."""
    size, sectors = STREAM_SECTORS * SECTOR, STREAM_SECTORS * len(streams)
    header = struct.pack(
        "<8s16x5H10x2I4x6I",
        *(bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6),
        *(1, sectors, 4096, END_OF_CHAIN, 0, END_OF_CHAIN, 0, sectors + 1),
    )
    directory = directory_entry("Root Entry", 5, FREE, 1, END_OF_CHAIN, 0)
    for number, name in enumerate(streams, 1):
        sibling = number + 1 if number < len(streams) else FREE
        directory += directory_entry(name, 2, sibling, FREE, (number - 1) * STREAM_SECTORS, size)
    chains = [after if after % STREAM_SECTORS else END_OF_CHAIN for after in range(1, sectors + 1)]
    return (
        header.ljust(SECTOR, b"\xff")
        + b"".join(stream.ljust(size, b"\0") for stream in streams.values())
        + directory.ljust(SECTOR, b"\0")
        + struct.pack(f"<{sectors + 2}I", *chains, END_OF_CHAIN, TABLE).ljust(SECTOR, b"\xff")
    )


def word_6(text):
    header = struct.pack("<HH20xII736x", 0xA5DC, 101, 0x300, 0x300 + len(text))
    return compound({"WordDocument": header + text.encode()})


def workbook(text):
    sheet = f"<worksheet><row><c t='inlineStr'><is><t>{text}</t></is></c></row></worksheet>"
    return zip_of({"xl/workbook.xml": b"<workbook/>", "xl/worksheets/sheet1.xml": sheet.encode()})


def encrypted_package(package, password):
    """Standard encryption: [MS-OFFCRYPTO] 2.3.4.5 to 2.3.4.9."""
    salt, verifier = bytes(range(16)), bytes(range(16, 32))
    digest = hashlib.sha1(salt + password.encode("utf-16-le")).digest()
    for spin in range(50000):
        digest = hashlib.sha1(struct.pack("<I", spin) + digest).digest()
    digest = hashlib.sha1(digest + bytes(4)).digest()
    key = hashlib.sha1(bytes(byte ^ 0x36 for byte in digest.ljust(64, b"\0"))).digest()[:16]

    def encrypt(plain):
        command = ["openssl", "enc", "-aes-128-ecb", "-nopad", "-K", key.hex()]
        return subprocess.run(command, input=plain + bytes(-len(plain) % 16), capture_output=True, check=True).stdout

    info = struct.pack("<HHII", 4, 2, 0x24, 32) + struct.pack("<6I8x", 0x24, 0, 0x660E, 0x8004, 128, 0x18)
    info += struct.pack("<I16s16sI", 16, salt, encrypt(verifier), 20) + encrypt(hashlib.sha1(verifier).digest())
    return compound({"EncryptionInfo": info, "EncryptedPackage": struct.pack("<Q", len(package)) + encrypt(package)})
