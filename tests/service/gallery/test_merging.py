"""What a merge carries along, and undoing merges in any order."""

import random
import time

import pytest

from facelearn.service.gallery.enrolling import store_submissions
from facelearn.service.store import people, schema
from tests.support.crowds import face_of, stored_face, submission
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import problem


def details(person):
    return person["external_id"], person["groups"], person["active"]


def two_people(api):
    return [api.enroll(name, portrait(face)) for name, face in (("Grace", "hopper"), ("Eileen", "collins"))]


def test_who_stays_gets_the_groups_and_is_recognized_if_either_was(either_store, api):
    grace, eileen = (each["person"]["id"] for each in two_people(api))
    api.patch(f"/v1/people/{grace}", json={"groups": ["Watched", "night"], "external_id": "7"})
    api.patch(f"/v1/people/{eileen}", json={"groups": ["Night"], "active": False})
    assert details(api.merge(grace, eileen)) == ("7", ["Night", "Watched"], True)
    assert (api.names(other_photo("hopper")), len(api.items("/v1/people", group="watched"))) == (["Eileen"], 1)

    api.patch(f"/v1/people/{eileen}", json={"groups": ["Night", "Watched", "Added since"]})
    assert details(api.split(eileen, merged_id=grace)) == ("7", ["Watched", "night"], True)
    assert details(api.get(f"/v1/people/{eileen}").json()) == (None, ["Night", "Added since"], False)
    assert api.names(other_photo("hopper")) + api.names(other_photo("collins")) == ["Grace", None]


def test_a_merge_and_a_move_are_no_enrollments(either_store, api):
    grace, eileen = two_people(api)
    third = api.enroll("Hopper", other_photo("hopper", 20))
    api.merge(third["person"]["id"], grace["person"]["id"])
    api.patch(f"/v1/samples/{eileen['sample_ids'][0]}", json={"person_id": grace["person"]["id"]})
    listed = {each["id"]: (each["person"]["name"], each["sample_ids"]) for each in api.items("/v1/enrollments")}
    assert listed == {
        grace["id"]: ("Grace", grace["sample_ids"]),
        third["id"]: ("Grace", third["sample_ids"]),
        eileen["id"]: ("Eileen", []),
    }
    api.delete(f"/v1/enrollments/{eileen['id']}")
    assert api.names(other_photo("collins")) == ["Grace"]


@pytest.mark.slow
def test_a_photo_that_both_had_outlasts_the_undo_of_one_enrollment(either_store, api):
    first, second = (api.enroll(name, portrait("hopper")) for name in ("Grace", "Hopper"))
    api.split(api.merge(first["person"]["id"], second["person"]["id"])["id"], merged_id=first["person"]["id"])
    api.merge(first["person"]["id"], second["person"]["id"])
    api.delete(f"/v1/enrollments/{second['id']}")
    assert [each["id"] for each in api.items("/v1/enrollments")] == [first["id"]]
    assert api.get(f"/v1/enrollments/{first['id']}").json()["sample_ids"] == first["sample_ids"]
    assert api.names(other_photo("hopper")) == ["Hopper"]
    api.delete(f"/v1/enrollments/{first['id']}")
    assert api.names(other_photo("hopper")) == [None]


@pytest.mark.slow
def test_a_photo_that_both_had_returns_to_both_from_a_merge_of_an_earlier_format(api):
    grace, hopper = (api.enroll(name, portrait("hopper"))["person"]["id"] for name in ("Grace", "Hopper"))
    api.merge(grace, hopper)
    with api.context.database.write() as connection:
        connection.execute(schema.twins.update().values(enrollment_id=None))  # As the migration leaves it.
    api.split(hopper, merged_id=grace)
    assert [len(api.items(f"/v1/people/{each}/samples")) for each in (grace, hopper)] == [1, 1]


@pytest.mark.slow
def test_a_photo_that_both_had_and_that_was_deleted_outlasts_no_later_enrollment(api):
    grace, hopper = (api.enroll(name, portrait("hopper"))["person"]["id"] for name in ("Grace", "Hopper"))
    api.merge(grace, hopper)
    (sample,) = api.items(f"/v1/people/{hopper}/samples")
    assert api.delete(f"/v1/samples/{sample['id']}").is_success
    api.split(hopper, merged_id=grace)
    again = api.enroll("Grace", portrait("hopper"))
    assert api.names(other_photo("hopper")) == ["Grace"]
    api.delete(f"/v1/enrollments/{again['id']}")
    assert api.names(other_photo("hopper")) == [None]


@pytest.mark.slow
def test_a_correction_between_two_people_rests_while_they_are_one(either_store, api):
    grace = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    api.correct(visit_of(api, other_photo("hopper")), name="Hopper")
    hopper, corrections = api.ids_by_name()["Hopper"], api.items("/v1/corrections")
    for leaving, staying in ((grace, hopper), (hopper, grace)):
        name = api.merge(leaving, staying)["name"]
        assert (api.items("/v1/corrections"), api.names(other_photo("hopper"))) == ([], [name])
        api.split(staying, merged_id=leaving)
        assert api.items("/v1/corrections") == corrections != []


@pytest.mark.slow
def test_an_id_that_somebody_else_has_got_since_is_named_as_the_cause(api):
    grace, eileen = (each["person"]["id"] for each in two_people(api))
    for person, id in ((grace, "7"), (eileen, "8")):
        api.patch(f"/v1/people/{person}", json={"external_id": id})
    api.merge(grace, eileen)
    api.put("/v1/people/by-external-id/7", json={"name": "Other"})
    assert "external id" in problem(api.post(f"/v1/people/{eileen}/split", json={"merged_id": grace}), 409)
    assert api.get(f"/v1/people/{eileen}").json()["samples"] == 2


def everything(api):
    def of(id):
        paths = f"/v1/people/{id}/samples", "/v1/recognitions", "/v1/enrollments"
        return [sorted(each["id"] for each in api.items(path, person_id=id)) for path in paths]

    return {each["id"]: (each["name"], *details(each), of(each["id"])) for each in api.items("/v1/people")}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_any_merges_undone_in_any_order_leave_everybody_as_they_were(either_store, start, seed):
    api, chance = start(no_workers=True), random.Random(seed)
    for number in range(6):
        id = chance.choice([None, f"id {number}", f"id {number}"])
        name = chance.choice(["Namesake", f"Person {number}"]) if id else f"Person {number}"
        own = {"external_id": id, "groups": chance.sample("ABC", chance.randrange(3)), "active": chance.random() < 0.6}
        faces = [face_of(api.context, number), *[face_of(api.context, 99)] * chance.randrange(2)]
        with api.context.database.write() as connection:
            label = people.add(connection, name, **own)
            store_submissions(connection, api.context, label, [submission(*faces)])
        stored_face(api.context, number, time.time() - 100 * (number + 1), label=label)
    before = everything(api)
    left = list(before)
    for _ in range(12):
        merged = [(id, each["id"]) for id in left for each in api.items(f"/v1/people/{id}/merges")]
        if len(left) > 1 and (not merged or chance.random() < 0.7):
            leaving, staying = chance.sample(left, 2)
            api.merge(leaving, staying)
            left.remove(leaving)
        else:
            holder, id = chance.choice(merged)
            left.append(api.split(holder, merged_id=id)["id"])
    while merged := [(id, each["id"]) for id in left for each in api.items(f"/v1/people/{id}/merges")]:
        holder, id = chance.choice(merged)
        left.append(api.split(holder, merged_id=id)["id"])
    assert everything(api) == before
