import numpy as np
import pytest

from facelearn.pipeline.reproduction.adnpso import Job, interval, replicate, vote_error
from facelearn.pipeline.reproduction.galleries import from_tables
from facelearn.pipeline.reproduction.scenarios import arrival, update
from facelearn.pipeline.reproduction.tables import CannotReproduce, read_table
from tests.datasets import dataset

CLEAN = "1,2.5,g\n3,-4,b\n"


def table_of(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "table.csv", features=2)


def test_the_default_amcs_meets_the_papers_error_and_size_on_iit_nrc():
    gallery = from_tables(dataset("iit-nrc"))
    runs = [replicate(gallery, Job("update", "amcs", run)).measures for run in range(50)]
    assert np.mean([run["error"] for run in runs]) <= 22.4
    assert np.mean([run["nodes"] for run in runs]) <= 900


@pytest.mark.parametrize("seed", range(10))
def test_every_scenario_gives_each_row_once_and_starts_as_it_should(seed):
    rng = np.random.default_rng(seed)
    labels, run = rng.permutation(np.repeat(range(6), rng.integers(1, 40, 6))), int(rng.integers(120))
    for scenario in (update, arrival):
        assert sorted(np.concatenate(scenario(labels, run))) == list(range(len(labels)))
    first, *later = update(labels, run)
    assert set(labels[first]) == set(labels)
    assert all(len(set(labels[block])) <= 1 for block in later)


def test_fifty_runs_are_ten_folds_in_five_orders():
    labels = np.repeat(range(8), 30)
    runs = [update(labels, run) for run in range(50)]
    assert sorted(np.concatenate([blocks[0] for blocks in runs[:10]])) == list(range(240))
    assert len({tuple(blocks[0]) for blocks in runs}) == 10
    assert len({tuple(labels[block[0]] for block in blocks[1:]) for blocks in runs}) == 5


def test_the_vote_counts_stretches_of_one_person_and_a_tie_is_an_error():
    truth, answers = np.repeat([0, 1], [32, 3]), np.repeat([0, 1, 1, 0], [16, 16, 2, 1])
    assert vote_error(answers, truth) == 50


def test_an_interval_is_that_of_the_mean():
    assert interval([1, 3, 1, 3]) == pytest.approx((2, 0.95), abs=0.01)
    assert interval([5]) == (5, None)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        'My table\n\nage,"size, cm",class\n' + CLEAN,
        "\n1,2.5,g\n,,\n  \n3,-4,b\n\n",
        '1.0 , "2.5", G,\n3,-4e0,B',
    ],
)
def test_a_table_as_people_save_it_is_the_same_table(tmp_path, content):
    table = table_of(tmp_path, content)
    assert (table.rows.tolist(), table.labels.tolist()) == ([[1, 2.5], [3, -4]], ["g", "b"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace(",", ";"), "commas"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("", "no row"),
        ('1,"2,5",g', "Line 1 .* '2,5', which is not a number"),
        (CLEAN + "5,nan,g", "Line 3 .* 'nan'"),
        (CLEAN + "5,,g", "Line 3 .* ''"),
        (CLEAN + "5,6,", "Line 3 .* 2 values"),
        ("0,1,2.5,g", "Line 1 .* 4 values"),
    ],
)
def test_any_other_table_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(CannotReproduce, match=cause):
        table_of(tmp_path, content)
