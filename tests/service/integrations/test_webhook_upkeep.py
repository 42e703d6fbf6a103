"""Knowing that a webhook works, mending one that does not, and the commands for both."""

import json
import time
from datetime import UTC, datetime
from importlib.metadata import version
from zoneinfo import ZoneInfo

import pytest
from standardwebhooks import Webhook
from typer.testing import CliRunner

from facelearn.service.cli import app
from facelearn.service.errors import Refusal
from facelearn.service.store import events, webhooks
from facelearn.service.store.scopes import EVERY_CAMERA
from facelearn.service.store.wishes import WEEKDAYS, Whom, Wishes
from facelearn.service.workers.webhook_sender import WebhookSender
from tests.support.crowds import stored_face
from tests.support.inboxes import Chats
from tests.support.reports import announce, stored_visit
from tests.support.running import KEY, problem
from tests.support.waiting import until

pytestmark = pytest.mark.slow
NOWHERE = "http://127.0.0.1:1/marker"


@pytest.fixture
def receiver():
    with Chats() as receiver:
        yield receiver


@pytest.fixture
def idle(start):
    return start(no_workers=True)


@pytest.fixture
def clock(monkeypatch):
    """The outbox's, which is `ahead` by so many seconds."""
    clock = type("Clock", (), {"ahead": 0, "time": lambda: time.time() + clock.ahead})
    monkeypatch.setattr(webhooks, "time", clock)
    return clock


def add(api, url, **fields):
    return f"/v1/webhooks/{api.post('/v1/webhooks', json={'url': url, **fields}).json()['id']}"


def worked_off(api, path):
    WebhookSender(api.context)._send_all(path.rpartition("/")[2])
    return api.get(path).json()


def complaints(api):
    return [each for each in api.get("/v1/status").json()["problems"] if "webhook" in each]


def test_nights_and_weekends_take_two_webhooks_that_leave_no_gap_and_tell_nothing_twice():
    zone, stranger = ZoneInfo("America/Los_Angeles"), Whom(None, "stranger")
    both = Wishes(days=WEEKDAYS[:5], hours="22:00-06:00", tz=zone.key), Wishes(days=["sat", "sun"], tz=zone.key)
    began = datetime(2026, 10, 26, tzinfo=UTC).timestamp()  # The clocks change within these ten days.
    for moment in range(int(began), int(began) + 10 * 86_400, 1800):
        local = datetime.fromtimestamp(moment, zone)
        is_closed = local.isoweekday() > 5 or not 6 <= local.hour < 22
        assert sum(wishes.allow("unknown", "door", stranger, moment) for wishes in both) == is_closed, local
    assert both[1].may_miss_retractions


def test_choices_that_can_never_match_are_refused_and_their_neighbours_are_not(idle):
    for choices, cause in (
        ({"types": ["unknown"], "groups": ["Staff"]}, "no group"),
        ({"types": ["unknown", "no_face"], "known": True}, "never has one"),
        ({"types": ["recognized"], "known": False}, "always has"),
        ({"types": ["recognized"], "reasons": ["stranger"]}, "always has"),
        ({"types": ["no_face"], "reasons": ["stranger"]}, "go together"),
        ({"types": ["unknown", "ended"], "reasons": ["no_face"]}, "go together"),
        ({"groups": [" "]}, "empty name"),
        ({"days": ["saturday"]}, "'sat'"),
        ({"name": " "}, "name is empty"),
    ):
        assert cause in problem(idle.post("/v1/webhooks", json={"url": NOWHERE, **choices}), 422)
    for choices in (
        {"types": ["unknown", "recognized"], "groups": ["Staff"]},
        {"types": ["ended"], "known": False},
        {"types": ["corrected"], "known": True},
        {"types": ["no_face"], "known": False},
        {"types": ["unknown"], "reasons": ["poor_face"]},
        {"types": ["camera_offline"], "known": True},
    ):
        assert idle.post("/v1/webhooks", json={"url": NOWHERE, **choices}).status_code == 201, choices
    with idle.context.database.write() as connection:  # As an earlier release allowed it.
        old = webhooks.add(connection, NOWHERE, "whsec_", Wishes(types=["unknown"], groups=["Staff"]))
    assert idle.patch(f"/v1/webhooks/{old.id}", json={"name": "Old"}).json()["name"] == "Old"


