"""The two speeds of learning, deletion, and what a crash or a restart may not lose."""

import random
import sqlite3
import threading
import time
from contextlib import closing
from dataclasses import replace

import httpx
import numpy as np
import pytest

from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.ensemble import Ensemble
from facelearn.service.gallery import submissions
from facelearn.service.learning.optimizer import OptimizerState, may_take_over
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.store import snapshots
from facelearn.service.store.samples import Listing
from tests.support.pictures import clip, frames, orl, other_photo, portrait
from tests.support.running import problem
from tests.support.store_files import stored_bytes
from tests.support.streams import HttpCamera
from tests.support.waiting import until


@pytest.fixture
def swarm_may_end(monkeypatch):
    """The real swarm, which idles between two of its iterations while this event is clear."""
    may_end, update = threading.Event(), Evolution.update

    def held(self, X, y):
        for _ in update(self, X, y):
            yield
            while not may_end.wait(0.01):
                yield

    monkeypatch.setattr(Evolution, "update", held)
    return may_end


def rows(folder, query):
    with closing(sqlite3.connect(folder / "data" / "facelearn.db")) as connection, connection:
        return connection.execute(query).fetchall()


def labels_in_snapshots(api):
    with api.context.database.read() as connection:
        stored = [snapshots.load(connection, kind, api.context.front_end.space.id) for kind in ("serving", "swarm")]
    found = [arrays and [array.ravel() for name, array in arrays.items() if "labels" in name] for arrays in stored]
    return [arrays and set(np.concatenate(arrays).tolist()) for arrays in found]


@pytest.mark.slow
def test_the_swarms_ensemble_takes_over_with_an_enrollment_and_a_deletion_arriving_meanwhile(start, swarm_may_end):
    api = start(no_workers=True)
    first = [api.offer(f"s{person}", *orl(person, 1, 2, 3, 4, 5, 6)).json() for person in (1, 2, 3, 4)]
    api = start()
    assert {api.reached(enrollment, "learned")["status"] for enrollment in first} == {"learned"}
    before = api.get("/v1/model").json()
    assert [member["error"] for member in before["members"]] == [None]

    late = api.enroll("Grace Hopper", portrait("hopper"))
    assert api.names(other_photo("hopper")) == ["Grace Hopper"]
    assert api.delete(f"/v1/people/{first[0]['person']['id']}").status_code == 204
    assert labels_in_snapshots(api) == [{2, 3, 4, 5}, None]
    assert api.reached(first[1], "learned", "optimized")["status"] == "learned"

    swarm_may_end.set()
    api.reached(first[1], "optimized")
    for _ in ("as the first update left it", "after the second, with the one-photo person"):
        model = api.get("/v1/model").json()
        assert model["version"] > before["version"]
        assert all(member["error"] is not None for member in model["members"])
        assert [api.names(*orl(person, 1)) for person in (1, 2, 3, 4)] == [[None], ["s2"], ["s3"], ["s4"]]
        assert api.names(other_photo("hopper")) == ["Grace Hopper"]
        api.reached(late, "optimized")
    until(lambda: labels_in_snapshots(api) == [{2, 3, 4, 5}] * 2)
    problem(api.get(f"/v1/enrollments/{first[0]['id']}"), 404)


def test_a_challenger_must_name_everybody_and_do_no_worse_on_held_out_samples(classic):
    vectors = np.random.default_rng(0).normal(size=(4, classic.space.dimensions)).astype(np.float32)
    vectors[3] = vectors[1] + 0.1 * vectors[3]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    listing = Listing(np.arange(4), np.array([1, 1, 2, 1]), np.array([False, False, False, True]))

    def trained(rows, labels):
        return ModelSnapshot(
            Ensemble().partial_fit(classic.space.learner_input(vectors[rows]), labels), listing, vectors
        )

    holder = trained([0, 1, 2], [1, 1, 2])
    assert may_take_over(replace(holder), holder, classic.space)
    assert not may_take_over(trained([0, 1], [1, 1]), holder, classic.space)
    assert not may_take_over(trained([0, 1, 2, 3], [1, 1, 2, 2]), holder, classic.space)


