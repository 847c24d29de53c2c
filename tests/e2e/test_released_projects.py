"""What a release has stored opens whole, and what a later one will store is refused."""

import json
import signal
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from backends import on_redis
from released_projects import FOLDER, MAKE_ARTIFACTS, Project
from samples import pdf


@pytest.fixture(params=sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def project(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path)
    project = Project(tmp_path)
    yield project
    project.kill_started()


def expected(project, part):
    return json.loads((project.folder / "expected.json").read_text())[part]


def without_new_fields(records, released):
    return [{key: new.get(key) for key in old} for new, old in zip(records, released, strict=True)]


def test_it_gives_the_answers_that_its_release_gave(project):
    answers, released = project.answers(), expected(project, "answers")
    for listing in ("export", "entities"):
        answers[listing] = without_new_fields(answers[listing], released[listing])
    assert answers == released
    project.store("check")


def test_an_upgrade_that_was_killed_is_finished_by_several_commands_at_once(project):
    (format_file,) = project.state.glob("*/index/format")
    if "version=1\n" not in format_file.read_text():
        pytest.skip("its index needs no upgrade")
    killed = project("export", env={"DS_FAULT": "shard-upgraded"}, check=False)
    assert killed.returncode == -signal.SIGKILL and "version=1\n" in format_file.read_text()

    released = [record["id"] for record in expected(project, "answers")["export"]]
    with ThreadPoolExecutor() as pool:
        for records in pool.map(project.lines, ["export"] * 3):
            assert sorted(record["id"] for record in records) == released
    assert "version=1\n" not in format_file.read_text()
    assert project.finish() == expected(project, "finished")


def test_its_originals_and_artifacts_are_still_good(project):
    assert project("get", project.documents()["deed.pdf"]["id"], text=False).stdout == pdf("deed of trust")
    stored = {path: path.stat().st_mtime for path in (project.folder / "artifacts").rglob("*") if path.is_file()}
    project(*MAKE_ARTIFACTS)
    assert stored and {path: path.stat().st_mtime for path in stored} == stored


def test_a_run_goes_on_from_it_without_reading_finished_files_again(project):
    dates = project.dates()
    assert project.finish() == expected(project, "finished")
    assert not {"minutes.txt", "letter.eml", "deed.pdf", "page.png"} & set(project.written_since(dates))
    assert project.gaps() == {"unknown.bin": "unsupported"}
    assert len(project.search("panama")) == len(project.search("bearer")) == 1
    assert not list(project.state.glob("*/spool/*"))
    project.store("check")


def test_deleting_it_finds_all_that_it_stored(project):
    project("project", "delete", "local-datashare", "--yes")
    assert not [path for name in ("state", "artifacts") for path in (project.folder / name).rglob("*/*")]


def test_a_newer_artifact_is_made_again_and_not_trusted(project):
    identity = project.documents()["deed.pdf"]["id"]
    folder = next((project.folder / "artifacts").rglob(identity))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["raw"]["taskInput"]["version"] = 99
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "raw").write_text("in a later encoding")
    project(*MAKE_ARTIFACTS)
    assert (folder / "raw").read_bytes() == pdf("deed of trust")


def test_a_newer_store_in_redis_is_refused_by_name_and_left_as_it_is(ds, data, redis):
    redis.ask("SET", "ds:project:leak", "99 later")
    result = ds("index", data, "-P", "leak", *on_redis(redis.address), check=False)
    assert result.returncode == 1 and "leak has format 99" in result.stderr
    assert redis.ask("DBSIZE") == "1"
