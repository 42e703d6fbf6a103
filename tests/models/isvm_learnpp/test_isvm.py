"""The incremental SVM against scikit-learn's batch SVM."""

import numpy as np
import pytest

from facelearn.models import IncrementalSvm


def batch(X, y, **settings):
    from sklearn.svm import SVC  # It takes seconds, which only the workers that run these tests need spend.

    return SVC(tol=1e-9, shrinking=False, **settings).fit(X, y)


def awkward_rows(rng, count, width, labels=2):
    """Overlapping classes in which a row may be a copy or a near copy of another, under either label."""
    y = rng.integers(labels, size=count)
    X = rng.normal(0, 1, (count, width)) + y[:, None]
    if rng.random() < 0.3:
        X = X.round()
    copies = np.flatnonzero(rng.random(count) < 0.3)
    X[copies] = X[rng.integers(count, size=len(copies))] + rng.choice([0, 0, 1e-9, 1e-7, 1e-2], (len(copies), 1))
    return X, y


@pytest.mark.parametrize("seed", range(40))
def test_after_any_additions_and_removals_it_is_the_batch_svm_of_what_remains(seed):
    rng = np.random.default_rng(seed)
    settings = {"C": float(rng.choice([0.01, 0.5, 10, 100])), "gamma": float(rng.choice([0.02, 0.25, 3]))}
    X, y = awkward_rows(rng, 90, int(rng.choice([1, 2, 8])))
    model, present, compared = IncrementalSvm(**settings), [], 0
    for _ in range(25):
        if present and rng.random() < 0.4:
            rows = [present.pop(rng.integers(len(present))) for _ in range(rng.integers(1, min(len(present), 9) + 1))]
            model.unlearn(X[rows], y[rows])
        else:
            rows = rng.integers(len(X), size=rng.integers(1, 12)).tolist()
            model.partial_fit(X[rows], y[rows])
            present += rows
        if len(set(y[present])) == 2:
            peer = batch(X[present], y[present], **settings)
            difference = model.decision_function(X) - peer.decision_function(X)
            # Of many optimal biases both take the middle one, unless rounding leaves an α of SVC's off its bound.
            if 0 < np.abs(np.sin(np.pi * peer.dual_coef_ / peer.C))[np.abs(peer.dual_coef_) < peer.C].sum() < 1e-9:
                difference -= difference.mean()
            assert np.abs(difference).max() < 1e-3
            compared += 1
    assert compared > 5


@pytest.mark.parametrize("seed", range(5))
def test_each_of_many_labels_has_the_machine_against_all_who_remain(seed):
    X, y = awkward_rows(np.random.default_rng(seed), 120, 3, labels=4)
    model = IncrementalSvm(C=5, gamma=0.5)
    for label in (2, 0, 3, 1):
        model.partial_fit(X[y == label], y[y == label])
    model.forget(0)
    machines = [batch(X[y != 0], y[y != 0] == label, C=5, gamma=0.5) for label in (1, 2, 3)]
    expected = np.transpose([machine.decision_function(X) for machine in machines])
    np.testing.assert_allclose(model.decision_function(X), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("labels", [(5, -1), (-1, 5), ("b", "a")])
def test_the_decision_is_positive_for_the_larger_label(labels):
    model = IncrementalSvm().partial_fit([[0.0], [4.0]], labels)
    assert (model.decision_function([[0.0], [4.0]]) > 0).tolist() == [label == max(labels) for label in labels]


@pytest.mark.parametrize(("labels", "C"), [(2, 10), (2, 0.05), (3, 10)])
def test_the_leave_one_out_error_is_that_of_refitting_without_each_row(labels, C):
    X, y = awkward_rows(np.random.default_rng(labels), 45, 2, labels)
    wrong = 0
    for row, others in enumerate(~np.eye(len(y), dtype=bool)):
        machines = [batch(X[others], y[others] == label, C=C, gamma=0.5) for label in range(labels)]
        wrong += np.argmax([machine.decision_function(X[[row]]) for machine in machines]) != y[row]
    model = IncrementalSvm(C=C, gamma=0.5).partial_fit(X, y)
    before = model.decision_function(X)
    assert 0 < model.leave_one_out_error() == wrong / len(y)
    np.testing.assert_array_equal(model.decision_function(X), before)


def test_a_labels_only_row_counts_as_an_error_when_it_is_left_out():
    assert IncrementalSvm().partial_fit([[0], [0.1], [0.2], [9]], [1, 1, 1, 0]).leave_one_out_error() == 0.25


def test_rows_far_from_the_origin_lose_no_accuracy():
    X, y = awkward_rows(np.random.default_rng(1), 60, 3)
    near, far = (IncrementalSvm().partial_fit(X + shift, y).decision_function(X + shift) for shift in (0, 1e7))
    np.testing.assert_allclose(far, near, rtol=0, atol=1e-4)


def test_unlearning_a_row_that_was_not_learned_changes_nothing():
    model = IncrementalSvm().partial_fit([[0.0], [1.0], [2.0]], ["a", "b", "b"])
    before = model.decision_function([[0.7]])
    for rows, labels in (([[1.0], [1.0]], ["b", "b"]), ([[2.0], [1.0]], ["b", "a"]), ([[0.0], [0.0]], ["a", "c"])):
        with pytest.raises(ValueError, match=r"X\[1\] is not among"):
            model.unlearn(rows, labels)
    assert model.decision_function([[0.7]]) == before
    assert model.unlearn([[0.0]], ["a"]).predict([[0.0]]).tolist() == ["b"]
    with pytest.raises(ValueError, match="only one label"):
        model.decision_function([[0.0]])


@pytest.mark.parametrize("settings", [{"C": 0}, {"C": np.inf}, {"gamma": -1}, {"gamma": "scale"}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        IncrementalSvm(**settings)
