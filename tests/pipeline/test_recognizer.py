import io

import av
import cv2
import numpy as np
import pytest

from facelearn.models.ensemble import Ensemble
from facelearn.models.pca import unit
from facelearn.pipeline.frontends import load_front_end
from facelearn.pipeline.quality import quality
from facelearn.pipeline.recognizer import Decision, Recognizer
from tests.datasets import collins, dataset, hopper

ADA, BOB, STRANGER = unit(np.random.default_rng(0).normal(size=(3, 256)))


@pytest.fixture(scope="module")
def classic():
    return load_front_end("classic")


def enrolled(front_end, vectors, labels):
    space, vectors = front_end.space, np.array(vectors)
    return Recognizer(space, Ensemble().partial_fit(space.learner_input(vectors), labels), vectors, labels)


@pytest.fixture
def recognizer(classic):
    return enrolled(classic, [ADA, BOB], [70, 3])


def test_an_empty_gallery_knows_nobody(classic):
    recognizer = Recognizer(classic.space, Ensemble(), np.empty((0, 0)), [])
    assert recognizer.identify([ADA]) == [Decision(None, 0.0, None)]
    assert recognizer.decide([ADA] * 3, [1, 1, 1]) == Decision(None, 0.0, None)
    assert recognizer.resembles([ADA], besides=None) is None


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


def test_nobody_is_named_whom_the_learner_does_not_name(classic):
    learner = Ensemble().partial_fit(classic.space.learner_input(ADA[None]), [99])
    recognizer = Recognizer(classic.space, learner, [ADA], [70])
    for decision in (*recognizer.identify([ADA]), recognizer.decide([ADA] * 3, [1, 1, 1])):
        assert (decision.label, decision.nearest) == (None, 70)
        assert decision.score < 0.5


@pytest.mark.parametrize("others", [1, 2, 15])
def test_one_lucky_frame_names_nobody(recognizer, others):
    assert recognizer.decide([ADA] + [STRANGER] * others, [1.0] + [0.3] * others).label is None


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
    assert twins.resembles([ADA], besides=2) == 1


def test_new_samples_resemble_only_somebody_else(recognizer):
    assert recognizer.resembles([ADA], besides=None) == 70
    assert recognizer.resembles([ADA], besides=70) is None
    assert recognizer.resembles([STRANGER], besides=None) is None
    assert recognizer.resembles([STRANGER] * 9 + [BOB], besides=None) == 3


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
    samples = [front_end.describe(photo, face) for photo, face in zip(photos, faces, strict=True)]
    for person in (0, 1):
        video = filmed(photos[person], faces[person])
        seen = [(frame, face) for frame in video for face in front_end.detect(frame, min_size=48)]
        assert len(seen) == len(video)
        track = [front_end.describe(*pair) for pair in seen], [quality(*pair) for pair in seen]
        assert enrolled(front_end, samples, [0, 1]).decide(*track).label == person
        assert enrolled(front_end, [samples[person]], [person]).decide(*track).label == person
        assert enrolled(front_end, [samples[1 - person]], [1 - person]).decide(*track).label is None


def test_most_photos_of_the_enrolled_are_named_and_hardly_any_strangers(classic):
    def vector(person, number):
        photo = cv2.imread(str(dataset("orl") / f"s{person + 1}" / f"{number + 1}.pgm"))
        (face,) = classic.find(photo, min_size=48)
        return classic.describe(photo, face)

    vectors = np.array([[vector(person, number) for number in range(10)] for person in range(40)])
    for size in (1, 8):
        own, others = [], []
        for people in np.arange(40).reshape(-1, size):
            recognizer = enrolled(classic, np.concatenate(vectors[people, :5]), np.repeat(people, 5))
            for person in range(40):
                names = [recognizer.identify([face])[0].label for face in vectors[person, 5:]]
                own += [name == person for name in names if person in people]
                others += [name not in (person, None) for name in names]
        assert np.mean(own) >= 0.55
        assert np.mean(others) <= 0.002
