"""Libraries are loaded when they are first needed, and one that cannot be is never a document's fault."""

import json
import re
import shutil
import subprocess

import pytest
from outcomes import differences, outcome
from preloads import with_wrapped_workers
from programs import BUILD, SANITIZED
from samples import pdf, scan, zip_of

pytestmark = pytest.mark.skipif(not (BUILD / "modules").exists(), reason="this architecture links its libraries")


@pytest.fixture
def programs(tmp_path):
    """A copy that a test may damage."""
    folder = tmp_path / "programs"
    shutil.copytree(BUILD / "modules", folder / "modules")
    for name in ("ds", "ds-worker"):
        shutil.copy(BUILD / name, folder)
    return folder


@pytest.mark.skipif(SANITIZED, reason="the sanitizers bring libraries of their own")
@pytest.mark.parametrize("program", ["ds", "ds-worker"])
def test_a_program_starts_with_only_what_every_run_needs(program):
    """A new library belongs in tools/cmake/modules.cmake. One whose variables C code reads cannot be loaded late."""
    headers = subprocess.run(["readelf", "--dynamic", BUILD / program], capture_output=True, text=True, check=True)
    needed = set(re.findall(r"NEEDED.*\[lib(.*?)\.so", headers.stdout))
    assert "c" in needed
    assert needed <= {"c", "m", "gcc_s", "glib-2.0", "seccomp", "json-c", "lmdb", "msgpackc", "msgpack-c"}


def test_libpff_can_see_the_functions_that_replace_its_own():
    exported = subprocess.run(["nm", "--dynamic", BUILD / "ds-worker"], capture_output=True, text=True, check=True)
    assert " T libpff_item_tree_create\n" in exported.stdout


def test_one_confined_worker_loads_what_a_mixed_folder_needs(ds, mixed_leak, tmp_path, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    folder, clean = mixed_leak
    program = with_wrapped_workers(tmp_path / "wrapped", f"echo started >> '{tmp_path}/starts'")
    ds("index", folder, "--parallelism", 1, program=program)
    assert not differences(outcome(ds), clean)
    assert (tmp_path / "starts").read_text() == "started\n"


def test_a_missing_library_stops_the_run_and_leaves_no_gap(ds, data, programs):
    (data / "a.zip").write_bytes(zip_of({"deed.pdf": pdf("deed"), "page.png": scan("Nominee director")}))
    (programs / "modules" / "lept.so").rename(programs / "lept.so")
    refused = ds("index", data, program=programs / "ds", check=False)
    assert refused.returncode == 1 and re.search("a library cannot be loaded.*lept.so", refused.stderr)
    assert set(ds.gaps().values()) <= {"ocr-pending"}
    findings = map(json.loads, ds("doctor", "--json", program=programs / "ds", check=False).stdout.splitlines())
    assert [f["subject"] for f in findings if f["verdict"] == "problem" and "lept.so" in f["detail"]] == ["Formats"]

    (programs / "lept.so").rename(programs / "modules" / "lept.so")
    ds("index", data, program=programs / "ds")
    assert ds.gaps() == {} and "Nominee" in ds.documents()["page.png"]["content"]


def test_a_library_beyond_a_workers_reach_is_loaded_before_it_is_confined(ds, data, programs, tmp_path):
    (data / "a.zip").write_bytes(zip_of({"note.txt": b"the words of a note"}))
    for module in (programs / "modules").iterdir():
        module.symlink_to(module.rename(tmp_path / module.name))
    ds("index", data, program=programs / "ds")
    assert ds.gaps() == {}
    assert ds("get", ds.documents()["note.txt"]["id"], program=programs / "ds").stdout == "the words of a note"


def test_a_library_that_ds_itself_lacks_is_named(ds, data, programs):
    (programs / "modules" / "sqlite3.so").unlink()
    refused = ds("index", data, program=programs / "ds", check=False)
    assert refused.returncode == 1 and re.search("a library cannot be loaded.*sqlite3.so", refused.stderr)
