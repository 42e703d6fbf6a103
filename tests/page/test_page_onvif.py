from dataclasses import replace

import pytest

from tests.support.browsing import PHONE, expect
from tests.support.onvif_device import PASSWORD, USERNAME, OnvifStandIn, recorder

pytestmark = pytest.mark.slow


def test_a_recorders_channel_is_chosen_in_the_form(start, visit):
    api = start(no_workers=True)
    profiles = [replace(each, trouble="Action") if each.source == 3 else each for each in recorder([1, 2, 3])]
    profiles[2] = replace(profiles[2], token="<b>yard</b>")
    tab = visit(api)
    tab.page.set_viewport_size(PHONE)
    tab.expect_refusals(422)
    with OnvifStandIn(profiles, login="digest") as device:
        tab.press("Add a camera")
        tab.field("Address").fill(f"127.0.0.1:{device.port}")
        tab.field("Username").fill(USERNAME)
        tab.field("Password").fill(PASSWORD)
        tab.press("Find the address over ONVIF")
        expect(tab.field("Address")).to_have_value("rtsp://127.0.0.1:1/main1?a=1&b=2")
        expect(tab.dialog).to_contain_text("This device has 3 channels.")
        expect(tab.dialog.locator(".note.warning:visible")).to_contain_text('"Main3" of channel 3')
        assert tab.overflow() == 0

        tab.field("Channel").select_option("3")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("gives the address of no stream")
        expect(tab.field("Address")).to_have_value("")

        tab.field("Channel").select_option(label="2: <B>Yard</B>")
        expect(tab.field("Address")).to_have_value("rtsp://127.0.0.1:1/<b>yard</b>?a=1&b=2")
        expect(tab.field("Small stream")).to_have_value("rtsp://127.0.0.1:1/small2?a=1&b=2")

        # The address now names the stream's port, and the device is still asked on its own.
        tab.press("Find the address over ONVIF")
        expect(tab.field("Channel")).to_have_value("1")
        tab.field("Address").select_text()
        tab.page.keyboard.type("127.0.0.2")
        expect(tab.field("Channel")).to_have_count(0)
