"""Guards accuracy on the tuning halves. What a test asserts on gets tuned on, so the held-out halves stay out."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import accuracy_rooms as rooms
from benchmarks.accuracy_data import Pointing, Seen, Split, clip, first_photos, folders, photo
from benchmarks.accuracy_faults import FAULTS
from benchmarks.accuracy_hard import HardPictures
from benchmarks.accuracy_parts import TUNING
from benchmarks.accuracy_trials import LEARNERS, Bench
from facelearn.models.projection import unit
from facelearn.pipeline.enrollment.samples import from_file
from facelearn.pipeline.frontends.table import load_front_end
from tests.support.datasets import dataset, model_dir
from tests.support.uploads import LIMITS


@pytest.fixture(scope="module")
def classic():
    return Bench(load_front_end("classic"), draws=5)


@pytest.fixture(scope="module")
def deep():
    return Bench(load_front_end("deep", model_dir=model_dir()), draws=5)


@pytest.fixture(scope="module")
def lfw(deep):
    """Twenty people of the tuning half, with three test photos each, and a hundred strangers."""

    def photos(folder):
        return [photo(deep.front_end, path, central=True) for path in sorted(folder.glob("*.jpg"))[:8]]

    known = {folder.name: photos(folder) for folder in sorted(dataset("lfw/known").iterdir())[TUNING][:20]}
    others = sorted(dataset("lfw/strangers").iterdir())[TUNING][:100]
    strangers = [(folder.name, photos(folder)[0]) for folder in others]
    splits = {count: first_photos(known, count) for count in (1, 5)}
    return {count: Split(split.samples, split.tests + strangers) for count, split in splits.items()}


@pytest.fixture(scope="module")
def poses(deep):
    return Pointing(deep.front_end, dataset("pointing04"), part=TUNING)


def named(counts):
    return counts["named"] / counts["known"]


def false_names(counts):
    assert counts["strangers"] > 0
    return counts["misnamed"] + counts["admitted"]


@pytest.mark.slow
@pytest.mark.parametrize(("photos", "least"), [(5, 0.94), (1, 0.9)])
def test_deep_names_people_in_news_photos_and_no_stranger(deep, lfw, photos, least):
    counts = deep.drawn(lfw[photos], None)
    assert named(counts) >= least
    assert false_names(counts) == 0


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["serving", "evolved"])
def test_the_ensemble_costs_no_name_that_the_gate_alone_gives(deep, lfw, learner):
    ensemble, alone = (replace(deep, learner=name).drawn(lfw[5], None) for name in (learner, "none"))
    assert ensemble["named"] == alone["named"] > 50


def test_the_benchmark_counts_a_learners_other_choice_against_the_gate_alone(classic, monkeypatch):
    monkeypatch.setitem(LEARNERS, "last", lambda X, y: SimpleNamespace(predict=lambda X, among: among[-1:]))
    vectors = np.eye(classic.front_end.space.dimensions, dtype=np.float32)
    samples = {who: Seen(vectors[[n]], np.ones(1)) for n, who in enumerate(("Ada", "Bob"))}
    tests = [("Ada", Seen(unit(vectors[[0]] + 0.7 * vectors[[1]]), np.ones(1)))]
    alone, overruled = (replace(classic, learner=name).trial(samples, tests) for name in ("none", "last"))
    assert (alone["named"], overruled["named"], overruled["misnamed"]) == (1, 0, 0)


@pytest.mark.slow
def test_strictness_trades_names_away(deep, lfw):
    lax, usual, strict = (replace(deep, strictness=level).drawn(lfw[1], None)["named"] for level in (-1, 0, 1))
    assert lax >= usual > strict


@pytest.mark.slow
@pytest.mark.parametrize("enrolled", [1, 2, 4])
def test_deep_names_no_stranger_from_the_same_room(deep, poses, enrolled):
    counts = deep.drawn(poses.photos(15), enrolled)
    assert named(counts) >= 0.98
    assert false_names(counts) == 0


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "least"), [("night", 0.8), ("smeared", 0.75)])
def test_deep_names_spoiled_news_photos_that_one_threshold_would_refuse(deep, lfw, fault, least):
    known = sorted(dataset("lfw/known").iterdir())[TUNING][:20]
    paths = [path for folder in known for path in sorted(folder.glob("*.jpg"))[5:8]]
    paths += [next(folder.iterdir()) for folder in sorted(dataset("lfw/strangers").iterdir())[TUNING][:100]]
    tests = [(path.parent.name, photo(deep.front_end, path, central=True, fault=fault)) for path in paths]
    as_clear = [(who, Seen(seen.vectors, np.ones_like(seen.qualities))) for who, seen in tests]
    counts, flat = (deep.trial(lfw[5].samples, each) for each in (tests, as_clear))
    assert named(counts) >= max(least, named(flat) + 0.1)
    assert false_names(counts) == 0


@pytest.mark.slow
def test_deep_names_real_masks_and_full_profiles(deep):
    hard = HardPictures(replace(deep, part=TUNING), dataset("mfr2").parent)
    masks = deep.drawn(*hard.masks()[1:])
    profiles = deep.drawn(HardPictures(replace(deep, part=slice(0, 60, 2)), dataset("cfp").parent).profiles()[1], 20)
    assert (named(masks) >= 0.85, named(profiles) >= 0.6) == (True, True)
    assert false_names(masks) + false_names(profiles) == 0


CHILDREN = (
    "F0448/MID2 F0748/MID3 F0499/MID3 F0601/MID21 F0015/MID3 F0187/MID3 F0552/MID4 F0939/MID3 F0063/MID3 F0870/MID3"
)
"""Of the tuning half, model-labelled."""


@pytest.mark.slow
def test_deep_names_a_child_and_hardly_another_familys_for_knowing_how_children_crowd(deep):
    paths = {child: sorted((dataset("families") / child).iterdir())[:5] for child in CHILDREN.split()}
    photos = {child: [photo(deep.front_end, path, central=True) for path in own] for child, own in paths.items()}
    split = Split(first_photos(photos, 3).samples, [(child, seen) for child, own in photos.items() for seen in own[3:]])
    space = replace(deep.front_end.space, calibration=deep.front_end.space.calibration.without_crowding())
    wary, lax = (
        sum((bench.trial({child: own}, split.tests) for child, own in split.samples.items()), Counter())
        for bench in (deep, replace(deep, front_end=SimpleNamespace(space=space)))
    )
    assert named(wary) >= 0.5
    assert 5 * wary["admitted"] < lax["admitted"]


@pytest.mark.slow
def test_samples_that_are_spoiled_alike_let_no_stranger_in(deep, poses):
    split = poses.in_conditions([None, "night"], ["night"])
    counts = deep.drawn(split, 4)
    assert named(counts) >= 0.95
    assert false_names(counts) == 0


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_spoiled_face_is_named_rightly_or_not_at_all(deep, poses, fault):
    tests = [(who, photo(deep.front_end, poses.path(who, 2, 0, 0), fault=fault)) for who in poses.people]
    counts = deep.drawn(Split(poses.photos(15).samples, tests), 4)
    assert named(counts) > 0.5
    assert false_names(counts) == 0


@pytest.mark.slow
def test_classic_names_most_of_orl_and_few_strangers(classic):
    split = first_photos(folders(classic.front_end, dataset("orl"), "*.pgm", part=TUNING), 5)
    for enrolled in (1, 8):
        counts = replace(classic, draws=20).drawn(split, enrolled)
        assert named(counts) >= 0.7
        assert false_names(counts) <= 0.002 * counts["strangers"]


@pytest.mark.slow
@pytest.mark.parametrize(("read", "samples", "least"), [(rooms.orl, 5, 0.7), (rooms.grid, 24, 0.95)])
def test_classic_keeps_strangers_well_short_of_a_name_in_rooms_that_it_never_saw(classic, read, samples, least):
    """So few people hold no close look-alike, so the nearest stranger must leave room for one: 0.35 is 0.06 short."""
    dataset("clips/grid")
    bench = replace(classic, part=TUNING, draws=20)
    room = read(bench, dataset("orl").parent)
    for enrolled in room.galleries:
        for outcome in rooms.trial(bench, room, samples, enrolled):
            assert outcome.share("named") >= least
            assert max(outcome.scores) < 0.35


def simulated_studio(seed, dimensions):
    """Simulated vectors of 32 faces on two days. They share a look, and differ in only 40 directions."""
    random, axes = np.random.default_rng(seed), np.eye(dimensions)

    def filmed(face):
        that_day = 0.9 * face + 0.44 * unit(random.normal(size=dimensions))
        return Seen(unit(that_day + 0.35 * unit(random.normal(size=(12, dimensions)))), np.ones(12, np.float32))

    faces = 0.49 * axes[-1] + 0.87 * unit(random.normal(size=(32, 40))) @ axes[:40]
    return rooms.filmed("Studio", {str(n): [filmed(face), filmed(face)] for n, face in enumerate(faces)})


@pytest.mark.slow
@pytest.mark.parametrize("enrolled", [4, 16])
def test_classic_names_few_strangers_among_simulated_vectors_as_alike_as_the_grid_speakers(classic, enrolled):
    studios = [simulated_studio(seed, classic.front_end.space.dimensions) for seed in range(40)]
    cosines = np.concatenate([rooms.likeness_of_strangers(studio) for studio in studios])
    assert (cosines.mean(), cosines.std()) == pytest.approx((0.18, 0.1), abs=0.015)
    trials = [rooms.trial(replace(classic, draws=1), studio, 24, enrolled) for studio in studios]
    for outcomes in zip(*trials, strict=True):
        counts = sum((outcome.counts for outcome in outcomes), Counter())
        assert named(counts) >= 0.95
        assert false_names(counts) <= 0.005 * counts["strangers"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["classic", "deep"])
def test_each_signer_is_named_in_another_clip_and_unknown_as_the_stranger(request, name):
    bench = request.getfixturevalue(name)
    paths = [path for folder in sorted(dataset("signers").glob("*/")) for path in sorted(folder.glob("*.mkv"))[:2]]
    trials = bench.in_turn([(path.parent.name, clip(bench.front_end, path, step=9)) for path in paths])
    assert np.mean([named(counts) for counts in trials]) >= 0.9
    assert sum(map(false_names, trials)) == 0


@pytest.mark.slow
def test_deep_enrolls_a_clip_without_learning_the_bystander_at_its_edge(deep):
    folder = dataset("signers/grey_tshirt")
    with (folder / "bird.mkv").open("rb") as file:
        shots = from_file(file, deep.front_end, LIMITS, min_face=48).shots
    alone = unit(clip(deep.front_end, folder / "sorry.mkv", step=9).vectors.sum(axis=0))
    assert len(shots) > 5
    assert min(shot.vector @ alone for shot in shots) > 0.4


def test_cached_vectors_are_those_computed_and_belong_to_one_feature_space(classic, deep, tmp_path):
    path = dataset("orl") / "s1" / "1.pgm"
    for bench in (classic, deep, classic, deep):
        kept, fresh = photo(bench.front_end, path, tmp_path), photo(bench.front_end, path)
        np.testing.assert_array_equal(kept.vectors, fresh.vectors)
        np.testing.assert_array_equal(kept.qualities, fresh.qualities)
    assert len(list(tmp_path.glob("*/*.npy"))) == 2
