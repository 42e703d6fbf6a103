"""The gallery's findings, and their cures."""

from sqlalchemy import update

from facelearn.service.store import changes, people, schema
from tests.support.browsing import PHONE, expect, samples_by_name
from tests.support.pictures import other_photo, portrait


def weaken(api, name):
    with api.context.database.write() as connection:
        label = people.label_of(connection, name)
        connection.execute(update(schema.samples).where(schema.samples.c.label == label).values(quality=0.4))
        changes.note_samples(connection, [label])


def test_findings_are_counted_on_every_view_and_cured_or_accepted(api, visit):
    api.enroll("Grace", *(other_photo("hopper", n) for n in (0, 12, 30)), portrait("collins"), other_photo("collins"))
    api.enroll("<b>Eileen", portrait("collins"))
    tab = visit(api, viewport=PHONE)
    tab.expect_refusals(422)
    tally, cards = tab.page.locator(".masthead .tally"), tab.page.locator(".finding")
    expect(tally).to_have_text("1")
    tab.go("People/Findings")
    expect(cards).to_contain_text("2 samples of Grace may show <b>Eileen")
    expect(cards.locator("img")).to_have_count(3)
    assert tab.overflow() == 0
    tab.press("Move")
    tab.confirm("Move")
    expect(tab.page.locator("main")).to_contain_text("No findings")
    expect(tally).to_be_hidden()
    assert samples_by_name(api) == {"Grace": 3, "<b>Eileen": 2}

    api.enroll("Amazing Grace", portrait("hopper"))
    expect(cards).to_contain_text("Amazing Grace and Grace may be one person")
    tab.press("They are two people")
    expect(tally).to_be_hidden()
    tab.page.reload()
    tab.press("Show again")
    expect(tally).to_have_text("1")
    tab.press("Merge")
    expect(tab.dialog).to_contain_text("Twins")
    tab.field("Person who stays").select_option(label="Amazing Grace, enrolled later")
    tab.confirm("Merge")
    assert samples_by_name(api) == {"Amazing Grace": 4, "<b>Eileen": 2}

    weaken(api, "<b>Eileen")
    expect(cards).to_contain_text("<b>Eileen has only weak samples")
    tab.press("Add samples")
    tab.choose_files([("new.jpg", other_photo("collins", 30))])
    tab.press("Enroll")
    expect(cards).to_have_count(0)
