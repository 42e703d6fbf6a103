"""Querying the history, and its limits."""

import random
import time
from datetime import UTC, datetime
from itertools import chain

import pytest
from sqlalchemy import insert

from facelearn.pipeline.faces import Box
from facelearn.service.settings import Settings
from facelearn.service.store import people, retention, schema
from tests.support.crowds import stored_face
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.running import problem
from tests.support.waiting import until

DAY = 86_400


@pytest.fixture
def api(start, either_store):
    return start(no_workers=True)


def add_visit(api, id, first_seen, *, seconds=10, name=None, camera="door", crop=b"jpeg", ended=True):
    if isinstance(first_seen, str):
        first_seen = datetime.fromisoformat(first_seen).timestamp()
    with api.context.database.write() as connection:
        label = name and (people.label_of(connection, name) or people.add(connection, name))
        visit = {"id": id, "camera_id": camera, "label": label, "score": 0.9 if name else 0.1, "confirmed": False}
        times = {"first_seen": first_seen, "last_seen": first_seen + seconds, "ended": ended}
        connection.execute(insert(schema.recognitions), {**visit, **times, "crop_bytes": len(crop)})
        face = {"quality": 1, "box": Box(0, 0, 1, 1), "jpeg": crop}
        connection.execute(insert(schema.crops), {"recognition_id": id, "track_id": id, **face})


def ids(api, query=""):
    return [visit["id"] for visit in api.get(f"/v1/recognitions?{query}").json()["items"]]


def test_filters_combine(api):
    add_visit(api, "a", 1000, name="Grace Hopper")
    add_visit(api, "b", 2000)
    add_visit(api, "c", 3000, name="Grace Hopper", camera="gate")
    person = api.items("/v1/people")[0]["id"]
    assert ids(api) == ["c", "b", "a"]
    assert ids(api, f"person_id={person}") == ids(api, "known=true") == ["c", "a"]
    assert ids(api, "known=false") == ["b"]
    assert ids(api, f"person_id={person}&camera_id=door") == ["a"]
    assert ids(api, "person_id=nobody") == []


@pytest.mark.slow
def test_every_mix_of_filters_pages_through_what_a_plain_search_finds(api):
    chance, visits = random.Random(0), []
    for n in range(60):
        visit = {"seconds": chance.choice([5, 599, 601, 4000]), "name": chance.choice([None, "A", "B"])}
        visits.append({"id": f"v{n:02}", "first_seen": chance.randrange(9000), "camera": chance.choice("xy"), **visit})
        add_visit(api, **visits[-1])
    people = {person["name"]: person["id"] for person in api.items("/v1/people")}
    for _ in range(40):
        name, camera, known = chance.choice([None, "A"]), chance.choice([None, "x"]), chance.choice([None, True, False])
        since, until = sorted(chance.sample(range(12000), 2))
        times = {key: datetime.fromtimestamp(t, UTC).isoformat() for key, t in (("since", since), ("until", until))}
        query = {"person_id": people.get(name), "camera_id": camera, "known": known, "limit": 4, **times}
        found = []
        while not found or query["cursor"]:
            page = api.get("/v1/recognitions", params={k: v for k, v in query.items() if v is not None}).json()
            found, query["cursor"] = [*found, [visit["id"] for visit in page["items"]]], page["next_cursor"]
        assert list(chain(*found)) == [
            v["id"]
            for v in sorted(visits, key=lambda v: (v["first_seen"], v["id"]), reverse=True)
            if since - v["seconds"] <= v["first_seen"] < until
            and (name in (None, v["name"]) and camera in (None, v["camera"]) and known in (None, bool(v["name"])))
        ]


def test_the_local_day_on_which_the_clocks_change_has_25_hours(api):
    for id, moment in enumerate(
        ["24T21:59:00Z", "24T22:00:00Z", "25T00:30:00Z", "25T01:30:00Z", "25T22:59:00Z", "25T23:00:00Z"]
    ):
        add_visit(api, str(id), f"2026-10-{moment}")
    assert ids(api, "since=2026-10-25T00:00:00+02:00&until=2026-10-26T00:00:00%2B01:00") == ["4", "3", "2", "1"]
    assert api.get("/v1/recognitions/2").json()["first_seen"] == "2026-10-25T00:30:00.000000Z"


@pytest.mark.parametrize(
    "since",
    [
        "2026-01-05T08:00:00+01:00",
        "2026-01-05T08:00:00.000+0100",
        "2026-01-05 08:00+01",
        "2026-01-05t07:00:00z",
        "2026-01-05T02:00:00-05:00",
        "2026-01-05T07:00:00",
        "2026-01-05 07:00",
    ],
)
def test_every_spelling_of_a_time_means_the_same_moment(api, since):
    add_visit(api, "before", "2026-01-05T06:59:00Z")
    add_visit(api, "across", "2026-01-05T06:59:55Z")
    add_visit(api, "after", "2026-01-05T07:00:00Z")
    assert ids(api, f"since={since}") == ["after", "across"]
    assert ids(api, f"until={since}") == ["across", "before"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=yesterday", "since: 'yesterday' is not a time"),
        ("until=2026-13-01", "until"),
        ("limit=1001", "limit for a page is 1000"),
        ("limit=0", "limit"),
        ("known=perhaps", "known"),
        ("cursor=made-up", "next_cursor"),
        ("cursor=7FFFFFFFFFFFFFFF", "next_cursor"),
    ],
)
def test_a_bad_query_is_refused_with_the_cause(api, query, cause):
    assert cause in problem(api.get(f"/v1/recognitions?{query}"), 422)


