"""A wrong clock erases nothing, and a machine that was really off catches up."""

import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from facelearn.service.history import timekeeping
from facelearn.service.history.timekeeping import PROBATION, Timekeeper
from facelearn.service.settings import Settings
from facelearn.service.store import clock as stored_clock
from facelearn.service.store.retention import DAY
from facelearn.service.workers import housekeeping
from tests.support.crowds import enroll_crowd, report_face, stored_face
from tests.support.pictures import frames, portrait
from tests.support.replay import Camera
from tests.support.running import KEY, Api
from tests.support.stand_ins import StandIn
from tests.support.waiting import until

YEAR = 365 * DAY


@pytest.fixture
def clock(monkeypatch):
    """Its `error` is added to this whole process's time of day. `rounds` waits for so many turns of housekeeping."""
    true_time, tidy, turns = time.time, housekeeping.Housekeeper.tidy, []

    def rounds(count=2):
        wanted = len(turns) + count
        until(lambda: len(turns) >= wanted)

    clock = SimpleNamespace(error=0, rounds=rounds)
    monkeypatch.setattr(time, "time", lambda: true_time() + clock.error)
    monkeypatch.setattr(housekeeping.Housekeeper, "tidy", lambda *given: (tidy(*given), turns.append(1))[0])
    monkeypatch.setattr(housekeeping, "RETENTION_EVERY", 0)
    monkeypatch.setattr(housekeeping, "IDLE_SECONDS", 0.02)
    monkeypatch.setattr(timekeeping, "SETTLING", 0.05)
    return clock


def lived_in(api):
    api.add_camera(None)
    for days in (20, 1):
        stored_face(api.context, days, time.time() - days * DAY)
    until(lambda: all(visit["ended"] for visit in api.items("/v1/recognitions")))
    return kept(api)


def kept(api):
    visits = api.items("/v1/recognitions")
    pictures = sum(api.get(f"/v1/recognitions/{visit['id']}/image").is_success for visit in visits)
    return len(visits), pictures, len(api.items("/v1/audit"))


def doubts(api):
    return [each for each in api.get("/v1/status").json()["problems"] if "clock" in each]


def ages(api, path, field):
    return [time.time() - datetime.fromisoformat(each[field]).timestamp() for each in api.items(path)]


@pytest.mark.parametrize("error", [2 * YEAR, -2 * YEAR])
@pytest.mark.slow
def test_a_clock_that_is_wrong_for_a_while_costs_nothing_and_its_times_are_mended(either_store, clock, start, error):
    api = start()
    ada = api.put("/v1/people/by-external-id/1", json={"name": "Ada"}).json()["id"]
    lived_in(api)
    clock.rounds()
    visits, pictures, entries = kept(api)
    clock.error = error
    clock.rounds()
    assert "If the clock is wrong, set it" in until(lambda: doubts(api))[0]
    report_face(api.context, 7, "meanwhile")
    api.add_camera(None, "meanwhile")
    api.put(f"/v1/presence/{ada}", json={"inside": True})
    clock.rounds()
    clock.error = 0
    until(lambda: not doubts(api))
    clock.rounds()
    assert kept(api) == (visits + 1, pictures + 1, entries + 2)
    assert -60 < ages(api, "/v1/presence", "since")[0] < 60
    assert -60 < ages(api, "/v1/recognitions", "first_seen")[0] < 60
    assert all(-60 < age < 60 for age in ages(api, "/v1/audit", "at"))


@pytest.mark.slow
def test_a_clock_that_goes_ever_further_back_moves_no_true_time(clock, api):
    api.add_camera(None)
    entries = api.items("/v1/audit")
    for clock.error in (-YEAR, -2 * YEAR):
        clock.rounds(5)
    assert api.items("/v1/audit") == entries != []


@pytest.mark.slow
def test_a_wrong_clock_at_a_start_costs_nothing_either(clock, start):
    api = start()
    lived_in(api)
    clock.rounds()
    before = kept(api)
    start.stop()
    clock.error = 2 * YEAR
    for _ in range(2):
        api = start()
        clock.rounds()
        assert (kept(api), len(until(lambda api=api: doubts(api)))) == (before, 1)
    api.add_camera(None, "meanwhile")
    start.stop()
    clock.error = 0
    api = start()
    clock.rounds()
    assert (doubts(api), kept(api)[:2]) == ([], before[:2])
    assert [-60 < age < 60 for age in ages(api, "/v1/audit", "at")] == [True, True]


@pytest.mark.slow
def test_a_machine_that_was_off_for_months_catches_up_once_its_clock_has_run_on(clock, start, monkeypatch):
    lived_in(start())
    start.stop()
    clock.error = 100 * DAY
    api = start()
    clock.rounds()
    assert (len(api.seen()), len(until(lambda: doubts(api)))) == (2, 1)
    monkeypatch.setattr(timekeeping, "PROBATION", 0)
    until(lambda: (api.seen(), doubts(api)) == ([], []))
    assert len(api.items("/v1/audit")) == 1


