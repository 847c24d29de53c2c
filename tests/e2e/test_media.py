import struct
import zlib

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


def film(*tracks, samples=b""):
    """Its samples start at byte 24."""
    return box(b"ftyp", b"isom\0\0\0\0") + box(b"mdat", samples) + box(b"moov", b"".join(tracks))


def track(handler, coding, sizes=(), runs=(), chunks=()):
    tables = (
        box(b"stsd", struct.pack(">4xI", 1) + box(coding, b""))
        + box(b"stsz", struct.pack(f">8xI{len(sizes)}I", len(sizes), *sizes))
        + box(b"stsc", struct.pack(">4xI", len(runs)) + b"".join(struct.pack(">III", *run, 1) for run in runs))
        + box(b"stco", struct.pack(f">4xI{len(chunks)}I", len(chunks), *chunks))
    )
    return box(b"trak", box(b"mdia", box(b"hdlr", bytes(8) + handler) + box(b"minf", box(b"stbl", tables))))


def matroska(*parts):
    """As a live recording, whose segment and cluster do not say where they end."""
    return element("1a45dfa3", b"\xec\x81\0") + bytes.fromhex("18538067ff") + b"".join(parts)


def tracks(*codecs, more=b""):
    entries = (element("d7", bytes([i])) + element("86", codec) + more for i, codec in enumerate(codecs, 1))
    return element("1654ae6b", b"".join(element("ae", entry) for entry in entries))


def cluster(*frames):
    blocks = (element("a0", element("a1", bytes([0x80 | number, 0, 0, 0]) + frame)) for number, frame in frames)
    return bytes.fromhex("1f43b675ff") + b"".join(blocks)


def extracted(ds, data, files):
    for name, content in files.items():
        (data / name).write_bytes(content)
    return {d["ds"]["name"]: d for d in ds.lines("extract", data)}


def test_subtitles_chapters_and_lyrics_are_text(ds, data):
    cues = [
        struct.pack(">H", len(cue)) + cue for cue in (b"Pay <i>Zorvath</i>", b"", "\ufeffdès lundi".encode("utf-16be"))
    ]
    chapter = element("1043a770", element("45b9", element("b6", element("80", element("85", b"Pay Zorvath")))))
    timed = b"SYLT", b"\3eng\2\1\0" + b"".join(p.encode() + bytes(5) for p in ("Pay", " Zor", "vath", "\ndès lundi"))
    frame = timed[0] + struct.pack(">I2x", len(timed[1])) + timed[1]
    syllables = [b"Pay ", b"Zor", b"vath\r", "dès lundi".encode()]
    events = b"".join(b"\0\xc0\1\0\x90\x3c\x40\x81\0\x3c\0\0\xff\5" + bytes([len(s)]) + s for s in syllables)
    files = {
        "mp4": film(
            track(b"vide", b"avc1", [3], [(1, 1)], [24]),
            track(b"sbtl", b"tx3g", [len(cue) for cue in cues], [(1, 2), (2, 1)], [24, 27 + len(cues[0] + cues[1])]),
            samples=cues[0] + cues[1] + b"\0\1x" + cues[2],
        ),
        "srt": matroska(
            tracks(b"V_VP9", b"S_TEXT/UTF8"),
            cluster((2, b"Pay <b>Zorvath</b>"), (1, b"pixels"), (2, "dès lundi".encode())),
        ),
        "ass": matroska(
            tracks(b"S_TEXT/ASS"), cluster((1, "0,0,Default,,0,0,0,,Pay {\\i1}Zorvath\\Ndès lundi".encode()))
        ),
        "vtt": matroska(chapter, tracks(b"D_WEBVTT/SUBTITLES"), cluster((1, "7\nalign:start\ndès lundi".encode()))),
        "zlib": matroska(
            tracks(b"S_TEXT/UTF8", more=element("6d80", b"")),
            cluster((1, zlib.compress("Pay Zorvath\r\ndès lundi".encode()))),
        ),
        "mp3": b"ID3\4\0\0" + struct.pack(">I", len(frame)) + frame + FRAMES,
        "midi": b"MThd" + struct.pack(">IHHH4sI", 6, 0, 1, 96, b"MTrk", len(events)) + events,
    }
    found = {name: (d["content"], d["ds"]["state"]) for name, d in extracted(ds, data, files).items()}
    assert found == dict.fromkeys(files, ("Pay Zorvath\ndès lundi", "read"))


def test_avi_caf_and_au_give_their_tags(ds, data):
    info = b"INFO" + b"".join(
        struct.pack("<4sI8s", *tag) for tag in ((b"ISFT", 7, b"Camera"), (b"INAM", 8, b"Zorvath"))
    )
    files = {
        "avi": b"RIFF\0\0\0\0AVI JUNK\1\0\0\0\0\0LIST" + struct.pack("<I", len(info)) + info,
        "caf": b"caff\0\1\0\0" + struct.pack(">4sQI", b"info", 18, 1) + b"title\0Zorvath\0",
        "au": struct.pack(">4sI16x8s", b".snd", 32, b"Zorvath") + b"sound",
    }
    assert {name: d["content"] for name, d in extracted(ds, data, files).items()} == dict.fromkeys(files, "Zorvath")


def test_subtitles_and_attachments_that_cannot_be_read_are_a_gap(ds, data):
    def attached(kind):
        return matroska(element("1941a469", element("61a7", element("4660", kind))))

    files = {
        "captions": film(track(b"clcp", b"c608", [2], [(1, 1)], [24]), samples=b"\0\0"),
        "fragmented": film(track(b"sbtl", b"tx3g")),
        "cut": film(track(b"sbtl", b"tx3g", [9], [(1, 1)], [9000])),
        "pictures": matroska(tracks(b"S_HDMV/PGS")),
        "avi": b"RIFF\0\0\0\0AVI LIST\0\0\0\0strlstrh\x38\0\0\0txts",
        "contract": attached(b"application/pdf"),
        "font": attached(b"font/ttf"),
    }
    found = {name: d["ds"].get("reason", "").split(" cannot")[0] for name, d in extracted(ds, data, files).items()}
    assert found == {**dict.fromkeys(files, "its subtitles"), "contract": "its attachments", "font": ""}


def test_a_search_says_that_it_cannot_hear_recordings(ds, data):
    (data / "note.txt").write_text("A note")
    ds("index", data)
    assert "recording" not in ds("search", "absent").stderr
    (data / "call").write_bytes(FRAMES)
    (data / "film").write_bytes(film())
    ds("index", data)
    said = ds("search", "absent").stderr
    assert "what is said or shown in 2 recordings" in said
    assert len(ds.lines("search", "--json", said.rpartition("search for: ")[2].strip())) == 2
