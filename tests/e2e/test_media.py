import struct

FRAMES = (b"\xff\xfb\x90\0" + bytes(413)) * 4


def id3(**frames):
    body = b"".join(struct.pack(">4sI2xB", k.encode(), len(v.encode()) + 1, 3) + v.encode() for k, v in frames.items())
    return b"ID3\4\0\0" + struct.pack(">I", len(body)) + body


def box(kind, body):
    return struct.pack(">I4s", len(body) + 8, kind) + body


def element(identifier, body):
    return bytes.fromhex(identifier) + bytes([0x80 | len(body)]) + body


def test_audio_and_video_give_their_type_and_tags(ds, data):
    place = box(b"udta", box(b"\xa9xyz", b"\0\x11\0\0+48.8577+002.295/"))
    tags = element("1254c367", element("7373", element("67c8", element("45a3", b"artist") + element("4487", b"Ann"))))
    files = {
        "song": id3(TIT2="Entretien à Genève", TPE1="Zoë") + FRAMES,
        "bare": FRAMES,
        "film": box(b"ftyp", b"qt  \0\0\0\0") + box(b"moov", box(b"mvhd", struct.pack(">II", 0, 3636957600)) + place),
        "clip": element("1a45dfa3", element("4282", b"webm") + b"\xec\x81\0")
        + element("18538067", element("1549a966", element("7ba9", b"Meeting")) + tags),
        "note": b"ID3 tags hold the title of a song",
    }
    for name, content in files.items():
        (data / name).write_bytes(content)
    found = {d["ds"]["name"]: d for d in ds.lines("extract", data)}
    types = [found[name]["contentType"] for name in files]
    assert types == ["audio/mpeg", "audio/mpeg", "video/quicktime", "video/webm", "text/plain"]
    assert found["song"]["content"] == "Zoë\nEntretien à Genève"
    assert found["song"]["metadata"]["tika_metadata_dc_creator"] == "Zoë"
    assert found["film"]["metadata"]["tika_metadata_dcterms_created"] == "2019-04-01T10:00:00Z"
    assert found["film"]["metadata"]["tika_metadata_xmpdm_shotlocation"] == "+48.8577+002.295/"
    assert found["clip"]["content"] == "Meeting\nAnn"


def test_every_tag_is_text_but_those_that_programs_keep(ds, data):
    (data / "song").write_bytes(id3(TPUB="Zorvath", TRCK="3/12", TSSE="LAME", TXXX="Source\0Ann") + FRAMES)
    (song,) = ds.lines("extract", data)
    assert sorted(song["content"].split("\n")) == ["Ann", "Zorvath", "track 3/12"]


def test_a_film_from_a_phone_gives_its_place_and_caption(ds, data):
    items = {b"location.ISO6709": b"+48.8577+002.295/", b"content.identifier": b"1F2E", b"description": b"The quay"}
    keys = b"".join(box(b"mdta", b"com.apple.quicktime." + key) for key in items)
    values = b"".join(
        box(struct.pack(">I", number), box(b"data", struct.pack(">II", 1, 0) + value))
        for number, value in enumerate(items.values(), 1)
    )
    meta = box(b"meta", box(b"keys", struct.pack(">II", 0, len(items)) + keys) + box(b"ilst", values))
    (data / "film").write_bytes(box(b"ftyp", b"qt  \0\0\0\0") + box(b"moov", meta))
    (film,) = ds.lines("extract", data)
    assert (film["content"], film["metadata"]["tika_metadata_xmpdm_shotlocation"]) == ("The quay", "+48.8577+002.295/")
