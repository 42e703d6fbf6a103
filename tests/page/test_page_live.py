"""The first run, cameras, the live view and zones."""

import signal
import time

import numpy as np

from facelearn.service.history.amending import remove_visit
from facelearn.service.store import cameras, recognitions
from facelearn.service.store.scopes import EVERY_CAMERA
from tests.support.browsing import PHONE, add_recognition, expect, samples_by_name
from tests.support.pictures import empty_room, frames
from tests.support.reports import announce
from tests.support.running import KEY
from tests.support.streams import HttpCamera

HIDE = """() => {
    Object.defineProperty(document, "hidden", {value: true, configurable: true});
    const send = fetch;
    window.askedWhileHidden = [];
    window.fetch = (url, options) => {
        if (document.hidden) askedWhileHidden.push(url);
        return send(url, options);
    };
}"""
HIDE_DURING_A_POLL = f"""() => new Promise((resolve) => {{
    const send = fetch;
    window.fetch = async (url, options) => {{
        if (url !== "v1/changes" || window.askedWhileHidden) return send(url, options);
        ({HIDE})();
        setTimeout(resolve);  // By then the page has dealt with this reply, which reports a change.
        return {{ok: true, json: async () => "changed"}};
    }};
}})"""
SHOW = "delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))"


def zones_of(api):
    return api.items("/v1/cameras")[0]["zones"]


def test_the_first_run_leads_from_the_printed_link_to_a_name_on_the_picture(api, visit, camera):
    tab = visit(api)
    page = tab.page
    expect(page.locator(".first-run")).to_be_visible()
    assert KEY not in page.evaluate("JSON.stringify([location.href, document.cookie, localStorage, sessionStorage])")

    tab.press("Add a camera")
    tab.field("Name").fill("Front door")
    tab.field("Address").fill(camera.url)
    tab.confirm("Add and test")
    expect(page.locator(".camera .status")).to_have_text("Online")
    expect(page.locator(".face .stranger")).to_be_visible()
    expect(page.locator(".feed .stranger")).to_be_visible()

    tab.press("Enroll a person")
    tab.field("Name").fill("Grace Hopper")
    tab.field("Camera").check()
    tab.field("Seconds").select_text()
    page.keyboard.type("2")
    tab.press("Record and enroll")
    expect(tab.dialog.locator(".stored")).to_contain_text("stored for Grace Hopper")
    tab.confirm("Done")
    expect(page.locator(".face .name")).to_have_text("Grace Hopper")
    expect(page.locator(".feed .name").first).to_have_text("Grace Hopper")
    expect(page.locator(".first-run")).to_have_count(0)

    # The face drifts about the middle of the picture, and its box must lie there too.
    sides = "['left', 'top', 'width', 'height'].map((side) => parseFloat(face.style[side]))"
    script = f"() => {{ const face = document.querySelector('.face'); return face && {sides}; }}"
    left, top, width, height = tab.until(lambda: page.evaluate(script))
    assert 30 < left + width / 2 < 70
    assert 30 < top + height / 2 < 70


def test_a_faulty_camera_has_its_fault_named_and_is_corrected_and_removed(api, visit):
    with HttpCamera(empty_room(0.1), login="door:right") as camera:
        tab = visit(api)
        tab.expect_refusals(422)
        tab.press("Add a camera")
        tab.field("Name").fill("Gate")
        tab.field("Address").fill("no address")
        tab.press("Add and test")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("rtsp")
        tab.field("Address").fill(camera.url)
        tab.field("Username").fill("door")
        tab.field("Password").fill("wrong")
        tab.press("Add and test")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("refused the login")
        expect(tab.page.locator(".camera")).to_contain_text("refused the login")
        expect(tab.page.locator(".first-run li.done")).to_have_count(0)
        tab.field("Password").fill("right")
        tab.confirm("Save and test")

        tab.press("Edit")
        tab.field("Name").fill("Side gate")
        tab.confirm("Save and test")
        assert [(each["name"], each["status"]) for each in api.items("/v1/cameras")] == [("Side gate", "online")]

        tab.press("Edit")
        tab.press("Remove camera")
        tab.confirm("Remove")
        expect(tab.page.locator(".camera")).to_have_count(0)
        assert api.items("/v1/cameras") == []


