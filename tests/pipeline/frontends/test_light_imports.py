import subprocess
import sys
from pathlib import Path

import pytest

import facelearn.models

RELEASED = Path(__file__).parents[2] / "released" / "learners.pickle"


def test_the_front_ends_and_the_tracker_load_without_numba():
    script = """
import sys
import facelearn.pipeline.bodies.loading, facelearn.pipeline.tracking.reporter
import facelearn.pipeline.frontends.deep.front_end, facelearn.pipeline.frontends.haar.front_end
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_a_released_pickle_loads_in_a_process_that_has_imported_nothing():
    script = "import pickle, sys; assert pickle.load(open(sys.argv[1], 'rb'))"
    subprocess.run([sys.executable, "-c", script, RELEASED], check=True)


def test_the_learners_are_listed_and_nothing_else_is_made_up():
    assert set(facelearn.models.__all__) < set(dir(facelearn.models))
    assert not hasattr(facelearn.models, "Learner")
