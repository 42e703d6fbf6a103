from types import SimpleNamespace

import numpy as np
import pytest

from facelearn.models.openset import sketches
from facelearn.models.openset.index import GalleryIndex, SampleTable
from facelearn.models.openset.sketches import Sketches
from facelearn.models.projection import unit
from facelearn.pipeline.recognition import checking
from facelearn.pipeline.recognition.checking import GalleryCheck
from facelearn.pipeline.recognition.findings import Finding, findings_of
from tests.support.likenesses import Faces, table_of

SPACE = SimpleNamespace(dimensions=256, calibration=SimpleNamespace(floor=0.5, margin=0.05, usual=0.15))


@pytest.fixture
def faces():
    return Faces()


@pytest.fixture(autouse=True)
def _one_person_at_a_time(monkeypatch):
    """So that a check finds only whom its search brings together, as in a large gallery."""
    monkeypatch.setattr(checking, "STEP", 1)
    monkeypatch.setattr(sketches, "BLOCK", 3)


def finished(check):
    while check.left:
        check.step()
    return check.findings()


def check_of(index, *, finds_strays=True):
    check = GalleryCheck(SPACE, index, finds_strays=finds_strays)
    check.note(set(index.samples_of().labels.tolist()))
    return check


def found(*people, qualities=None, **options):
    return finished(check_of(GalleryIndex.of(table_of(dict(enumerate(people)), qualities)), **options))


def kinds(*people, **options):
    return [finding.kind for finding in found(*people, **options)]


def test_each_kind_is_found_once_and_the_most_harmful_comes_first(faces):
    a, b, c, d, e = (faces.new() for _ in range(5))
    first, second = ([*faces.photos(c, 2), c] for _ in range(2))
    people = [e, e], [d], [faces.like((d, 0.62))], first, second[::-1], [a, a, b, b], [b]
    assert found(*people, qualities=[0.6, 0.5, *[1] * 13]) == [
        Finding("misplaced_sample", 5, 6, (12, 13)),
        Finding("same_face", 4, 3, (7, 6)),
        Finding("lookalikes", 2, 1, (3, 2)),
        Finding("weak_samples", 0, None, (0, 1)),
    ]


def test_a_clip_in_the_wrong_folder_does_not_suggest_a_merge(faces):
    a, b = faces.new(), faces.new()
    assert found(faces.photos(a, 2) + faces.photos(b, 20), faces.photos(b, 3)) == [
        Finding("misplaced_sample", 0, 1, tuple(range(2, 22)))
    ]


@pytest.mark.parametrize(("cosine", "expected"), [(0.58, []), (0.62, ["lookalikes"]), (0.67, ["same_face"])])
def test_two_single_photos_are_one_face_only_if_they_are_very_close(faces, cosine, expected):
    assert kinds([a := faces.new()], [faces.like((a, cosine))]) == expected


def test_siblings_with_many_photos_are_lookalikes_though_their_means_are_close(faces):
    a = faces.new()
    assert kinds(faces.photos(a, 8), faces.photos(faces.like((a, 0.8)), 8)) == ["lookalikes"]
    assert kinds(faces.photos(a, 8), faces.photos(faces.like((a, 0.86)), 8)) == ["same_face"]


def test_the_same_varied_photos_under_many_names_are_one_face(faces):
    photos = faces.photos(faces.new(), 4, 0.6)
    assert set(kinds(*[photos] * 6)) == {"same_face"}


def test_four_who_are_alike_are_a_family_and_five_are_a_crowd(faces):
    children = [[photo] for photo in faces.photos(faces.new(), 5, 0.79)]
    assert set(kinds(*children[:4])) == {"lookalikes"}
    assert kinds(*children) == []
    assert found(*children, [faces.like((children[0][0], 0.8))]) == [Finding("same_face", 5, 0, (5, 0))]


def test_a_sample_that_is_like_several_people_is_given_to_none(faces):
    a, b, c = faces.new(), faces.new(), faces.new()
    assert kinds([a, a, faces.like((b, 0.52), (c, 0.44))], [b], [c], finds_strays=False) == []


