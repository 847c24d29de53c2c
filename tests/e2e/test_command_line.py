"""What every command shares: errors, exit codes, progress, help and installation."""

import os
import pty
import re
import subprocess

import pytest
from programs import BUILD
from samples import mbox, plain_mail


def test_the_summary_adds_up_and_says_what_to_type(ds, data):
    (data / "old.txt").write_text("old")
    ds("index", data, "-P", "leak")
    (data / "new.txt").write_text("new")
    (data / "copy.txt").write_text("old")
    (data / "odd.bin").write_bytes(bytes(range(256)) * 4)
    os.mkfifo(data / "pipe")
    result = ds("index", data, "-P", "leak")
    assert result.stdout == ""
    assert "5 files: 2 indexed, 1 duplicate, 1 unchanged, 1 passed over" in result.stderr
    assert "3 documents: 2 read, 1 unsupported" in result.stderr
    assert "ds search -P leak WORDS" in result.stderr and "ds report -P leak" in result.stderr


def test_a_scan_alone_says_how_many_files_it_queued(ds, data):
    for name in "ab":
        (data / name).write_text(name)
    assert "2 files queued" in ds("stage", "run", "--stages", "SCAN", "--dataDir", data).stderr


def test_the_legacy_form_and_a_settings_file_index(ds, data, tmp_path):
    (data / "a.txt").write_text("harbour")
    settings = tmp_path / "datashare.conf"
    settings.write_text(f"dataDir={data}\r\nmode=LOCAL\r\ndigestAlgorithm=SHA-256\r\n", "utf-16")
    quiet = ds("--mode", "CLI", "--stages", "SCAN,INDEX", "-p", "leak", "-s", settings, "--logLevel", "WARN")
    assert quiet.stderr == ""
    assert [len(hit["id"]) for hit in ds.search("harbour", "-P", "leak")] == [64]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["index", "dta"], 1, "did you mean {folder}/data?"),
        (["extract", "gone\n\x1b[2J"], 1, 'gone\\n\\x1b[2J" does not exist'),
        (["index", "data", "--orc", "false"], 2, "did you mean --ocr?"),
        (["indx", "data"], 2, "did you mean `ds index`?"),
        (["stage", "run"], 2, "add --stages"),
        (["stage", "run", "--stages", "NLP,CREATENLPBATCHESFROMIDX"], 1, "list one of them"),
        (["stage", "run", "--stages", "ARTIFACT"], 1, "add --artifactDir"),
        (["index", "data", "--artifacts"], 1, "add --artifactDir"),
        (["entities"], 3, "run `ds index FOLDER`"),
        (["nlp", "fetch", "CORENLP", "ru"], 2, 'no model for "ru"'),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_state(ds, data, arguments, status, message):
    result = ds(*arguments, check=False, cwd=data.parent, env={"LANG": "C", "LC_ALL": "C"})
    assert result.returncode == status
    assert message.format(folder=data.parent) in result.stderr
    assert result.stderr.count("\n") == 1
    assert not ds.state.exists()


def test_a_misspelled_setting_is_pointed_out_and_datashares_own_are_not(ds, data, tmp_path):
    theirs = "cors tcpListenPort batchDownloadDir batchQueueType oauthClientId sessionStoreType rootHost"
    lines = [
        "exlude=*.txt",
        "passwordfile=x",
        "--ocr false",
        '"include": "*.pdf"',
        *(f"{name}=MEMORY" for name in theirs.split()),
    ]
    (tmp_path / "settings").write_text("\n".join(lines))
    warnings = ds("index", data, "-s", tmp_path / "settings", "--logLevel", "WARN").stderr
    assert sorted(re.findall(r"did you mean (\w+)", warnings)) == ["exclude", "include", "ocr", "passwordFile"]


def test_a_setting_that_would_do_nothing_is_pointed_out(ds, data, tmp_path):
    (tmp_path / "settings").write_text("charset=windows-1252")
    assert "windows-1252 has no effect" in ds("index", data, "-s", tmp_path / "settings").stderr
    assert "warning" not in ds("index", data, "--charset", "utf8").stderr


