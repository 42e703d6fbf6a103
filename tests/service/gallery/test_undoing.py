"""Undoing a merge or an enrollment, and splitting a person."""

import time

from facelearn.service.gallery.enrolling import store_submissions
from facelearn.service.store import enrollments, samples
from tests.support.browsing import samples_by_name
from tests.support.crowds import enroll_crowd, face_of, stored_face, submission
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import problem

NOW = time.time() - 3600


def state(api):
    own = {name: {s["id"] for s in api.items(f"/v1/people/{id}/samples")} for name, id in api.ids_by_name().items()}
    return api.ids_by_name(), own, api.seen()


def test_merges_within_merges_are_undone_and_later_visits_go_by_face(either_store, api):
    labels = enroll_crowd(api.context, [1, 2, 3])
    for seed, label in enumerate(labels, 1):
        stored_face(api.context, seed, NOW + 100 * seed, label=label)
    one, two, three = (api.ids_by_name()[f"Person {n}"] for n in (1, 2, 3))
    api.patch(f"/v1/people/{one}", json={"external_id": "007", "groups": ["Night"]})
    before, details = state(api), api.get(f"/v1/people/{one}").json()
    api.merge(one, two)
    api.merge(two, three)
    assert (api.seen(), api.get(f"/v1/people/{three}").json()["external_id"]) == (["Person 3"] * 3, "007")
    assert [each["name"] for each in api.items(f"/v1/people/{three}/merges")] == ["Person 2", "Person 1"]
    for seed in (1, 3):
        stored_face(api.context, seed, time.time() + 100 * seed, view=9, label=labels[2])

    assert api.split(three, merged_id=two)["samples"] == 4
    assert api.seen() == ["Person 2", "Person 2", "Person 3", "Person 2", "Person 3"]
    assert api.split(two, merged_id=one) == details
    assert state(api) == (*before[:2], [*before[2], "Person 1", "Person 3"])
    assert "was merged" in problem(api.post(f"/v1/people/{two}/split", json={"merged_id": one}), 404)


def test_a_sample_that_both_had_returns_to_both_and_a_taken_name_is_refused(api):
    first, second = (api.enroll(name, portrait("hopper"))["person"]["id"] for name in ("Grace", "Hopper"))
    api.merge(first, second)
    api.enroll("Grace", portrait("collins"))
    assert "already has the name" in problem(api.post(f"/v1/people/{second}/split", json={"merged_id": first}), 409)
    api.split(second, merged_id=first, name="Grace H")
    assert samples_by_name(api) == {"Hopper": 1, "Grace": 1, "Grace H": 1}


def test_a_split_takes_the_visits_of_that_face_along(either_store, api):
    api.enroll("Both", portrait("hopper"))
    wrong = api.enroll("Both", portrait("collins"))
    for face in ("hopper", "collins", "hopper"):
        visit_of(api, other_photo(face))
    assert api.seen() == ["Both"] * 3
    person, path = wrong["person"]["id"], f"/v1/people/{wrong['person']['id']}/split"
    everything = [sample["id"] for sample in api.items(f"/v1/people/{person}/samples")]
    assert "rename" in problem(api.post(path, json={"name": "Eileen", "sample_ids": everything}), 422)
    assert "not this person's" in problem(api.post(path, json={"name": "Eileen", "sample_ids": ["x"]}), 422)
    assert api.split(person, name="Eileen", sample_ids=wrong["sample_ids"])["samples"] == 1
    assert api.seen() == ["Both", "Eileen", "Both"]
    assert api.names(other_photo("collins")) + api.names(other_photo("hopper")) == ["Eileen", "Both"]


def test_enrollments_are_listed_and_undone_one_by_one(api):
    first, second = (api.enroll("Grace", photo) for photo in (portrait("hopper"), portrait("collins")))
    other = api.enroll("Eileen", other_photo("collins"))
    assert "The face in 0.jpg resembles Grace." in other["warnings"][0]
    listed = api.items("/v1/enrollments", person_id=first["person"]["id"])
    assert [each["id"] for each in listed] == [second["id"], first["id"]]
    assert [each["id"] for each in api.items("/v1/enrollments", since=other["created_at"])] == [other["id"]]
    for enrollment in (second, other):
        api.delete(f"/v1/enrollments/{enrollment['id']}")
    assert samples_by_name(api) == {"Grace": 1}
    assert api.names(other_photo("hopper")) + api.names(other_photo("collins")) == ["Grace", None]


def learn(api, label, seed, view):
    """Returns the sample's id."""
    with api.context.database.write() as connection:
        origin = samples.Provenance(enrollments.add(connection, label, accepted=1, kind="learned"), "learned")
        (shot,) = submission(face_of(api.context, seed, view)).outcome.shots
        samples.add(connection, shot, label, origin, space=api.context.front_end.space.id, held_out=False)
    return api.items("/v1/learned-samples")[0]["id"]


def test_taking_a_slip_back_removes_only_what_was_learned_of_it(api):
    context, (label,) = api.context, enroll_crowd(api.context, [1])
    earlier = learn(api, label, 1, 5)
    with context.database.write() as connection:
        slip = store_submissions(connection, context, label, [submission(face_of(context, 2))])
    _, later = learn(api, label, 2, 6), learn(api, label, 1, 7)
    api.delete(f"/v1/enrollments/{slip}")
    assert [sample["id"] for sample in api.items("/v1/learned-samples")] == [later, earlier]


def test_a_split_takes_what_was_learned_of_that_face_along(api):
    context, (label,) = api.context, enroll_crowd(api.context, [1])
    with context.database.write() as connection:
        slip = store_submissions(connection, context, label, [submission(face_of(context, 2))])
    own, theirs = learn(api, label, 1, 5), learn(api, label, 2, 6)
    person, slipped = api.ids_by_name()["Person 1"], api.get(f"/v1/enrollments/{slip}").json()["sample_ids"]
    other = api.split(person, name="Other", sample_ids=slipped)["id"]
    assert {each["id"]: each["person_id"] for each in api.items("/v1/learned-samples")} == {own: person, theirs: other}
