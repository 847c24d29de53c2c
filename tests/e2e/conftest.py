"""End-to-end tests run the programs in DS_BUILD (default: build/), each test with a state folder of its own."""

import tempfile
from pathlib import Path

import pytest
from backends import opensearch, redis, shared_opensearch  # noqa: F401
from disks import mount_disk  # noqa: F401
from entities import stand_in  # noqa: F401
from outcomes import mixed_leak  # noqa: F401
from programs import Ds


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "once: needs a server, a model or a large input, so CI does not repeat it under the sanitizers"
    )


@pytest.fixture
def ds(tmp_path):
    programs = Ds(tmp_path / "state")
    yield programs
    programs.kill_started()


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    return folder


@pytest.fixture
def in_memory():
    """A folder where a sync costs nothing, and where no two files ever get the same inode number."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)
