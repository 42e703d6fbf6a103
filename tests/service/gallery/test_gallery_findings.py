"""The gallery's findings, through the route and the command."""

import json
import threading

import pytest
from typer.testing import CliRunner

from facelearn.service import cli
from facelearn.service.gallery.enrolling import store_submissions
from facelearn.service.model import inspection
from facelearn.service.store import people
from facelearn.service.workers import checker
from tests.support.crowds import face_of, submission
from tests.support.datasets import model_dir
from tests.support.pictures import other_photo, portrait
from tests.support.running import KEY, Api, problem
from tests.support.waiting import until

PATH = "/v1/gallery/findings"


def enroll(api, name, *faces):
    """Each face is a seed and a view of it."""
    with api.context.database.write() as connection:
        label = people.label_of(connection, name) or people.add(connection, name)
        store_submissions(connection, api.context, label, [submission(*(face_of(api.context, *f) for f in faces))])


def with_two_findings(api):
    enroll(api, "Ann", (1, 0), (1, 1), (1, 2), (2, 0))
    enroll(api, "Bob", (2, 1), (2, 2))
    enroll(api, "Cy", (3, 0), (3, 1))
    enroll(api, "{Cyril}", (3, 2), (3, 3))
    return api


def listed(api):
    until(lambda: api.get(PATH).json()["complete"])
    return [(f["kind"], f["person"]["name"], f["other"] and f["other"]["name"]) for f in api.items(PATH)]


def command(api, *arguments, key=KEY, input=None):
    return CliRunner().invoke(cli.app, [*arguments, "--url", str(api.base_url), "--api-key", key], input=input)


MISPLACED, SAME = ("misplaced_sample", "Ann", "Bob"), ("same_face", "{Cyril}", "Cy")


def test_findings_follow_cures_undoing_and_erasure_and_outlast_a_restart(start, either_store):
    api = start(no_workers=True)
    assert api.get(PATH).json() == {"items": [], "next_cursor": None, "total": 0, "complete": True}
    ids = with_two_findings(api).ids_by_name()
    first = api.get(PATH, params={"limit": 1}).json()
    (misplaced,), second = first["items"], api.get(PATH, params={"cursor": first["next_cursor"], "limit": 1}).json()
    assert (first["total"], first["complete"], second["next_cursor"]) == (2, True, None)
    assert (misplaced["person"]["id"], misplaced["other"]["id"]) == (ids["Ann"], ids["Bob"])
    owners = [api.get(f"/v1/samples/{id}").json()["person_name"] for id in second["items"][0]["sample_ids"]]
    assert owners == ["{Cyril}", "Cy"]
    assert "cursor" in problem(api.get(PATH, params={"cursor": "x"}), 422)

    (sample,) = (f"/v1/samples/{id}" for id in misplaced["sample_ids"])
    api.patch(sample, json={"person_id": ids["Bob"]})
    api.merge(ids["{Cyril}"], ids["Cy"])
    assert listed(api) == []
    api.patch(sample, json={"person_id": ids["Ann"]})
    api.split(ids["Cy"], merged_id=ids["{Cyril}"])
    assert listed(api) == [MISPLACED, SAME]
    api = start(no_workers=True)
    assert listed(api) == [MISPLACED, SAME]

    api.patch(f"/v1/people/{ids['Cy']}", json={"active": False})
    api.patch(f"/v1/people/{ids['Ann']}", json={"name": "Anne"})
    assert listed(api) == [("misplaced_sample", "Anne", "Bob")]
    api.delete(f"/v1/people/{ids['Bob']}")
    assert listed(api) == []


def test_what_goes_between_the_check_and_the_reply_is_not_named(start, monkeypatch):
    api = with_two_findings(start(no_workers=True))
    earlier, (misplaced, same) = api.context.inspection.findings(), api.items(PATH)
    monkeypatch.setattr(api.context.inspection, "findings", lambda: earlier)
    api.delete(f"/v1/people/{misplaced['other']['id']}")
    assert api.items(PATH) == [same]
    api.delete(f"/v1/samples/{same['sample_ids'][1]}")
    assert api.items(PATH) == []


