"""`facelearn sync` with a personnel system's file: `active`, `valid_until`, --column and --group."""

import json
from datetime import datetime

import pytest
from openpyxl import Workbook
from typer.testing import CliRunner

from facelearn.service.cli import app
from tests.support.pictures import other_photo, portrait
from tests.support.running import KEY

PAST, FUTURE = "2020-01-05T08:00:00.000000Z", "2200-01-05T08:00:00.000000Z"


@pytest.fixture
def run(api, tmp_path):
    def run(content, *options):
        file = tmp_path / "staff"
        file.write_text(content) if isinstance(content, str) else content.save(file)
        arguments = ["sync", str(file), "--url", str(api.base_url), "--api-key", KEY, *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


@pytest.fixture
def sync(api, run):
    def sync(content, *options):
        """The changes, which a dry run foretells and does not make, and which a second run does not repeat."""
        before = api.items("/v1/people")
        foretold = run(content, "--json", "--dry-run", *options).stdout
        assert api.items("/v1/people") == before
        said = json.loads(run(content, "--json", *options).stdout)
        assert (said, said["errors"]) == (json.loads(foretold), [])
        assert json.loads(run(content, "--json", *options).stdout) == said | {"items": []}
        return {each["external_id"]: each["changes"] for each in said["items"]}

    return sync


def fields(api, *names):
    return {person["external_id"]: tuple(person[name] for name in names) for person in api.items("/v1/people")}


def put(api, id, **details):
    return api.put(f"/v1/people/by-external-id/{id}", json={"name": f"P {id}", **details}).json()["id"]


@pytest.mark.slow
def test_an_inactive_row_enrolls_nobody_and_deactivates_whoever_is_enrolled(api, run, sync, tmp_path):
    (tmp_path / "grace.jpg").write_bytes(portrait("hopper"))
    api.delete(f"/v1/people/{put(api, 3)}")
    listed = "external_id,name,active,photo\n1,Grace,{},grace.jpg\n2,Eileen,{},\n3,Erased,no,gone.jpg\n"
    assert sync(listed.format("FALSE", "")) == {"2": ["joins"]}
    said = json.loads(run(listed.format("FALSE", ""), "--json").stdout)
    assert ([each["line"] for each in said["not_enrolled"]], said["skipped"]) == ([2, 4], [])
    assert "Inactive rows that enroll nobody: 2." in run(listed.format("FALSE", "")).stderr

    assert sync(listed.format("TRUE", "yes")) == {"1": ["joins", "photo"]}
    assert api.names(other_photo("hopper")) == ["Grace"]
    (tmp_path / "grace.jpg").write_bytes(portrait("collins"))
    assert sync(listed.format("FALSE", "0")) == {"1": ["leaves"], "2": ["leaves"]}
    assert api.names(other_photo("hopper")) == [None]
    assert sync(listed.format("FALSE", "").replace("Grace", "Grace H")) == {"1": ["renamed"], "2": ["returns"]}
    assert fields(api, "active", "samples") == {"1": (False, 1), "2": (True, 0)}


@pytest.mark.slow
def test_a_list_gives_moves_and_clears_passes_and_leaves_an_ended_one_alone(api, sync):
    listed = "external_id,name,valid_until,photo\n1,P 1,{},{}\n"
    assert sync(listed.format("2020-01-05", "not read.jpg")) == {"1": ["joins", "pass"]}
    ((active, end),) = fields(api, "active", "valid_until").values()
    assert (active, datetime.fromisoformat(end)) == (False, datetime(2020, 1, 6).astimezone())
    assert sync("external_id,name\n1,P 1\n") == sync("external_id,name,active\n1,P 1,TRUE\n") == {}
    assert sync("external_id,name\n1,Guest\n") == {"1": ["renamed"]}
    assert fields(api, "active", "valid_until") == {"1": (False, end)}
    assert sync(listed.format(FUTURE, "")) == {"1": ["returns", "renamed", "pass"]}
    assert sync(listed.format(PAST, "")) == {"1": ["pass"]}
    assert sync("external_id,name,active\n1,P 1,FALSE\n") == {"1": ["leaves"]}
    assert (sync(listed.format(PAST, "")), fields(api, "active", "lapsed")) == ({}, {"1": (False, False)})
    assert sync(listed.format("", "")) == {"1": ["returns", "pass"]}
    assert fields(api, "active", "valid_until") == {"1": (True, None)}


@pytest.mark.slow
def test_only_the_groups_that_are_named_have_leavers_and_the_guard_counts_within_them(api, run, sync):
    def listed(*ids):
        return "external_id,name\n" + "".join(f"{id},P {id}\n" for id in ids)

    def refusal(text, *options):
        result = run(text, "--deactivate-missing", *options)
        assert result.exit_code == 1
        return result.stderr

    for id, group in enumerate(["Staff"] * 3 + ["Night"] + ["Visitors"] * 8):
        put(api, id, groups=[group])
    assert "2 of 3 are missing" in refusal(listed(0), "--group", "staff")
    typo = "Nobody is in the group 'Stuff'. The groups are: Night, Staff, Visitors."
    assert f"Nobody was deactivated. {typo}" in refusal(listed(0, 1), "--group", "Staff", "--group", "Stuff")
    assert typo in run(listed(0, 1), "--group", "Stuff").stderr
    assert run(listed(0, 1), "--group", "Staff").stderr.startswith("1 person is not on the list")
    both = "--deactivate-missing", "--group", "Staff", "--group", "Night"
    assert sync(listed(0, 1), *both) == {"2": ["leaves"], "3": ["leaves"]}
    assert sum(active for (active,) in fields(api, "active").values()) == 10
    assert sync("external_id,name,groups\n20,P 20,New\n", "--deactivate-missing", "--group", "New") == {"20": ["joins"]}


def test_a_dry_run_says_what_would_happen(api, run):
    put(api, 1)
    assert run("external_id,name\n1,P 1\n", "--dry-run").stdout == "Nothing would change.\n"
    assert run("external_id,name\n1,P 1\n").stdout == "Nothing has changed.\n"
    empty = "external_id,name\n", "--dry-run", "--deactivate-missing"
    assert run(*empty).stderr.startswith("Nobody would be deactivated.")
    assert json.loads(run(*empty, "--json").stdout)["errors"][0]["error"].startswith("Nobody was deactivated.")


def test_a_workbook_is_synced_by_its_own_headers_and_what_is_left_out_is_named(api, run):
    book = Workbook()
    book.active.append(["Employee ID", "First Name", "Last Name", "Department", "Salary", "Born"])
    book.active.append([101, "Grace", "Hopper", "Navy"])
    book.active.append([None, "No", "Id"])
    columns = "external_id=Employee ID", "name=First Name+Last Name", "groups=Department"
    options = ["--sheet=Sheet", *(f"--column={each}" for each in columns)]
    result = run(book, *options)
    assert (result.exit_code, fields(api, "name", "groups")) == (1, {"101": ("Grace Hopper", ["Navy"])})
    assert ("Ignored columns: Salary, Born." in result.stderr, ", row 3: It has no" in result.stderr) == (True, True)
    assert json.loads(run(book, "--json", *options).stdout)["ignored_columns"] == ["Salary", "Born"]


def test_a_visitor_who_gets_an_id_is_said_once_to_keep_their_pass(api, run):
    for id, end in (1, FUTURE), (2, None):
        api.patch(f"/v1/people/{put(api, id, valid_until=end)}", json={"external_id": None})
    assert run(f"external_id,name,valid_until\n1,P 1,{FUTURE}\n", "--dry-run").stderr == ""
    (said,) = run(listed := "external_id,name\n1,P 1\n2,P 2\n").stderr.splitlines()
    assert (said.startswith("P 1 keeps the pass"), run(listed.replace("P 1", "Hired")).stderr) == (True, "")
    assert fields(api, "valid_until") == {"1": (FUTURE,), "2": (None,)}
