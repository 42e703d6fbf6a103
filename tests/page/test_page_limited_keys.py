"""The page with a key for some cameras. Any request that fails, fails the test."""

import pytest

from tests.support.browsing import expect
from tests.support.two_doors import Site

OF_EVERYBODY = ["Live", "People", "Strangers", "Unsure", "History", "Attendance", "Inside"]
HARMLESS = {"Clear", "Export CSV", "Newest first", "Print", "Samples like it", "Show the scene", ""}
OF_ITS_ADMIN = {"Pause", "Zones", "Correct", "Remove", "Follow bodies", "Choose a photo", "Somebody enrolled"}


@pytest.fixture
def site(start):
    return Site(start(no_workers=True))


def key_of(client):
    with client:
        return client.headers["authorization"].removeprefix("Bearer ")


def tour(tab, *more):
    """Opens every view that a link leads to. Returns their titles, and all their buttons and words."""
    page, titles, buttons, text = tab.page, [], set(), ""
    due, links = [*more], page.locator("nav a")
    for address in due:
        page.evaluate("(hash) => { document.querySelector('main').replaceChildren(); location.hash = hash }", address)
        titles.append(page.locator("h1").inner_text())
        buttons |= {each.strip() for each in page.locator("main button:visible").all_inner_texts()}
        text += page.locator("body").text_content()
        due += [
            href for href in dict.fromkeys(links.evaluate_all("(all) => all.map((a) => a.hash)")) if href not in due
        ]
    return titles, buttons, text


def test_each_role_gets_its_views_of_one_camera_and_only_controls_that_work(site, visit):
    site.door("Vault")
    own = site.door("Lobby")
    for role, views, controls in (
        ("receptionist", [], set()),
        ("viewer", ["Corrections"], set()),
        ("admin", ["Corrections", "Search"], OF_ITS_ADMIN),
    ):
        tab = visit(site.api, key=key_of(site.key(role, *own["cameras"])))
        expect(tab.page.locator(".feed li")).to_have_count(4)
        expect(tab.page.locator(".account")).to_contain_text(f"{role.title()} · 1 camera")
        titles, buttons, text = tour(tab, f"#/people/{site.person}")
        assert sorted(titles) == sorted([*OF_EVERYBODY, *views, "Person 1"])
        assert buttons - HARMLESS == controls
        assert ("Lobby" in text, "Vault" in text) == (True, False)
        if role != "admin":
            tab.page.close()

    tab.go("History")
    tab.page.get_by_role("button", name="Correct", exact=True).last.click()
    tab.field("This is").select_option("person")
    expect(tab.dialog).to_contain_text("Nothing is learned")
    tab.pick("Person 2")
    tab.confirm("Correct")
    assert site.api.seen(camera_id=own["cameras"][0])[0] == "Person 2"


def test_a_key_for_a_doorbell_is_made_on_the_page_and_cannot_sign_in(site, visit):
    bell, _ = (site.api.add_camera(None, name) for name in ("Bell", "Vault"))
    tab = visit(site.api, "Site/Keys")
    tab.press("Make a key")
    tab.field("Name").fill("Doorbell")
    tab.field("Role").select_option("device")
    tab.field("Cameras").select_option("some")
    tab.press("Make")
    expect(tab.dialog).to_contain_text("Tick at least one camera.")
    tab.field("Bell").check()
    tab.press("Make")
    key = tab.page.get_by_role("dialog", name="The new key").get_by_label("Key", exact=True).input_value()
    expect(tab.dialog).to_have_count(1)
    tab.confirm("Done")
    expect(tab.page.locator("tbody td")).to_contain_text(["Doorbell", "Device", "Bell"])
    assert site.api.items("/v1/keys")[0]["camera_ids"] == [bell]
    tab.page.close()

    device = visit(site.api, key=key)
    device.expect_refusals(403)
    expect(device.page.get_by_role("alert")).to_contain_text("A device's key only posts frames")
