"""These tests install Docsieve in fresh Debian roots. They need root and a mirror, so `tools/test` leaves them out."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from roots import Root, bootstrap, mirror_of_host, output_of

PROJECT = Path(__file__).parents[2]
sys.path.append(str(PROJECT / "tests" / "e2e"))


def pytest_addoption(parser):
    parser.addoption("--mirror", help="a Debian mirror (default: the one that apt uses here)")
    parser.addoption("--package", type=Path, help="the Docsieve package to try (default: build one)")
    parser.addoption(
        "--work",
        type=Path,
        default=PROJECT / "build-install",
        help="keeps the minimal system, the downloads and each test's last root (default: build-install/)",
    )


@pytest.fixture(scope="session")
def work(pytestconfig):
    assert os.geteuid() == 0, "making and entering a Debian root takes root; run this with sudo"
    folder = pytestconfig.getoption("work").resolve()
    (folder / "downloads").mkdir(parents=True, exist_ok=True)
    # The roots hold programs that run as root, and a user who may call sudo.
    folder.chmod(0o700)
    return folder


@pytest.fixture(scope="session")
def package(pytestconfig):
    return pytestconfig.getoption("package") or Path(output_of(PROJECT / "tools/package/deb").strip())


@pytest.fixture
def root(request, pytestconfig, work):
    if not (work / "base").exists():
        bootstrap(work / "base", pytestconfig.getoption("mirror") or mirror_of_host(), work / "downloads")
    shutil.rmtree(work / request.node.name, ignore_errors=True)
    return Root(work / "base", work / request.node.name)
