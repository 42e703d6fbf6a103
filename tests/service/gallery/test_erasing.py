"""Whoever is erased leaves every table, and nothing brings them back."""

import io
import json
import time
import zipfile

import numpy as np
import pytest
from sqlalchemy import JSON, LargeBinary, Text, select, update

from facelearn.models.projection import unit
from facelearn.pipeline.faces import Box
from facelearn.pipeline.shots.photos import faces_in
from facelearn.service.bus.messages import faces_of
from facelearn.service.gallery import remarks
from facelearn.service.history.grouping import Grouping
from facelearn.service.model.current import CurrentModel
from facelearn.service.store import recognitions, retention, schema, stranger_list, strangers
from facelearn.service.store.erasure import FileMentions
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.workers.match import MatchWorker
from tests.support.crowds import enroll_crowd, face_of, message_of, near_miss, report_face, stored_face
from tests.support.datasets import hopper, model_dir
from tests.support.doorbell import Doorbell, visit_of
from tests.support.pictures import frames, other_photo, portrait
from tests.support.replay import Camera
from tests.support.store_files import stored_bytes
from tests.support.waiting import until

IMPERSONAL = {
    "gallery": "settings, and a projection that an admin fitted",
    "erased_ids": "keyed digests",
    "barred_tracks": "ids of tracks",
    "audit": "ids, and the names of cameras, keys and webhooks",
    "updates": "figures",
    "snapshots": "kept without them, which the tests of editing check",
    "checkpoints": "dropped, which the tests of learning check",
    **dict.fromkeys(["workers", "cameras", "removed_cameras", "webhooks", "keys", "sessions"], "the site's own"),
    "cooldowns": "a camera and a number that is never given again",
    "stale_groups": "ids of groups",
}
"""Any other table that can hold text or bytes may hold a face, a vector or a name."""
OF_STRANGERS = {
    "recognitions",
    "tracks",
    "crops",
    "scenes",
    "faces",
    "strangers",
    "corrections",
    "events",
    "told",
    "deliveries",
}


def filled_tables(api):
    def can_be_personal(table):
        kinds = (getattr(column.type, "impl", column.type) for column in table.c)
        return table.name not in IMPERSONAL and any(isinstance(kind, Text | JSON | LargeBinary) for kind in kinds)

    tables = filter(can_be_personal, schema.metadata.sorted_tables)
    with api.context.database.read() as connection:
        return {table.name: connection.execute(select(table).limit(1)).first() is not None for table in tables}


def listed_stranger(api, visits):
    return until(lambda: [each["id"] for each in api.items("/v1/strangers") if each["visits"] == visits])[0]


def erase_stranger(api, visits):
    assert api.delete(f"/v1/strangers/{listed_stranger(api, visits)}", params={"erase": True}).status_code == 204


@pytest.fixture
def deep_api(either_store, start):
    return start(front_end="deep", model_dir=model_dir())


@pytest.mark.slow
def test_erasing_reaches_every_table_that_can_hold_a_face_a_vector_or_a_name(deep_api):
    """A new table fails this test until it is filled here and erased, or listed as impersonal."""
    api = deep_api
    api.post("/v1/webhooks", json={"url": "http://127.0.0.1:1/", "cooldown": 0.001})
    other = api.enroll("Somebody", portrait("collins"))["person"]["id"]
    (face,) = Doorbell(api, scenes=True).ring(other_photo("collins"))
    api.correct(face["recognition"]["id"], "stranger")
    grace, twin = (api.enroll(name, portrait("hopper"))["person"]["id"] for name in ("Grace", "Hopper"))
    api.merge(twin, grace)
    api.put(f"/v1/presence/{grace}", json={"inside": True})
    visit_of(api, other_photo("hopper"))
    api.correct(near_miss(api, hopper())["id"], person_id=grace)
    (sample,) = faces_in(api.context.front_end, hopper(), min_face=48)
    faint, room = unit(0.3 * sample.take().vector + face_of(api.context, 7)), api.add_camera(None, closed_set=True)
    MatchWorker(api.context).match(message_of(api.context, faint, "guessed", camera=room))
    until(lambda: all(filled_tables(api).values()))

    api.delete(f"/v1/people/{grace}")
    api.delete(f"/v1/samples/{api.items(f'/v1/people/{other}/samples')[0]['id']}")
    assert {name for name, is_filled in filled_tables(api).items() if is_filled} >= OF_STRANGERS - {"told"}
    erase_stranger(api, 1)
    assert {name for name, is_filled in filled_tables(api).items() if is_filled} == {"people", "enrollments"}
    api.delete(f"/v1/people/{other}")
    assert not any(filled_tables(api).values())


