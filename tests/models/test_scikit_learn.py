"""scikit-learn takes seconds to import, so each test does that itself, and the other workers are spared it."""

import subprocess
import sys

import numpy as np
import pytest

from facelearn.models import Amcs, FuzzyArtmap, IncrementalSvm, IsvmLearnPP, LearnPP

LEARNERS = [FuzzyArtmap(rho=0.8), Amcs(seed=0), IncrementalSvm(C=3), LearnPP(seed=0), IsvmLearnPP(seed=0)]
CANNOT = {"check_do_not_raise_errors_in_init_or_set_params"}
NOR_IN_THE_CUBE = {
    "check_estimators_partial_fit_n_features",
    "check_n_features_in_after_fitting",
}
each = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


@pytest.fixture
def iris():
    from sklearn.datasets import load_iris

    return load_iris(return_X_y=True)


@each
@pytest.mark.parametrize("scaler", ["MinMaxScaler", pytest.param("StandardScaler", marks=pytest.mark.slow)])
def test_it_is_cross_validated_in_a_pipeline(learner, scaler, iris):
    from sklearn import preprocessing
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline

    X, Y = iris
    pipeline = make_pipeline(getattr(preprocessing, scaler)(), learner)
    names = np.array(["setosa", "versicolor", "virginica"])[Y]
    assert cross_val_score(pipeline, X, names, cv=3, error_score="raise").mean() > 0.85


def test_a_grid_search_finds_the_better_setting_and_a_clone_knows_nothing(iris):
    from sklearn.base import clone
    from sklearn.model_selection import GridSearchCV

    X, Y = iris
    search = GridSearchCV(IncrementalSvm(), {"gamma": [1e4, 0.25]}, cv=3).fit(X, Y)
    assert (search.best_params_, search.score(X, Y) > 0.95) == ({"gamma": 0.25}, True)
    with pytest.raises(ValueError, match="learned nothing"):
        clone(search.best_estimator_).predict(X)


def test_new_settings_reach_an_empty_model_and_a_refused_fit_changes_nothing(iris):
    X, Y = iris
    rows = X / 10
    model = FuzzyArtmap().set_params(rho=0.99).partial_fit(rows, Y)
    assert model.n_nodes == FuzzyArtmap(rho=0.99).fit(rows, Y).n_nodes > FuzzyArtmap().fit(rows, Y).n_nodes
    with pytest.raises(ValueError, match="differ in length"):
        model.fit(rows, Y[1:])
    assert model.score(rows, Y) > 0.95


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@each
def test_it_passes_the_estimator_checks_but_for_those_that_the_manual_lists(learner):
    from sklearn.utils.estimator_checks import check_estimator

    results = check_estimator(learner, on_fail=None)
    failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert len(results) > 50
    assert set(failed) == CANNOT | (NOR_IN_THE_CUBE if hasattr(learner, "n_nodes") else set()), failed


@pytest.mark.slow
def test_none_of_it_needs_scikit_learn():
    script = (
        "from facelearn.models import FuzzyArtmap as F; assert F().fit([[-5], [9]], [0, 1]).score([[20]], [1]) == 1"
    )
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules['sklearn'] = None; {script}"], check=True)
