import io
from dataclasses import replace
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from facelearn.models.amcs.ensemble import Ensemble
from facelearn.models.isvm_learnpp.fusion import Fusion
from facelearn.models.openset.crowding import Crowding
from facelearn.models.projection import unit
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.recognition.decisions import Decision
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.shots.quality import USABLE
from tests.support.datasets import collins, hopper

ADA, BOB, STRANGER = unit(np.random.default_rng(0).normal(size=(3, 256)))


@pytest.fixture(scope="module")
def classic():
    return load_front_end("classic")


def enrolled(front_end, vectors, labels):
    space, vectors = front_end.space, np.array(vectors)
    return Recognizer.of(space, Ensemble().partial_fit(space.learner_input(vectors), labels), vectors, labels)


@pytest.fixture
def recognizer(classic):
    return enrolled(classic, [ADA, BOB], [70, 3])


def test_an_empty_gallery_knows_nobody(classic):
    recognizer = Recognizer.of(classic.space, Ensemble(), np.empty((0, 0)), [])
    for decision in (*recognizer.identify([ADA]), recognizer.decide([ADA] * 3, [1, 1, 1])):
        assert (decision.label, decision.score, decision.nearest) == (None, 0.0, None)
    assert recognizer.resembles([ADA], besides=None) == []


def test_a_photo_without_faces_has_no_decisions(recognizer):
    assert recognizer.identify([]) == []


def test_there_is_a_name_exactly_from_a_score_of_one_half(recognizer):
    decisions = [recognizer.identify([unit(share * ADA + STRANGER)])[0] for share in np.linspace(0.3, 1.5, 40)]
    assert {(one.label, one.score >= 0.5, one.nearest) for one in decisions} == {(70, True, 70), (None, False, 70)}


def test_only_the_closer_of_two_faces_gets_the_name(recognizer):
    decisions = recognizer.identify([unit(2 * ADA + STRANGER), ADA, BOB, STRANGER])
    assert [decision.label for decision in decisions] == [None, 70, 3, None]
    assert decisions[0].score < 0.5
    assert decisions[0].nearest == 70


class Answering:
    """A learner that gives these answers, whatever the faces."""

    def __init__(self, *answers):
        self.answers = answers

    def predict(self, X, among):
        self.shortlist = among.tolist()
        return np.resize(self.answers, len(X))


RIVALS, CONTESTED = [ADA, BOB, STRANGER], unit(ADA + 0.6 * BOB)


@pytest.mark.parametrize(("answer", "label"), [(70, 70), (3, None)])
def test_the_learner_names_among_the_shortlist_and_the_gate_verifies_its_name(classic, answer, label):
    recognizer = Recognizer.of(classic.space, learner := Answering(answer), RIVALS, [70, 3, 5])
    for decision in (*recognizer.identify([CONTESTED]), recognizer.decide([CONTESTED] * 3, [1, 1, 1])):
        assert (decision.label, decision.nearest, decision.score >= 0.5) == (label, 70, label is not None)
    assert learner.shortlist == [3, 70]


def test_a_shortlist_of_one_leaves_the_learner_no_choice(classic):
    assert Recognizer.of(classic.space, Answering(3), RIVALS, [70, 3, 5]).identify([ADA])[0].label == 70


@pytest.mark.parametrize("answers", [(70, 3, 3), (3, 3, 70)], ids=["mean", "frame"])
def test_the_learners_consent_to_the_mean_or_to_one_frame_is_enough(classic, answers):
    recognizer = Recognizer.of(classic.space, Answering(*answers), RIVALS, [70, 3, 5])
    assert recognizer.decide([CONTESTED] * 2, [1, 1]).label == 70


@pytest.mark.parametrize("learner", [Ensemble, Fusion])
def test_a_learner_answers_with_the_likest_of_those_it_may_choose_from(classic, learner):
    rows = classic.space.learner_input(np.array([*RIVALS, CONTESTED]))
    taught = learner().partial_fit(rows[:3], [70, 3, 5])
    answers = [taught.predict(rows[3:], among and np.array(among))[0] for among in (None, [3, 5], [5])]
    assert answers == [70, 3, 5]