def grouped_visits(api, *groups):
    """One unknown visit in each group. Nothing has summed the groups up yet."""
    visits = [stored_face(api.context, seed, time.time() - 100 * seed) for seed in range(1, len(groups) + 1)]
    with api.context.database.write() as connection:
        for visit, group in zip(visits, groups, strict=True):
            strangers.place(connection, [visit], group)
    return visits


def summed_up(api):
    with api.context.database.read() as connection:
        return set(connection.scalars(select(schema.strangers.c.id)))


def test_the_summary_of_somebody_s_visits_as_a_stranger_goes_with_them_and_waits_for_no_worker(either_store, start):
    api = start(no_workers=True)
    (label,), (visit, _) = enroll_crowd(api.context, [1]), grouped_visits(api, "theirs", "another")
    Grouping(api.context).step()
    assert summed_up(api) == {"theirs", "another"}
    with api.context.database.write() as connection:
        recognitions.rename(connection, {visit: 1}, label, confirmed=True)
    assert api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}").status_code == 204
    assert summed_up(api) == {"another"}


def test_a_summary_that_was_read_before_an_erasure_is_not_stored_after_it(either_store, start):
    api = start(no_workers=True)
    grouped_visits(api, "erased", "another")
    with api.context.database.read() as connection:
        notes = stranger_list.stale(connection, 100)
        rows = stranger_list.summaries(connection, EVERY_CAMERA, set(notes.values()))
    assert api.delete("/v1/strangers/erased", params={"erase": True}).status_code == 204
    with api.context.database.write("strangers") as connection:
        stranger_list.put(connection, notes, rows)
    assert summed_up(api) == {"another"}
    assert [each["id"] for each in api.items("/v1/strangers")] == ["another"]


def mistaken_visit(api):
    """A visit of Eileen's that has Grace's name."""
    api.enroll("Grace", portrait("hopper"), portrait("collins"))
    visit = visit_of(api, other_photo("collins"))
    assert api.seen() == ["Grace"]
    return visit


def expire_the_history(api):
    with api.context.database.write() as connection:
        connection.execute(schema.recognitions.update().values(ended=True))
    retention.enforce(api.context.database, api.context.settings, time.time() + 31 * retention.DAY)
    assert api.seen() == []


@pytest.mark.parametrize("is_merged", [False, True])
@pytest.mark.slow
def test_a_correction_goes_with_the_person_whom_it_shows_though_nothing_else_ties_them(either_store, api, is_merged):
    api.correct(mistaken_visit(api), name="Eileen")
    eileen = api.enroll("Eileen", other_photo("collins", 9), replace=True)["person"]["id"]
    expire_the_history(api)
    if is_merged:
        enroll_crowd(api.context, [1])
        eileen = api.merge(eileen, api.ids_by_name()["Person 1"])["id"]
    image = f"/v1/corrections/{api.items('/v1/corrections')[0]['id']}/image"
    for person, holds_it in ((eileen, True), (api.ids_by_name()["Grace"], False)):
        with zipfile.ZipFile(io.BytesIO(api.get(f"/v1/people/{person}/export").content)) as export:
            assert (api.get(image).content in map(export.read, export.namelist())) == holds_it
            assert len(json.loads(export.read("person.json"))["mistaken"]) == holds_it
    api.delete(f"/v1/people/{eileen}")
    assert (api.get(image).status_code, api.items("/v1/corrections")) == (404, [])


@pytest.mark.slow
@pytest.mark.parametrize("word", [{"verdict": "stranger"}, {"name": "Undone"}])
def test_a_correction_of_a_stranger_goes_once_they_are_enrolled_and_erased_and_no_other_does(api, word):
    api.correct(mistaken_visit(api), **word)
    expire_the_history(api)
    if "name" in word:
        api.delete(f"/v1/enrollments/{api.items('/v1/enrollments')[0]['id']}")
    assert list(api.ids_by_name()) == ["Grace"]
    enroll_crowd(api.context, [1])
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    assert len(api.items("/v1/corrections")) == 1
    api.delete(f"/v1/people/{api.enroll('Eileen', portrait('collins'))['person']['id']}")
    assert api.items("/v1/corrections") == []


