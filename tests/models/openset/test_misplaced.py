from types import SimpleNamespace

import numpy as np
import pytest

from facelearn.models.openset.looks import Candidates
from facelearn.models.openset.misplaced import agreement, misplaced
from facelearn.models.projection import unit
from tests.support.likenesses import Faces, table_of

CALIBRATION = SimpleNamespace(floor=0.5, margin=0.05)


@pytest.fixture
def faces():
    return Faces()


def candidates_of(*people, qualities=None):
    table = table_of(dict(enumerate(people)), qualities)
    return Candidates.of(table.vectors, table.labels, table.qualities)


def found(*people, qualities=None):
    """By the row of each misplaced sample, whose it is."""
    candidates = candidates_of(*people, qualities=qualities)
    belongs = misplaced(candidates.samples, candidates.means, CALIBRATION)
    return {int(row): int(belongs[row]) for row in np.flatnonzero(belongs >= 0)}


@pytest.mark.parametrize("own", [1, 2, 5])
@pytest.mark.parametrize("theirs", [1, 5])
def test_a_photo_in_the_wrong_folder_belongs_to_the_person_it_shows(faces, own, theirs):
    a, b, c = faces.new(), faces.new(), faces.new()
    people = faces.photos(c, 3), faces.photos(a, own) + faces.photos(b, 1), faces.photos(b, theirs)
    assert found(*people) == {3 + own: 2}
    assert found(people[0], people[1][:-1], people[2]) == {}


@pytest.mark.parametrize("frames", [2, 4, 24])
def test_the_frames_of_a_clip_do_not_vouch_for_each_other(faces, frames):
    a, b = faces.new(), faces.new()
    clip = faces.photos(faces.like((b, 0.85)), frames, 0.97)
    assert found(faces.photos(a, 4) + clip, faces.photos(b, 5)) == dict.fromkeys(range(4, 4 + frames), 1)


def test_photos_of_two_others_and_a_swap_are_all_found(faces):
    a, b, c = (faces.photos(faces.new(), 5) for _ in range(3))
    assert found([*a[:4], b[4], c[4]], [*b[:4], a[4]], c[:4]) == {4: 1, 5: 2, 10: 0}


def test_another_look_stays_unless_it_is_like_somebody_else(faces):
    a, b = faces.new(), faces.new()
    own = faces.photos(a, 4)
    assert found([*own, faces.like((b, 0.48))], [b]) == {}
    assert found([*own, faces.like((b, 0.52))], [b]) == {4: 1}
    assert found([*own, faces.new()]) == {}


def test_a_poor_sample_must_come_closer(faces):
    a, b = faces.new(), faces.new()
    own, qualities = faces.photos(a, 4), [1, 1, 1, 1, 0.5, 1]
    assert found([*own, faces.like((b, 0.58))], [b], qualities=qualities) == {}
    assert found([*own, faces.like((b, 0.62))], [b], qualities=qualities) == {4: 1}


def test_a_face_that_is_like_several_people_belongs_to_none_of_them(faces):
    a, b, c = faces.new(), faces.new(), faces.new()
    own = faces.photos(a, 4)
    assert found([*own, faces.like((b, 0.62), (c, 0.54))], [b], [c]) == {}
    assert found([*own, faces.like((b, 0.62), (c, 0.5))], [b], [c]) == {4: 1}


def test_a_face_between_its_person_and_another_stays(faces):
    a, b = faces.new(), faces.new()
    assert found([a, a, faces.like((a, 0.42), (b, 0.6))], [b]) == {}
    assert found([a, a, faces.like((a, 0.38), (b, 0.6))], [b]) == {2: 1}


def test_a_sample_that_agrees_with_its_persons_others_stays(faces):
    a, b = faces.new(), faces.new()
    assert found([a, a, a, faces.like((a, 0.52), (b, 0.8))], [b]) == {}
    assert found([a, a, a, faces.like((a, 0.48), (b, 0.8))], [b]) == {3: 1}


def test_somebody_with_one_odd_photo_does_not_lose_the_others_to_a_sibling(faces):
    sibling, odd = faces.new(), faces.new()
    assert found([odd, *faces.photos(faces.like((sibling, 0.75)), 4, 0.9)], [sibling]) == {}
    assert list(found([odd, *faces.photos(faces.like((sibling, 0.8)), 4, 0.9)], [sibling])) == [1, 2, 3, 4]


def test_one_face_under_two_names_is_not_misplaced(faces):
    a = faces.new()
    assert found(faces.photos(a, 3), faces.photos(a, 3)) == {}
    assert found([faces.like((a, 0.75)), faces.like((a, 0.58))], [a], qualities=[1, 0.5, 1]) == {}


def test_everybody_keeps_a_sample():
    rng, flagged = np.random.default_rng(0), 0
    for _ in range(100):
        identities = unit(rng.normal(size=(4, 32)))
        drawn = (identities[rng.integers(4, size=rng.integers(1, 4))] for _ in range(4))
        candidates = candidates_of(*(unit(own + rng.normal(0, 0.08, own.shape)) for own in drawn))
        belongs = misplaced(candidates.samples, candidates.means, CALIBRATION)
        owners = np.arange(4).repeat(candidates.samples.counts)
        assert set(owners[belongs < 0]) == {0, 1, 2, 3}
        assert (belongs != owners).all()
        flagged += (belongs >= 0).sum()
    assert flagged > 20


def test_agreement_is_the_mean_cosine_to_the_other_samples(faces):
    a = faces.new()
    candidates = candidates_of([faces.new()], [a, faces.like((a, 0.8)), faces.like((a, 0.5))])
    assert agreement(candidates.samples, candidates.means) == pytest.approx([1, 0.65, 0.6, 0.45], abs=1e-5)
