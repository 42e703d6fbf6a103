"""Decides which face is on which body.

A face is followed more surely than a body, so in doubt the body is parted from the face.
"""

import math
from collections.abc import Sequence

from facelearn.pipeline.faces import Box
from facelearn.pipeline.tracking.body_tracks import BodyTrack
from facelearn.pipeline.tracking.face_tracks import FaceTrack
from facelearn.pipeline.tracking.tracks import AWAY, Track

FACES_ACROSS = 3.5
"""A body is about this many faces wide."""


def pair(tracks: list[Track], faces: Sequence[FaceTrack], bodies: Sequence[BodyTrack], time: float) -> None:
    """Gives each body a track, and joins that to the track of the face on it."""
    for track in list(tracks):
        if track.body and track.body.id != track.body_id:
            _part(tracks, track)
    tracks += [Track(body=body, body_id=body.id) for body in bodies if all(each.body is not body for each in tracks)]
    pairs = [
        (face.missed, _track_of(tracks, face).body is not body, misfit(face.box, body.box), face, body)
        for face in faces
        for body in bodies
        if time - face.last_seen < AWAY and not body.is_lost
    ]
    taken: set[FaceTrack | BodyTrack] = set()
    for _, is_new, off, face, body in sorted(pairs, key=lambda pair: pair[:3]):
        if off <= 1 and taken.isdisjoint((face, body)):
            taken |= {face, body}
            if is_new and not (face.missed and _track_of(tracks, face).body):
                _join(tracks, face, body)


def misfit(face: Box, body: Box) -> float:
    """How far a face is from where this body's face would be. Up to a value of 1, the face may belong to the body."""
    if not body.width / (2 * FACES_ACROSS) <= face.width <= 1.1 * body.width:
        return math.inf
    across = abs(face.center[0] - body.center[0]) / (body.width / 2)
    down = abs(face.y - body.y - 0.3 * face.height) / (0.9 * face.height)
    return (across + down) / 2 if max(across, down) <= 1 else math.inf


def _track_of(tracks: Sequence[Track], seen: FaceTrack | BodyTrack) -> Track:
    return next(track for track in tracks if seen is track.body or seen in track.faces)


def _join(tracks: list[Track], face: FaceTrack, body: BodyTrack) -> None:
    if former := _track_of(tracks, face).body:
        former.renew()
        _part(tracks, _track_of(tracks, former))
    track = _track_of(tracks, body)
    if any(not other.missed for other in track.faces):  # It has strayed from a face that is still in view.
        body.renew()
        _part(tracks, track)
    own = _track_of(tracks, face)
    track.faces = sorted(track.faces + own.faces, key=lambda each: each.first_seen)
    tracks.remove(own)


def _part(tracks: list[Track], track: Track) -> None:
    """Move a body's faces to a track of their own, so that the body carries no name on."""
    assert track.body
    if track.faces:
        tracks.append(Track(track.faces, body_id=track.body_id, body_seen_at=track.body_seen_at))
    track.faces, track.body_id = [], track.body.id
