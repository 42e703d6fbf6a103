"""The protocol of `facelearn evaluate`: splits, rounds, trials and their statistics."""

import random
from pathlib import Path

import numpy as np
import pytest

from benchmarks.accuracy_trials import evolved
from facelearn.pipeline.evaluation import report
from facelearn.pipeline.evaluation.footage import Reader
from facelearn.pipeline.evaluation.running import NEVER, Round, Rules, Trial
from facelearn.pipeline.evaluation.splitting import By, Split, rounds, split
from facelearn.pipeline.evaluation.statistics import Tally, estimate
from facelearn.pipeline.evaluation.survey import CannotEvaluate, Item, survey
from facelearn.pipeline.recognition.recognizer import Recognizer
from facelearn.pipeline.rejections import Reason
from tests.support.datasets import collins, dataset, hopper
from tests.support.pictures import clip, empty_room, frames, portrait, saved, side_by_side
from tests.support.uploads import LIMITS

SEEDS = range(50)


def any_items(generator):
    return [
        Item(person, Path(person, *generator.choices("ab", k=generator.randint(0, depth)), str(n)), is_clip)
        for person in map(str, range(generator.randint(1, 6)))
        for depth, clips in [(generator.randint(0, 2), generator.choice([0, 0.5, 1]))]
        for n in range(generator.randint(1, 7))
        for is_clip in [generator.random() < clips]
    ]


def item(folder, person, name, content, *, is_clip=False):
    (folder / name).write_bytes(content)
    return Item(person, folder / name, is_clip)


def test_every_file_is_used_and_enrollment_and_test_share_none():
    ways = set()
    for seed in SEEDS:
        items = any_items(random.Random(seed))
        for each in split(items, seed):
            ways.add(each.by)
            enrollment, test = ({item.path for item in side} for side in (each.enrollment, each.test))
            assert enrollment | test == {item.path for item in items if item.person == each.person}
            assert test
            assert bool(enrollment) == (each.by != By.NOTHING)
            if each.by == By.TIME:
                assert each.enrollment[0].span[1] < each.test[0].span[0]
            else:
                assert not enrollment & test
            if each.by == By.SUBFOLDER:
                assert not {path.parent for path in enrollment} & {path.parent for path in test}
    assert ways == set(By)


def test_a_split_depends_on_neither_the_order_of_files_nor_the_other_people():
    for seed in SEEDS:
        items = any_items(generator := random.Random(seed))
        splits = split(items, seed)
        assert split(generator.sample(items, len(items)), seed) == splits
        assert split([item for item in items if item.person != "0"], seed) == splits[1:]


def test_the_seed_changes_the_split():
    items = [Item("a", Path(f"a/{n}"), False) for n in range(8)]
    assert len({frozenset(split(items, seed)[0].enrollment) for seed in range(5)}) > 1


@pytest.mark.parametrize("count", [2, 3, 5, 6, 23])
def test_everybody_is_a_stranger_in_exactly_one_round(count):
    people = [str(n) for n in range(count)]
    for seed in SEEDS:
        galleries = rounds(people, seed)
        assert all(galleries)
        assert sorted(person for enrolled in galleries for person in set(people) - set(enrolled)) == sorted(people)


def test_an_interval_holds_its_share_and_narrows_with_people_not_with_frames():
    for seed in SEEDS:
        generator = np.random.default_rng(seed)
        shares = generator.choice([0, 1, *generator.random(3)], generator.integers(1, 12)).tolist()
        few, more_people = estimate(shares, 1000), estimate(shares * 10, 10_000)
        assert 0 <= few.low <= few.share <= few.high <= 1
        assert few.share == pytest.approx(np.mean(shares))
        assert more_people.high - more_people.low < few.high - few.low
        assert estimate(shares, 100_000) == few
    assert estimate([], 0) is None


