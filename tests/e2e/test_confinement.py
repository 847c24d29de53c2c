"""A parser reaches nothing but its input, a run reaches no network, and nobody else reaches the state."""

import hashlib
import re
import stat

import pytest
from entities import ENGLISH, tag, tagged
from kernels import MEANS, kernel_with
from outcomes import write_leak
from preloads import with_preloaded_workers
from programs import wait_until
from samples import zip_of

pytestmark = pytest.mark.once


@pytest.fixture
def stray(ds, data, tmp_path):
    """Indexes a file that leads its worker astray, and returns what that worker could do."""
    program = with_preloaded_workers(tmp_path / "programs", "stray_parser")
    (tmp_path / "private").write_text("not for a parser")
    (data / "stray.txt").write_text(f"stray {tmp_path}\n".ljust(900))

    def index(**options):
        run = ds("index", data, program=program, **options)
        return set(ds.documents()["stray.txt"]["content"].split()), run.stderr

    return index


def test_a_real_worker_can_do_none_of_it(stray):
    assert stray()[0] == {"tried"}


def test_nor_can_it_on_a_kernel_without_landlock(ds, data, stray):
    write_leak(data, scale=2)
    assert stray(wrapper=kernel_with("a namespace"))[0] == {"tried"}
    (data / "stray.txt").unlink()
    ds("prune")
    ds("index", data, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean")


def test_without_namespaces_either_a_run_is_refused_until_the_user_allows_it(ds, data, stray):
    kernel = kernel_with("neither")
    refused = ds("index", data, wrapper=kernel, check=False)
    assert refused.returncode == 1 and "DS_WORKER_MAY_REACH_FILES=1" in refused.stderr
    assert ds.export() == [] and ds.gaps() == {}
    worked, messages = stray(wrapper=kernel, env={"DS_WORKER_MAY_REACH_FILES": "1"})
    assert worked == {"tried", "list", "read", "write", "create", "state"} and "not from your files" in messages


STRAY_HELPER = """
import tempfile
def works(code):
    try: exec(code)
    except OSError: return False
    return True
tries = dict(
    list="assert 'private' in os.listdir(OUTER) or open('')", read="open(OUTER + '/private')",
    index="os.listdir(OUTER + '/state/local-datashare/index')", model="open(here + '/prelude.py', 'a')",
    empty="os.truncate(OUTER + '/private', 0)", chmod="os.chmod(OUTER + '/private', 0o644)", socket="socket.socket()",
    datagrams="socket.socketpair(type=socket.SOCK_DGRAM)", process="os.fork() or os._exit(0)",
    signal="os.kill(os.getppid(), 0)", scratch="open(tempfile.mkdtemp() + '/a', 'w+').close()")
sys.exit("it could: " + " ".join(name for name, code in tries.items() if works(code)))
"""


@pytest.mark.parametrize("means", [*MEANS, "neither"])
def test_a_helper_for_entities_reaches_only_its_library_and_scratch_folder(ds, data, stand_in, tmp_path, means):
    (tmp_path / "private").write_text("not for a helper")
    (data / "a.txt").write_text(ENGLISH)
    ds("index", data)
    (stand_in / "prelude.py").write_text(f"OUTER = '{tmp_path}'{STRAY_HELPER}")
    options = {"wrapper": kernel_with(means), "check": False}
    messages = tag(ds, "SPACY", **options).stderr
    assert not list(ds.state.glob("*/spool/*"))
    if means == "neither":
        assert "DS_WORKER_MAY_REACH_FILES=1" in messages
        options["env"] = {"DS_WORKER_MAY_REACH_FILES": "1"}
        assert "it could: list read index model scratch;" in tag(ds, "SPACY", **options).stderr
    else:
        assert "it could: scratch;" in messages
    (stand_in / "prelude.py").unlink()
    assert ("not from your files" in tag(ds, "SPACY", **options).stderr) == (means == "neither")
    assert tagged(ds) == {"a.txt"}


def test_a_default_run_opens_no_network_socket_and_writes_no_source(ds, data, tmp_path):
    def sources():
        files = sorted(path for path in data.rglob("*") if path.is_file())
        return [(path, path.stat().st_ctime_ns, hashlib.sha1(path.read_bytes()).digest()) for path in files]

    write_leak(data)
    before = sources()
    trace = ["strace", "-f", "--seccomp-bpf", "-A", f"-o{tmp_path}/calls", "-etrace=socket,socketpair,connect,bind"]
    stages = ["--stages", "SCAN,INDEX,NLP,ARTIFACT", "--nlpPipeline", "EMAIL", "--artifactDir", tmp_path / "cache"]
    for command in (["stage", "run", *stages, "--dataDir", data], ["search", "deed"], ["report"], ["status"]):
        ds(*command, wrapper=trace)
    assert set(re.findall(r"(\w+)\((\w+)", (tmp_path / "calls").read_text())) == {("socketpair", "AF_UNIX")}
    assert sources() == before


@pytest.mark.parametrize("queue", ["LMDB", "MEMORY"])
def test_state_files_are_private_whatever_the_umask(ds, data, queue):
    def open_to_others():
        return [path for path in (ds.state, *ds.state.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077]

    (data / "a.zip").write_bytes(zip_of({"b.zip": zip_of({"stuck.txt": b"words", "pad": bytes(17 << 20)}, 0)}))
    running = ds.start("index", data, "--queueType", queue, env={"DS_WORKER_FAULT": "hang:stuck.txt"}, umask=0)
    wait_until(lambda: [path for path in ds.state.glob("*/spool/*/*") if not path.suffix])
    ds.kill(running)
    assert open_to_others() == []
    ds("index", data, "--queueType", queue, umask=0)
    ds("search", "words", umask=0)
    ds.store("compact", umask=0)
    assert open_to_others() == []
