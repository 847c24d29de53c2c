"""File systems that a test mounts for itself. That needs root, and a test skips without it."""

import fcntl
import os
import struct
import subprocess

import pytest

FIBMAP = 1


class Disk:
    """ext4 in an image file, which holds only what has been synced or written back."""

    def __init__(self, path, image, megabytes):
        self.path, self.image, self.sound_blocks = path, image, 1
        path.mkdir(parents=True, exist_ok=True)
        options = ["-q", "-m0", "-b4096", "-i8192", "-Elazy_itable_init=0"]
        subprocess.run(["mkfs.ext4", *options, self.image, f"{megabytes}M"], check=True, capture_output=True)

    def mount(self):
        return subprocess.run(["mount", "-o", "loop,commit=600", self.image, self.path]).returncode == 0

    def unmount(self):
        """Also while files on it are open, as when a disk is pulled out."""
        if self.path.is_mount():
            subprocess.run(["umount", "--lazy", self.path], check=True)

    def cut_power(self):
        subprocess.run(["cp", "--sparse=always", self.image, f"{self.image}.cut"], check=True)
        self.unmount()
        os.replace(f"{self.image}.cut", self.image)
        assert self.mount()

    def fill(self, leaving=0):
        """Returns the file that takes up the room."""
        ballast = self.path / "ballast"
        volume = os.statvfs(self.path)
        with ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, volume.f_bavail * volume.f_frsize - leaving)
        return ballast

    def write_sound(self, name):
        """Writes a file that lies before all later ones, and that `spoil` then leaves readable."""
        # The kernel may put a file anywhere, but debugfs takes the first free block.
        source = self.image.with_suffix(".sound")
        source.write_bytes(b"sound")
        subprocess.run(["umount", self.path], check=True)
        subprocess.run(["debugfs", "-w", "-R", f"write {source} {name}", self.image], check=True, capture_output=True)
        assert self.mount()
        with (self.path / name).open("rb") as file:
            (block,) = struct.unpack("i", fcntl.ioctl(file, FIBMAP, struct.pack("i", 0)))
        self.sound_blocks = block + 1

    def spoil(self, offset=0, size=0):
        """Makes reads fail, but for what the cache holds outside that range of each file. Returns the remedy."""
        device = subprocess.check_output(["findmnt", "-no", "SOURCE", self.path], text=True).strip()
        for path in filter(os.path.isfile, self.path.rglob("*")):
            with path.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)
        kept = self.image.read_bytes()
        os.truncate(self.image, 4096 * self.sound_blocks)
        subprocess.run(["losetup", "--set-capacity", device], check=True)

        def mend():
            with self.image.open("r+b") as image:
                image.write(kept)
            subprocess.run(["losetup", "--set-capacity", device], check=True)

        return mend


@pytest.fixture
def mount_disk(ds, in_memory):
    """Makes a `Disk` at a path below `in_memory`."""
    disks = []

    def mount(path, megabytes=32):
        if os.geteuid() != 0:
            pytest.skip("mounting a file system needs root")
        disks.append(Disk(path, in_memory / f"{len(disks)}.img", megabytes))
        if not disks[-1].mount():
            pytest.skip("this machine gives no loop device")
        return disks[-1]

    yield mount
    ds.kill_started()
    for disk in reversed(disks):
        disk.unmount()
