"""A disk that keeps nothing but what was synced: no byte of a file, and no name in a folder."""

import collections
import io
import re
import shutil

from preloads import preload

Sync = collections.namedtuple("Sync", "kind inode offset path data")


def parse(journal, disk):
    """The `data` of a syncfs or a rename is a list of more of them."""
    syncs, records = [], io.BytesIO(journal)
    while line := records.readline().decode():
        kind, inode, offset, size, path = line[:-1].split(" ", 4)
        data = records.read(int(size))
        data = parse(data, disk) if kind in ("syncfs", "rename") else data
        syncs.append(Sync(kind, int(inode), int(offset), path.removeprefix(str(disk)), data))
    return syncs


def record_syncs(ds, arguments, disk, libraries=(), syncfs_tree=None, fault="", **options):
    """Runs a command that writes below the folder `disk`. Paths are given from there, with a leading slash."""
    journal = disk.with_suffix(".journal")
    settings = {"SYNC_JOURNAL": str(journal), "DS_FAULT": fault} | (
        {"SYNCFS_TREE": str(syncfs_tree)} if syncfs_tree else {}
    )
    ds(*arguments, env=preload("record_syncs", *libraries) | settings, check=not fault, **options)
    syncs = parse(journal.read_bytes(), disk)
    journal.unlink()
    return syncs


def apply(durable, sync):
    """`durable` holds the bytes of each inode."""
    if sync.kind == "syncfs":
        for part in sync.data:
            apply(durable, part)
    elif sync.kind != "rename":
        old = durable[sync.inode] if sync.kind == "range" else b""
        durable[sync.inode] = (
            old[: sync.offset].ljust(sync.offset, b"\0") + sync.data + old[sync.offset + len(sync.data) :]
        )


def early_renames(syncs):
    """A disk may keep a rename at once. So what an artifact's draft moves must be durable by then; and in the folder
    that it joins, so must the payloads before a manifest, and the manifest before a payload."""

    def names(listing, pattern):
        return {line for line in listing.decode().splitlines() if re.fullmatch(pattern, line.split(" ", 2)[2])}

    def is_durable(part, pattern=r"[^.].*"):
        if part.kind == "file":
            return durable[part.inode] == part.data
        return names(part.data, pattern) <= names(durable[part.inode], pattern)

    durable, early = collections.defaultdict(bytes), []
    for sync in syncs:
        apply(durable, sync)
        if sync.kind == "rename":
            *moved, folder = sync.data
            relied_on = r"raw.*|pages.*|structure" if "manifest" in sync.path else r"manifest\.json"
            if not all(map(is_durable, moved)) or not is_durable(folder, relied_on):
                early.append(sync.path)
    return early


def restore(disk, syncs):
    """Leaves in `disk` only what these syncs made durable."""
    durable = collections.defaultdict(bytes)
    for sync in syncs:
        apply(durable, sync)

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
