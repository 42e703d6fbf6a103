"""Enrolling, and looking after people and their samples."""

from base64 import b64decode

import cv2
import numpy as np
import pytest
from PIL import Image

from facelearn.service.store import people
from tests.support.browsing import PHONE, add_recognition, expect, samples_by_name
from tests.support.datasets import collins, dataset, hopper, model_dir
from tests.support.pictures import as_pillow, clip, frames, other_photo, portrait, saved, side_by_side

DROP = """(target, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.jpg"));
    target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def begin(tab, name):
    tab.press("Enroll a person")
    tab.field("Name").fill(name)


def on_its_side(image):
    """As a phone stores it."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(as_pillow(image).rotate(90, expand=True), exif=exif, quality=92)


def test_dropped_and_chosen_files_are_enrolled_and_a_refused_one_is_explained(api, visit):
    tab = visit(api, "People")
    tab.page.locator(".empty").first.evaluate(DROP, list(other_photo("hopper")))
    tab.field("Name").fill("Grace Hopper")
    tab.choose_files([("walk.mp4", clip(frames("hopper")[:15])), ("notes.jpg", b"no photo"), ("extra.jpg", b"x")])
    tab.press("Leave out extra.jpg")
    tab.press("Enroll")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("notes.jpg was refused")
    reason = api.offer("Grace Hopper", b"no photo").json()["rejected"][0]["detail"]
    expect(tab.dialog.get_by_role("alert")).to_contain_text(reason)
    expect(tab.dialog.locator(".note.warning")).to_contain_text("--front-end deep")
    expect(tab.dialog.locator("[aria-current=step]")).to_have_text("Optimized")
    tab.confirm("Done")
    expect(tab.page.locator(".person")).to_contain_text(f"{samples_by_name(api)['Grace Hopper']} samples")
    person = api.items("/v1/people")[0]
    assert {sample["origin"] for sample in api.items(f"/v1/people/{person['id']}/samples")} == {"photo", "clip"}


@pytest.mark.parametrize("format", ["jpg", "heic"])
def test_the_user_picks_among_several_faces(api, visit, format):
    both = side_by_side(collins(), hopper())
    photo = on_its_side(both) if format == "jpg" else saved(both, "HEIF", enc_params={"preset": "ultrafast"})
    tab = visit(api, "People")
    tab.expect_refusals(422)
    begin(tab, "Grace Hopper")
    tab.choose_files([(f"photo.{format}", b"no photo"), (f"photo.{format}", photo)])
    tab.press("Enroll")
    expect(tab.dialog.locator(".crops button")).to_have_count(2)
    assert samples_by_name(api) == {}
    tab.press("Face 2")
    expect(tab.dialog.locator("[aria-current=step]")).to_have_text("Optimized")
    assert api.names(portrait("hopper")) + api.names(portrait("collins")) == ["Grace Hopper", None]


@pytest.mark.only_in("chromium", reason="Firefox's webcam cannot show a file")
def test_the_webcam_enrolls_and_is_switched_off_afterwards(api, visit):
    tab = visit(api, "People")
    begin(tab, "Eileen Collins")
    tab.field("Webcam").check()
    tab.until(lambda: tab.dialog.locator("video").evaluate("(video) => video.videoWidth"))
    track = tab.dialog.locator("video").evaluate_handle("(video) => video.srcObject.getTracks()[0]")
    tab.press("Record and enroll")
    expect(tab.dialog.locator("[aria-current=step]")).to_have_text("Optimized")
    assert track.evaluate("(track) => track.readyState") == "ended"
    assert api.names(other_photo("collins")) == ["Eileen Collins"]

    tab.page.evaluate("Object.defineProperty(window, 'isSecureContext', {value: false})")
    tab.press("Enroll more")
    expect(tab.dialog).to_contain_text("only on a secure page")


def test_samples_are_moved_and_deleted_and_people_renamed_merged_and_deleted(api, visit):
    api.enroll("Eileen Collins", portrait("collins"), other_photo("collins"))
    api.enroll("Hopper", portrait("hopper"), other_photo("hopper"))
    api.enroll("Grace", other_photo("hopper", 30))
    add_recognition(api, "seen", 2e9, name="Hopper")
    tab = visit(api)
    tab.expect_refusals(409, 404)
    tiles = tab.page.locator(".sample")

    tab.open_person("Hopper")
    tab.until(lambda: tiles.first.locator("img").evaluate("(image) => image.naturalWidth"))
    tab.press("Move sample")
    expect(tab.dialog).to_contain_text("are deleted")
    tab.pick("Grace", "Give it to")
    tab.confirm("Move")
    expect(tiles).to_have_count(1)
    assert samples_by_name(api) == {"Eileen Collins": 2, "Hopper": 1, "Grace": 2}

    tab.press("Merge")
    tab.pick("Grace")
    tab.confirm("Merge")
    expect(tiles).to_have_count(3)
    tab.press("Rename")
    tab.field("Name").fill(" eileen collins ")
    tab.press("Rename")
    expect(tab.dialog.get_by_role("alert")).to_be_visible()
    tab.field("Name").fill("Grace Hopper")
    tab.confirm("Rename")
    expect(tab.page.locator("h1")).to_have_text("Grace Hopper")
    tab.press("Delete sample")
    tab.confirm("Delete")
    expect(tiles).to_have_count(2)
    assert samples_by_name(api) == {"Eileen Collins": 2, "Grace Hopper": 2}
    tab.page.get_by_role("link", name="Recognitions").click()
    expect(tab.page.locator(".history .name")).to_have_text(["Grace Hopper"])

    tab.open_person("Eileen Collins")
    tab.press("Delete")
    tab.confirm("Delete")
    expect(tab.page.locator(".person .name")).to_have_text(["Grace Hopper"])
    assert samples_by_name(api) == {"Grace Hopper": 2}


