"""Every way to make a person can make a second one of the same name, who has an external id."""

import pytest

from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import problem


def by_correcting(api, visit, **who):
    return api.post(f"/v1/recognitions/{visit}/correction", json={"verdict": "person", **who})


def by_naming(api, visit, **who):
    return api.post("/v1/recognitions/name", json={"recognition_ids": [visit], **who})


def people(api):
    return [(person["name"], person["external_id"], person["samples"]) for person in api.items("/v1/people")]


@pytest.mark.parametrize("give", [by_correcting, by_naming])
def test_a_visit_is_given_to_a_namesake(api, give):
    first = api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    visit = visit_of(api, portrait("collins"))
    assert "already has the name" in problem(give(api, visit, name="Grace Hopper", new=True), 409)
    assert "goes with a name" in problem(give(api, visit, person_id=first, external_id="7"), 422)
    assert api.get(f"/v1/recognitions/{visit}").json()["corrected"] is False

    assert give(api, visit, name="Grace Hopper", external_id="7", new=True).is_success
    assert people(api) == [("Grace Hopper", None, 1), ("Grace Hopper", "7", 1)]
    now = api.get(f"/v1/recognitions/{visit}").json()
    assert (now["person"]["id"], now["corrected"]) == (api.items("/v1/people")[1]["id"], True)


def test_a_namesake_is_split_off(api):
    enrollment = api.enroll("Grace Hopper", portrait("hopper"), other_photo("collins"))
    path = f"/v1/people/{enrollment['person']['id']}/split"
    other = {"name": "Grace Hopper", "sample_ids": enrollment["sample_ids"][1:]}
    assert "already has the name" in problem(api.post(path, json=other), 409)
    assert "external id" in problem(api.post(path, json=other | {"external_id": " "}), 422)
    assert "goes with sample_ids" in problem(api.post(path, json={"merged_id": "x", "external_id": "7"}), 422)
    assert api.post(path, json=other | {"external_id": "7"}).is_success
    assert people(api) == [("Grace Hopper", None, 1), ("Grace Hopper", "7", 1)]


def test_a_warning_says_which_namesake_a_photo_resembles(api):
    api.enroll("Grace Hopper", portrait("hopper"), external_id="7")
    for name, id, resembled in (("Grace Hopper", "8", "Grace Hopper (7)."), ("Eileen Collins", "9", "Grace Hopper.")):
        enrollment = api.enroll(name, other_photo("hopper"), external_id=id)
        assert enrollment["warnings"][0].startswith(f"The face in 0.jpg resembles {resembled}")
        api.delete(f"/v1/people/{enrollment['person']['id']}")


def test_a_visit_is_named_as_one_of_two_namesakes_by_their_id(api):
    api.enroll("Grace Hopper", portrait("hopper"))
    second = api.put("/v1/people/by-external-id/7", json={"name": "Grace Hopper", "adopt": False}).json()["id"]
    assert by_naming(api, visit_of(api, portrait("collins")), person_id=second).is_success
    assert people(api) == [("Grace Hopper", None, 1), ("Grace Hopper", "7", 1)]
