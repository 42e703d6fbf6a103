import subprocess
import sys

import numpy as np
import pytest

from facelearn.models import FuzzyArtmap
from facelearn.models.artmap.fam import Block, Hyperparameters, Network, complement_code


def reference(X, y, queries, alpha, beta, epsilon, rho):
    """Fuzzy ARTMAP as its equations read, in double precision and without shortcuts."""
    width = X.shape[1]
    weights, labels = np.empty((0, 2 * width)), []
    for row, label in zip(np.hstack([X, 1 - X]), y, strict=True):
        overlap = np.minimum(row, weights).sum(axis=1)
        choice, match = overlap / (alpha + weights.sum(axis=1)), overlap / width
        vigilance, untried = rho, np.ones(len(labels), bool)
        while (eligible := untried & (match >= vigilance)).any():
            j = np.where(eligible, choice, -1).argmax()
            if labels[j] == label:
                weights[j] = beta * np.minimum(row, weights[j]) + (1 - beta) * weights[j]
                break
            untried[j], vigilance = False, min(match[j] + epsilon, 0.99)
        else:
            weights, labels = np.vstack([weights, row]), [*labels, label]
    overlaps = np.minimum(np.hstack([queries, 1 - queries])[:, None], weights).sum(axis=2)
    return weights, labels, np.array(labels)[(overlaps / (alpha + weights.sum(axis=1))).argmax(axis=1)]


@pytest.mark.parametrize("width", [2, 8, 37, 128])
@pytest.mark.parametrize("epsilon", [-0.6, -0.05, -0.001, 0.001, 0.05])
@pytest.mark.parametrize(
    ("alpha", "beta", "rho"), [(0.001, 1, 0), (0.1, 0.5, 0.75), (20, 0.9, 0.88), (100, 0.1, 0.3), (1, 1, 0.995)]
)
def test_the_kernels_agree_with_plain_numpy(width, alpha, beta, epsilon, rho):
    rng = np.random.default_rng(width)
    y = rng.integers(5, size=300)
    rows = np.clip(rng.uniform(0.4, 0.6, (5, width))[y] + rng.normal(0, 0.12, (300, width)), 0, 1)
    X, y, queries = rows[:200], y[:200], rows[200:]
    weights, labels, expected = reference(X, y, queries, alpha, beta, epsilon, rho)

    hyperparameters = Hyperparameters(*map(float, (alpha, beta, epsilon, rho)))
    network = Network(hyperparameters).learn(Block(complement_code(X), y))
    assert network.labels.tolist() == labels
    np.testing.assert_allclose(network.weights[:, : 2 * width], weights, atol=1e-6)

    model = FuzzyArtmap(alpha=alpha, beta=beta, epsilon=epsilon, rho=rho)
    model.partial_fit(X[:70], y[:70]).partial_fit(X[70:], y[70:])
    assert model.n_nodes == len(labels)
    np.testing.assert_array_equal(model.predict(queries), expected)


@pytest.mark.parametrize(("epsilon", "nodes"), [(0.001, 3), (-0.5, 2)])
def test_negative_epsilon_readmits_a_node_that_failed_vigilance(epsilon, nodes):
    model = FuzzyArtmap(epsilon=epsilon, rho=0.9).partial_fit([[0.2], [0.5], [0.52]], ["a", "b", "a"])
    assert model.n_nodes == nodes


def test_full_vigilance_does_not_store_a_row_twice():
    X = np.random.default_rng(0).random((20, 37))
    assert FuzzyArtmap(rho=1).partial_fit(X, [0] * 20).partial_fit(X, [0] * 20).n_nodes == 20


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 0),
        ("alpha", -1),
        ("alpha", np.inf),
        ("beta", 1.1),
        ("beta", "1"),
        ("epsilon", -2),
        ("rho", np.nan),
        ("rho", None),
    ],
)
def test_a_bad_hyperparameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        FuzzyArtmap(**{name: value})


@pytest.mark.slow
def test_importing_compiles_nothing_and_warming_up_compiles_everything():
    script = """
from numba.core.dispatcher import Dispatcher
from facelearn.models import Amcs, FuzzyArtmap
from facelearn.models.artmap import kernels

def compiled():
    return {len(each.signatures) for each in vars(kernels).values() if isinstance(each, Dispatcher)}

print(compiled())
kernels.warm_up()
print(compiled())
for model in Amcs(seed=0), FuzzyArtmap(alpha=1, beta=1, epsilon=0, rho=0):
    model.partial_fit([[0, 1], [1, 0]] * 6, [1, 2] * 6).predict([[0, 1]])
print(compiled())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["{0}", "{1}", "{1}"]


def test_with_strangers_a_row_is_missed_if_somebody_elses_comes_as_close_to_a_node():
    def block(values, labels):
        return Block(complement_code(np.float32(values)[:, None]), np.array(labels))

    network = Network(Hyperparameters(alpha=1, beta=1, epsilon=0, rho=1)).learn(block([0, 0.5, 1], [0, 1, 2]))
    near = block([0, 0, 0.5, 0.7], [0, 0, 1, 1])
    far = near.join(block([0.1], [1]))  # It is nearer to 0 than 0.7 is to its own node.
    assert [network.scored(near).error, network.scored(near, strangers=0.01).error] == [0, 0]
    assert [network.scored(far).error, network.scored(far, strangers=0.01).error] == pytest.approx([0.2, 0.4])
