"""A camera that sees only enrolled people."""

from tests.support.browsing import PHONE, expect, samples_by_name
from tests.support.doorbell import Doorbell
from tests.support.pictures import portrait


def test_the_camera_warns_and_a_guess_is_marked_until_it_is_confirmed(api, visit):
    api.enroll("<b>Grace", portrait("hopper"))
    bell, tab = Doorbell(api), visit(api, viewport=PHONE)
    tab.press("Edit")
    tab.page.locator("dialog summary").click()
    tab.field("Who passes here").select_option(label="Only enrolled people")
    tab.confirm("Save and test")
    expect(tab.page.locator(".camera .faults")).to_contain_text("Strangers get names here")
    bell.ring(portrait("collins"))
    tab.go("History/Attendance")
    expect(tab.page.locator("tbody")).to_contain_text("<b>Grace unverified")
    tab.go("History")
    expect(tab.page.locator(".recognition .title")).to_have_text("<b>Grace unverified")
    assert tab.overflow() == 0
    tab.press("Confirm")
    expect(tab.page.locator(".recognition .title")).to_have_text("<b>Gracecorrected")
    assert samples_by_name(api) == {"<b>Grace": 2}
