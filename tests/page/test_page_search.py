"""Searching by a face, and the list of strangers."""

import time

from tests.support.browsing import expect
from tests.support.crowds import enroll_crowd, expire, face_of, stored_face, weakly_like
from tests.support.datasets import model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait
from tests.support.waiting import until

DAY = 86_400


def test_a_search_says_how_far_back_it_looked_and_ticks_no_weak_hit(start, visit):
    api, now = start(no_workers=True, unknown_crop_days=3), time.time()
    enroll_crowd(api.context, [1])
    stored_face(api.context, 1, now - 4 * DAY)
    stored_face(api.context, 1, now - 2 * DAY, vector=weakly_like(api.context, face_of(api.context, 1)))
    stored_face(api.context, 1, now - DAY)
    expire(api.context)
    tab = visit(api, "History/Search")
    expect(tab.page.locator(".empty")).to_contain_text("is kept for 3 days")
    tab.press("Somebody enrolled")
    tab.pick("Person 1")
    tab.confirm("Search")
    asked, oldest = tab.page.locator(".asked"), tab.page.locator(".weak time").inner_text()
    expect(asked).to_contain_text("1 visit and 1 weak hit found for Person 1")
    expect(asked).to_contain_text(f"without a name were searched back to {oldest}. No visit with a name has a face")

    tab.page.reload()
    tab.press("Name the 2 unknown")
    assert [box.is_checked() for box in tab.dialog.get_by_role("checkbox").all()] == [True, False]
    expect(tab.dialog).to_contain_text("the face that was searched for")


def test_a_photos_face_is_shown_and_back_returns_to_its_hits_without_anybody_erased(api, visit):
    person = api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    visit_of(api, other_photo("hopper"))
    tab = visit(api, "History/Search")
    tab.expect_refusals(404)
    tab.field("Photo").set_input_files({"name": "her.jpg", "mimeType": "image/jpeg", "buffer": portrait("hopper")})
    face, names = tab.page.get_by_alt_text("The face searched for"), tab.page.locator(".history .name")
    tab.until(lambda: face.evaluate("(image) => image.naturalWidth"))
    names.click()
    expect(tab.page.locator("h1")).to_have_text("Grace Hopper")
    tab.page.go_back()
    expect(names).to_have_text(["Grace Hopper"])

    names.click()
    expect(tab.page.locator("h1")).to_have_text("Grace Hopper")
    api.delete(f"/v1/people/{person}")
    tab.page.go_back()
    expect(tab.page.locator(".asked")).to_contain_text("0 visits found for her.jpg")
    tab.go("History/Search")
    expect(tab.page.locator(".empty")).to_be_visible()
    tab.field("Photo").set_input_files({"name": "other.jpg", "mimeType": "image/jpeg", "buffer": portrait("collins")})
    expect(tab.page.locator(".asked")).to_contain_text("other.jpg")
    tab.page.evaluate("history.go(-2)")
    expect(tab.page.locator(".asked")).to_contain_text("her.jpg")
    tab.page.goto(f"{tab.origin}/#/search?who={person}")
    expect(tab.page.locator("main")).to_contain_text("has been merged or deleted")
    expect(tab.button("Choose a photo")).to_be_visible()


def test_strangers_keep_their_places_and_a_dismissal_shows_the_face_and_is_undone(start, visit):
    api, now = start(front_end="deep", model_dir=model_dir()), time.time()
    stored_face(api.context, 1, now - 900)
    stored_face(api.context, 2, now - 800)
    until(lambda: len(api.items("/v1/strangers")) == 2)
    tab = visit(api, "Strangers")
    cards = tab.page.locator(".group .name")
    expect(tab.button("Newest first")).to_be_disabled()
    stored_face(api.context, 1, now - 700, view=1)
    expect(cards).to_have_text(["1 visit", "2 visits"])
    tab.press("Newest first")
    expect(cards).to_have_text(["2 visits", "1 visit"])

    def dismiss():
        tab.press("Dismiss")
        expect(tab.dialog.locator("img")).to_have_count(2)
        expect(tab.dialog).to_contain_text("within 7 days of their last visit")
        tab.dialog.get_by_role("checkbox").check()
        expect(tab.dialog).not_to_contain_text("stay off it")
        tab.dialog.get_by_role("checkbox").uncheck()
        tab.confirm("Dismiss")
        expect(cards).to_have_text(["1 visit"])

    dismiss()
    tab.press("Undo")
    expect(tab.page.locator("#toasts")).to_contain_text("back on the list")
    expect(cards).to_have_text(["2 visits", "1 visit"])
    dismiss()
    tab.field("Who").select_option(label="Those who were dismissed")
    tab.press("Put back")
    expect(cards).to_have_count(0)
    assert len(api.items("/v1/strangers")) == 2

    api.delete(f"/v1/strangers/{api.items('/v1/strangers')[0]['id']}")
    tab.press("Erase")
    tab.confirm("Erase")
    assert len(api.items("/v1/recognitions")) == 1