def test_a_name_refused_on_the_very_threshold_scores_below_it():
    assert Decision(70, 0.5, 70).refused().score < 0.5


@pytest.mark.parametrize("others", [1, 2, 15])
def test_one_lucky_frame_names_nobody_and_a_majority_does(recognizer, others):
    assert recognizer.decide([ADA] + [STRANGER] * others, [1.0] + [0.3] * others).label is None
    assert recognizer.decide([ADA] * (others + 1) + [STRANGER] * others, [1.0] * (2 * others + 1)).label == 70


def like(person, space, excess):
    """A face so far past the threshold of a gallery of one photo."""
    cosine = space.calibration.floor + excess
    return cosine * person + (1 - cosine**2) ** 0.5 * unit(STRANGER - (STRANGER @ person) * person)


def test_poor_frames_need_a_closer_match_unless_a_good_one_outweighs_them(classic):
    recognizer = enrolled(classic, [ADA], [70])
    near, sure = ([like(ADA, classic.space, share * classic.space.calibration.caution)] * 5 for share in (0.1, 1.1))
    assert recognizer.decide(near, [USABLE + 0.001] * 5).label is None
    assert recognizer.decide(near, [USABLE + 0.001] * 4 + [0.8]).label == 70
    assert recognizer.decide(sure, [USABLE + 0.001] * 5).label == 70


def test_strictness_and_impostors_reach_the_gate(classic):
    face = like(ADA, classic.space, classic.space.calibration.reach / 2)
    options = [{}, {"strictness": 1}, {"impostors": {70: [face]}}]
    recognizers = [replace(Recognizer.of(classic.space, Answering(70), [ADA], [70]), **each) for each in options]
    assert [recognizer.identify([face])[0].label for recognizer in recognizers] == [70, None, None]
    with pytest.raises(ValueError, match=r"strictness .* not 1\.5"):
        Recognizer.of(classic.space, Answering(70), [ADA], [70], strictness=1.5)


def test_samples_resemble_somebody_together_more_easily_than_one_among_many(classic):
    recognizer, close = enrolled(classic, [ADA], [70]), like(ADA, classic.space, 0.02)
    assert recognizer.resembles([close] * 3, besides=None) == [70]
    assert recognizer.resembles([close] + [STRANGER] * 9, besides=None) == []


def test_a_face_could_be_somebodys_if_it_is_close_to_their_threshold_and_to_no_other(classic, recognizer):
    faces = np.array([ADA, like(ADA, classic.space, -0.05), STRANGER, BOB, unit(ADA + BOB)], np.float32)
    assert recognizer.could_be(70, faces).tolist() == [True, True, False, False, False]
    assert not recognizer.could_be(99, faces).any()


def test_a_few_bad_frames_do_not_cost_the_name(recognizer):
    assert recognizer.decide([ADA] * 5 + [STRANGER] * 2, [0.7] * 7).label == 70


def test_unusable_frames_are_no_evidence_either_way(recognizer):
    assert recognizer.decide([ADA] * 3 + [STRANGER] * 9, [0.7] * 3 + [0.1] * 9).label == 70
    assert recognizer.decide([ADA] * 3, [0.1] * 3).label is None
    assert recognizer.decide([ADA] * 3, [0.9, 0.1, 0.1]).label is None


def test_two_people_with_the_same_sample_are_unknown_and_resemble_each_other(classic):
    twins = enrolled(classic, [ADA, ADA, BOB], [1, 2, 3])
    assert [decision.label for decision in twins.identify([ADA, BOB])] == [None, 3]
    assert twins.decide([ADA] * 3, [1, 1, 1]).label is None
    assert twins.resembles([ADA], besides=2) == [1]


def test_new_samples_resemble_only_somebody_else(recognizer):
    assert recognizer.resembles([ADA], besides=None) == [70]
    assert recognizer.resembles([ADA], besides=70) == []
    assert recognizer.resembles([STRANGER], besides=None) == []
    assert recognizer.resembles([STRANGER] * 9 + [BOB], besides=None) == [3]


