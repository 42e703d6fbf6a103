"""`facelearn.Gallery`."""

import subprocess
import sys

import numpy as np
import pytest

import facelearn
from tests.support.datasets import collins, hopper
from tests.support.pictures import as_pillow, clip, empty_room, frames, other_photo, portrait, saved, side_by_side


@pytest.fixture
def gallery(front_end_settings):
    gallery = facelearn.Gallery(**front_end_settings)
    assert gallery.enroll("Grace", [portrait("hopper")]) == 1
    return gallery


def names(gallery, photo):
    return [match.name for match in gallery.recognize(photo)]


@pytest.mark.slow
def test_every_form_of_a_photo_gives_the_same_matches(gallery, tmp_path):
    both = side_by_side(collins(), hopper())
    (path := tmp_path / "both.png").write_bytes(saved(both, "PNG"))
    matches = gallery.recognize(path)
    assert [name for _, name, _ in matches] == ["Grace", None]
    assert matches[0].box.area > matches[1].box.area
    for photo in (str(path), path.read_bytes(), as_pillow(both), both[..., ::-1]):
        assert gallery.recognize(photo) == matches
    assert "data:image/jpeg" in matches._repr_html_()
    with pytest.raises(ValueError, match="2 faces"):
        gallery.enroll("Eileen", path)
    gallery.enroll("<b>Eileen", path, box=next(match.box for match in matches if not match.name))
    assert "&lt;b&gt;Eileen" in gallery.recognize(other_photo("collins"))[0]._repr_html_()


def test_it_is_saved_as_plain_arrays_and_forgetting_leaves_nothing(gallery, front_end_settings, tmp_path):
    with pytest.warns(UserWarning, match="Photo 1"):
        gallery.enroll("Eileen", [portrait("collins"), b"no photo"])
    gallery.forget(" GRACE ")
    gallery.save(file := tmp_path / "people.npz")
    with np.load(file, allow_pickle=False) as arrays:
        stored = dict(arrays)
    assert (stored["version"], stored["names"].tolist()) == (1, ["Eileen"])
    np.savez(older := tmp_path / "older.npz", **stored | {"space": "another", "vectors": np.zeros((1, 3))})
    for each in (gallery, *(facelearn.Gallery.load(path, front_end_settings["model_dir"]) for path in (file, older))):
        assert names(each, other_photo("hopper")) + names(each, other_photo("collins")) == [None, "Eileen"]
    np.savez(file, **stored | {"version": 2})
    older.write_bytes(b"PK")
    for path, cause in ((file, "newer"), (older, "damaged")):
        with pytest.raises(ValueError, match=cause):
            facelearn.Gallery.load(path)


def test_a_scan_gives_each_visit_once(gallery):
    video = clip(
        empty_room(1) + frames("hopper") + empty_room(1) + frames("collins") + empty_room(1) + frames("hopper")
    )
    visits = [(name, round(start), round(end)) for name, start, end, _ in gallery.scan(video)]
    assert visits == [("Grace", 1, 9), (None, 4, 6)]


@pytest.mark.parametrize("photo", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), 7])
def test_what_is_no_photo_is_refused(photo):
    with pytest.raises((TypeError, ValueError), match=r"uint8|Give a path"):
        facelearn.Gallery("classic").recognize(photo)


@pytest.mark.slow
def test_it_imports_nothing_of_the_service(tmp_path):
    (path := tmp_path / "photo.jpg").write_bytes(portrait("hopper"))
    script = (
        "import sys, facelearn; g = facelearn.Gallery('classic'); g.enroll('G', sys.argv[1]); "
        "print(g.recognize(sys.argv[1])[0].name, "
        "{'fastapi', 'sqlalchemy', 'redis', 'facelearn.service'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "G set()\n"
