"""Whether a shot that no longer resembles its track is still the same person."""

import weakref

import numpy as np
import pytest

from facelearn.pipeline.images import Picture
from facelearn.pipeline.shots.shots import Shot
from facelearn.pipeline.tracking.chains import Chain
from tests.support.stage import Actor, picture


@pytest.mark.parametrize(
    ("then", "resemblance", "quality", "is_same"),
    [
        ("hopper", 0.3, 0.8, True),
        ("collins", 0.3, 0.8, False),
        ("hopper", 0.2, 0.8, False),
        ("hopper", 0.3, 0.1, False),
    ],
)
def test_the_two_ends_of_the_weakest_link_decide(classic, then, resemblance, quality, is_same):
    pictures = [Picture.of(picture(Actor(300, face=face))) for face in ("hopper", "hopper", then, then)]
    (face,) = classic.detect(pictures[0].image, min_size=48)
    chain = Chain(pictures[0], face.box)
    for each in pictures[1:-1]:
        chain.extend(each, face.box)
    taken = Shot.take(classic, pictures[-1].image, face)
    shot = Shot(taken.crop, taken.vector, quality)
    assert chain.leads_to(classic, pictures[-1], face.box, shot, resemblance) == is_same


@pytest.mark.parametrize(("was", "is_same"), [("hopper", True), ("collins", False)])
def test_the_frame_of_a_shot_is_let_go_and_its_reading_stands_for_it(classic, was, is_same):
    first, second, other = (Picture.of(picture(Actor(300, face=face))) for face in ("hopper", "hopper", was))
    (face,) = classic.detect(first.image, min_size=48)
    chain = Chain(first, face.box)
    chain.extend(first, face.box, Shot.take(classic, other.image, face))
    first = weakref.ref(first)
    assert first() is None
    assert chain.leads_to(classic, second, face.box, Shot.take(classic, second.image, face), 0.3) == is_same


def test_a_cut_breaks_the_tie_and_a_step_does_not(classic):
    first = Picture.of(picture(Actor(300, face="hopper")))
    (face,) = classic.detect(first.image, min_size=48)
    stepped = Picture.of(picture(Actor(310, face="hopper"))).luma
    noise = np.random.default_rng(0).integers(0, 255, stepped.shape, np.uint8)
    ties = [Chain(first, face.box).tie_to(luma, face.box.moved(10, 0)) for luma in (stepped, noise)]
    assert ties == ["firm", "broken"]