def test_one_that_keeps_failing_is_a_problem_until_it_is_mended(either_store, idle, receiver, clock):
    path = add(idle, NOWHERE, name='Front "door"')
    stored_visit(idle, time.time())
    assert (worked_off(idle, path)["waiting"], complaints(idle)) == (1, [])
    for clock.ahead in (6, 12):
        hook = worked_off(idle, path)
    assert complaints(idle) == [f'The webhook “Front "door"” keeps failing. {hook["error"]}']
    labels = f'{{name="Front \\"door\\"",webhook="{hook["id"]}"}}'
    for line in (f"failing{labels} 1.0", f"waiting{labels} 1.0", f"delivered_total{labels} 0.0"):
        assert f"facelearn_webhook_{line}" in idle.get("/metrics").text
    assert (hook["last_delivered_at"], "nothing listens" in hook["error"]) == (None, True)

    assert idle.patch(path, json={"url": hook["url"]}).json() == hook  # The bare host that it showed.
    mended = idle.patch(path, json={"url": f"{receiver.url}/marker"}).json()
    assert (mended["error"], mended["name"], mended["secret"], complaints(idle)) == (None, hook["name"], None, [])
    hook = worked_off(idle, path)
    assert (hook["delivered"], hook["waiting"], len(receiver.documents("/marker"))) == (1, 0, 1)
    assert datetime.fromisoformat(hook["last_delivered_at"]).timestamp() == pytest.approx(clock.time(), abs=60)
    assert f"facelearn_webhook_failing{labels} 0.0" in idle.get("/metrics").text


def test_what_waits_can_be_tried_now_and_goes_by_itself_once_the_receiver_is_back(either_store, idle, receiver, clock):
    path, receiver.status = add(idle, receiver.url), 503  # It asks for ten minutes.
    stored_visit(idle, time.time())
    for tries in range(1, 8):
        assert (worked_off(idle, path)["waiting"], worked_off(idle, path)["waiting"]) == (1, 1)
        assert (len(receiver.requests), idle.post(f"{path}/retry").json()["waiting"]) == (tries, 1)
    worked_off(idle, path)
    with idle.context.database.write() as connection:
        connection.exec_driver_sql("UPDATE webhooks SET paused_until = 0")
    receiver.status, clock.ahead = 200, 30
    assert (worked_off(idle, path)["waiting"], len(complaints(idle))) == (1, 1)
    stored_visit(idle, time.time())
    assert (worked_off(idle, path)["delivered"], complaints(idle)) == (2, [])


def test_a_failure_is_no_problem_once_nothing_waits(idle, clock):
    path, visit = add(idle, NOWHERE, types=["unknown"]), stored_face(idle.context, 1, time.time())
    worked_off(idle, path)
    clock.ahead = 60
    assert complaints(idle)[0].startswith("The webhook to http://127.0.0.1:1 keeps failing.")
    idle.correct(visit, "not_a_face")
    assert complaints(idle) == []


def test_a_disabled_one_passes_no_test_and_resumes_with_an_address(idle, receiver):
    path, receiver.status = add(idle, receiver.url), 410
    stored_visit(idle, time.time())
    worked_off(idle, path)
    receiver.status = 200
    test = idle.post(f"{path}/test").json()
    assert (test["delivered"], "disabled" in test["error"], len(receiver.requests)) == (False, True, 1)
    assert ("disabled" in problem(idle.post(f"{path}/retry"), 409), "is disabled" in complaints(idle)[0]) == (
        True,
        True,
    )
    assert not idle.patch(path, json={"url": receiver.url}).json()["disabled"]
    stored_visit(idle, time.time())
    assert (worked_off(idle, path)["delivered"], idle.post(f"{path}/test").json()["delivered"]) == (1, True)


def test_the_old_address_s_last_word_does_not_disable_the_new_one(idle, receiver):
    path = add(idle, NOWHERE)
    stored_visit(idle, time.time())
    with idle.context.database.write() as connection:
        delivery = webhooks.claim(connection, path.rpartition("/")[2])
    idle.patch(path, json={"url": f"{receiver.url}/new"})
    with idle.context.database.write() as connection:
        webhooks.conclude(connection, delivery, webhooks.Failure("Gone.", is_final=True))
        assert events.get(connection, EVERY_CAMERA, delivery.serial)
    assert worked_off(idle, path)["delivered"] == 1


def test_a_person_gets_the_picture_and_no_ending_however_the_address_became_theirs(idle):
    def heard(path):
        before = idle.get(path).json()["waiting"]
        with idle.context.database.write() as connection:
            announce(connection, "ended", visit)
        return idle.get(path).json()["waiting"] > before, idle.get(path).json()["include_image"]

    visit, phone, program = stored_visit(idle, time.time()), add(idle, "ntfy://127.0.0.1:1/a"), add(idle, NOWHERE)
    assert (heard(phone), heard(program)) == ((False, True), (True, False))
    idle.patch(program, json={"url": "ntfy://127.0.0.1:1/a"})
    idle.patch(phone, json={"types": ["ended"], "include_image": False})
    idle.patch(phone, json={"url": "ntfy://127.0.0.1:1/b"})
    assert (heard(phone), heard(program)) == ((True, False), (False, True))
    assert idle.patch(program, json={"reasons": ["no_face"]}).is_success