def test_a_clear_sample_of_somebody_who_is_not_enrolled_is_misplaced(faces):
    a = faces.new()
    own, stranger = faces.photos(a, 3), faces.like((a, 0.27))
    assert found([*own, stranger]) == [Finding("misplaced_sample", 0, None, (3,))]
    assert found([*own, faces.like((a, 0.32))]) == []
    assert found([*own, stranger], qualities=[1, 1, 1, 0.7]) == []
    assert found([*own, stranger], finds_strays=False) == []


def test_no_sample_is_a_stray_where_the_others_do_not_agree(faces):
    a = faces.new()
    assert found([a, faces.new()]) == []
    assert found([a, a, faces.new(), faces.new()]) == []
    assert found([*faces.photos(a, 5, 0.68), faces.new()]) == []
    assert kinds([*faces.photos(a, 5, 0.73), faces.new()]) == ["misplaced_sample"]


def test_one_fair_sample_is_enough_unless_it_is_somebody_elses(faces):
    a, b = faces.new(), faces.new()
    assert kinds([a, a], qualities=[0.3, 0.7]) == []
    assert kinds([a, b], [b], qualities=[0.3, 1, 1]) == ["misplaced_sample", "weak_samples"]


def test_only_the_findings_of_those_asked_for_are_given(faces):
    a, b, c = faces.new(), faces.new(), faces.new()
    table = table_of({1: [a, a, a, b, faces.new()], 2: [b], 3: [b], 4: [c]}, [*[1] * 5, 0.3, 1, 1])
    assert list(findings_of({4}, table, SPACE.calibration, finds_strays=True)) == []


def test_a_change_withdraws_its_findings_at_once_and_costs_no_new_round(faces):
    a, b = faces.new(), faces.new()
    index = GalleryIndex.of(table_of({0: [a, a, b], 1: [b], **{n: [faces.new()] for n in range(2, 30)}}))
    check = check_of(index, finds_strays=False)
    assert len(finished(check)) == 1
    index.replace([1], index.samples_of([]))
    check.note([1])
    assert check.findings() == []
    check.step()
    assert check.left == 2
    assert finished(check) == []


def test_a_new_person_can_settle_a_finding_that_does_not_name_them(faces):
    a, b = faces.new(), faces.new()
    index = GalleryIndex.of(table_of({0: [a, a, b], 1: [b]}))
    check = check_of(index, finds_strays=False)
    assert [finding.kind for finding in finished(check)] == ["misplaced_sample"]
    index.replace([2], table_of({2: [b]}))
    check.note([2])
    assert [finding.kind for finding in finished(check)] == ["same_face"]


def test_following_changes_finds_what_a_new_check_would():
    rng, serials, seen = np.random.default_rng(0), iter(range(10_000)), set()
    identities = unit(rng.normal(size=(9, 256)))
    index = GalleryIndex(256)
    check = check_of(index)
    for _ in range(40):
        label, who = int(rng.integers(8)), rng.integers(9, size=2)
        own = identities[who.repeat([rng.choice([0, 4, 4, 4]), rng.random() < 0.4])]
        table = SampleTable.of(unit(own + rng.normal(0, 0.03, own.shape)), [label] * len(own))
        index.replace([label], table._replace(serials=np.fromiter(serials, np.int64, len(own))))
        check.note([label])
        assert finished(check) == finished(check_of(index))
        seen.update((finding.kind, finding.other is None) for finding in check.findings())
    assert len(seen) >= 3


def test_sketches_give_each_vectors_best_matches_and_forget_what_is_replaced():
    vectors, owners = unit(np.random.default_rng(0).normal(size=(40, 16))), np.arange(40) // 2
    table = Sketches(16)
    assert len(table.replace(range(20), owners, vectors)) == 0
    cosines = vectors[:5] @ vectors.T
    rows, labels, close = table.nearest(vectors[:5], -1, 3)
    assert (rows.tolist(), labels[::3].tolist()) == (np.arange(5).repeat(3).tolist(), [0, 0, 1, 1, 2])
    assert close == pytest.approx(-np.sort(-cosines)[:, :3].ravel(), abs=0.01)
    assert table.near(vectors[[8, 30]], 0.98) == {4, 15}
    assert table.replace([4], owners[:0], vectors[:0]) == pytest.approx(vectors[8:10], abs=0.005)
    assert table.near(vectors[[8, 30]], 0.98) == {15}
