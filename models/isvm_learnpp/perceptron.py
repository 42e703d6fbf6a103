"""Learn++'s weak learner: a network with one small hidden layer."""

from typing import NamedTuple

import numpy as np

from facelearn.models.arrays import Labels, Reals

FEWEST_HIDDEN, MOST_HIDDEN = 8, 64
STEPS, BATCH = 120, 256
RATE, DECAY = 0.02, 0.01


class Perceptron(NamedTuple):
    center: Reals
    hidden: Reals
    """The hidden layer's weights, as (features + 1) × hidden units. In both layers the last row is the bias."""
    output: Reals
    people: Labels

    @classmethod
    def train(cls, rows: Reals, labels: Labels, rng: np.random.Generator) -> "Perceptron":
        """Train a new network on the rows, by minimizing the cross-entropy with Adam."""
        people, targets = np.unique(labels, return_inverse=True)
        center, variances = rows.mean(axis=0), rows.var(axis=0)
        # A few rows say little about each feature's own spread, so it leans on that of the narrower ones.
        scale = np.sqrt(variances + np.quantile(variances, 0.25, method="lower") * 8 / len(rows))
        scale = np.where(scale > 1e-9 * np.abs(center), scale, np.inf) * np.sqrt(rows.shape[1])
        inputs = _biased((rows - center) / scale)
        units = min(FEWEST_HIDDEN + 2 * len(people), MOST_HIDDEN)
        # Both layers lie in one array, so that a step of Adam moves them together.
        border = inputs.shape[1] * units
        weights, gradient, mean, square = np.zeros((4, border + (units + 1) * len(people)))
        hidden, output = weights[:border].reshape(-1, units), weights[border:].reshape(units + 1, -1)
        hidden[:] = rng.normal(0, 0.3, hidden.shape)
        truth = targets[:, None] == np.arange(len(people))
        activity = np.ones((min(len(rows), BATCH), units + 1))
        for step in range(1, STEPS + 1):
            batch = rng.integers(len(rows), size=BATCH) if len(rows) > BATCH else slice(None)
            given = inputs[batch]
            activity[:, :-1] = excited = np.tanh(given @ hidden)
            errors = softmax(activity @ output) - truth[batch]
            gradient[:border] = (given.T @ (errors @ output[:-1].T * (1 - excited**2))).ravel()
            gradient[border:] = (activity.T @ errors).ravel()
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= RATE * (mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * weights)
        hidden[:-1] /= scale[:, None]
        return cls(center, hidden.copy(), output.copy(), people)

    def predict(self, rows: Reals) -> Labels:
        activity = np.tanh((rows - self.center) @ self.hidden[:-1] + self.hidden[-1])
        return np.asarray(self.people[(activity @ self.output[:-1] + self.output[-1]).argmax(axis=1)])


def softmax(values: Reals) -> Reals:
    powers = np.exp(values - values.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _biased(rows: Reals) -> Reals:
    return np.concatenate([rows, np.ones((len(rows), 1))], axis=1)
