"""Linear projections of face features: principal components, and whitening of what varies within one person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SHRINKAGE = 0.4
"""The share of the mean variance that is added to every variance before whitening.

Without it, directions in which the few known people never vary would be blown up.
"""
SHARED_DIRECTIONS = 8
EVENNESS = 0.3
"""How far the components' variances are evened out: 0 leaves them as they come, and 1 makes them all equal.

The first components have the most variance, and they are where look-alikes agree.
"""


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    mean: Floats
    """The mean that is subtracted first, with one value for each input feature."""
    axes: Floats
    """The projection's axes, as input features × components."""

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.mean) @ self.axes


def unit(rows: NDArray[np.floating]) -> Floats:
    """Scale each row to length one. A row of zeros stays zero, and so resembles nothing."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12), np.float32)


def fit_pca(rows: Floats, components: int) -> Projection:
    """Fit a projection onto the directions of largest variance, largest first. It does not whiten them."""
    if components > min(len(rows) - 1, rows.shape[1]):
        raise ValueError(f"{len(rows)} rows of {rows.shape[1]} features do not give {components} components")
    mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Projection(mean, _eigen(_scatter(rows - mean))[1][:, :components].astype(np.float32))


def fit_discriminant(rows: Floats, changes: Floats, shifts: Floats, components: int) -> Projection:
    """Principal components of `rows` after whitening `changes` and removing the main directions of `shifts`.

    `changes` are differences between views of one person. Pose and expression move a face's features further than
    identity does, so plain PCA keeps mostly those. `shifts` are what a camera or a room adds to everybody alike,
    which would make strangers in that room resemble each other.
    """
    variances, directions = _eigen(_scatter(changes))
    if variances[0] <= 0:
        raise ValueError("the views of each person are all the same")
    whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean())
    shared = _eigen(_scatter(shifts @ whitening))[1][:, : min(SHARED_DIRECTIONS, len(shifts))]
    cleaning = (whitening - whitening @ shared @ shared.T).astype(np.float32)
    cleaned = rows @ cleaning
    pca = fit_pca(cleaned, components)
    axes = cleaning @ pca.axes / np.maximum(pca(cleaned).std(axis=0), 1e-6) ** EVENNESS
    return Projection(rows.mean(axis=0, dtype=np.float64).astype(np.float32), axes.astype(np.float32))


def fit_regression(rows: Floats, targets: Floats, *, shrinkage: float) -> Projection:
    """Ridge regression onto targets whose mean is zero; `shrinkage` is a multiple of the rows' mean variance."""
    mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = rows - mean
    scatter = _scatter(centred)
    scatter[np.diag_indices_from(scatter)] += shrinkage * scatter.diagonal().mean()
    return Projection(mean, np.linalg.solve(scatter, centred.T @ targets / len(rows)).astype(np.float32))


def _scatter(rows: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(rows.T @ rows, np.float64) / len(rows)


def _eigen(scatter: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The eigenvalues and eigenvectors of a scatter matrix, largest first.

    An eigenvector's sign is arbitrary, so it is fixed here to make a fit repeatable.
    """
    values, vectors = np.linalg.eigh(scatter)
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    return np.maximum(values[::-1], 0), (vectors * signs)[:, ::-1]