def test_pictures_are_asked_for_only_while_somebody_can_see_them(api, visit, camera):
    camera.show(empty_room(0.1))
    ids = [api.add_camera(camera.url, f"Camera {number}") for number in range(4)]
    for id in ids:
        api.camera_when(id, "online")
    tab = visit(api, viewport=PHONE)
    expect(tab.page.locator(".camera")).to_have_count(4)
    tab.page.clock.install()

    def asked(id):
        return sum(f"{id}/preview" in url for url in tab.requests)

    tab.page.locator(".camera").first.scroll_into_view_if_needed()  # The first run's guide is above it.
    tab.until(lambda: asked(ids[0]) >= 3)
    assert asked(ids[-1]) == 0
    tab.page.locator(".camera").last.scroll_into_view_if_needed()
    tab.until(lambda: asked(ids[-1]) >= 1)

    tab.page.evaluate(HIDE)
    for _ in range(10):
        tab.page.clock.run_for(1000)
    assert tab.page.evaluate("askedWhileHidden") == []
    before = asked(ids[-1])
    tab.page.evaluate(SHOW)
    tab.until(lambda: asked(ids[-1]) > before)


def test_a_change_that_is_reported_to_a_hidden_tab_is_loaded_once_it_is_shown(api, visit):
    tab = visit(api, "History")
    tab.page.evaluate(HIDE_DURING_A_POLL)
    assert tab.page.evaluate("askedWhileHidden") == []
    add_recognition(api, "new", time.time(), name="Grace Hopper")
    tab.page.evaluate(SHOW)
    expect(tab.page.locator("main").get_by_text("Grace Hopper").first).to_be_visible()