@pytest.mark.slow
def test_an_hour_back_visits_end_and_begin_and_alerts_go_out(either_store, clock, start):
    api = start(visit_gap=2)
    api.enroll("Grace", portrait("hopper"))
    enroll_crowd(api.context, [1])
    api.delete(f"/v1/people/{api.ids_by_name()['Person 1']}")
    with StandIn() as receiver:
        api.post("/v1/webhooks", json={"url": receiver.url, "types": ["unknown"], "cooldown": 60})
        report_face(api.context, 2, "before", camera="gate")
        camera = Camera(api)
        camera.play(frames("hopper")[:10], step=0.01)
        mark = api.get("/v1/changes").json()["audit"]
        clock.error = -3600
        camera.time -= 3600
        camera.play(frames("collins")[:20], step=0.1)
        report_face(api.context, 3, "after", camera="gate")
        api.add_camera(None)
        until(lambda: doubts(api) and all(visit["ended"] for visit in api.items("/v1/recognitions")))
        assert (api.seen(camera_id="door"), api.seen(camera_id="gate")) == ([None, "Grace"], [None, None])
        until(lambda: len(receiver.requests) == 3)
    assert api.get("/v1/changes").json()["audit"] not in (mark, "0.0")


@pytest.mark.slow
def test_a_session_outlasts_a_wrong_clock_and_none_gains_time_by_it(clock, start):
    def signed_in():
        reply = api.post("/v1/session", json={"key": KEY})
        assert reply.is_success, reply.text
        return {"Cookie": reply.headers["set-cookie"].partition(";")[0]}

    def are_open():
        with Api(api.base_url) as browser:
            del browser.headers["Authorization"]
            return [browser.get("/v1/people", headers=cookie).is_success for cookie in cookies]

    api = start()
    cookies = [signed_in()]
    clock.error = 2 * YEAR
    clock.rounds()
    cookies.append(signed_in())
    clock.rounds()
    clock.error = 0
    clock.rounds(3)
    assert are_open() == [True, True]
    clock.error = 31 * DAY
    assert are_open() == [False, False]


class Machine:
    """Both of its clocks move only when they are told to."""

    def __init__(self, database, monkeypatch):
        self.database, self.wall, self.steady = database, 2e9, 0.0
        monkeypatch.setattr(timekeeping, "time", SimpleNamespace(time=lambda: self.wall, monotonic=lambda: self.steady))
        with database.write() as connection:
            stored_clock.put(connection, stored_clock.ClockRow(self.wall, None, None))
        self.keeper = Timekeeper(database, Settings())

    def run(self, seconds):
        """Returns how far the time of expiry then lags behind the clock."""
        self.wall, self.steady = self.wall + seconds, self.steady + seconds
        return self.wall - self.keeper.now()

    def restart(self, after):
        self.keeper.save()
        self.wall, self.steady = self.wall + after, 0.0
        self.keeper = Timekeeper(self.database, Settings())


@pytest.fixture
def machine(database, monkeypatch):
    return Machine(database, monkeypatch)


@pytest.mark.parametrize(("jump", "lag"), [(59, 0), (-59, 0), (61, 61), (YEAR, YEAR), (-3600, 0)])
def test_a_jump_is_doubted_for_an_hour_and_a_small_one_not_at_all(machine, jump, lag):
    machine.wall += jump
    assert (machine.run(0), machine.run(PROBATION - 1)) == (lag, lag)
    assert bool(machine.keeper.problem()) == (abs(jump) > 60)
    assert (machine.run(1), machine.keeper.problem()) == (0, None)


def test_each_further_jump_begins_the_hour_anew(machine):
    for jumps in (1, 2):
        machine.wall += YEAR
        assert (machine.run(0), machine.run(PROBATION - 1)) == (jumps * YEAR,) * 2


@pytest.mark.parametrize(("pause", "lag", "is_told"), [(3599, 0, False), (DAY, DAY, False), (8 * DAY, 8 * DAY, True)])
def test_a_night_switched_off_is_no_problem_though_expiry_waits(machine, pause, lag, is_told):
    machine.restart(after=pause)
    assert (machine.run(1), bool(machine.keeper.problem()), machine.run(PROBATION)) == (lag, is_told, 0)


def test_a_machine_that_runs_for_ten_minutes_a_day_is_never_more_than_a_day_behind(machine):
    for _ in range(5):
        machine.restart(after=DAY)
        assert 0 < machine.run(600) <= DAY + 600


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_a_start_with_the_clock_set_right_is_believed_at_once(machine, error):
    machine.restart(after=error)
    machine.run(600)
    machine.restart(after=100 - error)
    assert (machine.run(1), machine.keeper.problem()) == (0, None)
