"""A gallery of more people than the ensemble and the swarm know."""

import time

import pytest

from facelearn.models.projection import unit
from facelearn.service.gallery.enrollees import Enrollee
from facelearn.service.gallery.enrolling import enroll
from facelearn.service.learning import checkpointing, cohort
from facelearn.service.learning.optimizer import OptimizerState
from facelearn.service.model import snapshot
from facelearn.service.model.current import CurrentModel
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.store import checkpoints, enrollments, samples, snapshots
from tests.support.crowds import enroll_crowd, face_of, stored_face, submission
from tests.support.waiting import until


@pytest.fixture
def api(either_store, start, monkeypatch):
    for module in (snapshot, cohort):
        monkeypatch.setattr(module, "MOST_PEOPLE", 5)
    api = start()
    enroll_crowd(api.context, range(1, 21))
    until(lambda: read(api, lambda c: len(enrollments.with_status(c, "optimized"))) == 20)
    return api


def read(api, query):
    with api.context.database.read() as connection:
        return query(connection)


def known(api, kind):
    return set(read(api, lambda c: kind.load(c, api.context.front_end.space)).listing.labels.tolist())


def named(api, *faces, model=None):
    recognizer = read(api, (model or api.context.model).current).recognizer
    return [recognizer.identify([face])[0].label for face in faces]


def test_the_learners_know_the_latest_and_whom_they_resemble_and_everybody_is_named(api):
    context = api.context
    assert known(api, ModelSnapshot) == set(range(16, 21))
    assert named(api, *(face_of(context, seed, 9) for seed in range(1, 23))) == [*range(1, 21), None, None]
    cousin = unit(face_of(context, 3) + 1.2 * face_of(context, 99))
    api.reached(vars(enroll(context, Enrollee.called(context, "Cousin"), [submission(cousin)])), "optimized")
    assert known(api, ModelSnapshot) == {21, 3, 20, 19, 18}
    until(lambda: known(api, OptimizerState) == {21, 3, 20, 19, 18})
    assert named(api, cousin, face_of(context, 3, 9)) == [21, 3]


def test_a_change_to_somebody_else_reads_only_them_and_writes_no_snapshot(api, monkeypatch):
    until(lambda: known(api, OptimizerState))
    other = CurrentModel(api.context.front_end.space, 0)  # As another process has.
    faces = [face_of(api.context, seed, 9) for seed in (1, 2, 3)]
    assert named(api, *faces, model=other) == [1, 2, 3]
    versions, table, asked = lambda c: [snapshots.version(c, kind) for kind in ("serving", "swarm")], samples.table, []
    before = read(api, versions)
    monkeypatch.setattr(
        samples, "table", lambda c, space, labels, **how: asked.extend(labels) or table(c, space, labels, **how)
    )
    first, second = (api.items("/v1/people", name=f"person {n}")[0]["id"] for n in (1, 2))
    api.delete(f"/v1/people/{first}")
    api.patch(f"/v1/people/{second}", json={"name": "Renamed"})
    assert named(api, *faces, model=other) == [None, 2, 3]
    until(
        lambda: read(
            api,
            lambda c: snapshots.header(c, "serving", api.context.front_end.space.id).revision == snapshots.revision(c),
        )
    )
    assert (set(asked), read(api, versions)) == ({1, 2}, before)


def test_two_who_come_close_are_told_apart_though_the_ensemble_knows_neither(api):
    context = api.context
    cousin = unit(face_of(context, 3) + 1.2 * face_of(context, 99))
    api.reached(vars(enroll(context, Enrollee.called(context, "Cousin"), [submission(cousin)])), "optimized")
    enroll_crowd(context, range(30, 36))
    until(lambda: not known(api, ModelSnapshot) & {3, 21})
    assert read(api, context.model.current).recognizer.close_to(cousin) == [3, 21]
    assert named(api, cousin, face_of(context, 3, 9)) == [21, 3]


def test_a_start_reads_checkpoints_and_none_outlives_a_sample(api, monkeypatch):
    monkeypatch.setattr(checkpoints, "LABELS_EACH", 8)
    monkeypatch.setattr(checkpointing, "EVERY", 0)
    space, table, asked = api.context.front_end.space, samples.table, []

    def packed():
        return read(
            api, lambda c: {label for _, own in checkpoints.every(c, space.id) for label in own.labels.tolist()}
        )

    until(lambda: packed() == set(range(1, 16)))
    monkeypatch.setattr(checkpointing, "EVERY", 1e9)
    (first,), (ninth,) = (api.items("/v1/people", name=f"person {n}") for n in (1, 9))
    api.delete(f"/v1/people/{first['id']}")
    assert packed() == set(range(8, 16))
    monkeypatch.setattr(
        samples, "table", lambda c, space, labels, **how: asked.extend(labels) or table(c, space, labels, **how)
    )
    faces = [face_of(api.context, seed, 9) for seed in range(1, 21)]
    assert named(api, *faces, model=CurrentModel(space, 0)) == [None, *range(2, 21)]
    assert set(asked).isdisjoint(range(8, 16))
    api.delete(f"/v1/samples/{api.items('/v1/people/' + ninth['id'] + '/samples')[0]['id']}")
    assert packed() == set()

    monkeypatch.setattr(checkpointing, "EVERY", 0)
    until(lambda: packed() == set(range(2, 16)))
    monkeypatch.setattr(checkpointing, "EVERY", 1e9)
    api.patch(f"/v1/people/{ninth['id']}", json={"active": False})
    assert packed() == set(range(2, 8))
    assert named(api, *faces[7:10], model=CurrentModel(space, 0)) == [8, None, 10]


@pytest.mark.slow
def test_a_correction_holds_against_somebody_who_is_loaded_from_a_checkpoint(api, monkeypatch):
    context, space = api.context, api.context.front_end.space
    denied = unit(face_of(context, 3, 9) + 0.8 * face_of(context, 99))
    assert named(api, denied) == [3]
    api.correct(stored_face(context, 3, time.time() - 60, label=3, vector=denied), "stranger")
    monkeypatch.setattr(checkpoints, "LABELS_EACH", 8)
    monkeypatch.setattr(checkpointing, "EVERY", 0)
    until(lambda: any(3 in own.labels for _, own in read(api, lambda c: list(checkpoints.every(c, space.id)))))
    assert named(api, denied, face_of(context, 3, 9), model=CurrentModel(space, 0)) == [None, 3]
