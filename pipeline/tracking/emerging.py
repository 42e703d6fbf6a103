"""Recognizes a body that went behind somebody, when it comes out again as a new track.

This only spares the person a second visit with no face. It is too much of a guess to pass a name on.
"""

import math
from collections.abc import Sequence

from facelearn.pipeline.faces import Box
from facelearn.pipeline.tracking.body_search import head_of
from facelearn.pipeline.tracking.body_tracks import OTHER_CLOTHES, BodyTrack
from facelearn.pipeline.tracking.pairing import FACES_ACROSS
from facelearn.pipeline.tracking.tracks import AWAY, Track

FEW = 3
"""The most bodies that are not a crowd: the hidden one, the one in front, and the one that comes out."""
REACH = 3
"""How far from where it was hidden a body may come out, in its own widths."""


def find_the_hidden(tracks: Sequence[Track], min_face: int) -> None:
    """Mark the hidden tracks whose person has come out again.

    In a crowd only a face can show that, since any new body may be a newcomer.
    """
    is_crowd = sum(track.body is not None and track.body.confirmed for track in tracks) > FEW
    for track in tracks:
        if not (track.body and track.body.is_hidden) or track.has_come_out:
            continue
        # A face that was near enough to be found, and was not, does not turn up a moment later.
        was_too_far = track.body.widest < FACES_ACROSS * min_face
        if track.is_faceless and was_too_far and any(_shows_its_face(other, track.body) for other in tracks):
            track.has_come_out = True
        elif not is_crowd and (heir := next((each for each in tracks if _goes_on(each, track.body)), None)):
            track.has_come_out = heir.is_an_heir = True
            heir.has_shown_a_face, heir.is_given_up = track.has_shown_a_face, track.is_given_up
            heir.id, track.id, track.is_given_up = track.id, heir.id, False


def _shows_its_face(track: Track, hidden: BodyTrack) -> bool:
    if track.body is None or track.body.unlikeness(hidden.clothes) > OTHER_CLOTHES:
        return False
    return any(_follows(hidden, face.first_seen, face.first_box) for face in track.usable_faces)


def _goes_on(track: Track, hidden: BodyTrack) -> bool:
    """Whether this track is the hidden body, come out again and still without a face.

    Its clothes must match more closely than with a face, or it may be a second person.
    """
    body = track.body
    if body is None or body.is_lost or not track.is_faceless or track.is_an_heir or track.is_given_up:
        return False
    return body.unlikeness(hidden.clothes) < OTHER_CLOTHES / 2 and _follows(hidden, body.first_seen, head_of(body.box))


def _follows(hidden: BodyTrack, first_seen: float, head: Box) -> bool:
    """Whether somebody who was first seen at this time, with their head in this box, could be the hidden body."""
    is_near = math.dist(head.center, head_of(hidden.box).center) < REACH * hidden.widest
    return is_near and first_seen > hidden.last_seen - AWAY