def test_paging_skips_and_repeats_nothing_while_visits_arrive(api):
    chance = random.Random(0)
    moments = {f"{number:03}": 1.8e9 + chance.randrange(12) / 7 for number in range(60)}
    for id, moment in moments.items():
        add_visit(api, id, moment)
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/v1/recognitions", params={"limit": chance.randint(1, 9), "cursor": cursor}).json()
        seen, cursor = seen + [visit["id"] for visit in page["items"]], page["next_cursor"]
        add_visit(api, f"new {len(seen)}", 1.9e9)
    assert seen == sorted(moments, key=lambda id: (moments[id], id), reverse=True)


def test_a_running_service_drops_old_visits_and_the_crops_of_strangers_sooner(api, start):
    for days in (31, 8, 6):
        add_visit(api, f"named {days}", time.time() - days * DAY, name="Grace Hopper")
        add_visit(api, f"unknown {days}", time.time() - days * DAY)
    api = start()
    until(lambda: api.get("/v1/recognitions/unknown 8/image").status_code == 404)
    assert sorted(ids(api)) == ["named 6", "named 8", "unknown 6", "unknown 8"]
    assert (
        api.get("/v1/recognitions/named 8/image").content
        == api.get("/v1/recognitions/unknown 6/image").content
        == b"jpeg"
    )
    assert "expire" in problem(api.offer("Grace Hopper", recognition_id="unknown 8"), 404)


def pictured(api):
    return [id for id in ids(api) if api.get(f"/v1/recognitions/{id}/image").is_success]


def test_past_its_size_the_history_loses_its_oldest_crops_and_only_then_its_oldest_visits(api):
    now = time.time()
    add_visit(api, "going on", now - 500, crop=bytes(10_000), ended=False)
    for number in range(9):
        add_visit(api, str(number), now - 100 + number, crop=bytes(10_000), name="Grace" if number % 2 else None)
    retention.enforce(api.context.database, Settings(history_mb=0.045), now)
    assert (len(ids(api)), pictured(api)) == (10, ["8", "7", "going on"])
    retention.enforce(api.context.database, Settings(history_mb=0.014), now)
    assert (ids(api), pictured(api)) == (["8", "7", "6", "going on"], ["going on"])
    with api.context.database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM crops").scalar() == 1


def test_a_year_of_attendance_needs_no_year_of_faces(api):
    now = time.time()
    for days in (366, 300, 4, 2):
        add_visit(api, f"named {days}", now - days * DAY, name="Grace Hopper")
    add_visit(api, "unknown", now - 5 * DAY)
    retention.enforce(api.context.database, Settings(history_days=365), now)
    assert pictured(api) == ["named 2", "named 4", "unknown", "named 300"]
    retention.enforce(api.context.database, Settings(history_days=365, crop_days=3), now)
    assert (len(ids(api)), pictured(api)) == (4, ["named 2", "unknown"])
    assert len(api.items("/v1/attendance", since="2000-01-01")) == 3


@pytest.mark.slow
def test_with_no_days_for_crops_a_named_visit_never_has_one(start):
    api = start(crop_days=0)
    api.enroll("Grace", portrait("hopper"))
    named, unknown = (visit_of(api, other_photo(face)) for face in ("hopper", "collins"))
    assert (api.seen(), pictured(api)) == (["Grace", None], [unknown])
    api.post(f"/v1/recognitions/{unknown}/correction", json={"verdict": "person", "name": "Eileen"})
    assert (ids(api), pictured(api), api.names(portrait("collins"))) == ([unknown, named], [], ["Eileen"])


def test_the_audit_expires(api):
    api.add_camera(None, "door")
    retention.enforce(api.context.database, Settings(), time.time() + 399 * DAY)
    assert [entry["action"] for entry in api.items("/v1/audit")] == ["camera.add"]
    retention.enforce(api.context.database, Settings(), time.time() + 401 * DAY)
    assert api.items("/v1/audit") == []


def test_tracks_go_soon_after_their_own_visit_and_events_after_three_days(start):
    context, now = start(no_workers=True).context, time.time()
    _, recent = (stored_face(context, seed, now - age) for seed, age in ((1, 700), (2, 500)))

    def left(table, days):
        retention.enforce(context.database, context.settings, now + days * DAY)
        with context.database.read() as connection:
            return [row.recognition_id for row in connection.execute(table.select())]

    assert left(schema.tracks, 0) == [recent]
    assert (len(set(left(schema.events, 2.9))), left(schema.events, 3.1)) == (2, [])
