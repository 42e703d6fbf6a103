"""The learner's speed, each figure beside a peer's from the same run: the figures in docs/benchmarks/learning.md.

python -m benchmarks.learner DATA --model-dir MODELS [--cache DIR] [PART ...]
"""

import argparse
import multiprocessing
import resource
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_data import photo
from facelearn.models import FuzzyArtmap
from facelearn.models.amcs.amcs import Evolution
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.artmap.kernels import warm_up
from facelearn.models.projection import unit
from facelearn.pipeline.frontends.table import load_front_end
from facelearn.pipeline.recognition.recognizer import Recognizer

SAMPLES, EACH = 1500, 10
NOISE = 0.9
"""Of a sample, against its person's embedding. Two samples then have a cosine of 0.55, as two photos often do."""
POOR_NOISE = 1.6
"""A face with this much lies at about the gate's threshold."""


def fastest(job, repeat=7):
    return min(timeit.repeat(job, number=1, repeat=repeat))


def in_turns(ours, theirs):
    """So that a busy moment of the machine does not fall on one side alone."""
    return np.min([(fastest(ours, 3), fastest(theirs, 1)) for _ in range(5)], axis=0)


def clusters(width, count, seed, people=11):
    rng = np.random.default_rng(seed)
    labels = rng.integers(people, size=count)
    centers = np.random.default_rng(0).uniform(0.42, 0.58, (people, width))
    return np.clip(centers[labels] + rng.normal(0, 0.1, (count, width)), 0, 1), labels


def against_artlib(width, rho):
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    (X, y), (queries, _) = clusters(width, SAMPLES, 1), clusters(width, SAMPLES, 2)
    coded, coded_queries = (np.hstack([rows, 1 - rows]) for rows in (X, queries))

    def learn():
        return FuzzyArtmap(alpha=0.001, beta=1, epsilon=0.001, rho=rho).partial_fit(X, y)

    def learn_theirs():
        return FuzzyARTMAP(alpha=0.001, beta=1.0, rho=rho).fit(coded, y, epsilon=0.001)

    ours, theirs = learn(), learn_theirs()
    same = np.mean(ours.predict(queries) == theirs.predict(coded_queries))
    learning = in_turns(learn, learn_theirs)
    predicting = in_turns(lambda: ours.predict(queries), lambda: theirs.predict(coded_queries))
    times = ", ".join(
        f"{title} {1e3 * own:.1f} ms against {1e3 * other:.0f} ({other / own:.0f} times)"
        for title, (own, other) in (("learns in", learning), ("predicts in", predicting))
    )
    operations = 2 * SAMPLES * ours.n_nodes * 2 * width / predicting[0]
    print(f"{width} features, rho {rho}: {ours.n_nodes} nodes against {theirs.module_a.n_clusters}, {same:.2%} alike")
    print(f"  {times}; {operations / 1e9:.0f} billion operations a second")


def fam(_):
    for width in (64, 128):
        for rho in (0.0, 0.75, 0.85):
            against_artlib(width, rho)
    matrix = np.ones((2048, 2048), np.float32)
    peak = 2 * len(matrix) ** 3 / fastest(lambda: matrix @ matrix)
    print(f"The processor's peak, as BLAS multiplies float32 matrices: {peak / 1e9:.0f} billion operations a second")


def threads(_):
    for width, first, block in ((64, 0, SAMPLES), (128, 0, SAMPLES), (128, SAMPLES, 24)):
        stored = Evolution(seed=0)
        list(stored.update(*clusters(width, first, 1)))
        seconds, results = {1: [], 2: []}, {}
        for count in (1, 2) * 5:
            evolution = Evolution.from_arrays(stored.to_arrays(), AmcsSettings(threads=count))
            started = perf_counter()
            list(evolution.update(*clusters(width, block, 2)))
            seconds[count].append(perf_counter() - started)
            results[count] = evolution.to_arrays()
        np.testing.assert_equal(results[1], results[2])
        one, two = min(seconds[1]), min(seconds[2])
        print(f"{block} rows after {first}, {width} features: {one:.3f} s, two threads {two:.3f} s ({one / two:.2f})")


def add_one(space, embeddings):
    """In a process of its own, so that the memory is this gallery's."""
    warm_up()
    rng, people = np.random.default_rng(0), len(embeddings) - 1

    def samples(each, noise=NOISE):
        centers = np.repeat(embeddings, each, axis=0)
        vectors = unit(centers + noise * unit(rng.normal(size=centers.shape).astype(np.float32)))
        return vectors, np.repeat(np.arange(people + 1), each)

    vectors, labels = samples(EACH)
    inputs, new = space.learner_input(vectors), labels == people
    evolution = Evolution(seed=0)
    list(evolution.update(inputs[~new], labels[~new]))

    def learn():
        return Recognizer.of(space, evolution.ensemble.copy().partial_fit(inputs[new], labels[new]), vectors, labels)

    learned, started = fastest(learn, 3), perf_counter()
    list(evolution.update(inputs[new], labels[new]))
    optimized, means = perf_counter() - started, unit(vectors.reshape(people + 1, EACH, -1).sum(axis=1))
    recognizer, face = Recognizer.of(space, evolution.ensemble, vectors, labels), samples(1)[0][:1]
    match = np.median(timeit.repeat(lambda: recognizer.identify(face), number=1, repeat=300))
    scan = np.median(timeit.repeat(lambda: (vectors @ face[0]).argmax(), number=1, repeat=300))
    accuracies = [
        f"{np.mean(evolution.ensemble.predict(space.learner_input(queries)) == truth):.2%}"
        f" against {np.mean((queries @ means.T).argmax(axis=1) == truth):.2%}"
        for queries, truth in (samples(2000 // people, noise) for noise in (NOISE, POOR_NOISE))
    ]
    return (
        f"{people} people: learned in {learned:.3f} s, optimized in {optimized:.2f} s,"
        f" {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB, {evolution.ensemble.n_nodes} nodes,"
        f" right beside nearest mean: {accuracies[0]}, and on poor faces {accuracies[1]};"
        f" a match with the gate takes {1e3 * match:.2f} ms, {match / scan:.1f} times a plain scan of the samples"
    )


def growth(options):
    front_end, embeddings = load_front_end("deep", model_dir=options.model_dir), []
    for path in sorted((options.data / "lfw" / "strangers").glob("*/*")):
        if len(embeddings) <= 1000:
            embeddings += list(photo(front_end, path, options.cache, central=True).vectors)
    for people in (10, 100, 1000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), threadpool_limits, (1,)) as pool:
            gallery = np.array(embeddings[: people + 1], np.float32)
            print(pool.submit(add_one, front_end.space, gallery).result(), flush=True)


PARTS = {part.__name__: part for part in (fam, threads, growth)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--model-dir", type=Path, help="the deep front end's files, for growth")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the embeddings")
    options = parser.parse_intermixed_args()
    threadpool_limits(1)
    warm_up()
    for name in options.parts:
        PARTS[name](options)


if __name__ == "__main__":
    main()
