"""A quick, seeded slice of the faults. FAULT_RUNS=40 makes it a long one, with new seeds."""

import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from facelearn.service.gallery import enrolling
from facelearn.service.settings import Settings
from facelearn.service.store import changes
from tests.support.fault_work import Service

RUNS = int(os.environ.get("FAULT_RUNS", 0))
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600 if RUNS else 300)]


@pytest.fixture
def run(request, new_sqlite_store):
    def run(kind, runs):
        def new_store(folder):
            if kind == "postgres":
                return Settings(data_dir=folder / "data", database_url=request.getfixturevalue("new_postgres_store")())
            new_sqlite_store(folder / "data")
            return Settings(data_dir=folder / "data", database_url=None)

        machine = type("Machine", (Service,), {"new_store": staticmethod(new_store), "struck": Counter()})
        manner = {
            "database": None,
            "deadline": None,
            "phases": [Phase.generate],
            "suppress_health_check": list(HealthCheck),
        }
        run_state_machine_as_test(
            machine,
            settings=settings(
                max_examples=runs, stateful_step_count=30, derandomize=not RUNS, report_multiple_bugs=False, **manner
            ),
        )
        return machine.struck

    return run


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_nothing_acknowledged_is_lost_and_nobody_deleted_stays(run, kind):
    struck = run(kind, RUNS or 3)
    print(kind, struck.total(), dict(struck))
    assert struck.total() >= 10


def test_it_catches_an_enrollment_that_commits_halfway(run, monkeypatch):
    def in_two_steps(context, person, *rest, **how):
        with context.database.write() as connection:
            person.label_now(connection)
        return enroll(context, person, *rest, **how)

    enroll = enrolling.enroll
    monkeypatch.setattr(Service, "after_fault", lambda *_: None)
    monkeypatch.setattr(enrolling, "enroll", in_two_steps)
    with pytest.raises(AssertionError, match="half of a change"):
        run("sqlite", 30)


def test_it_catches_a_worker_that_misses_a_change(run, monkeypatch):
    since = changes.since
    monkeypatch.setattr(Service, "check_backup", lambda _: None)
    monkeypatch.setattr(changes, "since", lambda connection, revision, **how: since(connection, revision + 1, **how))
    with pytest.raises((AssertionError, KeyError)):
        run("sqlite", 30)
