"""Every view and its dialogs: nothing is out of reach on a phone, and axe-core finds no fault."""

import time

import pytest
from sqlalchemy import update

from facelearn.service.store import schema
from tests.support.browsing import add_recognition, expect
from tests.support.crowds import near_miss, stored_face
from tests.support.datasets import model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import empty_room, frames, other_photo, portrait
from tests.support.waiting import until

LONG = "W" * 200
WIDE_PHONE = {"width": 390, "height": 664}
VIEWS = {
    "Live": (".feed li", "Edit", "Zones", "Alert my phone"),
    "Live/Inside": (".by-hand tbody tr", "Sign in or out"),
    "People": (".person", "Enroll a person"),
    "People/Enrollments": (".group", "Undo"),
    "People/Findings": (".finding", "Merge"),
    "Strangers": (".group", "Name", "Dismiss"),
    "Strangers/Unsure": (".guess",),
    "History": (".recognition", "Correct", "Enroll this face"),
    "History/Search": (".empty", "Somebody enrolled"),
    "History/Attendance": ("tbody tr",),
    "Model": (".plot svg",),
    "Model/Learned": (".sample", "Move sample"),
    "Model/Corrections": (".recognition",),
    "Site/Webhooks": (".panel", "Edit"),
    "Site/Keys": ("tbody tr", "Make a key", "Revoke"),
    "Site/Audit": ("tbody tr",),
}
"""Each with what shows that it has content, and the buttons that open its dialogs."""
LISTED = """async () => (await import("./static/sections.js")).sections().flatMap(
    ({title, views}) => views.map((view) => view.title === title ? title : `${title}/${view.title}`))"""


def fill_every_view(api, camera):
    """Returns the id of a person, whose name is as long as a name can be."""
    camera.show(empty_room(0.1))
    door = api.add_camera(camera.url, LONG, direction="in", zones=[{"points": [[0, 0], [1, 0], [1, 1]]}] * 3)
    person = api.enroll(LONG, portrait("hopper"), other_photo("hopper"), external_id="E" * 40)["person"]["id"]
    api.patch(f"/v1/people/{person}", json={"groups": [LONG, "Staff"]})
    api.enroll("Grace Hopper", other_photo("hopper", 20))
    api.reached(api.enroll("Eileen Collins", portrait("collins")), "optimized")
    near_miss(api, frames("collins")[0])
    api.correct(visit_of(api, other_photo("collins")), "stranger")
    stored_face(api.context, 1, time.time() - 60, camera=door)
    add_recognition(api, "seen", time.time(), name=LONG, camera=door)
    api.put(f"/v1/presence/{person}", json={"inside": True})
    api.post("/v1/webhooks", json={"name": LONG, "url": "http://127.0.0.1:1/", "types": ["camera_offline"]})
    api.post("/v1/keys", json={"name": LONG[:60], "role": "receptionist", "camera_ids": [door]})
    with api.context.database.write() as connection:
        connection.execute(update(schema.samples).where(schema.samples.c.serial == 2).values(origin="learned"))
    until(lambda: api.items("/v1/gallery/findings") and api.items("/v1/strangers"))
    return person


def test_every_view_is_within_reach_on_a_phone_and_accessible(start, visit, camera):
    api = start(front_end="deep", model_dir=model_dir(), fps=1)
    person = fill_every_view(api, camera)
    tab, faults = visit(api, viewport=WIDE_PHONE), {}

    def examine(place):
        tab.page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        found = [*tab.violations(), *tab.out_of_reach(), *(["It is too wide."] if tab.overflow() else [])]
        faults.update({place: found} if found else {})

    def examine_view(place, content, *openers):
        expect(tab.page.locator(content).first).to_be_visible()
        examine(place)
        for opener in openers:
            tab.press(opener)
            expect(tab.dialog.locator("[type=submit]")).to_be_in_viewport(ratio=1)
            examine(f"{place}, {opener}")
            tab.press("Close")
            expect(tab.dialog).to_have_count(0)

    for view, (content, *openers) in VIEWS.items():
        tab.go(view)
        examine_view(view, content, *openers)
    assert tab.page.evaluate(LISTED) == list(VIEWS)
    tab.page.goto(f"{tab.origin}/#/search?who={person}")
    examine_view("Hits", ".asked")
    tab.page.goto(f"{tab.origin}/#/people/{person}")
    examine_view("Person", ".sample", "Add samples", "Details", "Merge", "Split", "Delete")
    tab.press("Sign out")
    examine_view("Sign in", ".sign-in")
    assert faults == {}


@pytest.mark.only_in("chromium", reason="Firefox's driver cannot choose a colour scheme")
def test_the_dark_mode_has_contrast_enough(api, visit):
    api.enroll("Grace Hopper", portrait("hopper"))
    visit_of(api, other_photo("hopper"))
    tab = visit(api, color_scheme="dark")
    for view, content in (("Live", ".feed li"), ("Model", ".note"), ("Site/Audit", "tbody tr")):
        tab.go(view)
        expect(tab.page.locator(content).first).to_be_visible()
        assert tab.violations() == []
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(16, 21, 20)")