@pytest.mark.only_in("chromium", reason="It tests the service's crops, at length")
@pytest.mark.parametrize(("format", "options"), [("JPEG", {}), ("HEIF", {"viewport": PHONE})])
def test_each_of_24_faces_in_a_large_photo_stores_that_very_face(start, visit, format, options):
    api, photo = start(front_end="deep", model_dir=model_dir()), np.full((3000, 4000, 3), 128, np.uint8)
    for number, path in enumerate(sorted(dataset("lfw").glob("known/*"))[:24]):
        top, left = 500 + 700 * (number // 8) + 15 * (number % 3), 40 + 490 * (number % 8)
        photo[top : top + 440, left : left + 440] = cv2.resize(
            cv2.imread(str(min(path.iterdir())))[45:205, 45:205], (440, 440)
        )
    photo = saved(photo, format, **{"enc_params": {"preset": "ultrafast"}} if format == "HEIF" else {})
    tab = visit(api, "People", **options)
    tab.expect_refusals(422, 404)
    begin(tab, "One of them")
    tab.choose_files([("group", photo)])
    tab.press("Enroll")
    faces = tab.dialog.locator(".crops button")
    expect(faces).to_have_count(24)
    assert (faces.first.bounding_box()["width"] > 80, tab.overflow()) == (True, 0)
    for number in range(24) if format == "JPEG" else (0, 6, 8, 23):
        shown = faces.nth(number).locator("img").get_attribute("src").partition(",")[2]
        faces.nth(number).click()
        stored = tab.dialog.locator(".stored ~ .crops img").get_attribute("src")
        assert api.get(f"/{stored}").content == b64decode(shown)
        tab.press("Undo")
        expect(tab.dialog).to_contain_text("This is undone")
    assert samples_by_name(api) == {}


def test_samples_go_to_the_person_who_was_meant_and_a_taken_name_is_never_added_to_unasked(api, visit):
    path = f"/v1/people/{api.enroll('Grace', portrait('hopper'))['person']['id']}"
    tab = visit(api)
    tab.expect_refusals(404)
    tab.open_person("Grace")
    tab.press("Add samples")
    api.patch(path, json={"name": "Grace Hopper"})
    tab.choose_files([("a.jpg", other_photo("hopper"))])
    tab.press("Enroll")
    tab.confirm("Done")
    expect(tab.page.locator("h1")).to_have_text("Grace Hopper")
    tab.go("People")
    begin(tab, "grace hopper")
    tab.choose_files([("b.jpg", other_photo("hopper", 30))])
    tab.press("Enroll")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("already has the name")
    assert samples_by_name(api) == {"Grace Hopper": 2}
    tab.pick("Grace Hopper")
    tab.press("Enroll")
    tab.confirm("Done")

    tab.go("People/Enrollments")
    expect(tab.page.locator(".group .badge")).to_have_text(["Optimized"] * 3)
    tab.press("Undo")
    tab.confirm("Undo")
    assert samples_by_name(api) == {"Grace Hopper": 2}
    tab.open_person("Grace Hopper")
    api.delete(path)
    expect(tab.page.get_by_text("There is no such person")).to_be_visible()
    expect(tab.page.get_by_role("button", name="Export")).to_have_count(0)


def test_details_are_saved_and_a_split_and_a_merge_are_made_and_undone(api, visit):
    for face in ("hopper", "collins"):
        api.enroll("Both", portrait(face))
    tab = visit(api)
    tab.expect_refusals(404)
    tab.open_person("Both")
    tab.press("Details")
    tab.field("External id").fill("007")
    tab.field("New groups").fill("Navy, IT")
    tab.confirm("Save")
    expect(tab.page.locator(".heading")).to_contain_text("007 · Navy · IT")
    tab.press("Split")
    tab.field("The other person's name").fill("Eileen")
    tab.dialog.get_by_role("checkbox").first.check()
    tab.confirm("Split")
    assert api.names(other_photo("collins")) == ["Eileen"]
    tab.press("Merge")
    tab.pick("Eileen")
    tab.confirm("Merge")
    tab.press("Undo merge")
    tab.confirm("Undo")
    assert samples_by_name(api) == {"Eileen": 1, "Both": 1}


def test_people_are_found_however_they_are_typed_and_back_returns_to_the_place(start, visit):
    api = start(no_workers=True)
    with api.context.database.write() as connection:
        for name in ("Aaron_Sorkin", "Søren O\u2019Neil", *(f"Person {number:03}" for number in range(130))):
            people.add(connection, name)
    tab = visit(api, "People")
    names = tab.page.locator(".person .name")
    for typed, found in (("sorkin aaron", "Aaron_Sorkin"), ("soren o'neil", "Søren O\u2019Neil")):
        tab.field("Find a person").fill(typed)
        expect(names).to_have_text([found])
    tab.field("Find a person").fill("person")
    expect(names).to_have_count(60)
    tab.press("Next")
    for go_back in (tab.page.go_back, tab.page.get_by_role("link", name="All people").click):
        names.get_by_text("Person 110").click()
        expect(tab.page.locator("h1")).to_have_text("Person 110")
        go_back()
        expect(names.get_by_text("Person 110")).to_be_in_viewport()
        expect(tab.field("Find a person")).to_have_value("person")
