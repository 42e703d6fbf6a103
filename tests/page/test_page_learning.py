"""Corrections, and what the service has learned by itself."""

import threading
import zipfile

from sqlalchemy import update

from facelearn.service.learning import staging
from facelearn.service.store import schema
from tests.support.browsing import PHONE, expect, samples_by_name
from tests.support.datasets import model_dir
from tests.support.doorbell import visit_of
from tests.support.pictures import frames, other_photo, portrait
from tests.support.replay import Camera


def test_each_kind_of_correction_mends_the_history(api, visit):
    for name, face in (("Grace Hopper", "hopper"), ("Eileen Collins", "collins")):
        api.enroll(name, portrait(face))
    Camera(api).play(frames("hopper")[:10])
    tab = visit(api, "History")
    cards = tab.page.locator(".history .recognition")
    for choice, shown in (("A stranger", "Stranger"), ("Someone else", "Eileen Collins")):
        tab.press("Correct")
        tab.field("This is").select_option(label=choice)
        if choice == "Someone else":
            tab.pick(shown)
            tab.confirm("Correct")
        else:
            tab.press("Correct")
            expect(tab.dialog.locator(".sample")).to_have_count(1)
            expect(tab.dialog).to_contain_text("may get that name again")
            tab.confirm("Close")
        expect(cards).to_contain_text(shown)
    tab.press("Correct")
    tab.field("This is").select_option("not_a_face")
    tab.confirm("Correct")
    expect(cards).to_have_count(0)
    assert (api.seen(), samples_by_name(api)) == ([], {"Grace Hopper": 1, "Eileen Collins": 1})


def test_learned_samples_are_marked_and_undone_and_a_person_is_exported(api, visit):
    api.enroll("Grace Hopper", portrait("hopper"), other_photo("hopper"))
    with api.context.database.write() as connection:
        connection.execute(update(schema.samples).where(schema.samples.c.serial == 2).values(origin="learned"))
    tab = visit(api, viewport=PHONE)
    tab.open_person("Grace Hopper")
    expect(tab.page.locator(".sample").first).to_contain_text("Learned")
    assert tab.overflow() == 0
    tab.press("Undo learning")
    tab.confirm("Undo")
    expect(tab.page.locator(".sample")).to_have_count(1)
    with zipfile.ZipFile(tab.downloaded("Export")) as archive:
        assert archive.namelist() == ["samples/1.jpg", "person.json"]
    assert tab.saved_as == "person - Grace Hopper.zip"


def test_the_first_run_offers_deep_and_says_why_it_could_not_be_had(start, visit, tmp_path):
    tab = visit(api := start(model_dir=tmp_path))
    tab.press("Switch to deep")
    expect(tab.page.get_by_role("alert")).to_contain_text("is missing")
    assert api.get("/v1/model").json()["front_end"] == "classic"


def test_the_warning_on_photos_switches_to_deep(start, visit):
    tab = visit(api := start(model_dir=model_dir()), "People")
    tab.press("Enroll a person")
    tab.field("Name").fill("Grace Hopper")
    photo = {"name": "grace.jpg", "mimeType": "image/jpeg", "buffer": portrait("hopper")}
    tab.dialog.locator("input[type=file]").set_input_files(photo)
    tab.press("Enroll")
    tab.press("Switch to deep")
    expect(tab.dialog).to_contain_text("The deep front end is in use.")
    assert (api.get("/v1/model").json()["front_end"], api.names(other_photo("hopper"))) == ("deep", ["Grace Hopper"])


def test_corrections_are_seen_and_removed_and_learning_is_seen_and_paused(start, visit):
    api = start(self_update=True)
    api.enroll("Grace Hopper", portrait("hopper"), other_photo("hopper", 30))
    api.post(f"/v1/recognitions/{visit_of(api, other_photo('hopper'))}/correction", json={"verdict": "stranger"})
    with api.context.database.write() as connection:
        connection.execute(update(schema.samples).where(schema.samples.c.serial == 2).values(origin="learned"))
    tab = visit(api, "Model/Corrections")
    expect(tab.page.locator(".recognition")).to_contain_text("Is not Grace Hopper")
    tab.press("Remove")
    tab.confirm("Remove")
    expect(tab.page.locator("main")).to_contain_text("No corrections here")
    tab.go("Model/Learned")
    expect(tab.page.locator(".sample .name")).to_have_text(["Grace Hopper"])
    tab.press("Pause learning")
    expect(tab.page.locator(".heading")).to_contain_text("is paused")
    assert (api.items("/v1/corrections"), api.get("/v1/model").json()["learning_paused"]) == ([], True)


def test_a_switch_that_somebody_else_makes_is_followed_with_its_progress(start, visit, monkeypatch):
    api = start(model_dir=model_dir())
    api.enroll("Grace Hopper", portrait("hopper"), other_photo("hopper"), other_photo("hopper", 30))
    turns, read_some = threading.Semaphore(1), staging.Staging.read_some
    monkeypatch.setattr(staging, "READ_AT_ONCE", 1)
    monkeypatch.setattr(staging.Staging, "read_some", lambda self: turns.acquire(timeout=90) and read_some(self))
    tab = visit(api, "Model")
    expect(tab.button("Switch to deep")).to_be_visible()
    api.patch("/v1/model", json={"front_end": "deep"})
    for words in ("1 of 3 samples read", "2 of 3 samples read"):
        expect(tab.page.locator("main")).to_contain_text(words)
        expect(tab.button("Switch to deep")).to_have_count(0)
        turns.release()
    expect(tab.page.locator("main")).to_contain_text("The deep front end is in use.")