@pytest.mark.slow
def test_a_stranger_who_is_erased_while_in_view_does_not_come_back_and_another_stays(deep_api):
    api, cameras = deep_api, {face: Camera(deep_api, face) for face in ("hopper", "collins")}
    cameras["hopper"].play(frames("hopper")[:15])
    group = listed_stranger(api, 1)
    cameras["collins"].play(frames("collins")[:15])
    api.delete(f"/v1/strangers/{group}", params={"erase": True})
    for face, camera in cameras.items():
        camera.play(frames(face)[15:30])
        camera.leave(2)
    assert [visit["camera_id"] for visit in api.items("/v1/recognitions")] == ["collins"]
    assert until(lambda: api.items("/v1/strangers"))[0]["camera_ids"] == ["collins"]


@pytest.mark.slow
def test_a_stranger_s_poor_visits_go_with_them_but_not_another_s_or_one_beside_them(deep_api):
    api, now = deep_api, time.time() - 3600
    kept = {
        stored_face(api.context, 2, now + 400, quality=0.3),
        # It is stored before the visit beside it, or it would be taken for that one's reflection.
        stored_face(api.context, 1, now + 101, view=3, quality=0.3, box=Box(50, 50, 9, 9)),
    }
    for view in (1, 2):
        stored_face(api.context, 1, now + 100 * view, view=view)
    stored_face(api.context, 1, now, quality=0.3)
    assert len(api.items("/v1/recognitions")) == 5
    erase_stranger(api, 2)
    assert {visit["id"] for visit in api.items("/v1/recognitions")} == kept


@pytest.mark.slow
def test_a_stranger_s_poor_visit_goes_with_them_however_crowded_their_kind_of_face_is(start):
    api, now = start(front_end="deep", model_dir=model_dir()), time.time() - 3600
    childhood = unit(np.float32(api.context.front_end.space.calibration.crowding.axes[0]))
    clear, poor = (unit(childhood + face_of(api.context, seed)) for seed in (1, 2))
    kept = stored_face(api.context, 3, now + 400, quality=0.3)
    for view in (1, 2):
        stored_face(api.context, 1, now + 100 * view, view=view, vector=clear)
    stored_face(api.context, 1, now, quality=0.3, vector=poor)
    erase_stranger(api, 2)
    assert [visit["id"] for visit in api.items("/v1/recognitions")] == [kept]


@pytest.mark.slow
def test_a_named_track_that_goes_on_does_not_bring_an_erased_person_back_as_a_stranger(either_store, api):
    enroll_crowd(api.context, [1, 2])
    began = time.time()
    for seed in (1, 2):
        report_face(api.context, seed, f"track {seed}", began=began, ended=False)
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    for seed in (1, 2):
        report_face(api.context, seed, f"track {seed}", began=began)
    assert api.seen() == ["Person 2"]


def test_an_erased_person_s_track_does_not_go_on_under_another_name(api):
    enroll_crowd(api.context, [1, 2])
    report_face(api.context, 1, "track", ended=False)
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    assert (report_face(api.context, 2, "track"), api.seen()) == (None, [])
    assert report_face(api.context, 2, "another track")
    for minutes, is_barred in ((19, True), (21, False)):
        retention.enforce(api.context.database, api.context.settings, time.time() + 60 * minutes)
        assert (report_face(api.context, 2, "track") is None) == is_barred


def test_a_nameless_track_from_before_an_erasure_begins_no_visit_unless_that_erasure_had_a_wrong_clock(api):
    enroll_crowd(api.context, [1, 2])
    began = time.time() - 1
    under_way = report_face(api.context, 3, "under way", began=began, ended=False)
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    assert report_face(api.context, 1, "theirs", began=began) is None
    assert report_face(api.context, 2, "named", began=began)
    last_seen = api.get(f"/v1/recognitions/{under_way}").json()["last_seen"]
    report_face(api.context, 3, "under way", began=began)
    assert api.get(f"/v1/recognitions/{under_way}").json()["last_seen"] > last_seen
    assert report_face(api.context, 4, "later", began=time.time())
    with api.context.database.write() as connection:
        connection.execute(update(schema.gallery).values(forgotten_at=time.time() + 3600))
    assert report_face(api.context, 5, "after the clock is set right", began=time.time())


