"""A camera whose recorder squeezes its picture."""

from tests.support.browsing import expect
from tests.support.pictures import frames
from tests.support.recordings import squeezed
from tests.support.streams import HttpCamera
from tests.support.waiting import until


def test_the_camera_suggests_its_true_shape_and_the_form_sets_it(api, visit):
    with HttpCamera([squeezed(image) for image in frames("hopper")]) as camera:
        path = f"/v1/cameras/{api.add_camera(camera.url)}"
        until(lambda: api.get(path).json()["suggested_aspect"])
        tab = visit(api)
        expect(tab.page.locator(".camera .faults")).to_contain_text("true shape as 4:3")
        tab.press("Edit")
        tab.page.locator("dialog summary").click()
        tab.field("True shape").fill("4:3")
        tab.confirm("Save and test")
        expect(tab.page.locator(".camera .faults")).not_to_contain_text("squeezed")
        assert api.get(path).json()["aspect"] == "4:3"
