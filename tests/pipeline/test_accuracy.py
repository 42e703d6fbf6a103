"""Guards the figures of docs/accuracy.md on subsets, which are small enough to need looser limits."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy_data import Pointing, Split, clip, first_photos, folders, photo
from benchmarks.accuracy_faults import FAULTS
from benchmarks.accuracy_trials import Bench
from facelearn.models.pca import unit
from facelearn.pipeline.frontends import load_front_end
from facelearn.pipeline.samples import from_file
from tests.datasets import dataset, model_dir
from tests.uploads import LIMITS


@pytest.fixture(scope="module")
def classic():
    return Bench(load_front_end("classic"), draws=5)


@pytest.fixture(scope="module")
def deep():
    return Bench(load_front_end("deep", model_dir=model_dir()), draws=5)


@pytest.fixture(scope="module")
def lfw(deep):
    """Twenty people of the held-out half, with three test photos each, and a hundred strangers."""

    def photos(folder):
        return [photo(deep.front_end, path, central=True) for path in sorted(folder.glob("*.jpg"))[:8]]

    known = {folder.name: photos(folder) for folder in sorted(dataset("lfw/known").iterdir())[1:40:2]}
    strangers = [(folder.name, photos(folder)[0]) for folder in sorted(dataset("lfw/strangers").iterdir())[1:200:2]]
    splits = {count: first_photos(known, count) for count in (1, 5)}
    return {count: Split(split.samples, split.tests + strangers) for count, split in splits.items()}


@pytest.fixture(scope="module")
def poses(deep):
    return Pointing(deep.front_end, dataset("pointing04"))


def named(counts):
    return counts["named"] / counts["known"]


def false_names(counts):
    assert counts["strangers"] > 0
    return counts["misnamed"] + counts["admitted"]


@pytest.mark.parametrize(("photos", "least"), [(5, 0.96), (1, 0.9)])
def test_deep_names_people_in_news_photos_and_no_stranger(deep, lfw, photos, least):
    counts = deep.drawn(lfw[photos], None)
    assert named(counts) >= least
    assert false_names(counts) == 0


@pytest.mark.parametrize("learner", ["serving", "evolved"])
def test_the_ensemble_keeps_up_with_the_nearest_mean(deep, lfw, learner):
    ensemble, baseline = (replace(deep, learner=name).drawn(lfw[5], None) for name in (learner, "nearest mean"))
    assert ensemble["named"] >= baseline["named"] - 1 > 50


def test_strictness_trades_names_away(deep, lfw):
    lax, usual, strict = (replace(deep, strictness=level).drawn(lfw[1], None)["named"] for level in (-1, 0, 1))
    assert lax >= usual > strict


@pytest.mark.parametrize("enrolled", [1, 2, 8])
def test_deep_names_no_stranger_from_the_same_room(deep, poses, enrolled):
    counts = deep.drawn(poses.photos(15), enrolled)
    assert named(counts) >= 0.98
    assert false_names(counts) == 0


@pytest.mark.parametrize("fault", FAULTS)
def test_a_spoiled_face_is_named_rightly_or_not_at_all(deep, poses, fault):
    tests = [(who, photo(deep.front_end, poses.path(who, 2, 0, 0), fault=fault)) for who in poses.people]
    counts = deep.drawn(Split(poses.photos(15).samples, tests), 8)
    assert named(counts) > 0.5
    assert false_names(counts) == 0


def test_classic_names_most_of_orl_and_few_strangers(classic):
    counts = classic.drawn(first_photos(folders(classic.front_end, dataset("orl"), "*.pgm"), 5), 8)
    assert named(counts) >= 0.75
    assert false_names(counts) <= 0.005 * counts["strangers"]


@pytest.mark.parametrize("name", ["classic", "deep"])
def test_each_signer_is_named_in_another_clip_and_unknown_as_the_stranger(request, name):
    bench = request.getfixturevalue(name)
    paths = [path for folder in sorted(dataset("signers").glob("*/")) for path in sorted(folder.glob("*.mkv"))[:2]]
    trials = bench.in_turn([(path.parent.name, clip(bench.front_end, path, step=9)) for path in paths])
    assert np.mean([named(counts) for counts in trials]) >= 0.9
    assert sum(map(false_names, trials)) == 0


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