@pytest.mark.slow
@pytest.mark.one_process
def test_frames_held_out_for_the_comparison_are_learned_afterwards(start, swarm_may_end, tmp_path):
    api = start()
    noisy = [
        np.clip(image + np.random.default_rng(n).normal(0, 25, image.shape[:2])[..., None], 0, 255).astype(np.uint8)
        for n, image in enumerate(frames("collins"))
    ]
    enrollment = api.enroll("Eileen Collins", clip(noisy))
    assert rows(tmp_path, "SELECT sum(held_out) FROM samples") == [(enrollment["accepted"] // 6,)] != [(0,)]
    swarm_may_end.set()
    api.reached(enrollment, "optimized")
    with api.context.database.read() as connection:
        assert not ModelSnapshot.load(connection, api.context.front_end.space).listing.held_out.any()


def test_a_failing_swarm_fails_the_enrollment_but_the_person_stays_known(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Evolution, "update", lambda *_: (1 / 0 for _ in "x"))
        assert (
            "ZeroDivisionError" in api.reached(api.offer("Grace Hopper", portrait("hopper")).json(), "failed")["error"]
        )
    assert api.names(portrait("hopper")) == ["Grace Hopper"]
    api.reached(api.enroll("Eileen Collins", portrait("collins")), "optimized")
    assert api.names(portrait("hopper")) == ["Grace Hopper"]


@pytest.mark.slow
@pytest.mark.one_process
def test_deleting_a_person_leaves_no_byte_of_them_in_the_data_folder(api, tmp_path):
    api.enroll("Eileen Collins", portrait("collins"))
    enrollment = api.enroll("Grace Hopper", portrait("hopper"))
    api.reached(enrollment, "optimized")
    with HttpCamera(frames("hopper")) as camera:
        camera_id = api.add_camera(camera.url)
        until(lambda: api.seen() == ["Grace Hopper"])
        api.delete(f"/v1/cameras/{camera_id}")
        until(lambda: not any(camera_id in thread.name for thread in threading.enumerate()))
    traces = rows(tmp_path, "SELECT jpeg FROM crops UNION ALL SELECT jpeg FROM samples WHERE label = 2")
    traces = [jpeg[-200:-136] for (jpeg,) in traces] + [b"Grace Hopper", b"grace hopper"]
    traces.append(rows(tmp_path, "SELECT vector FROM samples WHERE label = 2")[0][0][:64])

    def found():
        files = stored_bytes(tmp_path / "data")
        return [trace for trace in traces if trace in files]

    assert len(found()) >= 3
    assert api.delete(f"/v1/people/{enrollment['person']['id']}").status_code == 204
    assert found() == []
    until(lambda: labels_in_snapshots(api) == [{1}, {1}])
    assert found() == []
    assert api.seen() == []
    assert api.names(portrait("hopper")) + api.names(portrait("collins")) == [None, "Eileen Collins"]


@pytest.mark.slow
@pytest.mark.one_process
def test_deleting_someone_in_view_does_not_bring_their_visit_or_its_crops_back(api, tmp_path):
    person = api.enroll("Grace Hopper", portrait("hopper"))["person"]
    with HttpCamera(frames("hopper")) as camera:
        api.add_camera(camera.url)
        until(lambda: api.seen() == ["Grace Hopper"])
        before = time.time()
        api.delete(f"/v1/people/{person['id']}")
        until(lambda: api.seen() == [None])
    assert rows(tmp_path, "SELECT first_seen FROM recognitions")[0][0] > before * 1e6


def test_an_enrollment_under_way_does_not_bring_a_deleted_person_back(api, monkeypatch):
    person, examine = api.enroll("Grace Hopper", portrait("hopper"))["person"], submissions.from_upload
    monkeypatch.setattr(
        submissions, "from_upload", lambda *a, **k: api.delete(f"/v1/people/{person['id']}") and examine(*a, **k)
    )
    assert "deleted" in problem(api.offer("Grace Hopper", other_photo("hopper")), 409)
    assert api.items("/v1/people") == []


@pytest.mark.one_process
def test_everybody_can_be_deleted_and_a_label_is_never_used_again(api, tmp_path):
    enrollment = api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")
    api.delete(f"/v1/people/{enrollment['person']['id']}")
    assert api.get("/v1/model").json()["members"] == []
    assert api.names(portrait("hopper")) == [None]
    again = api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")
    assert again["person"]["id"] != enrollment["person"]["id"]
    assert rows(tmp_path, "SELECT label FROM people") == [(2,)]
    assert api.names(portrait("hopper")) == ["Grace Hopper"]


def test_an_enrollment_waits_for_a_worker(start):
    enrollment = start(no_workers=True).offer("Grace Hopper", portrait("hopper")).json()
    assert enrollment["status"] == "queued"
    api = start()
    api.reached(enrollment, "optimized")
    assert api.names(other_photo("hopper")) == ["Grace Hopper"]


@pytest.mark.slow
def test_the_front_end_is_stored_and_changing_it_loses_nobody(start):
    api = start()
    api.enroll("Grace Hopper", portrait("hopper"))
    api.enroll("Eileen Collins", portrait("collins"))
    for option, expected in (("paper", "paper"), (None, "paper"), ("classic", "classic")):
        api = start(front_end=option)
        assert api.get("/v1/model").json()["front_end"] == expected
        assert api.names(portrait("hopper")) + api.names(portrait("collins")) == ["Grace Hopper", "Eileen Collins"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["SET format = 0", "SET arrays = substr(arrays, 1, 500)"])
@pytest.mark.one_process
def test_an_unusable_snapshot_is_rebuilt_from_the_samples(start, tmp_path, damage):
    api = start()
    api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")
    start(no_workers=True)
    rows(tmp_path, f"UPDATE snapshots {damage}")
    assert "rebuild" in problem(start(no_workers=True).get("/readyz"), 503)
    assert start().names(portrait("hopper")) == ["Grace Hopper"]


@pytest.mark.one_process
def test_killing_the_service_at_any_moment_loses_no_enrollment_and_learns_none_twice(launch, tmp_path, start):
    moments, acknowledged, people = random.Random(0), {}, iter(range(1, 41))
    for _ in range(6):
        service = launch()
        killer = threading.Timer(moments.uniform(0.05, 0.8) + 5 * (not acknowledged), service.kill)
        killer.start()
        try:
            for _ in range(6):
                person = next(people)
                if (reply := service.api.offer(f"s{person}", *orl(person, 1, 2, 3))).is_success:
                    acknowledged[person] = reply.json()
                time.sleep(moments.uniform(0, 0.1))
        except httpx.TransportError:
            pass
        killer.join()

    api = start()
    assert acknowledged
    for person, enrollment in acknowledged.items():
        api.reached(enrollment, "optimized")
        assert api.get(f"/v1/people/{enrollment['person']['id']}").json()["samples"] == enrollment["accepted"]
        assert [f"s{person}"] in [api.names(photo) for photo in orl(person, 1, 2, 3)]
    api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")
    serials = [serial for (serial,) in rows(tmp_path, "SELECT serial FROM samples ORDER BY serial")]

    def known():
        with api.context.database.read() as connection:
            return [
                kind.load(connection, api.context.front_end.space).listing.serials.tolist()
                for kind in (ModelSnapshot, OptimizerState)
            ]

    until(lambda: known() == [serials, serials])


@pytest.mark.slow
def test_each_sample_reaches_the_swarm_once_across_restarts(start, monkeypatch):
    blocks, update = [], Evolution.update
    monkeypatch.setattr(Evolution, "update", lambda self, X, y: blocks.append(y.tolist()) or update(self, X, y))
    for person in (1, 2, 3):
        api = start()
        api.reached(api.enroll(f"s{person}", *orl(person, 1, 2)), "optimized")
    assert blocks == [[1, 1], [2, 2], [3, 3]]
