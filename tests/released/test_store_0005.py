"""A site of commit c18036b, on `deep`.

Amazing Grace is merged into Grace Hopper, with whom she shares a photo. A photo of Eileen Collins was enrolled as Grace
Hopper's, named a visit, and was moved once that was corrected. Two visits while she was inactive are a stranger's.
"""

import json
import shutil
from pathlib import Path

import pytest

from facelearn import Gallery
from tests.support.datasets import model_dir
from tests.support.pictures import other_photo
from tests.support.running import Api, cli

HERE = Path(__file__).parent
SAID = json.loads((HERE / "replies-0005.json").read_text())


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
        now = [item for item in site.items(path) if item.get("action") != "store.restore"]
        assert [{key: item[key] for key in then} for item, then in zip(now, said, strict=True)] == said, path
    crops = [site.get(f"/v1/recognitions/{visit['id']}/image").content for visit in site.items("/v1/recognitions")]
    with Api(site.base_url, SAID["viewer_key"]) as viewer:
        names = [name for crop in crops for name in viewer.names(crop)]
    assert names == ["Eileen Collins", "Eileen Collins", "Grace Hopper", "Eileen Collins"]


def test_its_saved_gallery_names_people_and_goes_on_learning():
    gallery = Gallery.load(HERE / "gallery-1.npz")
    assert gallery.names == ["Grace Hopper", "Eileen Collins"]
    assert [gallery.recognize(other_photo(face))[0].name for face in ("hopper", "collins")] == gallery.names
    assert gallery.enroll("Grace Hopper", other_photo("hopper")) == 1
