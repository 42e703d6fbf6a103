"""Visits that got their name from samples which turn out to be somebody else's."""

import time

import pytest

from facelearn.service.history import matching
from facelearn.service.store import retention, schema
from tests.support.doorbell import Doorbell, visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import name_in


@pytest.fixture
def slip(either_store, api):
    """Eileen's photo under Grace's name, with a visit of each since."""
    api.enroll("Grace", portrait("hopper"))
    slip = api.enroll("Grace", portrait("collins"))
    for face in ("hopper", "collins"):
        visit_of(api, other_photo(face))
    assert api.seen() == ["Grace", "Grace"]
    return slip


def corrected(api):
    query = schema.events.select().where(schema.events.c.type == "corrected")
    with api.context.database.read() as connection:
        return [event.recognition_id for event in connection.execute(query)]


def test_an_undo_takes_back_the_names_that_the_gate_gave_by_it(api, slip):
    api.delete(f"/v1/enrollments/{slip['id']}")
    assert api.seen() == ["Grace", None]
    assert corrected(api) == [api.items("/v1/recognitions")[0]["id"]]


@pytest.mark.slow
def test_somebody_whom_an_enrollment_made_goes_with_it_though_the_gate_has_named_them(api):
    enrollment = api.enroll("Grace", portrait("hopper"))
    visit_of(api, other_photo("hopper"))
    assert api.seen() == ["Grace"]
    api.delete(f"/v1/enrollments/{enrollment['id']}")
    assert (api.seen(), api.items("/v1/people")) == ([None], [])


@pytest.mark.slow
@pytest.mark.parametrize("details", [{"groups": ["Staff"]}, {"external_id": "7"}])
def test_somebody_who_has_been_given_details_outlasts_the_enrollment_that_made_them(api, details):
    enrollment = api.enroll("Grace", portrait("hopper"))
    api.patch(f"/v1/people/{enrollment['person']['id']}", json=details)
    api.delete(f"/v1/enrollments/{enrollment['id']}")
    assert [(person["name"], person["samples"]) for person in api.items("/v1/people")] == [("Grace", 0)]


@pytest.mark.slow
def test_enrolling_from_a_visit_confirms_its_name_only_until_that_is_undone(api, slip):
    confirming = api.enroll("Grace", recognition_id=api.items("/v1/recognitions")[0]["id"])
    api.delete(f"/v1/enrollments/{confirming['id']}")
    assert api.seen() == ["Grace", "Grace"]
    api.delete(f"/v1/enrollments/{slip['id']}")
    assert api.seen() == ["Grace", None]


@pytest.mark.slow
def test_a_visit_that_a_user_has_confirmed_keeps_its_name(api, slip):
    api.correct(api.items("/v1/recognitions")[0]["id"], name="Grace")
    api.delete(f"/v1/enrollments/{slip['id']}")
    assert api.seen() == ["Grace", "Grace"]


@pytest.mark.slow
def test_a_visit_that_a_user_named_with_an_enrollment_is_unknown_again_whatever_the_gate_would_say(api):
    visit = visit_of(api, other_photo("hopper"))
    api.enroll("Grace", portrait("hopper"))
    naming = api.enroll("Grace", recognition_id=visit)
    assert api.seen() == ["Grace"]
    api.delete(f"/v1/enrollments/{naming['id']}")
    assert api.seen() == [None]


def test_a_visit_follows_a_sample_that_is_moved(api, slip):
    eileen = api.put("/v1/people/by-external-id/1", json={"name": "Eileen"}).json()["id"]
    api.patch(f"/v1/samples/{slip['sample_ids'][0]}", json={"person_id": eileen})
    assert api.seen() == ["Grace", "Eileen"]


@pytest.mark.slow
def test_a_visit_goes_to_whom_the_gate_names_without_the_slip(api, slip):
    api.enroll("Eileen", other_photo("collins", 20))
    api.delete(f"/v1/enrollments/{slip['id']}")
    assert api.seen() == ["Grace", "Eileen"]


def test_deleting_and_replacing_samples_leave_the_history_alone(api, slip):
    api.delete(f"/v1/samples/{slip['sample_ids'][0]}")
    api.enroll("Grace", other_photo("collins", 20), replace=True)
    assert (api.seen(), corrected(api)) == (["Grace", "Grace"], [])


@pytest.mark.slow
def test_a_visit_from_before_the_enrollment_is_not_judged_again(api):
    first = api.enroll("Grace", portrait("hopper"))
    visit_of(api, other_photo("hopper"))
    api.delete(f"/v1/samples/{first['sample_ids'][0]}")
    api.delete(f"/v1/enrollments/{api.enroll('Grace', portrait('collins'))['id']}")
    assert api.seen() == ["Grace"]


@pytest.mark.slow
@pytest.mark.parametrize(("has_other_samples", "name"), [(True, "Grace"), (False, None)])
def test_a_visit_with_no_crop_loses_its_name_only_if_nothing_else_can_have_given_it(start, has_other_samples, name):
    api = start(crop_days=1)
    if has_other_samples:
        api.enroll("Grace", other_photo("hopper", 20))
    enrollment = api.enroll("Grace", portrait("hopper"))
    visit = visit_of(api, other_photo("hopper"))
    with api.context.database.write() as connection:
        connection.execute(schema.recognitions.update().values(ended=True))
    retention.enforce(api.context.database, api.context.settings, time.time() + 2 * retention.DAY)
    assert (api.get(f"/v1/recognitions/{visit}/image").status_code, api.seen()) == (404, ["Grace"])
    api.delete(f"/v1/enrollments/{enrollment['id']}")
    assert api.seen() == [name]


@pytest.mark.slow
def test_a_visit_that_goes_on_does_not_get_the_name_back(api, slip):
    bell = Doorbell(api)
    (before,) = bell.ring(other_photo("collins", 3))
    api.delete(f"/v1/enrollments/{slip['id']}")
    (after,) = bell.ring(other_photo("collins", 4))
    assert [name_in(face["recognition"]) for face in (before, after)] == ["Grace", None]
    assert after["recognition"]["id"] == before["recognition"]["id"]


@pytest.mark.slow
def test_a_name_that_was_decided_just_before_an_undo_is_not_written_after_it(api, slip, monkeypatch):
    def decide_then_undo(*given):
        monkeypatch.setattr(matching, "_decide", decide)
        decided = decide(*given)
        api.delete(f"/v1/enrollments/{slip['id']}")
        return decided

    decide = matching._decide
    monkeypatch.setattr(api.context.database, "scrub", lambda: None)  # It would wait for the decision's read to end.
    monkeypatch.setattr(matching, "_decide", decide_then_undo)
    visit_of(api, other_photo("collins"))
    assert api.seen() == ["Grace", None, None]
