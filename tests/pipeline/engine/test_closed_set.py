"""The library, where everybody is enrolled."""

import io

import pytest

import facelearn
from tests.support.datasets import collins, hopper
from tests.support.pictures import clip, frames, portrait, saved, side_by_side


@pytest.fixture
def gallery():
    gallery = facelearn.Gallery("classic")
    gallery.enroll("Grace", portrait("hopper"))
    return gallery


def said(matches):
    return [(match.name, match.verified, match.reason) for match in matches]


def test_a_photo_s_face_gets_a_marked_name_unless_another_face_has_it(gallery):
    (match,) = gallery.recognize(portrait("collins"), closed_set=True)
    _, name, score = match
    assert (name, score, match.candidates, match.as_dict()["verified"]) == ("Grace", 0.5, [], False)
    assert (match.reason, "unverified" in match._repr_html_()) == (None, True)
    assert said(gallery.recognize(portrait("collins"))) == [(None, None, "stranger")]
    both = saved(side_by_side(hopper(), collins()))
    assert said(gallery.recognize(both, closed_set=True)) == [("Grace", True, None), (None, None, "stranger")]


@pytest.mark.slow
def test_a_watcher_and_a_scan_mark_the_name_too(gallery):
    watcher, images = gallery.watch(bgr=True, closed_set=True), frames("collins")[:14]
    seen = [said(watcher.see(image, n / 10)) for n, image in enumerate(images)]
    assert seen[2:] == [[("Grace", False, None)]] * 12
    for (visit,) in (watcher.close(), gallery.scan(io.BytesIO(clip(images)), closed_set=True)):
        name, _, _, score = visit
        assert (name, score, visit.as_dict()["verified"], visit.reason) == ("Grace", 0.5, False, None)
        assert "verified=False" in repr(visit)
