"""Which tracks make one visit, on invented tracks and decisions."""

import random
from itertools import count, pairwise

import numpy as np
import pytest
from sqlalchemy import select

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognizer import Decision
from facelearn.pipeline.shots import Crop
from facelearn.pipeline.watcher import Sighting
from facelearn.service.store import people, schema
from facelearn.service.visits import VisitLog

SPOT = Box(100, 100, 80, 80)


class History:
    def __init__(self, connection, space):
        self.connection, self.log, self.sequence = connection, VisitLog(connection, "door", space, 30), count()

    def see(self, track, span, label=None, *, look=0, score=0.9, frames=10, quality=0.8, ended=False):
        vectors = np.eye(self.log.space.dimensions, dtype=np.float32)[[look] * frames]
        sighting = Sighting(track, *span, ended, SPOT, vectors, [quality] * frames, [Crop(track.encode(), SPOT)])
        self.log.record(next(self.sequence), sighting, Decision(label, score if label else 0.2, label))

    @property
    def rows(self):
        return self.connection.execute(select(schema.recognitions).order_by(schema.recognitions.c.first_seen)).all()

    @property
    def visits(self):
        return [(row.label, row.first_seen, row.last_seen) for row in self.rows]


@pytest.fixture
def history(database, classic):
    with database.write() as connection:
        assert [people.add(connection, name) for name in "AB"] == [1, 2]
        yield History(connection, classic.space)


def test_a_weak_name_is_withdrawn_and_a_settled_one_is_kept(history):
    history.see("weak", (0, 1), 1, score=0.55)
    history.see("weak", (0, 2))
    history.see("settled", (100, 101), 1)
    history.see("settled", (100, 102))
    assert history.visits == [(None, 0, 2), (1, 100, 102)]


def test_a_few_lucky_frames_do_not_name_a_strangers_visit_but_full_evidence_does(history):
    history.see("long", (0, 60))
    history.see("lucky", (62, 63), 1, frames=3, ended=True)
    assert history.visits == [(None, 0, 63)]
    history.see("clear", (70, 72), 1)
    assert history.visits == [(1, 0, 72)]


def test_a_nameless_visit_that_gets_a_name_joins_that_persons_visit(history):
    history.see("frontal", (0, 5), 1)
    history.see("turned", (10, 15), look=1)
    assert len(history.visits) == 2
    history.see("turning back", (20, 25), 1, look=1)
    assert history.visits == [(1, 0, 25)]


def test_a_track_that_turns_out_to_be_somebody_else_leaves_with_its_crop(history):
    history.see("first", (0, 5), 1)
    history.see("second", (10, 11), 1, score=0.55, look=1)
    history.see("second", (10, 15), 2, look=1)
    assert history.visits == [(1, 0, 5), (2, 10, 15)]
    assert [row.crop_bytes for row in history.rows] == [len("first"), len("second")]


def test_a_poor_glimpse_where_somebody_sits_is_no_stranger_but_a_good_look_is(history):
    history.see("sitting", (0, 5), 1)
    history.see("glimpse", (6, 7), look=1, quality=0.3, ended=True)
    assert history.visits == [(1, 0, 5)]
    history.see("stranger", (8, 10), look=1)
    assert history.visits == [(1, 0, 5), (None, 8, 10)]


def test_whatever_happens_scores_agree_with_names_and_a_person_has_one_visit_at_a_time(history):
    chance, time = random.Random(0), 0
    for track in range(150):
        first = time = time + chance.choice([1, 1, 5, 40])
        look = chance.randrange(4)
        for _ in range(chance.randint(1, 4)):
            time += 1
            details = {"look": look, "score": chance.choice([0.55, 0.9]), "frames": chance.choice([3, 10])}
            history.see(str(track), (first, time), chance.choice([None, None, 1, 2]), **details)
    assert all((row.label is not None) == (row.score >= 0.5) for row in history.rows)
    for label in (1, 2):
        own = [visit for visit in history.visits if visit[0] == label]
        assert len(own) > 5
        assert all(later[1] - earlier[2] > 30 for earlier, later in pairwise(own))
