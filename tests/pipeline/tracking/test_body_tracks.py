"""Following bodies and pairing them with faces, on invented boxes."""

from dataclasses import replace

import numpy as np
import pytest

from facelearn.pipeline.faces import Box
from facelearn.pipeline.tracking.body_tracks import BodyTracker, Sighting
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.pairing import pair
from facelearn.pipeline.tracking.tracks import Track


def at(x, *, y=20, width=160, height=400, clothes=0.0):
    return Sighting(Box(x, y, width, height), 0.9, np.full(3, clothes, np.float32), stirs=True)


def tracker_of(*sightings):
    """They have been seen in the first four looks, 0.2 s apart."""
    tracker = BodyTracker()
    for look in range(4):
        tracker.update(0.2 * look, sightings)
    return tracker


def face_at(x, y=30):
    return FaceTrack(Box(x, y, 50, 50), 0, 0.6)


@pytest.mark.parametrize(("left", "right", "kept"), [(110, 240, 2), (175, 185, 0)], ids=["apart", "in one spot"])
def test_bodies_that_could_have_been_swapped_both_get_a_new_id(left, right, kept):
    tracker = tracker_of(at(100), at(250))
    before = {track.id for track in tracker.tracks}
    tracker.update(0.8, [at(left), at(right)])
    assert (len(tracker.tracks), len(before & {track.id for track in tracker.tracks})) == (2, kept)


def test_other_clothes_in_a_body_s_place_get_a_new_id():
    tracker = tracker_of(at(100))
    before = tracker.tracks[0].id
    tracker.update(0.8, [at(100, clothes=0.3)])
    assert [track.id == before for track in tracker.tracks] == [False]


@pytest.mark.parametrize(("second", "bodies"), [(at(110, width=140, height=200), 1), (at(110, y=150, height=250), 2)])
def test_a_second_box_with_the_same_head_is_the_same_body(second, bodies):
    assert len(tracker_of(at(100), second).tracks) == bodies


@pytest.mark.parametrize(
    ("face", "is_paired"), [(face_at(155), True), (face_at(300), False), (face_at(155, 200), False)]
)
def test_a_face_is_paired_only_with_a_body_whose_head_it_fits(face, is_paired):
    tracks, (body,) = [Track([face])], tracker_of(at(100)).tracks
    pair(tracks, [face], [body], 0.6)
    assert [track.faces for track in tracks if track.body] == [[face] if is_paired else []]


def test_a_lost_body_takes_no_face():
    tracker, face = tracker_of(at(100)), face_at(155)
    tracker.update(0.8, [])
    pair(tracks := [Track([face])], [face], tracker.tracks, 0.8)
    assert [(track.faces, track.body is None) for track in tracks] == [([face], True), ([], False)]


def test_a_body_that_strays_to_another_face_takes_nothing_of_the_first_along():
    first, second, tracker = face_at(155), face_at(255), tracker_of(at(100))
    pair(tracks := [Track([first]), Track([second])], [first, second], tracker.tracks, 0.6)
    before = tracker.tracks[0].id
    tracker.tracks[0].box = at(200).box
    pair(tracks, [first, second], tracker.tracks, 0.6)
    assert [(track.faces, track.body_id == before) for track in tracks] == [([second], False), ([first], True)]


def test_a_doubtful_box_only_continues_a_body_that_no_sure_one_does():
    tracker, doubtful = tracker_of(at(100)), replace(at(160), confidence=0.4)
    assert list(tracker.update(0.8, [sure := at(100), doubtful]).values()) == [sure]
    assert list(tracker.update(1, [doubtful]).values()) == [doubtful]
    assert BodyTracker().update(0, [doubtful]) == {}


def test_a_body_with_a_new_id_is_parted_from_its_face():
    tracks, (body,) = [Track([face := face_at(155)])], tracker_of(at(100)).tracks
    pair(tracks, [face], [body], 0.6)
    before = body.id
    body.renew()
    pair(tracks, [], [body], 0.8)
    assert [(track.faces, track.body_id) for track in tracks] == [([], body.id), ([face], before)]


@pytest.mark.parametrize(("missed", "visibility"), [(1, "in_view"), (2, "left")])
def test_a_slow_camera_has_lost_nobody_after_one_frame(missed, visibility):
    (face := face_at(155)).missed = missed
    assert Track([face]).visibility(5) == visibility