def test_reports_that_wait_on_the_bus_are_dropped_only_if_they_may_show_the_erased_person(start):
    context = (api := start(no_workers=True)).context
    enroll_crowd(context, [1, 2])
    unclear = unit(0.35 * face_of(context, 1) + face_of(context, 4))
    waiting = {"theirs": face_of(context, 1, 5), "unclear": unclear, "other": face_of(context, 2, 5)}
    for camera, vector in (waiting | {"stranger": face_of(context, 3)}).items():
        context.bus.put(faces_of(camera), message_of(context, vector, camera))
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    MatchWorker(context).step()
    assert {visit["camera_id"] for visit in api.items("/v1/recognitions")} == {"other", "stranger"}


@pytest.mark.parametrize(
    ("name", "file", "is_erased"),
    [
        ("李 雷", "李雷.jpg", True),
        ("7", "badge_7.jpg", True),
        ("7", "IMG_1770.jpg", False),
        ("Zoë Ng", "ZoeNg.jpg", True),
        ("J Ng", "j/walking.jpg", False),
        ("Grace Hopper", "amazinggrace.jpg", True),
    ],
)
def test_which_file_names_count_as_somebody_s(name, file, is_erased):
    mentions = FileMentions("id", 1, [], [("unlike", file)], [])
    assert (remarks.without_people(mentions, [], remarks.words_in([name])) != mentions) == is_erased


@pytest.mark.slow
@pytest.mark.parametrize("file", ["Eileen Collins.jpg", "collins_2019.JPG", "EileenCollins.jpg", "badge-4711.jpg"])
def test_a_file_that_is_named_after_somebody_leaves_other_people_s_enrollments_with_them(api, tmp_path, file):
    eileen = api.put("/v1/people/by-external-id/4711", json={"name": "Eileen Collins"}).json()["id"]
    api.enroll("Grace Collinsworth", portrait("hopper"))
    slip = api.enroll("Grace Collinsworth", (file, portrait("collins")), (f"{file}.txt", b"?"), ("grace.txt", b"?"))
    assert file in slip["warnings"][0]
    api.delete(f"/v1/people/{eileen}")
    after = api.get(f"/v1/enrollments/{slip['id']}").json()
    assert after["warnings"][0].startswith("The face in (name erased) is unlike")
    assert [each["file"] for each in after["rejected"]] == ["(name erased)", "grace.txt"]
    assert file.encode() not in stored_bytes(tmp_path / "data")


def test_a_file_that_shows_somebody_loses_its_name_with_them_and_a_shared_surname_stays(either_store, api):
    eileen = api.enroll("Eileen Smith", portrait("collins"))["person"]["id"]
    api.enroll("Grace Smith", portrait("hopper"))
    slip = api.enroll("Grace Smith", ("the pilot.jpg", other_photo("collins")), ("smith.txt", b"?"))
    assert "resembles Eileen Smith" in slip["warnings"][0]
    api.delete(f"/v1/people/{eileen}")
    after = api.get(f"/v1/enrollments/{slip['id']}")
    assert [word in after.text for word in ("pilot", "Eileen", "smith.txt")] == [False, False, True]


def test_a_name_from_a_model_that_is_behind_is_not_stored_for_somebody_inactive_or_erased(start, monkeypatch):
    context = (api := start(no_workers=True)).context
    enroll_crowd(context, [1, 2, 3])
    behind = CurrentModel(context.front_end.space, 0)
    with context.database.read() as connection:
        edition = behind.current(connection)
    api.patch(f"/v1/people/{api.ids_by_name()['Person 1']}", json={"active": False})
    api.delete(f"/v1/people/{api.ids_by_name()['Person 2']}")
    monkeypatch.setattr(context.model, "current", lambda _: edition)
    for seed in (1, 2, 3):
        report_face(context, seed, f"track {seed}")
    assert api.seen() == ["Person 3"]