def filmed(photo, face):
    """The photo moved, turned, shrunk to a face of 70 to 90 pixels, lit from one side and compressed."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=10, width=320, height=240, options={"crf": "30"})
        for time in np.linspace(-1, 1, 8):
            motion = cv2.getRotationMatrix2D(face.box.center, 7 * time, (80 + 10 * time) / face.box.width)
            motion[:, 2] += np.array([160 + 40 * time, 120]) - face.box.center
            pixels = cv2.warpAffine(photo, motion, (320, 240)) * np.linspace(0.4, 1.2, 320)[:, None]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.uint8(pixels.clip(0, 255)), format="bgr24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file, "r") as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", ["classic", "paper"])
def test_one_photo_names_a_video_of_itself_and_nobody_else(name):
    front_end, photos = load_front_end(name), [collins(), hopper()]
    faces = [front_end.find(photo, min_size=48)[0] for photo in photos]
    samples = [front_end.read(photo, face).vector for photo, face in zip(photos, faces, strict=True)]
    for person in (0, 1):
        video = filmed(photos[person], faces[person])
        seen = [(frame, face) for frame in video for face in front_end.detect(frame, min_size=48)]
        assert len(seen) == len(video)
        track = list(zip(*(front_end.read(*pair) for pair in seen), strict=True))
        assert enrolled(front_end, samples, [0, 1]).decide(*track).label == person
        assert enrolled(front_end, [samples[person]], [person]).decide(*track).label == person
        assert enrolled(front_end, [samples[1 - person]], [1 - person]).decide(*track).label is None


def child(*looks):
    """Along the first axis lies what all children share."""
    return unit(np.float32([*looks, *[0] * (256 - len(looks))]))


@pytest.fixture
def nursery(classic):
    crowding = Crowding(axes=(tuple(0.9 * child(1)),), usual=0.05)
    return SimpleNamespace(
        space=replace(classic.space, calibration=replace(classic.space.calibration, crowding=crowding))
    )


def test_another_child_gets_no_name_by_being_a_child_and_is_no_stranger_either(classic, nursery):
    own, other = child(1.2, 1), child(1.2, 0, 1)
    assert enrolled(classic, [own], [70]).identify([other])[0].label == 70
    recognizer = enrolled(nursery, [own], [70])
    for decision in (*recognizer.identify([other]), recognizer.decide([other] * 3, [1, 1, 1])):
        assert (decision.label, decision.reason, decision.candidates) == (None, "unsure", (70,))
    assert recognizer.identify([child(1.2, 1, 0.3)])[0].label == 70
    assert recognizer.resembles([other], besides=None) == recognizer.close_to(other) == [70]


@pytest.mark.parametrize("childhood", [0, 1, 2])
def test_a_face_that_passes_for_two_siblings_is_unsure_between_them(nursery, childhood):
    elder, younger, between = child(childhood, 1, 0.6), child(childhood, 1, 0, 0.6), child(childhood, 1, 0.31, 0.3)
    recognizer = enrolled(nursery, [elder, younger, BOB], [1, 2, 3])
    for decision in (*recognizer.identify([between]), recognizer.decide([between] * 3, [1, 1, 1])):
        assert (decision.label, decision.reason, decision.candidates) == (None, "unsure", (1, 2))
    assert recognizer.identify([BOB])[0].label == 3


@pytest.mark.parametrize("own_photos", [1, 2, 5])
def test_a_photo_in_the_wrong_folder_lends_nobody_a_name_and_costs_nobody_theirs(classic, own_photos):
    random = np.random.default_rng(0)
    adas, bobs = (unit(each + 0.5 * unit(random.normal(size=(7, 256)))) for each in (ADA, BOB))
    recognizer = enrolled(classic, [*adas[:own_photos], bobs[0], *bobs[1:3]], [70] * (own_photos + 1) + [3, 3])
    for faces, label in ((adas[-1:], 70), (bobs[:1], 3), (bobs[-1:], 3)):
        for decision in (*recognizer.identify(faces), recognizer.decide(faces.repeat(3, axis=0), [1, 1, 1])):
            assert (decision.label, decision.candidates) == (label, (label,))
