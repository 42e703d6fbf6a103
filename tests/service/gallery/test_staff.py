"""External ids, groups, leavers, and `facelearn sync`."""

import json
import re
from importlib import import_module

import pytest
from typer.testing import CliRunner

from facelearn.service.cli import app
from facelearn.service.cli.client import upload
from facelearn.service.cli.staff_list import read_staff_list
from facelearn.service.cli.sync_plan import plan
from facelearn.service.errors import Refusal
from tests.support.datasets import collins, hopper
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait, saved, side_by_side
from tests.support.running import KEY, name_in, problem
from tests.support.store_files import stored_bytes

HEADER = "external_id,name,groups,photo\n"
command = import_module("facelearn.service.cli.commands.sync")


def put(api, id, name, **details):
    reply = api.put(f"/v1/people/by-external-id/{id}", json={"name": name, **details})
    assert reply.status_code == 200, reply.text
    return reply.json()


def staff(api):
    return {p["external_id"]: (p["name"], p["groups"], p["active"], p["samples"]) for p in api.items("/v1/people")}


@pytest.fixture
def run_sync(api, tmp_path):
    for face in ("hopper", "collins"):
        (tmp_path / f"{face}.jpg").write_bytes(portrait(face))

    def run_sync(text, *options):
        (file := tmp_path / "staff.csv").write_text(text, encoding="utf-8")
        arguments = ["sync", str(file), "--url", str(api.base_url), "--api-key", KEY, *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run_sync


@pytest.fixture
def sync(run_sync):
    def sync(text, *options):
        said = json.loads((result := run_sync(text, "--json", *options)).stdout)
        assert result.exit_code == bool(said["errors"])
        return {each["external_id"]: each["changes"] for each in said["items"]}, {
            e["line"]: e["error"] for e in said["errors"]
        }

    return sync


def test_namesakes_stay_apart_and_their_name_alone_is_refused(either_store, api):
    one, other = put(api, "007", "John Smith", groups=["Sales", "sales ", "Night"]), put(api, "a/7", "john smith")
    assert (one["id"] != other["id"], put(api, "007", "John Smith")) == (True, one)
    detail = problem(api.offer("John Smith", portrait("hopper")), 409)
    assert all(word in detail for word in ("007", "a/7", one["id"], other["id"]))
    api.post("/v1/enrollments", data={"external_id": "007"}, files={"files": portrait("hopper")})
    api.post("/v1/enrollments", data={"person_id": other["id"]}, files={"files": portrait("collins")})
    assert [api.faces(other_photo(face))[0]["person"]["id"] for face in ("hopper", "collins")] == [
        one["id"],
        other["id"],
    ]
    for query in ({"external_id": "007"}, {"groups": "NIGHT"}, {"group": "sales", "active": True}):
        assert [person["id"] for person in api.items("/v1/people", **query)] == [one["id"]]
    assert api.items("/v1/people", external_id="7") == api.items("/v1/people", group="Sale") == []
    assert "has the name" in problem(api.patch(f"/v1/people/{one['id']}", json={"external_id": None}), 409)
    assert "has the external id" in problem(api.patch(f"/v1/people/{one['id']}", json={"external_id": "a/7"}), 409)


def test_an_inactive_person_keeps_their_history_and_is_named_again_once_active(start):
    api = start()
    path = f"/v1/people/{api.enroll('Grace', portrait('hopper'))['person']['id']}"
    api.enroll("Eileen", portrait("collins"))
    visit_of(api, other_photo("hopper"))
    api.patch(path, json={"active": False})
    visit_of(api, other_photo("hopper"))
    assert api.seen() == ["Grace", None]
    api = start()
    assert api.names(other_photo("hopper")) + api.names(other_photo("collins")) == [None, "Eileen"]
    api.patch(path, json={"active": True})
    assert api.names(other_photo("hopper")) == ["Grace"]


def test_replace_loses_nothing_to_a_bad_photo_and_largest_ignores_the_background(api):
    api.enroll("Badge", portrait("collins"))
    assert api.offer("Badge", b"no photo", replace=True).status_code == 422
    assert api.names(other_photo("collins")) == ["Badge"]
    badge = saved(side_by_side(collins(), hopper()))
    assert api.offer("Badge", badge, replace=True).status_code == 422
    api.enroll("Badge", badge, replace=True, face="largest")
    assert api.names(other_photo("collins")) + api.names(other_photo("hopper")) == [None, "Badge"]
    assert "already has the name" in problem(api.offer("badge", portrait("collins"), new=True), 409)


def test_a_sync_brings_joiners_renames_photos_and_leavers_and_a_second_changes_nothing(api, sync):
    api.enroll("Zoë", other_photo("collins"))
    listed = HEADER + "007,Grace,Navy;IT,hopper.jpg\n8,Zoë,,\n9,Leaver,IT,\n"
    planned = {"007": ["joins", "photo"], "8": ["gets the id"], "9": ["joins"]}
    assert (sync(listed, "--dry-run"), list(staff(api))) == ((planned, {}), [None])
    assert sync(listed) == (planned, {})
    marks = api.get("/v1/changes").json()["audit"]
    assert (sync(listed), api.get("/v1/changes").json()["audit"]) == (({}, {}), marks)
    assert api.names(other_photo("hopper")) == ["Grace"]

    changed = HEADER + "007,Grace H,Navy,collins.jpg\n8,Zoë,,\n"
    assert sync(changed) == ({"007": ["renamed", "groups", "photo"]}, {})
    assert sync(changed, "--deactivate-missing") == ({"9": ["leaves"]}, {})
    assert staff(api) == {
        "007": ("Grace H", ["Navy"], True, 1),
        "8": ("Zoë", [], True, 1),
        "9": ("Leaver", ["IT"], False, 0),
    }
    assert api.names(other_photo("hopper")) == [None]
    assert sync(changed + "9,Leaver,IT,\n") == ({"9": ["returns"]}, {})


@pytest.mark.slow
def test_somebody_who_was_erased_is_skipped_until_they_are_readmitted(either_store, api, sync, run_sync, tmp_path):
    listed = HEADER + "badge 4711,Grace,,hopper.jpg\n8,Eileen,,collins.jpg\n"
    sync(listed)
    api.delete(f"/v1/people/{api.ids_by_name()['Grace']}")
    assert b"badge 4711" not in stored_bytes(tmp_path / "data")
    assert sync(listed, "--deactivate-missing") == sync(listed, "--dry-run") == ({}, {})
    assert json.loads(run_sync(listed, "--json").stdout)["skipped"] == [{"line": 2, "external_id": "badge 4711"}]
    assert re.search("line 2: Skipped.*--readmit 'badge 4711'", run_sync(listed).stderr, re.DOTALL)
    assert api.names(other_photo("hopper")) + api.names(other_photo("collins")) == [None, "Eileen"]
    refused = api.put("/v1/people/by-external-id/badge 4711", json={"name": "Grace", "readmit": False})
    assert "was erased" in problem(refused, 409)

    assert sync(listed, "--readmit", "badge 4711") == ({"badge 4711": ["joins", "photo"]}, {})
    assert (sync(listed), api.names(other_photo("hopper"))) == (({}, {}), ["Grace"])
    api.patch(f"/v1/people/{api.ids_by_name()['Grace']}", json={"external_id": "other"})
    assert api.post("/v1/people/erased", json={"external_ids": ["badge 4711", ""]}).json() == {"external_ids": []}


@pytest.mark.slow
def test_the_id_of_somebody_who_was_merged_into_an_erased_person_is_skipped_too(api, sync):
    listed = HEADER + "1,Grace,,\n2,Hopper,,\n3,Eileen,,\n"
    sync(listed)
    ids = api.ids_by_name()
    api.delete(f"/v1/people/{api.merge(ids['Hopper'], ids['Grace'])['id']}")
    assert (sync(listed), list(staff(api))) == (({}, {}), ["3"])


@pytest.mark.slow
def test_two_syncs_at_once_enroll_each_row_once(either_store, api, sync, monkeypatch):
    def plan_then_let_another_run(*arguments, **options):
        planned = plan(*arguments, **options)
        monkeypatch.setattr(command, "plan", plan)
        sync(listed)
        return planned

    listed = HEADER + "007,Grace,,hopper.jpg\n8,Eileen,,collins.jpg\n"
    monkeypatch.setattr(command, "plan", plan_then_let_another_run)
    assert sync(listed)[1] == {}
    assert [(name_in(each), len(each["sample_ids"])) for each in api.items("/v1/enrollments")] == [
        ("Eileen", 1),
        ("Grace", 1),
    ]


@pytest.mark.slow
def test_an_interrupted_sync_says_what_it_did_and_the_next_does_the_rest(api, sync, run_sync, monkeypatch):
    def upload_the_first(path, file):
        if path.name != "hopper.jpg":
            raise KeyboardInterrupt
        return upload(path, file)

    listed = HEADER + "007,Grace,,hopper.jpg\n8,Eileen,,collins.jpg\n9,Later,,\n"
    monkeypatch.setattr(command, "upload", upload_the_first)
    said = json.loads((result := run_sync(listed, "--json")).stdout)
    assert [each["changes"] for each in said["items"]] == [["joins", "photo"], ["joins"]]
    assert (result.exit_code != 0, "Stopped after 1 of 3" in said["errors"][0]["error"]) == (True, True)
    monkeypatch.setattr(command, "upload", upload)
    assert sync(listed) == ({"8": ["photo"], "9": ["joins"]}, {})


def test_bad_rows_are_reported_by_line_and_the_rest_go_through(api, sync, tmp_path):
    put(api, "007", "Bond")
    (tmp_path / "blank.jpg").write_bytes(b"x")
    rows = [
        "1,Good,,",
        "2,,,",
        "1,Twice,,",
        "3,Lost,,gone.jpg",
        "7,Bond,,",
        "4,Smith, John,,x",
        '5,"Open,,',
        "6,Faceless,,blank.jpg",
        "1.2E+11,Long,,",
    ]
    done, faults = sync(HEADER + "\n".join(rows) + "\n", "--deactivate-missing")
    assert done == {"1": ["joins"], "6": ["joins"]}
    causes = {
        3: "no name",
        4: "line 2",
        5: "gone.jpg",
        6: "was 007",
        7: "more cells",
        8: "quotation",
        9: "not a photo",
        10: "rounded",
    }
    assert {line: cause for line, cause in causes.items() if cause in faults[line]} == causes
    assert staff(api)["007"][2] is True


@pytest.mark.parametrize("rest", ["", "0,P 0,,\n1,P 1,,\n", "".join(f"{n},P {n},,\n" for n in range(6)) + "6,P"])
def test_an_empty_or_cut_off_list_deactivates_nobody(api, sync, rest):
    sync(HEADER + "".join(f"{n},P {n},,\n" for n in range(8)))
    done, faults = sync(HEADER + rest, "--deactivate-missing")
    assert (done, "Nobody was deactivated" in faults[None]) == ({}, True)
    assert len(sync(HEADER + "0,P 0,,\n", "--deactivate-missing", "--max-leavers", "7")[0]) == 7


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffexternal_id,name,groups,photo\r\n007,"Müller, Zoë",A;B,z.jpg\r\n,,,\r\n',
        'sep=;\nStaff 2026;;;\n\nExternal ID;Name;Groups;Photo;\n="007";Müller, Zoë;"A;B";z.jpg;\n',
        "Photo\tname\tRoom\tgroups\texternal_id\rz.jpg\t Mu\u0308ller, Zoë \t12\tA, B\t'007\r",
    ],
)
def test_a_list_is_read_as_spreadsheets_save_it(text, tmp_path):
    (file := tmp_path / "staff.csv").write_bytes(text.encode())
    read = read_staff_list(file, "utf-8")
    assert ([(r.external_id, r.name, r.groups, r.photo) for r in read.rows], read.faults) == (
        [("007", "Müller, Zoë", ["A", "B"], "z.jpg")],
        [],
    )


def test_another_encoding_is_never_guessed(tmp_path):
    (file := tmp_path / "staff.csv").write_bytes((HEADER + "1,Zoë,,").encode("cp1252"))
    with pytest.raises(Refusal, match="--encoding"):
        read_staff_list(file, "utf-8")
    assert read_staff_list(file, "cp1252").rows[0].name == "Zoë"
