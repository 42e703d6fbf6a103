"""A list within a scope is that of a store in which the other cameras had never been."""

import random

import numpy as np
import pytest
from sqlalchemy import delete, event, insert

from facelearn.pipeline.faces import Box
from facelearn.service.errors import Missing
from facelearn.service.store import events, faces, people, recognitions, schema, stranger_list
from facelearn.service.store.pages import Paging
from facelearn.service.store.recognitions import Filter
from facelearn.service.store.scopes import EVERY_CAMERA, CameraScope
from facelearn.service.store.stranger_list import StrangerFilter


def store(connection, visits):
    """Each is its number, time, camera, label and group."""
    rows = [
        {"id": f"{n:05}", "recognition_id": f"{n:05}", "serial": n, "crop": n, "camera_id": camera, "label": label}
        | {"first_seen": at, "last_seen": at + n % 7, "stranger_id": group, "dismissed": group == "0"}
        | {"track_id": "", "box": Box(0, 0, 9, 9), "jpeg": b"x", "vector": np.ones(1), "space": "", "quality": 1}
        | {"score": 0, "confirmed": False, "ended": True, "is_placed": True, "crop_bytes": 1}
        | {"type": "ended", "created_at": at}
        for n, at, camera, label, group in visits
    ]
    for table in schema.recognitions, schema.crops, schema.faces, schema.events:
        connection.execute(insert(table), rows)


def summarize(connection, most):
    notes = stranger_list.stale(connection, most)
    stranger_list.put(connection, notes, stranger_list.summaries(connection, EVERY_CAMERA, set(notes.values())))


def pages(lister, connection, scope, wanted, limit):
    found = [lister.page(connection, scope, wanted, Paging(limit))]
    while found[-1].next_cursor:
        found.append(lister.page(connection, scope, wanted, Paging(limit, found[-1].next_cursor)))
    return found


def stranger(connection, scope, id):
    try:
        return stranger_list.get(connection, scope, id)
    except Missing:
        return None


@pytest.mark.slow
def test_pages_and_their_cursors_are_as_if_the_other_cameras_had_never_been(database):
    chance, own = random.Random(1), ["a", "b"]

    def some(**options):
        return {name: value for name, value in options.items() if chance.random() < 0.25}

    def span():
        return {"since": chance.randrange(60), "until": chance.randrange(40, 100), "camera_id": chance.choice("abc")}

    asked = [(recognitions, Filter(**some(**span(), known=False, stranger_id="3"))) for _ in range(6)]
    asked += [(stranger_list, StrangerFilter(**some(**span(), min_visits=2))) for _ in range(14)]
    asked += [(stranger_list, StrangerFilter(dismissed=True))]
    limits = [chance.randint(1, 3) * (5 if lister is recognitions else 1) for lister, _ in asked]

    def said(scope):
        lists = [pages(lister, connection, scope, w, limit) for (lister, w), limit in zip(asked, limits, strict=True)]
        groups = [stranger(connection, scope, str(id)) for id in range(25)]
        lacking = faces.lacking(connection, scope, "other", Filter())
        return lists, groups, lacking, recognitions.several(connection, scope, (f"{n:05}" for n in range(30)))

    with database.write() as connection:
        labels = [people.add(connection, "Ann"), None, None, None]
        visits = [
            (n, chance.randrange(100), chance.choice("abcc"), chance.choice(labels), str(chance.randrange(25)))
            for n in range(120)
        ]
        store(connection, visits)
        summarize(connection, 110)  # The last groups stay stale.
        within = said(CameraScope.of(own))
        connection.execute(delete(schema.recognitions).where(schema.recognitions.c.camera_id.not_in(own)))
        assert within == said(EVERY_CAMERA)
    assert sum(len(each) > 2 for each in within[0]) > 8


@pytest.mark.slow
@pytest.mark.parametrize("either_store", ["sqlite"], indirect=True)
def test_a_scopes_pages_read_no_more_in_a_history_ten_times_as_long(database):
    """Counted in steps of SQLite's virtual machine. One camera is busy, and the other saw only the first visits."""
    steps, busy, rare = [], CameraScope.of(["0"]), CameraScope.of(["rare"])
    event.listen(database._engine, "checkout", lambda c, *_: c.set_progress_handler(lambda: steps.append(1), 10))

    def steps_with(numbers):
        with database.write() as connection:
            store(connection, [(n, 10 * n, "rare" if n < 20 else str(n % 2), None, str(n // 4)) for n in numbers])
            summarize(connection, len(numbers))
        counted = []
        for work in (
            lambda c: recognitions.page(c, CameraScope.of(["0", "rare"]), Filter(), Paging(10)).items,
            lambda c: recognitions.page(c, rare, Filter(known=False), Paging(10)).items,
            lambda c: stranger_list.page(c, busy, StrangerFilter(min_visits=2), Paging(10)).items,
            lambda c: stranger_list.page(c, busy, StrangerFilter(camera_id="0", since=1), Paging(10)).items,
            lambda c: events.after(c, CameraScope.of(["0", "1"]), 0),
            lambda c: events.place_of(c, rare).serial,
        ):
            with database.read() as connection:
                steps.clear()
                assert work(connection)
                counted.append(len(steps))
        return counted

    few, many = steps_with(range(400)), steps_with(range(400, 4000))
    assert all(long <= 1.5 * short + 2 for short, long in zip(few, many, strict=True)), (few, many)
