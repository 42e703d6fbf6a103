import io
from fractions import Fraction

import numpy as np
import pytest

from facelearn.pipeline.media import photos
from facelearn.pipeline.media.aspects import aspect_of, ratio_of
from facelearn.pipeline.media.clips import read_clip
from tests.support.pictures import clip
from tests.support.recordings import levels
from tests.support.uploads import LIMITS


@pytest.mark.parametrize("text", ["16:9", "16/9", "1920x1080", "1920 × 1080", "1.6:0.9", " 16 : 9 "])
def test_a_shape_is_read_as_people_write_it(text):
    assert ratio_of(text) == Fraction(16, 9)


@pytest.mark.parametrize("text", ["", "wide", "1.78", "16:9:1", "-16:9", "1e3:1e3", "16:0", "0:0", "4.1:1", "1:4.1"])
def test_what_is_no_shape_is_refused_with_the_reason(text):
    with pytest.raises(ValueError, match=r"such as 16:9|between 1:4 and 4:1"):
        ratio_of(text)


@pytest.mark.parametrize(
    ("ratio", "aspect"),
    [(1888 / 1080, "16:9"), (1.36, "4:3"), (1.25, "5:4"), (1080 / 1888, "9:16"), (9, "4:1"), (0.1, "1:4")],
)
def test_a_suggested_shape_has_small_numbers_and_can_be_set(ratio, aspect):
    assert aspect_of(ratio) == aspect
    assert ratio_of(aspect)


@pytest.mark.parametrize(
    ("aspect", "stored", "shape"),
    [
        ("4:3", {}, (48, 64)),
        ("4:3", {"pixel_aspect": Fraction(3)}, (48, 64)),
        ("1:2", {}, (64, 32)),
        ("2:3", {}, (48, 32)),
        ("3:4", {"rotation": 90}, (64, 48)),
        ("4:3", {"rotation": 180}, (48, 64)),
        ("4:1", {}, (48, 128)),
    ],
)
def test_a_clip_is_stretched_to_the_shape_in_which_it_is_shown_by_four_times_at_most(aspect, stored, shape):
    file = io.BytesIO(clip(levels(3, (32, 48)), **stored))
    assert next(read_clip(file, LIMITS, aspect=aspect)).shape[:2] == shape


def test_a_photo_is_stretched_but_never_into_a_huge_one(monkeypatch):
    photo = np.zeros((40, 40, 3), np.uint8)
    assert photos.reshaped(photo, "4:1").shape == (40, 160, 3)
    monkeypatch.setattr(photos, "HUGE", 100)
    assert photos.reshaped(photo, "4:1").shape == (20, 80, 3)
