"""Near misses, and the offer to follow bodies."""

from facelearn.service.app import model_files
from tests.support.browsing import PHONE, expect, samples_by_name
from tests.support.crowds import near_miss
from tests.support.datasets import collins, hopper
from tests.support.doorbell import Doorbell
from tests.support.pictures import other_photo, saved
from tests.support.stage import Actor, ColorDetector, picture
from tests.support.stand_ins import StandIn


def test_near_misses_are_answered_with_one_tap_each_and_in_a_row(api, visit):
    for name, person, image in (("<b>Eileen", "collins", collins()), ("Grace", "hopper", hopper())):
        api.enroll(name, other_photo(person))
        for _ in range(2 if name == "Grace" else 1):
            near_miss(api, image)
    tab = visit(api, "History", viewport=PHONE)
    expect(tab.page.locator(".recognition .stranger")).to_have_text([*["Is this Grace?"] * 2, "Is this <b>Eileen?"])
    tab.press("No, a stranger")
    expect(tab.page.locator(".recognition .stranger").first).to_have_text("Stranger")
    tab.go("Strangers/Unsure")
    cards = tab.page.locator(".guess")
    expect(cards).to_have_count(2)
    assert tab.overflow() == 0
    tab.press("Yes")
    expect(cards).to_have_count(1)
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("main")).to_contain_text("Nothing to go through")
    assert (samples_by_name(api), api.seen(known=False)) == ({"<b>Eileen": 2, "Grace": 2}, [None])


def test_bodies_are_offered_with_their_cost_and_their_visits_are_shown(start, visit, tmp_path, monkeypatch):
    bell = Doorbell(api := start(model_dir=tmp_path))
    tab = visit(api, "Model")
    tab.expect_refusals(422)
    expect(tab.page.locator("main")).to_contain_text("a tenth of a core")
    tab.press("Follow bodies")
    expect(tab.page.get_by_role("alert")).to_contain_text("FastestDet.onnx is missing")
    monkeypatch.setattr(model_files, "load_body_detector", lambda *_, **__: ColorDetector())
    tab.press("Follow bodies")
    expect(tab.button("Follow bodies")).to_have_count(0)
    bell.ring(saved(picture(Actor(300))))
    tab.go("History")
    expect(tab.page.locator(".recognition .title")).to_have_text("No face")
    tab.press("Correct")
    tab.field("This is").select_option(label="Nobody at all")
    tab.confirm("Correct")
    expect(tab.page.locator(".recognition")).to_have_count(0)


def test_a_webhook_for_bodies_alone_stays_that_when_it_is_saved(start, visit):
    api = start(no_workers=True)
    with StandIn() as receiver:
        api.post("/v1/webhooks", json={"url": receiver.url, "reasons": ["no_face"]})
        tab = visit(api, "Site/Webhooks")
        tab.press("Edit")
        tab.confirm("Save")
        (hook,) = api.items("/v1/webhooks")
    assert (hook["reasons"], "no_face" in hook["types"]) == (["no_face"], True)
