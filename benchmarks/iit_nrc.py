"""Frame error and size of the default Amcs on IIT-NRC, in the paper's update scenario.

The video is D. Gorodnichy's (2005) and the features are J.-F. Connolly's. FOLDER holds train.csv and test.csv: a
header, then for each face its features and its person, each person's rows together and in frame order.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from facelearn.models import Amcs, FuzzyArtmap
from facelearn.models.kernels import warm_up

DRAWS = ("scattered", "contiguous", "shuffled")


def load(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def update_scenario(y, seed, draw="scattered"):
    """Row numbers by block: a tenth of everybody, then the rest of each person in a random order of people.

    The tenth is scattered over the video or one contiguous stretch of it; "shuffled" also drops the frame order.
    """
    rng = np.random.default_rng(seed)
    first, later = [], []
    for person in rng.permutation(np.unique(y)):
        own = np.flatnonzero(y == person)
        own = np.roll(own, rng.integers(len(own))) if draw == "contiguous" else rng.permutation(own)
        tenth, rest = np.split(own, [round(len(own) / 10)])
        first.append(tenth)
        later.append(rest if draw == "shuffled" else np.sort(rest))
    return [np.concatenate(first), *later]


def validation_split(X, y, third):
    """The training video without one contiguous third of each person, and that third."""
    place = np.concatenate([np.arange(count) * 3 // count for count in np.bincount(y)])
    return (X[place != third], y[place != third]), (X[place == third], y[place == third])


def replicate(model, train, test, seed, draw="scattered"):
    """Error in percent, and nodes, after the last block."""
    (X, y), (queries, truth) = train, test
    for block in update_scenario(y, seed, draw):
        model.partial_fit(X[block], y[block])
    return 100 * np.mean(model.predict(queries) != truth), model.n_nodes


def nearest_neighbour(train, test):
    (X, y), (queries, truth) = train, test
    return 100 * np.mean(y[(np.square(X).sum(axis=1) - 2 * queries @ X.T).argmin(axis=1)] != truth), len(y)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--draw", choices=DRAWS, default=DRAWS[0])
    parser.add_argument("--validate", action="store_true", help="score on thirds of train.csv, and leave test.csv shut")
    options = parser.parse_args()

    train = load(options.folder / "train.csv")
    if options.validate:
        splits = [validation_split(*train, third) for third in range(3)]
    else:
        splits = [(train, load(options.folder / "test.csv"))]
    methods = {
        "Amcs": lambda split, seed: replicate(Amcs(seed=seed), *split, seed, options.draw),
        "One default FAM": lambda split, seed: replicate(FuzzyArtmap(), *split, seed, options.draw),
        "Nearest neighbour": lambda split, _: nearest_neighbour(*split),
    }
    warm_up()
    print(f"{'':18} {'error %, 90% interval':>22} {'mean nodes':>11} {'most nodes':>11} {'s a run':>8}")
    for name, method in methods.items():
        started = time.perf_counter()
        seeds = range(options.first_seed, options.first_seed + options.runs)
        errors, nodes = np.array([method(splits[seed % len(splits)], seed) for seed in seeds]).T
        seconds = (time.perf_counter() - started) / options.runs
        error = f"{errors.mean():.2f} ± {1.645 * errors.std() / np.sqrt(options.runs):.2f}"
        print(f"{name:18} {error:>22} {nodes.mean():11.0f} {nodes.max():11.0f} {seconds:8.2f}")


if __name__ == "__main__":
    main()