def test_a_program_that_takes_a_phone_s_place_is_given_a_secret(idle, receiver):
    path = add(idle, "ntfy://127.0.0.1:1/topic")
    assert "may have only" in problem(idle.patch(path, json={"url": "ntfy://127.0.0.1:1/a?template=/a"}), 422)
    for given in ({"url": f"{receiver.url}/hook"}, {"secret": "whsec_" + "A" * 32}):
        secret = idle.patch(path, json=given).json()["secret"] or given["secret"]
        idle.post(f"{path}/test")
        _, headers, body = receiver.requests[-1]
        assert Webhook(secret).verify(body, headers)["type"] == "webhook.test"
    own = {"url": NOWHERE, "secret": secret}
    assert idle.patch(add(idle, "ntfy://127.0.0.1:1/topic"), json=own).json()["secret"] is None


@pytest.fixture
def run(api):
    def run(*arguments, input=None):
        options = ["--url", str(api.base_url), "--api-key", KEY]
        return CliRunner().invoke(app, [*arguments, *options], input=input, catch_exceptions=False)

    return run


def test_the_commands_add_change_test_and_delete_one(api, run, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "FAILING_SECONDS", 0)
    door, _ = api.add_camera(None, "Door"), add(api, NOWHERE, types=["camera_online"])
    choices = "--type unknown --reason stranger --unknown --camera door --days Sat,sun --hours 22:00-06:00"
    choices += " --cooldown 60 --cooldown-per face --image scene --name Phone --json"
    made = json.loads(run("webhooks", "add", "-", *choices.split(), input="ntfy://127.0.0.1:1/marker\n").stdout)
    wanted = {"types": ["unknown"], "reasons": ["stranger"], "known": False, "camera_ids": [door], "cooldown": 60}
    wanted |= {"days": ["sat", "sun"], "hours": "22:00-06:00", "cooldown_per": "face", "image": "scene"}
    assert wanted.items() <= made.items()
    assert "by UTC" in run("webhooks", "change", "phone", "--clear", "hours", "--image", "none").stderr
    run("webhooks", "change", "phone", "--clear", "days", "--clear", "camera", "--clear", "cooldown")
    changed = {"days": None, "hours": None, "camera_ids": None, "cooldown": 0, "include_image": False}
    assert api.items("/v1/webhooks")[1] == made | changed
    assert run("webhooks", "change", "phone", "--name", "Phone").stderr == ""
    assert "Cameras that are not paused: 1 online" in run("status").stdout

    assert (run("status").exit_code, "No problems." in run("status").stdout) == (0, True)
    stored_visit(api, time.time())
    failing = until(lambda: (result := run("status")).exit_code and result.stdout)
    assert ("1 capture, 1 learn, 1 match" in failing, "Problem: The webhook “Phone”" in failing) == (True, True)
    assert "Phone: It could not be reached" in run("webhooks").stdout
    assert run("webhooks", "retry", "Phone").stdout == "Trying what waits now: 1.\n"
    with pytest.raises(Refusal, match="nothing listens"):
        run("webhooks", "test", "Phone")
    run("webhooks", "change", "Phone", "--address", f"ntfy://127.0.0.1:{receiver.port}/marker")
    assert run("webhooks", "test", made["id"]).stdout == "The test was delivered.\n"
    until(lambda: api.items("/v1/webhooks")[1]["delivered"])
    listed = run("webhooks").stdout
    assert (listed.splitlines()[2].split()[:3], "marker" in listed) == (
        ["Phone", f"ntfy://127.0.0.1:{receiver.port}", "1"],
        False,
    )
    assert json.loads(run("status", "--json").stdout)["problems"] == []
    run("webhooks", "delete", "Phone")
    assert (len(api.items("/v1/webhooks")), "whsec_" in run("webhooks", "add", NOWHERE).stdout) == (1, True)


def test_the_command_takes_a_topic_s_link_for_a_phone(idle):
    options = ["--url", str(idle.base_url), "--api-key", KEY]  # No worker runs, so nothing is sent there.
    assert "ntfys://ntfy.sh " in CliRunner().invoke(app, ["webhooks", "add", "https://ntfy.sh/a", *options]).stdout


def test_the_version_needs_no_service():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"facelearn {version('facelearn')}\n"
