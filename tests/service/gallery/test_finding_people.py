import json

import pytest

from facelearn.service.gallery.people import add_person
from tests.support.running import KEY, cli

NAMES = ["Aaron_Sorkin", "Søren Kierkegaard", "Conan O\u2019Brien", "Zoë 100%", "李雷", "???"]


@pytest.fixture
def api(either_store, start):
    api = start(no_workers=True)
    for name in NAMES:
        add_person(api.context, name)
    return api


def test_a_search_takes_parts_of_words_in_any_order_and_as_people_type_them(api):
    wanted = {
        "aaron sorkin": 0,
        "SORK aar": 0,
        "soren": 1,
        "o'brien": 2,
        "obrien": 2,
        "zoe": 3,
        "雷": 4,
        "??": 5,
        "%": 3,
    }
    assert {q: [each["name"] for each in api.items("/v1/people", q=q)] for q in wanted} == {
        q: [NAMES[n]] for q, n in wanted.items()
    }
    assert api.items("/v1/people", q="aaron kierkegaard") == api.items("/v1/people", name="Aaron") == []
    page = api.get("/v1/people", params={"q": "n", "limit": 2}).json()
    rest = api.items("/v1/people", q="n", cursor=page["next_cursor"])
    assert [each["name"] for each in page["items"] + rest] == NAMES[:3]


def test_a_search_follows_a_new_name(api):
    (person,) = api.items("/v1/people", name=" aaron_SORKIN")
    api.patch(f"/v1/people/{person['id']}", json={"name": "Łukasz"})
    assert [len(api.items("/v1/people", q=q)) for q in ("aaron", "lukasz")] == [0, 1]


@pytest.mark.slow
def test_the_command_searches_and_says_when_there_are_more(api):
    where = "--url", api.base_url, "--api-key", KEY
    assert [
        each["name"] for each in json.loads(cli("people", "--search", "soren", "--json", *where).stdout)["items"]
    ] == NAMES[1:2]
    assert "There are more" in cli("people", "--limit", "2", *where).stderr


def test_a_search_finds_an_id_and_a_part_of_one_that_has_a_digit(api):
    api.put("/v1/people/by-external-id/EC", json={"name": "Doorman"})
    for external_id, name in (("E-104", "Grace Hopper"), ("1045", "Grace Hopper"), ("ecollins", "Eileen Collins")):
        last = api.put(f"/v1/people/by-external-id/{external_id}", json={"name": name}).json()
    wanted = {
        "104": ["E-104", "1045"],
        " e-104 ": ["E-104"],
        "ECollins": ["ecollins"],
        "ecol": ["ecollins"],
        "eco": [],
        "ec": ["EC"],
        "1_4": [],
        last["id"]: ["ecollins"],
    }
    assert {q: [person["external_id"] for person in api.items("/v1/people", q=q)] for q in wanted} == wanted
    assert [person["external_id"] for person in api.items("/v1/people", namesakes=True)] == ["E-104", "1045"]


def test_the_groups_are_listed_once_each_with_their_sizes(api):
    assert api.items("/v1/groups") == []
    lists = [["Staff", "night, late"], ["staff"], ["Staff", "night, late"], ["Board"]]
    for id, groups in zip(api.ids_by_name().values(), lists, strict=False):
        api.patch(f"/v1/people/{id}", json={"groups": groups})
    sizes = [(group["name"], group["people"]) for group in api.items("/v1/groups")]
    assert sizes == [("Board", 1), ("night, late", 2), ("Staff", 3)]