def test_a_pattern_in_quotes_stops_the_run_before_it_reads_what_was_to_be_left_out(ds, data, tmp_path):
    (tmp_path / "settings").write_text('exclude="*.txt"')
    refused = ds("index", data, "-s", tmp_path / "settings", check=False)
    assert refused.returncode == 2 and "quotes" in refused.stderr and not ds.state.exists()


def test_a_file_that_a_wildcard_names_is_never_taken_for_an_option(ds, data):
    (data / "--exclude=secret*").write_text("planted")
    (data / "secret.txt").write_text("wanted")
    names = sorted(os.listdir(data))
    refused = ds("index", *names, cwd=data, check=False)
    assert refused.returncode == 2 and "write ./*" in refused.stderr
    ds("index", *(f"./{name}" for name in names), cwd=data)
    assert sorted(ds.documents()) == names


def test_closed_standard_streams_do_not_send_messages_into_the_project(ds, data):
    (data / "a.txt").write_text("harbour")
    (data / "loop").symlink_to(data)
    assert "leads back" in ds("index", data, "-P", "heard").stderr
    closing = ["sh", "-c", 'exec "$@" >&- 2>&-', "sh"]
    ds("index", data, wrapper=closing)
    assert not any(b"leads back" in path.read_bytes() for path in ds.state.rglob("*") if path.is_file())
    assert ds("export", wrapper=closing, check=False).returncode == 1


def test_output_that_cannot_be_written_is_an_error(ds):
    with open("/dev/full", "w") as full:
        result = ds("--help", stdout=full, check=False)
    assert result.returncode == 1 and "No space left on device" in result.stderr


def test_a_reader_that_left_ends_the_command_quietly(ds):
    reading, writing = os.pipe()
    os.close(reading)
    result = ds("--help", stdout=writing, check=False)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, "")


def on_a_terminal(ds, *arguments, **env):
    ours, theirs = pty.openpty()
    process = ds.start(*arguments, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": "", **env})
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
    assert process.wait() == 0
    return shown.decode()


def test_a_terminal_gets_live_progress_that_is_erased_and_colour_unless_refused(ds, data):
    (data / "a.mbox").write_bytes(mbox(plain_mail(n) for n in range(50)))
    shown = on_a_terminal(ds, "index", data)
    assert re.search(r"1 of 1 files, 51 documents.*\r\n(\x1b\[A\r\x1b\[K)+\x1b\[32mDone", shown)
    assert not re.search(r"\x1b\[[0-9;]*m", on_a_terminal(ds, "index", data, NO_COLOR="1"))
    assert "\x1b" not in ds("index", data).stderr


def test_doctor_says_what_works_and_what_to_install(ds, tmp_path):
    checks = {check["subject"]: check for check in ds.lines("doctor", "--json", "--nlpDir", tmp_path)}
    assert "pdf" in checks["Formats"]["detail"].lower() and "eng" in checks["OCR"]["detail"]
    assert checks["SPACY"]["verdict"] == "absent" and "ds nlp fetch SPACY" in checks["SPACY"]["detail"]
    assert not ds.state.exists()

    result = ds("doctor", "--ocrLanguage", "eng+dzo", "--nlpDir", tmp_path, check=False)
    assert result.returncode == 1 and "tesseract-ocr-dzo" in result.stdout


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("ds ind", ["index"]),
        ("ds stage ", ["run"]),
        ("ds index x --ocrL", ["--ocrLanguage"]),
        ("ds stage run --nlpPipeline S", ["SPACY"]),
        ("ds index -o f", ["false"]),
    ],
)
def test_bash_completes_commands_options_and_values(ds, typed, wanted):
    words = typed.split(" ")
    script = ds("--generate", "bash").stdout + 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n'
    script += '_ds ds "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split() == wanted


@pytest.mark.once
def test_an_installed_copy_works_without_its_build(ds, data, tmp_path):
    prefix = tmp_path / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    (data / "a.txt").write_text("harbour")
    ds("index", data, program=prefix / "bin/ds")
    assert len(ds.lines("search", "--json", "harbour", program=prefix / "bin/ds")) == 1
    for name in ("man/man1/ds.1.gz", "man/man1/ds-store.1.gz", "bash-completion/completions/ds"):
        assert (prefix / "share" / name).stat().st_size > 500
    assert (prefix / "libexec/docsieve/nlp/spacy_adapter.py").exists()