def test_zones_are_drawn_by_mouse_keyboard_and_touch(api, visit, camera):
    camera.show(empty_room(0.1))
    api.camera_when(api.add_camera(camera.url), "online")
    tab = visit(api)
    page, surface = tab.page, tab.page.get_by_role("application")

    def open_editor():
        tab.press("Zones")
        expect(tab.dialog.locator(".frame:not(.stale)")).to_be_visible()

    def spot(x, y):
        box = surface.bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    open_editor()
    page.mouse.click(*spot(0.1, 0.1))
    page.mouse.click(*spot(0.5, 0.1))
    tab.press("Save zones")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("at least three corners")
    page.mouse.click(*spot(0.5, 0.5))
    page.mouse.down()
    page.mouse.move(*spot(0.3, 0.9))
    page.mouse.up()

    tab.button("Add a zone to ignore").press("Enter")
    for key in ["Enter", "ArrowRight", "Enter", "Backspace", "ArrowRight", "Enter", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowUp")

    tap = page.mouse.click if tab.is_firefox else page.touchscreen.tap  # Firefox's driver has no touch screen.
    tab.press("Add a zone to watch")
    surface.scroll_into_view_if_needed()
    for point in [(0.7, 0.2), (0.9, 0.2), (0.8, 0.8)]:
        tap(*spot(*point))
    tab.confirm("Save zones")
    drawn = [
        [(0.1, 0.1), (0.5, 0.1), (0.3, 0.9)],
        [(0.5, 0.45), (0.6, 0.5), (0.6, 0.55)],
        [(0.7, 0.2), (0.9, 0.2), (0.8, 0.8)],
    ]
    assert [zone["mode"] for zone in zones_of(api)] == ["watch", "ignore", "watch"]
    np.testing.assert_allclose([zone["points"] for zone in zones_of(api)], drawn, atol=0.01)
    expect(page.locator(".camera polygon")).to_have_count(3)

    open_editor()
    tab.press("Delete zone 1")
    tab.confirm("Save zones")
    assert [zone["mode"] for zone in zones_of(api)] == ["ignore", "watch"]


def test_a_stranger_is_enrolled_from_their_recognition(api, visit, camera):
    camera.show(frames("collins"))
    api.add_camera(camera.url)
    tab = visit(api)
    tab.press("Enroll this face")
    tab.field("Name").fill("Eileen Collins")
    tab.press("Enroll")
    expect(tab.dialog.locator("footer").get_by_role("button")).to_have_text(["Done"])
    tab.confirm("Done")
    expect(tab.page.locator(".feed .name").first).to_have_text("Eileen Collins")
    assert samples_by_name(api)["Eileen Collins"] > 0


def test_a_recognition_that_an_event_replaces_leaves_and_problems_show(start, visit, camera):
    api = start(no_workers=True)
    api.add_camera(camera.url)
    add_recognition(api, "whole", time.time() - 60, name="Grace Hopper")
    add_recognition(api, "part", time.time() - 30)
    tab = visit(api)
    expect(tab.page.locator(".feed .title")).to_contain_text(["Stranger", "Grace Hopper"])
    expect(tab.page.locator("#problems")).to_contain_text("No capture worker is running.")
    with api.context.database.write() as connection:
        recognitions.remove(connection, "part")
        announce(connection, "recognized", "whole", replaces="part")
    expect(tab.page.locator(".feed .title")).to_have_count(1)
    expect(tab.page.locator(".feed .name")).to_have_text("Grace Hopper")
    with api.context.database.write() as connection:
        remove_visit(connection, "whole", None)
    expect(tab.page.locator(".feed .title")).to_have_count(0)


def test_the_camera_form_guards_logins_names_and_another_admins_change(start, visit):
    api = start(no_workers=True)
    id = api.add_camera("rtsp://127.0.0.1:1/a", "Gate", username="old", password="secret", enabled=False)
    api.add_camera(None, "Porch")
    tab = visit(api)
    tab.expect_refusals(409)

    def stored():
        with api.context.database.read() as connection:
            return cameras.address(cameras.get(connection, EVERY_CAMERA, id))

    tab.press("Edit")
    tab.field("Name").fill("porch")
    expect(tab.dialog.get_by_text("Another camera has this name")).to_be_visible()
    tab.field("Address").fill("rtsp://localhost:1/a")
    tab.press("Save and test")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("another host")
    tab.field("Address").fill("rtsp://new:word@127.0.0.1:1/b")
    tab.field("Username").fill("")
    tab.confirm("Save and test")
    assert (stored().username, stored().password) == ("new", "word")

    tab.until(
        lambda: tab.page.evaluate("import('./static/lib/store.js').then(({state}) => state.cameras[0].version)") == 2
    )
    tab.press("Zones")
    api.patch(f"/v1/cameras/{id}", json={"zones": [{"points": [[0, 0], [1, 0], [1, 1]]}]})
    tab.press("Save zones")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("Somebody else has changed")
    assert len(zones_of(api)) == 1


def test_the_zone_dialog_gets_a_returning_cameras_picture_and_hides_no_button_on_a_phone(api, visit, camera):
    id = api.add_camera(camera.url, zones=[{"points": [[0, 0], [1, 0], [1, 1]]}] * 4, enabled=False)
    tab = visit(api, viewport=PHONE)
    tab.press("Zones")
    expect(tab.dialog).to_contain_text("Paused")
    api.patch(f"/v1/cameras/{id}", json={"enabled": True})
    expect(tab.dialog.locator(".frame:not(.stale)")).to_be_visible()
    expect(tab.button("Save zones")).to_be_in_viewport(ratio=1)
    assert tab.out_of_reach() == []


def test_a_frozen_service_is_not_shown_as_healthy_and_views_recover(launch, visit, camera):
    service = launch()
    service.api.add_camera(camera.url)
    tab = visit(service.api)
    tab.expect_outage()
    expect(tab.page.locator(".frame:not(.stale)")).to_be_visible()
    service.process.send_signal(signal.SIGSTOP)
    try:
        expect(tab.page.locator("#problems")).to_contain_text("does not answer")
        expect(tab.page.locator(".camera .status")).to_have_text("Unknown")
        expect(tab.page.locator(".frame.stale")).to_be_visible()
        tab.page.get_by_role("link", name="History").click()
        expect(tab.page.locator("main")).to_contain_text("could not be shown")
    finally:
        service.process.send_signal(signal.SIGCONT)
    expect(tab.page.locator(".history .recognition").first).to_be_visible()
    expect(tab.page.locator("#problems")).not_to_contain_text("does not answer")
