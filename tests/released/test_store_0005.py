"""A site of commit c18036b, on `deep`.

Amazing Grace is merged into Grace Hopper, with whom she shares a photo. A photo of Eileen Collins was enrolled as Grace
Hopper's, named a visit, and was moved once that was corrected. Two visits while she was inactive are a stranger's.
"""

import json
import shutil
from pathlib import Path

import pytest

from facelearn import Gallery
from tests.support.browsing import samples_by_name
from tests.support.datasets import model_dir
from tests.support.pictures import other_photo
from tests.support.running import Api, cli, problem

HERE = Path(__file__).parent
SAID = json.loads((HERE / "replies-0005.json").read_text())
NO_ENROLLMENTS = ("da8a1946", "ebab1ee5")
"""That release listed the move and the merge among the enrollments."""


@pytest.fixture(params=["folder", *(pytest.param(way, marks=pytest.mark.slow) for way in ("backup", "postgres"))])
def site(request, start, tmp_path, monkeypatch):
    monkeypatch.delenv("FACELEARN_DATABASE_URL", raising=False)
    if request.param == "folder":
        shutil.copytree(HERE / "data-0005", tmp_path / "data", dirs_exist_ok=True)
    else:
        if request.param == "postgres":
            monkeypatch.setenv("FACELEARN_DATABASE_URL", request.getfixturevalue("postgres").new_database())
        result = cli("restore", HERE / "backup-0005.zip")
        assert result.returncode == 0, result.stderr
    return start(no_workers=True, model_dir=model_dir())


def test_it_opens_whole(site):
    for path, said in SAID["items"].items():
        said = [item for item in said if not item.get("id", "").startswith(NO_ENROLLMENTS)]
        now = [item for item in site.items(path) if item.get("action") != "store.restore"]
        assert [{key: item[key] for key in then} for item, then in zip(now, said, strict=True)] == said, path
    crops = [site.get(f"/v1/recognitions/{visit['id']}/image").content for visit in site.items("/v1/recognitions")]
    with Api(site.base_url, SAID["viewer_key"]) as viewer:
        names = [name for crop in crops for name in viewer.names(crop)]
    assert names == ["Eileen Collins", "Eileen Collins", "Grace Hopper", "Eileen Collins"]


@pytest.mark.slow
def test_its_nameless_visits_are_strangers_and_none_of_its_cameras_follows_bodies(site):
    visits = site.items("/v1/recognitions")
    assert {(visit["person"] is None, visit["reason"]) for visit in visits} == {(True, "stranger"), (False, None)}
    assert site.items("/v1/recognitions", reason="stranger") == site.items("/v1/recognitions", known=False)
    assert {camera["bodies"] for camera in site.items("/v1/cameras")} == {False}


@pytest.mark.slow
def test_its_merge_is_undone_with_the_photo_that_both_had(site):
    grace = site.items("/v1/people", external_id="007")[0]["id"]
    merged = site.items(f"/v1/people/{grace}/merges")[0]["id"]
    for start in NO_ENROLLMENTS:
        (id,) = (each["id"] for each in SAID["items"]["/v1/enrollments"] if each["id"].startswith(start))
        assert site.get(f"/v1/enrollments/{id}").json()["sample_ids"]
        assert "moved or merged" in problem(site.delete(f"/v1/enrollments/{id}"), 409)
    assert site.post(f"/v1/people/{grace}/split", json={"merged_id": merged}).status_code == 200
    assert samples_by_name(site) == {"Grace Hopper": 1, "Amazing Grace": 2, "Eileen Collins": 2}


@pytest.mark.slow
def test_the_photo_that_both_had_outlasts_the_undo_of_the_one_enrollment_that_holds_it(site):
    (first,) = (each for each in site.items("/v1/enrollments") if each["rejected"])
    assert site.delete(f"/v1/enrollments/{first['id']}").status_code == 204
    assert samples_by_name(site) == {"Grace Hopper": 2, "Eileen Collins": 2}


@pytest.mark.slow
def test_erasing_reaches_what_that_release_stored(site):
    site.delete(f"/v1/people/{site.items('/v1/people', q='Eileen')[0]['id']}")
    assert (site.items("/v1/corrections"), list(samples_by_name(site))) == ([], ["Grace Hopper"])
    listed = site.get("/v1/enrollments").text
    assert ("eileen" in listed.lower(), listed.count("(name erased)")) == (False, 2)


def test_its_saved_gallery_names_people_and_goes_on_learning():
    gallery = Gallery.load(HERE / "gallery-1.npz")
    assert gallery.names == ["Grace Hopper", "Eileen Collins"]
    assert [gallery.recognize(other_photo(face))[0].name for face in ("hopper", "collins")] == gallery.names
    assert gallery.enroll("Grace Hopper", other_photo("hopper")) == 1
