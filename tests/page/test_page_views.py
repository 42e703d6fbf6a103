"""Signing in, the history, the model, and what holds in every view."""

import csv
import unicodedata
from datetime import UTC, datetime, timedelta

from facelearn.service.store import keys
from tests.support.browsing import NAMES, add_recognition, expect, samples_by_name
from tests.support.doorbell import visit_of
from tests.support.pictures import empty_room, other_photo, portrait
from tests.support.running import KEY

NOON = datetime(2100, 1, 5, 12, tzinfo=UTC)


def exported(tab):
    return list(csv.DictReader(tab.downloaded("Export CSV").read_text("utf-8-sig").splitlines()))


def test_signing_in_and_out(start, visit):
    tab = visit(start(no_workers=True), key=None)
    page, title = tab.page, tab.page.locator("h1")
    tab.expect_refusals(401)
    tab.field("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The key is wrong.")
    expect(page.locator("main")).to_contain_text("api-key")
    tab.field("Key").fill(f"{tab.origin}/#key={KEY}")
    page.keyboard.press("Enter")
    expect(title).to_have_text("Live")
    page.reload()
    tab.press("Sign out")
    expect(title).to_have_text("Sign in to facelearn")
    assert page.context.cookies() == []

    page.evaluate("(key) => { location.hash = `key=${key}` }", KEY)
    expect(title).to_have_text("Live")
    assert page.url == f"{tab.origin}/"
    page.context.clear_cookies()
    expect(page.get_by_role("alert")).to_contain_text("signed out")


def test_the_history_is_paged_filtered_in_local_time_and_exported(start, visit, camera):
    api = start(no_workers=True)
    door = api.add_camera(camera.url)
    for n in range(30):
        fields = {"name": None if n % 3 else "Grace Hopper", "camera": "gone" if n % 2 else door, "has_crop": n != 29}
        add_recognition(api, f"r{n}", (NOON + timedelta(hours=n)).timestamp(), **fields)
    tab = visit(api, "History")
    cards = tab.page.locator(".history .recognition")
    expect(cards).to_have_count(24)
    expect(cards.first).to_contain_text("Expired")
    expect(cards.first).to_contain_text("Removed camera")
    tab.press("Older")
    expect(cards).to_have_count(6)
    expect(cards.last).to_contain_text("Jan 5, 2100, 9:00")
    expect(tab.button("Older")).to_be_disabled()
    tab.press("Newer")
    expect(cards).to_have_count(24)

    tab.field("Who").select_option(label="Strangers")
    expect(cards).to_have_count(20)
    tab.field("Who").select_option(label="A person…")
    tab.pick("Grace Hopper")
    tab.confirm("Show")
    tab.field("Camera").select_option(label="door")
    expect(cards).to_have_count(5)
    # The browser is in Tokyo, nine hours ahead.
    tab.field("From").fill("2100-01-06")
    tab.field("Until").fill("2100-01-06")
    expect(cards).to_have_count(4)
    assert len(exported(tab)) == 4
    for end in ("From", "Until"):
        tab.field(f"{end}, time").fill("03:00")
    expect(cards).to_have_count(1)
    tab.field("Until, time").fill("12:00")
    expect(cards).to_have_count(2)
    tab.page.reload()
    expect(cards).to_have_count(2)
    times = [(row["id"], row["first_seen"]) for row in exported(tab)]
    assert times == [("r12", "2100-01-06T09:00:00+09:00"), ("r6", "2100-01-06T03:00:00+09:00")]
    assert tab.saved_as == "recognitions - Grace Hopper.csv"
    tab.press("Clear filters")
    expect(cards).to_have_count(24)

    for given, other in (("From", "Until"), ("Until", "From")):
        tab.field(given).fill("2100-01-06")
        tab.field(f"{other}, time").fill("12:00")
        expect(tab.field(other)).to_have_value("2100-01-06")
        tab.press("Clear filters")


