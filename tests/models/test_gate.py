import numpy as np
import pytest

from facelearn.models.gate import Calibration, Gate

CALIBRATION = Calibration(
    floor=0.5,
    growth=0.02,
    usual=0.1,
    margin=0.05,
    sample_discount=0.1,
    frame_allowance=0.1,
    caution=0.1,
    spread=0.1,
    reach=0.1,
)
AXES = np.eye(64, dtype=np.float32)


def face(*cosines, rest=63):
    """A unit vector with these cosines to the first axes."""
    return np.float32(cosines) @ AXES[: len(cosines)] + (1 - sum(c * c for c in cosines)) ** 0.5 * AXES[rest]


def gate(people):
    return Gate(CALIBRATION, AXES[:people], np.arange(people))


def passes(gate, vector):
    return gate.people[gate.scores(vector[None])[0] >= 0.5].tolist()


def test_the_score_rises_with_the_cosine_and_is_one_half_at_the_threshold():
    scores = gate(1).scores(np.array([face(cosine) for cosine in (-1, 0.2, 0.5, 0.6, 1)]))[:, 0]
    assert (np.diff(scores) > 0).all()
    assert 0 <= scores[0] < scores[-1] <= 1
    assert scores[2:4] == pytest.approx([0.5, 0.73], abs=0.005)


def test_the_threshold_rises_with_the_number_of_people():
    assert passes(gate(1), face(0.55)) == [0]
    assert passes(gate(32), face(0.55)) == []
    assert passes(gate(32), face(0.65)) == [0]


def test_a_face_that_resembles_everybody_needs_more():
    assert passes(gate(4), face(0.58, 0.1, 0.1, 0.1)) == [0]
    assert passes(gate(4), face(0.58, 0.4, 0.4, 0.4)) == []


def test_resembling_nobody_else_does_not_lower_the_threshold():
    assert passes(gate(4), face(0.52, -0.4, -0.4, -0.4)) == []


def test_a_face_between_two_people_is_neither():
    assert passes(gate(2), face(0.71, 0.69)) == []


def test_one_unusual_sample_still_names_its_person():
    vectors = np.array([AXES[0]] * 20 + [AXES[1], AXES[2]])
    assert passes(Gate(CALIBRATION, vectors, np.array([900] * 21 + [7])), face(0, 0.8)) == [900]


def test_frames_that_fall_just_short_pass_together():
    frames = np.array([face(0.45, rest=rest) for rest in range(50, 55)])
    assert gate(1).scores(frames).max() < 0.5 < gate(1).track_scores(frames, np.ones(5, np.float32))[0]


def test_doubt_about_the_frames_raises_the_threshold():
    frames, weights = np.array([face(0.55)] * 3), np.ones(3, np.float32)
    assert gate(1).track_scores(frames, weights, doubt=1)[0] < 0.5 < gate(1).track_scores(frames, weights)[0]


def test_vectors_and_labels_must_pair_up():
    with pytest.raises(ValueError, match="not 2 for 3"):
        Gate(CALIBRATION, AXES[:3], np.arange(2))
