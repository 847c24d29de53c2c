"""A disk that keeps nothing but what was synced: no byte of a file, and no name in a folder."""

import collections
import shutil

from preloads import preload

Sync = collections.namedtuple("Sync", "kind inode offset path data")


def record_syncs(ds, arguments, disk, libraries=(), **options):
    """Runs a command that writes below the empty folder `disk`. Paths are given from there, with a leading slash."""
    journal = disk.with_suffix(".journal")
    ds(*arguments, env=preload("record_syncs", *libraries) | {"SYNC_JOURNAL": str(journal)}, **options)
    syncs = []
    with journal.open("rb") as records:
        while line := records.readline().decode():
            kind, inode, offset, size, path = line[:-1].split(" ", 4)
            syncs.append(Sync(kind, int(inode), int(offset), path.removeprefix(str(disk)), records.read(int(size))))
    journal.unlink()
    return syncs


def restore(disk, syncs):
    """Leaves in `disk` only what these syncs made durable."""
    durable = collections.defaultdict(bytes)
    for sync in syncs:
        old = durable[sync.inode] if sync.kind == "range" else b""
        durable[sync.inode] = (
            old[: sync.offset].ljust(sync.offset, b"\0") + sync.data + old[sync.offset + len(sync.data) :]
        )

    def fill(folder, listing):
        for inode, kind, name in (line.split(" ", 2) for line in listing.decode().splitlines()):
            if kind == "file":
                (folder / name).write_bytes(durable[int(inode)])
            elif name not in (".", ".."):
                (folder / name).mkdir()
                fill(folder / name, durable[int(inode)])

    for old in list(disk.iterdir()):
        shutil.rmtree(old)
    fill(disk, durable[disk.stat().st_ino])
