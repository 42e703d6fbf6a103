"""The blueprint's templates, rendered with stand-ins for Home Assistant's own functions."""

import json
import re
from ast import literal_eval
from pathlib import Path
from types import SimpleNamespace

import jinja2
import pytest
import yaml

TEXT = (Path(__file__).parents[3] / "docs/integrations/notify-with-face.yaml").read_text(encoding="utf-8")
BLUEPRINT = yaml.safe_load(TEXT.replace("!input ", ""))
SHOWN = {
    "sensor.door_last_person": "stranger",
    "image.door_last_face": None,
    "image.door_picture_1": "grace",
    "image.renamed": "stranger",
    "image.door_picture_3": None,
}
"""The `recognition_id` of each of the camera's entities."""
EVENT = {"event_type": "unknown", "event_id": "2", "id": "stranger", "person": None, "candidates": []}
EVENT |= {"reason": "stranger", "camera_name": "door"}


def rendered(template, variables):
    if isinstance(template, dict):
        return {key: rendered(each, variables) for key, each in template.items()}
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
    environment.filters |= {"to_json": json.dumps, "from_json": json.loads}
    environment.globals |= {"device_id": {"event.door_face": "door"}.get, "device_entities": {"door": SHOWN}.get}
    environment.tests["match"] = lambda text, pattern: re.match(pattern, text)
    environment.tests["is_state_attr"] = lambda entity, name, value: {"recognition_id": SHOWN[entity]}[name] == value
    text = environment.from_string(template).render(variables).strip()
    try:
        return literal_eval(text)
    except (SyntaxError, ValueError):
        return text


def state(time="12:00:01", **fields):
    return SimpleNamespace(state=time, attributes=EVENT | fields)


def notification(after, before=None):
    """What the phone's action is given, or None if it is not called."""
    trigger = SimpleNamespace(entity_id="event.door_face", from_state=before or state("12:00:00"), to_state=after)
    variables = {"trigger": trigger, "kinds": ["recognized", "unknown"], "face_image": "image.door_last_face"}
    if not all(rendered(condition, variables) is True for condition in BLUEPRINT["conditions"]):
        return None
    *steps, action = BLUEPRINT["actions"]
    for step in steps:
        variables |= rendered(step["variables"], variables)
    return rendered(action["data"], variables)


def test_each_notification_has_its_own_picture_and_wakes_the_phone():
    assert notification(state(picture="topic")) == {
        "message": "A stranger is at door.",
        "data": {"image": "/api/image_proxy/image.renamed", "tag": "stranger", "priority": "high", "ttl": 0},
    }
    resident = notification(state(id="grace", person={"name": "Grace"}, picture="topic"))
    assert resident["data"]["image"] == "/api/image_proxy/image.door_picture_1"


@pytest.mark.parametrize("picture", [None, "a topic that has been given to another visit"])
def test_a_visit_without_a_picture_gets_nobody_elses(picture):
    assert notification(state(id="other", picture=picture))["data"] == {"tag": "other", "priority": "high", "ttl": 0}


def test_the_released_inputs_stay_and_serve_a_service_without_pictures():
    assert BLUEPRINT["blueprint"]["input"].keys() == {"face_event", "face_image", "notify_action", "kinds"}
    assert notification(state())["data"]["image"] == "/api/image_proxy/image.door_last_face"


def test_a_guess_is_marked():
    said = [notification(state(person={"name": "Grace"}, verified=each))["message"] for each in (False, True)]
    assert said == ["Grace (unverified) is at door.", "Grace is at door."]


def test_a_name_stays_text():
    event = state(person={"name": "<b>O'Hara & {{ 1+1 }}</b>"}, camera_name="<i>door")
    assert notification(event)["message"] == "\u2039b\u203aO'Hara & {{ 1+1 }}\u2039/b\u203a is at \u2039i\u203adoor."


def test_two_events_in_one_millisecond_both_notify_and_a_renamed_or_deleted_camera_does_not():
    assert notification(state(), before=state(event_id="1"))
    assert notification(state(friendly_name="gate"), before=state()) is None
    assert notification(state("unavailable")) is None
    assert notification(None) is None