@pytest.mark.parametrize(("limit", "value"), [("FEW", 3), ("PATIENCE", 0)])
def test_what_would_hold_up_a_reply_is_checked_in_the_background(start, monkeypatch, limit, value):
    monkeypatch.setattr(inspection, limit, value)
    monkeypatch.setattr(checker, "LOOK_EVERY", 0.01)
    may_work, step = threading.Event(), inspection.Inspection.step
    monkeypatch.setattr(inspection.Inspection, "step", lambda self: may_work.is_set() and step(self))
    api = with_two_findings(start(no_workers=True))
    assert api.get(PATH).json() == {"items": [], "next_cursor": None, "total": 0, "complete": False}
    result = command(api, "findings")
    assert (result.stdout, "still being checked" in result.stderr) == ("", True)
    may_work.set()
    assert listed(api) == [MISPLACED, SAME]


@pytest.mark.slow
def test_the_command_lists_and_cures_only_what_is_confirmed(start):
    api = with_two_findings(start(no_workers=True))
    enroll(api, "Bob", (1, 0), (1, 7), (2, 3), (2, 4), (2, 5))  # Ann has the first already.
    assert "Findings in the gallery: 3." in command(api, "status").stdout
    assert json.loads(command(api, "findings", "--json").stdout) == api.get(PATH).json()
    text = command(api, "findings").stdout
    assert "2 samples of Bob may show Ann." in text
    assert f"A sample of Ann may show Bob.\n  Samples: {api.items(PATH)[1]['sample_ids'][0]}\n" in text
    assert "{Cyril} and Cy may be one person." in text
    assert command(api, "findings", "--fix", "--json").exit_code == 2

    assert command(api, "findings", "--fix", input="\ny\nn\n").stdout.count("[y/N]") == 3
    assert listed(api) == [("misplaced_sample", "Bob", "Ann"), SAME]
    assert command(api, "findings", "--fix", input="y\ny\n").exit_code == 0
    assert {each["name"]: each["samples"] for each in api.items("/v1/people")} == {"Ann": 4, "Bob": 6, "Cy": 4}
    assert json.loads(command(api, "findings", "--json").stdout)["items"] == []
    assert (command(api, "findings").stdout, "Findings" in command(api, "status").stdout) == ("No findings.\n", False)


def test_a_viewer_sees_findings_and_a_receptionist_does_not(start):
    api = with_two_findings(start(no_workers=True))
    keys = [api.post("/v1/keys", json={"name": r, "role": r}).json()["key"] for r in ("viewer", "receptionist")]
    with Api(api.base_url, keys[0]) as viewer, Api(api.base_url, keys[1]) as receptionist:
        assert (listed(viewer), receptionist.get(PATH).status_code) == ([MISPLACED, SAME], 403)
    assert "People: 4" in command(api, "status", key=keys[1]).stdout
    assert "admin" in command(api, "findings", "--fix", key=keys[0], input="y\n").exception.detail


@pytest.mark.slow
def test_findings_are_answered_throughout_a_switch_and_deep_then_finds_a_stray(start):
    api = start(model_dir=model_dir())
    api.enroll("Grace", portrait("hopper"), other_photo("hopper"), other_photo("hopper", 30), portrait("collins"))
    outgoing = api.context.inspection
    assert listed(api) == []
    api.patch("/v1/model", json={"front_end": "deep"})
    (finding,) = until(lambda: api.items(PATH))
    assert (finding["kind"], finding["other"]) == ("misplaced_sample", None)
    until(lambda: outgoing._check is None)
    assert api.names(portrait("collins")) == ["Grace"]
    assert "Delete?" in command(api, "findings", "--fix", input="y\n").stdout
    assert (listed(api), api.names(portrait("collins")), api.names(portrait("hopper"))) == ([], [None], ["Grace"])
