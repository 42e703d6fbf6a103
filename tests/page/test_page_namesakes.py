"""Saying who somebody is: namesakes, ids, groups, and people who are new or inactive."""

from tests.support.browsing import PHONE, expect
from tests.support.datasets import collins, hopper
from tests.support.doorbell import visit_of
from tests.support.pictures import other_photo, portrait, saved, side_by_side


def people(api):
    return [(person["name"], person["external_id"], person["samples"]) for person in api.items("/v1/people")]


def test_a_namesake_is_enrolled_with_an_id_gets_more_samples_and_is_told_apart(api, visit):
    api.enroll("Grace Hopper", portrait("hopper"), external_id="101")
    tab = visit(api, "People")
    tab.expect_refusals(404)  # The progress of the enrollment that is undone.
    tab.press("Enroll a person")
    tab.field("Name").fill("Grace Hopper")
    tab.choose_files([("a.jpg", portrait("collins"))])
    for id, refusal in (("", "give this person an id"), ("101", "already has the id 101")):
        tab.field("External id").fill(id)
        tab.press("Enroll")
        expect(tab.dialog.get_by_role("alert")).to_contain_text(refusal)
    tab.field("External id").fill("102")
    tab.press("Enroll")
    tab.press("Undo")
    expect(tab.dialog).to_contain_text("Grace Hopper (102) stays on the list of people")
    tab.press("Enroll more")
    tab.choose_files([("a.jpg", portrait("collins"))])
    tab.press("Enroll")
    expect(tab.dialog).to_contain_text("1 sample stored for Grace Hopper (102)")
    expect(tab.dialog).to_contain_text("They are recognized")

    tab.press("Enroll more")
    expect(tab.dialog).to_contain_text("For Grace Hopper (102)")
    tab.choose_files([("b.jpg", other_photo("collins"))])
    tab.press("Enroll")
    tab.press("Somebody else")
    expect(tab.field("Name")).to_have_value("")
    assert people(api) == [("Grace Hopper", "101", 1), ("Grace Hopper", "102", 2)]
    tab.field("Name").fill("grace")
    tab.pick("Grace Hopper (101)")
    expect(tab.field("Name")).to_have_value("Grace Hopper (101)")
    expect(tab.field("External id")).to_be_hidden()
    tab.confirm("Cancel")

    tab.field("Find a person").fill("102")
    expect(tab.page.locator(".person")).to_contain_text(["2 samples"])
    visit_of(api, other_photo("collins", 30))
    tab.page.reload()
    tab.go("History")
    expect(tab.page.locator(".history .name")).to_have_text(["Grace Hopper (102)"])
    tab.field("Who").select_option(label="A person…")
    tab.pick("Grace Hopper (102)")
    tab.confirm("Show")
    tab.page.reload()
    expect(tab.field("Who").locator(":checked")).to_have_text("Grace Hopper (102)")


def test_a_wrong_name_is_corrected_to_somebody_new_and_the_visit_is_marked(api, visit):
    api.enroll("Grace Hopper", portrait("hopper"), portrait("collins"))
    visit_of(api, other_photo("collins"))
    tab = visit(api, "History")
    title = tab.page.locator(".history .title")
    expect(title).to_contain_text("Grace Hopper")
    expect(title).not_to_contain_text("corrected")
    tab.press("Correct")
    tab.field("This is").select_option(label="Someone else")
    tab.field("Person").fill("Eileen Collins")
    tab.press("Correct")
    expect(tab.dialog.get_by_role("alert")).to_have_text("Pick a person from the list.")
    tab.pick("Somebody new, with the name that is typed")
    tab.press("Correct")
    expect(title).to_have_text("Eileen Collinscorrected")
    assert people(api) == [("Grace Hopper", None, 2), ("Eileen Collins", None, 1)]


def test_somebody_inactive_is_not_said_to_be_recognized_and_a_tapped_face_answers_on_a_phone(api, visit):
    api.put("/v1/people/by-external-id/101", json={"name": "Grace Hopper", "active": False})
    tab = visit(api, viewport=PHONE)
    tab.expect_refusals(422)
    tab.open_person("Grace Hopper")
    tab.press("Add samples")
    tab.choose_files([("both.jpg", saved(side_by_side(collins(), hopper())))])
    tab.press("Enroll")
    expect(tab.button("Face 2")).to_be_visible()
    tab.hold("enrollments")
    tab.press("Face 2")
    expect(tab.dialog.locator("button .working")).to_be_in_viewport()
    tab.release()
    expect(tab.dialog.locator(".stored")).to_be_in_viewport()
    expect(tab.dialog).to_contain_text("Learning is complete")
    expect(tab.dialog).to_contain_text("stored for Grace Hopper (101)")
    expect(tab.dialog).to_contain_text("This person is inactive")
    expect(tab.dialog).not_to_contain_text("recognized")


def test_groups_are_chosen_from_those_that_exist_and_an_unknown_one_is_said_to_be(start, visit):
    api = start(no_workers=True)
    api.put("/v1/people/by-external-id/101", json={"name": "Grace Hopper", "groups": ["Navy, retired", "Staff"]})
    api.put("/v1/people/by-external-id/102", json={"name": "Eileen Collins", "groups": ["Pilots"]})
    tab = visit(api)
    tab.open_person("Eileen Collins")
    tab.press("Details")
    tab.field("Navy, retired").check()
    tab.field("Pilots").uncheck()
    tab.field("New groups").fill("NASA")
    tab.confirm("Save")
    assert api.items("/v1/people")[1]["groups"] == ["Navy, retired", "NASA"]

    for view in ("attendance", "inside", "people"):
        tab.page.goto(f"{tab.origin}/#/{view}?group=Stuff")
        expect(tab.page.locator("h1")).to_have_text(view.title())
        expect(tab.page.locator(".empty")).to_contain_text("Nobody is in a group called “Stuff”")
    expect(tab.field("Group").locator("option")).to_have_text(
        ["Every group", "NASA", "Navy, retired", "Staff", "Stuff"]
    )
    tab.page.goto(f"{tab.origin}/#/people?group=staff")
    expect(tab.page.locator(".person .name")).to_have_text(["Grace Hopper"])
    expect(tab.field("Group")).to_have_value("Staff")