def test_names_stay_text_and_a_person_called_unknown_is_no_stranger(api, visit):
    for n, name in enumerate([None, *NAMES]):
        add_recognition(api, f"r{n}", NOON.timestamp() - n, name=name)
    tab = visit(api, "History")
    expect(tab.page.locator(".history .name")).to_have_text(NAMES)
    expect(tab.page.locator(".history .stranger")).to_have_count(1)
    expect(tab.page.get_by_text("unknown", exact=True).last).to_have_css("font-style", "normal")
    expect(tab.page.locator(".history .stranger")).to_have_css("font-style", "italic")
    assert [row["person"] for row in exported(tab)] == ["", *(f"'{n}" if n == "=1+1" else n for n in NAMES)]
    for name in ("A/B #1", "<b>x</b>"):
        tab.open_person(name)
    tab.press("Delete")
    expect(tab.dialog.locator(".name")).to_have_text("<b>x</b>")
    tab.confirm("Cancel")

    tab.go("People")
    assert sorted(tab.page.locator(".person .name").all_inner_texts()) == sorted(NAMES)
    tab.press("Enroll a person")
    tab.field("Name").fill(unicodedata.normalize("NFD", " ZOË "))
    tab.pick("Zoë")
    tab.choose_files([("<i>.jpg", portrait("hopper"))])
    tab.press("Enroll")
    tab.confirm("Done")
    assert samples_by_name(api) == {name: int(name == "Zoë") for name in NAMES}
    tab.field("Find a person").fill("zoe")
    expect(tab.page.locator(".person .name")).to_have_text(["Zoë"])


def test_the_model_view_charts_the_archive_and_the_updates(api, visit):
    tab = visit(api, "Model")
    expect(tab.page.locator("main")).to_contain_text("Nothing has been learned yet")
    expect(tab.page.locator("main")).to_contain_text("Switch to deep")
    for name, who in (("Grace Hopper", "hopper"), ("Eileen Collins", "collins")):
        api.reached(api.enroll(name, portrait(who), other_photo(who)), "optimized")
    model = api.get("/v1/model").json()
    archive, updates, members = (tab.page.locator(".panel").nth(n) for n in range(3))
    expect(updates.locator("circle")).to_have_count(len(model["updates"]))
    expect(archive.locator("circle")).to_have_count(len(model["archive"]))
    expect(archive.locator("circle.marked")).to_have_count(sum(each["chosen"] for each in model["archive"]))
    expect(members.locator("tbody tr")).to_have_count(len(model["members"]))
    archive.get_by_text("As a table").click()
    expect(archive.locator("td:first-child")).to_have_text([str(each["nodes"]) for each in model["archive"]])


def test_the_model_view_describes_the_other_learner(start, visit):
    api = start(learner="isvm-learnpp")
    api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")
    tab = visit(api, "Model")
    expect(tab.page.locator("td:first-child")).to_have_text(["Incremental SVM", "Learn++"])
    expect(tab.page.locator(".plot")).to_have_count(0)


def test_a_viewer_sees_everything_and_no_control_that_changes_it(api, visit, camera):
    camera.show(empty_room(0.1))
    api.add_camera(camera.url)
    api.enroll("Grace Hopper", portrait("hopper"))
    add_recognition(api, "seen", NOON.timestamp())
    with api.context.database.write() as connection:
        key = keys.add(connection, "hall", "viewer")
    tab = visit(api, key=key)
    buttons = tab.page.locator("main").get_by_role("button")
    expect(tab.page.locator(".account")).to_contain_text("Viewer")
    for view, content, harmless in (
        ("Live", ".feed li", []),
        ("People", ".person", ["Clear"]),
        ("History", ".crop", ["Export CSV", "Clear"]),
    ):
        tab.go(view)
        expect(tab.page.locator(content)).to_have_count(1)
        expect(buttons).to_have_text(harmless)
    tab.open_person("Grace Hopper")
    expect(tab.page.locator(".sample")).to_have_count(1)
    expect(buttons).to_have_count(0)


def test_an_open_history_follows_the_store_and_keeps_what_was_removed_apart(api, visit):
    person = api.enroll("Grace", portrait("hopper"))["person"]["id"]
    tab = visit(api, "History")
    tab.expect_refusals(404)
    cards = tab.page.locator(".history .recognition")
    expect(tab.page.locator("main")).to_contain_text("Nobody has been seen yet")
    for face in ("hopper", "collins"):
        visit_of(api, other_photo(face), f"{face}'s yard")
    expect(cards).to_have_count(2)
    camera = api.items("/v1/cameras")[1]["id"]
    api.delete(f"/v1/cameras/{camera}")
    expect(cards.first).to_contain_text("collins's yard (removed)")

    tab.expect_outage()
    tab.page.route("**/v1/recognitions?*", lambda route: route.abort())
    tab.field("Camera").select_option(label="collins's yard (removed)")
    expect(tab.page.locator("main").get_by_role("alert")).to_contain_text("cannot be reached")
    expect(cards).to_have_count(0)
    tab.page.unroute_all()
    expect(cards).to_have_count(1)

    api.delete(f"/v1/people/{person}")
    for query in (f"who={person}", "camera=long-gone"):
        tab.go("Live")
        tab.page.goto(f"{tab.origin}/#/history?{query}")
        expect(tab.page.locator("main")).to_contain_text("No recognition matches")