def test_one_photo_a_person_gives_the_wilson_interval():
    share = estimate([1] * 81 + [0] * 182, 263)
    assert (share.low, share.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_intervals_cover_the_truth_although_people_differ():
    generator = np.random.default_rng(0)
    found = [estimate((generator.binomial(40, generator.beta(2, 0.5, 8)) / 40).tolist(), 320) for _ in range(400)]
    assert np.mean([share.low <= 0.8 <= share.high for share in found]) >= 0.93


def test_each_person_weighs_the_same_and_a_false_name_spoils_a_right_one():
    def trial(person, right, wrong, enrolled=True):
        return Trial("visit", "facelearn", person, enrolled, right, wrong)

    tally = Tally([*[trial("a", 1, NEVER)] * 9, trial("b", 1, 0), trial("c", NEVER, -0.5, enrolled=False)])
    assert tally.means(-1) == {"named": 0.5, "wrongly_named": 0.5, "strangers_named": 1}
    assert tally.means(0) == {"named": 0.5, "wrongly_named": 0.5, "strangers_named": 0}
    assert tally.means(0.5) == {"named": 1, "wrongly_named": 0, "strangers_named": 0}


def test_nearest_neighbour_gets_the_laxest_threshold_that_names_no_more_strangers():
    for seed in SEEDS:
        generator = random.Random(seed)
        wrong = [round(generator.random(), 1) for _ in range(30)]
        tally = Tally([Trial("frame", "nearest_neighbour", generator.choice("abc"), False, NEVER, w) for w in wrong])
        allowed = generator.choice([0, generator.random() * 0.9])
        setting = tally.laxest_setting(allowed)
        assert tally.means(setting)["strangers_named"] <= allowed < tally.means(setting - 1e-9)["strangers_named"]


def test_copies_and_unreadable_files_take_no_part(tmp_path):
    picture, other = hopper()[:64, :64], collins()[:64, :64]
    files = [
        item(tmp_path, "a", "first.png", saved(picture, "PNG")),
        item(tmp_path, "a", "same pixels.bmp", saved(picture, "BMP")),
        item(tmp_path, "a", "a's.png", saved(other, "PNG")),
        item(tmp_path, "b", "b's.png", saved(other, "PNG")),
        item(tmp_path, "b", "notes.txt", b"words"),
        item(tmp_path, "b", "empty.jpg", b""),
        Item("b", tmp_path / "gone.jpg", False),
        item(tmp_path, "b", "clip.mp4", clip(empty_room(0.2)), is_clip=True),
    ]
    found = survey([(file.person, file.path) for file in files], LIMITS)
    assert found.items == [files[0], files[-1]]
    assert {file.path: file.reason for file in found.skipped} == {
        **{file.path: Reason.DUPLICATE for file in files[1:4]},
        **{file.path: Reason.UNREADABLE for file in files[4:7]},
    }


@pytest.mark.slow
def test_a_recompressed_enrollment_photo_is_no_test_and_a_missed_face_is_one(classic, tmp_path):
    enrollment = [
        item(tmp_path, "hopper", "1.png", saved(hopper(), "PNG")),
        item(tmp_path, "hopper", "2.jpg", saved(side_by_side(hopper(), collins()))),
    ]
    test = [
        item(tmp_path, "hopper", "3.jpg", saved(hopper(), quality=100)),
        item(tmp_path, "hopper", "4.jpg", saved(empty_room(1)[0])),
    ]
    footage = Reader(classic, LIMITS, 48).read([Split("hopper", By.PHOTO, enrollment, test)])
    assert len(footage.samples["hopper"]) == 1
    assert [(probe.item, probe.frames) for probe in footage.probes] == [(test[1], [None])]
    assert [file.reason for file in footage.skipped] == [Reason.SEVERAL_FACES, Reason.DUPLICATE]
    assert "Crop it" in footage.skipped[0].detail


@pytest.mark.slow
def test_a_visit_is_named_for_its_person_and_not_for_a_stranger(classic, tmp_path):
    items = [item(tmp_path, name, name, clip(frames(name)), is_clip=True) for name in ("collins", "hopper")]
    splits = split(items, 0)
    footage = Reader(classic, LIMITS, 48).read(splits)
    rules = Rules(space=classic.space, levels=report.levels(0), gap=30, seed=0)
    figures = report.figures(report.run(rules, footage, rounds(list(footage.samples), 0), lambda: None), footage, 0)
    assert figures["frame"]["tests"] > figures["visit"]["tests"] == figures["visit"]["with_face"] == 2
    for method in ("facelearn", "nearest_neighbour"):
        assert figures["visit"][method]["named"]["share"] == 1
        assert figures["visit"][method]["strangers_named"]["share"] == 0
    assert "split by time" in report.warnings(splits, footage)[0]


def test_files_without_faces_enroll_nobody_and_say_why(classic, tmp_path):
    blank, face = item(tmp_path, "a", "1", saved(empty_room(1)[0])), item(tmp_path, "a", "2", portrait("hopper"))
    with pytest.raises(CannotEvaluate, match=r"Nobody could be enrolled\. No face"):
        report.check_footage(Reader(classic, LIMITS, 48).read([Split("a", By.PHOTO, [blank], [face])]))


@pytest.mark.slow
def test_the_trials_give_at_every_strictness_what_the_recognizer_does(classic):
    items = [Item(f"s{n}", path, False) for n in range(1, 6) for path in (dataset("orl") / f"s{n}").glob("*.pgm")]
    footage = Reader(classic, LIMITS, 48).read(split(items, 0))
    enrolled, levels = ["s1", "s2", "s3"], [-1, -0.4, 0, 0.3, 1]
    gallery = Round(Rules(space=classic.space, levels=levels, gap=30, seed=0), footage, enrolled)
    samples, qualities = zip(*(sample for person in enrolled for sample in footage.samples[person]), strict=True)
    labels = np.repeat(range(3), [len(footage.samples[person]) for person in enrolled])
    learner = evolved(classic.space.learner_input(np.array(samples)), labels)
    outcomes = set()
    for probe in (probe for probe in footage.probes if probe.frames[0] is not None):
        trial = next(trial for trial in gallery.trials(probe) if trial.method == "facelearn")
        assert trial.enrolled == (probe.item.person in enrolled)
        for level in levels:
            recognizer = Recognizer.of(classic.space, learner, samples, labels, qualities, strictness=level)
            (decision,) = recognizer.identify([probe.frames[0].vector], [probe.frames[0].quality])
            name = None if decision.label is None else enrolled[decision.label]
            assert (trial.right >= level) == (name == probe.item.person)
            assert (trial.wrong >= level) == (name not in (None, probe.item.person))
            outcomes.add(name)
    assert outcomes == {None, *enrolled}
