"""From the page to a phone, and a visit's scene."""

import re

from tests.support.browsing import PHONE, expect
from tests.support.doorbell import Doorbell
from tests.support.inboxes import Chats, Ntfy
from tests.support.pictures import other_photo, portrait
from tests.support.streams import free_port
from tests.support.waiting import until


def test_two_presses_bring_a_stranger_s_face_to_a_phone(api, visit, tmp_path):
    bell = Doorbell(api, "Front door")
    with Ntfy(tmp_path) as ntfy:
        tab = visit(api, viewport=PHONE)
        tab.press("Alert my phone")
        topic = tab.field("Topic").input_value()
        assert re.fullmatch(r"face(-\w{5}){3}", topic)
        for server, said in ((f"http://127.0.0.1:{free_port()}", "nothing listens"), (f"{ntfy.url}/", "on its way")):
            tab.field("Server").fill(server)
            tab.press("Save and test")
            expect(tab.dialog.locator(".note")).to_contain_text(said)
        assert tab.overflow() == 0
        (face,) = bell.ring(portrait("hopper"))
        _, alert = until(lambda: len(messages := ntfy.messages(topic)) == 2 and messages)
        assert ntfy.picture_in(alert) == api.get(f"/v1/recognitions/{face['recognition']['id']}/image").content
    assert re.match(r"A stranger was at Front door at \d\d:\d\d JST", alert["message"])
    (hook,) = api.items("/v1/webhooks")
    assert (hook["name"], hook["cooldown_per"], hook["reasons"]) == ("Phone", "face", ["stranger"])


def test_a_failing_alert_is_retried_and_mended_and_sends_the_scene_that_history_shows(api, visit):
    bell = Doorbell(api, "Gate")
    tab = visit(api, viewport=PHONE)
    tab.page.get_by_role("button", name=re.compile("^Edit")).first.click()
    tab.dialog.get_by_text("More", exact=True).click()
    tab.field("Keep of each visit").select_option(label="The face and the whole scene")
    tab.confirm("Save and test")
    with Chats() as chats:
        tab.go("Site/Webhooks")
        tab.press("Add a webhook")
        tab.dialog.get_by_text("What an address looks like").click()
        assert tab.overflow() == 0
        tab.field("Address").fill(f"signal://127.0.0.1:{free_port()}/+4712345678")
        expect(tab.field("Picture")).to_have_value("face")
        tab.field("Picture").select_option("scene")
        tab.field("Name").fill("<b>Night</b>")
        tab.field("Cool-down in minutes").fill("5")
        tab.confirm("Save")
        bell.ring(other_photo("hopper"))
        card = tab.page.locator("li.card")
        expect(card).to_contain_text(re.compile("<b>Night</b>.*Nothing delivered yet.*nothing listens.*1 event"))
        tab.press("Retry now")
        expect(tab.page.locator(".toast").last).to_have_text("Trying 1 event now.")
        tab.press("Edit")
        tab.field("Address").fill(f"signal://127.0.0.1:{chats.port}/+4712345678")
        tab.field("Sunday").check()
        tab.confirm("Save")
        expect(card).to_contain_text(re.compile("Sunday Asia/Tokyo.*each face.*with the scene.*1 event delivered"))
    assert api.items("/v1/webhooks")[0]["types"] == ["recognized", "unknown", "corrected"]
    tab.go("History")
    tab.press("Show the scene")
    expect(tab.dialog.get_by_role("img", name="The whole frame")).to_have_js_property("naturalWidth", 640)
