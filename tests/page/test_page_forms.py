"""What forms leave to the browser: checking a value, copying a secret, and recording a clip."""

import pytest

from tests.support.browsing import expect


def test_a_wrong_value_is_named_and_shown_even_where_more_is_closed(start, visit):
    api = start(no_workers=True)
    api.add_camera(None, "bell")
    tab = visit(api)
    tab.expect_refusals(422)
    alert, more = tab.dialog.get_by_role("alert"), tab.dialog.get_by_text("More", exact=True)
    tab.press("Edit")
    more.click()
    wrong = {
        ("Strictness", "7"): "“Strictness” must be at most 1.",
        ("Smallest face, in pixels", "2"): "“Smallest face, in pixels” must be at least 24.",
        ("Smallest face, in pixels", "30.5"): "must be a whole number.",
        ("True shape", "wide"): "“True shape”: ",
        ("Name", ""): "“Name” must be filled in.",
    }
    for (label, value), words in wrong.items():
        tab.field(label).fill(value)
        more.click()
        tab.press("Save and test")
        expect(alert).to_contain_text(words)
        expect(tab.field(label)).to_be_focused()
        tab.field(label).fill("")
    tab.confirm("Close")

    tab.go("Site/Webhooks")
    tab.press("Add a webhook")
    tab.field("Address").fill("http://127.0.0.1:1/")
    tab.field("Cool-down in minutes").fill("99999")
    tab.press("Save")
    expect(alert).to_have_text("“Cool-down in minutes” must be at most 44,640.")


def test_a_secret_is_copied(start, visit):
    tab = visit(start(no_workers=True), "Site/Keys")
    tab.press("Make a key")
    tab.field("Name").fill("Front desk")
    tab.press("Make")
    key = tab.page.get_by_role("dialog", name="The new key").get_by_label("Key", exact=True).input_value()
    expect(tab.dialog).to_have_count(1)
    tab.press("Copy")
    expect(tab.button("Copied")).to_be_visible()
    tab.confirm("Done")
    tab.press("Make a key")
    tab.field("Name").press("ControlOrMeta+v")
    expect(tab.field("Name")).to_have_value(key)


@pytest.mark.only_in("firefox", reason="Chromium's webcam shows a face, which another test enrolls")
def test_the_clip_that_firefox_records_is_read(api, visit):
    tab = visit(api, "People")
    tab.press("Enroll a person")
    tab.field("Name").fill("Eileen Collins")
    tab.field("Webcam").check()
    tab.press("Record and enroll")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("No face")
