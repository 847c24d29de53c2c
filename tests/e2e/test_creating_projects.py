"""Creating projects as Datashare's scripts do: roles in its database, answers in JSON, and bare indexes."""

import json
import sqlite3

import pytest


@pytest.fixture
def database(tmp_path):
    connection = sqlite3.connect(tmp_path / "datashare.db", isolation_level=None)
    connection.executescript("""
        CREATE TABLE project (id PRIMARY KEY, label, description, path, source_url, maintainer_name, publisher_name,
                              logo_url, allow_from_mask, creation_date, update_date);
        CREATE TABLE user_inventory (id PRIMARY KEY, details);
        CREATE TABLE casbin_rule (id INTEGER PRIMARY KEY, ptype, v0, v1, v2, v3, v4, v5,
                                  UNIQUE (ptype, v0, v1, v2, v3, v4, v5));
        INSERT INTO user_inventory VALUES ('bo', NULL), ('odd', '[1]'),
            ('o''ann', '{"name": "Änn", "groups_by_applications": {"datashare": ["old"], "wiki": ["x"]}}');
        INSERT INTO casbin_rule (ptype, v0, v1, v2) VALUES
            ('g', 'o''ann', 'PROJECT_MEMBER', 'default::old'), ('g', 'o''ann', 'PROJECT_VISITOR', 'default::leak');
    """)
    yield connection
    connection.close()


@pytest.fixture
def project(ds, database, tmp_path):
    url = f"jdbc:sqlite:file:{tmp_path}/datashare.db"
    return lambda *arguments, **options: ds("project", *arguments, "--dataSourceUrl", url, **options)


def roles(database):
    return set(database.execute("SELECT v0, v1, v2 FROM casbin_rule WHERE ptype = 'g'"))


def details(database, user):
    return json.loads(database.execute("SELECT details FROM user_inventory WHERE id = ?", [user]).fetchone()[0])


def test_the_creator_sees_and_administers_the_project_also_when_it_is_made_again(project, database):
    for _ in range(2):
        project("delete", "leak", "--yes", "--if-exists")
        project("create", "leak", "--creator", "o'ann", "-u", "bo")
        assert roles(database) == {
            ("o'ann", "PROJECT_MEMBER", "default::old"),
            ("o'ann", "PROJECT_ADMIN", "default::leak"),
        }
        groups = {"datashare": ["old", "leak"], "wiki": ["x"]}
        assert details(database, "o'ann") == {"name": "Änn", "groups_by_applications": groups}


def test_the_default_user_stands_in_for_a_creator(project, database):
    project("create", "leak", env={"DATASHARE_DEFAULT_USER": "bo"})
    assert ("bo", "PROJECT_ADMIN", "default::leak") in roles(database)
    assert details(database, "bo") == {"groups_by_applications": {"datashare": ["leak"]}}


def test_no_role_goes_to_an_unknown_user_or_with_a_project_that_existed(project, database):
    before = roles(database)
    assert "no user eve" in project("create", "one", "--creator", "eve").stderr
    assert "no JSON object" in project("create", "two", "--creator", "odd").stderr
    assert "eve" not in project("create", "three", "-u", "eve").stderr
    project("create", "one", "--creator", "bo", "--if-not-exists")
    assert roles(database) == before
    assert project("list").stdout.split() == ["one", "three", "two"]


def test_a_project_that_was_indexed_first_still_gets_its_row(ds, data, project, database):
    (data / "a.txt").write_text("harbour")
    ds("index", data, "-P", "leak")
    project("create", "leak")
    assert database.execute("SELECT id FROM project").fetchall() == [("leak",)]
    assert set(ds.documents("-P", "leak")) == {"a.txt"}
    assert project("create", "leak", check=False).returncode == 4


@pytest.mark.parametrize("option", ["--allow-from-mask=10.0.0.0/8", "--logo-url=logo.png", "--update-date=soon"])
def test_a_detail_that_datashare_would_refuse_creates_nothing(project, option):
    refused = project("create", "leak", option, check=False)
    assert refused.returncode == 5 and option.split("=")[0] in refused.stderr
    assert project("list").stdout == ""


def test_json_answers_have_datashares_members(ds):
    for command, expected in [
        ("create", {"created": True, "noop": False}),
        ("create --if-not-exists", {"created": False, "noop": True}),
        ("delete", {"deleted": False, "aborted": True}),
        ("delete --no-input", {"deleted": True, "noop": False}),
        ("delete --if-exists", {"deleted": False, "noop": True}),
    ]:
        (answer,) = ds.lines("project", *command.split(), "leak", "--json")
        assert answer.items() >= {"name": "leak", **expected}.items()


@pytest.mark.parametrize("command", ["stage run", "--mode CLI"])
def test_an_index_can_be_created_without_running_a_stage(ds, data, command):
    (data / "a.txt").write_text("a")
    ds(*command.split(), "--createIndex", "leak", "--dataDir", data)
    assert ds("project", "list").stdout == "leak\n" and ds.export("-P", "leak") == []
