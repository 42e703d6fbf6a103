"""Who is inside, on the screen and on paper, and the time inside."""

import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import update

from facelearn.service.store import schema
from tests.support.browsing import PHONE, expect
from tests.support.site import Site

TOKYO = ZoneInfo("Asia/Tokyo")


def hire(api, id, name, **details):
    api.put(f"/v1/people/by-external-id/{id}", json={"name": name, **details})


def texts(tab, selector):
    return tab.page.locator(selector).evaluate_all("(all) => all.map((each) => each.innerText.replace(/\\s+/g, ' '))")


def test_the_list_shows_everybody_who_is_inside_and_is_mended_by_hand(start, visit):
    api = start(no_workers=True, max_page_size=20)
    site = Site(api)
    door = site.cameras["in"]
    for name in ("in", "side in", "out"):
        api.patch(f"/v1/cameras/{site.cameras[name]}", json={"direction": None})
    hire(api, 101, "<b>Ann</b>", groups=["Staff"])
    hire(api, 102, "Bo", groups=["Staff"], active=False)
    hire(api, 103, "Cy")
    guests = [f"Guest {number:02}" for number in range(20)]
    for name in guests:
        site.add(name)
    for name, hours in {"<b>Ann</b>": 17, "Bo": 2, None: 1, **dict.fromkeys(guests, 1)}.items():
        site.sees(name, "in", hours, verified=name != "Bo")
    tab = visit(api, "Live/Inside", viewport=PHONE)
    main, names = tab.page.locator("main"), tab.page.locator(".entries .name")
    expect(main).to_contain_text("No camera has a direction")
    expect(main).to_contain_text("Nobody is known to be inside")

    tab.go("Live")
    tab.press("Edit")
    tab.field("Direction").select_option(label="Way in")
    tab.confirm("Save and test")
    expect(tab.page.locator(".camera .badge:visible")).to_have_text("Way in")
    tab.go("Live/Inside")
    expect(names).to_have_text(["<b>Ann</b>", "Bo", *guests])
    for words in ("22 people", "1 entry and 0 exits had no name", "No camera sees people go out"):
        expect(main).to_contain_text(words)

    api.patch(f"/v1/cameras/{door}", json={"enabled": False})
    expect(main).to_contain_text("“in” is paused")

    tab.press("Sign in or out")
    tab.field("Person").fill("103")
    tab.pick("Cy (103)")
    earlier = datetime.fromtimestamp(site.time(1), TOKYO).replace(second=0, microsecond=0)
    tab.field("When").fill(f"{earlier + timedelta(1):%Y-%m-%dT%H:%M}")
    tab.press("Save")
    expect(tab.dialog.get_by_role("alert")).to_have_text("This time is still to come.")
    tab.field("When").fill(f"{earlier:%Y-%m-%dT%H:%M}")
    tab.confirm("Save")
    expect(names).to_have_count(23)
    assert datetime.fromisoformat(api.items("/v1/passages")[0]["at"]) == earlier
    assert texts(tab, ".entries .badged")[:4] == [
        "<b>Ann</b> 101 doubtful",
        "Bo 102 unverified inactive",
        "Cy 103 manual",
        "Guest 00",
    ]
    assert (texts(tab, ".legend-of-marks .badge"), tab.overflow()) == (
        ["doubtful", "manual", "unverified", "inactive"],
        0,
    )

    tab.field("Group").select_option("Staff")
    expect(names).to_have_text(["<b>Ann</b>", "Bo"])
    tab.press("Sign out Bo (102)")
    tab.confirm("Sign out")
    expect(names).to_have_text(["<b>Ann</b>"])
    expect(tab.page.locator(".by-hand tbody tr")).to_contain_text(["Bo (102)Went out", "Cy (103)Came in"])
    tab.press("Remove")
    tab.confirm("Remove")
    expect(names).to_have_text(["<b>Ann</b>", "Bo"])

    for role, camera_ids in ("receptionist", None), ("admin", [door]):
        key = api.post("/v1/keys", json={"name": role, "role": role, "camera_ids": camera_ids}).json()["key"]
        desk = visit(api, "Live/Inside", key=key)
        expect(desk.page.locator("main").get_by_role("button")).to_have_text(["Print", "Clear"])
        expect(desk.page.locator("main")).to_contain_text("only some cameras" if camera_ids else "Ask an admin")
        desk.page.close()  # The next one takes its cookie away.


@pytest.mark.only_in("chromium", reason="Firefox's driver cannot show a page as it is printed")
def test_the_list_prints_in_black_on_white_with_a_box_to_tick(start, visit):
    api = start(no_workers=True)
    site = Site(api)
    for name, groups in (("Ann", ["Staff"]), ("Bo", ["Staff"]), ("Cy", [])):
        site.add(name, groups=groups)
        site.signs(name, "in")
    tab = visit(api, "Live/Inside", viewport=PHONE, color_scheme="dark")
    main, names = tab.page.locator("main"), tab.page.locator(".entries .name")
    tab.field("Group").select_option("Staff")
    expect(names).to_have_text(["Ann", "Bo"])
    expect(tab.page.locator(".tick:visible, .printed:visible")).to_have_count(0)
    tab.press("Print")
    tab.page.emulate_media(media="print")
    expect(tab.page.locator(".tick:visible")).to_have_count(2)
    expect(tab.page.locator(":is(nav, button, input, select, .by-hand):visible")).to_have_count(0)
    for words in ("2 people of the group “Staff”", "Printed ", "no certified roll call", "Came in by"):
        expect(main).to_contain_text(words, use_inner_text=True)
    expect(names.first).to_have_css("color", "rgb(0, 0, 0)")
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_attendance_shows_a_night_shift_as_one_row_and_lists_the_absent(start, visit):
    api = start(no_workers=True)
    site = Site(api)
    for number, name in enumerate(("Ann", "Bo", "Cy"), 101):
        site.add(name, external_id=str(number))
    with api.context.database.write() as connection:
        connection.execute(update(schema.people).values(created_at=0))
    evening = (datetime.now(TOKYO) - timedelta(3)).replace(hour=22, minute=0, second=0, microsecond=0)
    site.sees("Ann", "in", evening.isoformat())
    site.sees("Bo", "out", evening.isoformat())
    site.signs("Ann", "out", (evening + timedelta(hours=8, minutes=5)).isoformat())
    tab = visit(api, "History/Attendance")
    for bound in ("From", "Until"):
        tab.field(bound).fill(f"{evening:%Y-%m-%d}")
    times = tab.page.locator("tbody .badged")
    expect(times).to_have_text(["2 h 00 minmanual", "\u2013entry or exit missing"])
    tab.field("A day starts at").fill("18:00")
    expect(times).to_have_text(["8 h 05 minmanual", "\u2013entry or exit missing"])

    def exported():
        rows = csv.DictReader(tab.downloaded("Export CSV").read_text("utf-8-sig").splitlines())
        return [(row["external_id"], row["seconds_inside"]) for row in rows]

    assert exported() == [("101", "29100"), ("102", "0")]
    tab.field("Show").select_option(label="Who was absent")
    expect(tab.page.locator("tbody tr")).to_contain_text(["Cy103Absent"])
    assert exported() == [("103", "0")]
