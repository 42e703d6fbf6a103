"""`Gallery.watch`, a stream's URL, and what the results go into."""

import dataclasses
import json
import pickle
from itertools import count, groupby

import cv2
import numpy as np
import pytest

import facelearn
from facelearn.pipeline.engine import gallery as engine
from facelearn.pipeline.engine import watching
from tests.support.datasets import collins, hopper
from tests.support.pictures import clip, empty_room, frames, portrait, saved, side_by_side
from tests.support.stage import Actor, ColorDetector, picture, swaying
from tests.support.streams import HttpCamera, free_port


@pytest.fixture
def gallery():
    gallery = facelearn.Gallery("classic")
    gallery.enroll("Grace", portrait("hopper"))
    return gallery


def changes(watcher, images, start=0):
    """What each frame's matches said, where that changed."""
    seen = (
        [(m.track, m.name or m.reason) for m in watcher.see(image, start + n / 10)] for n, image in enumerate(images)
    )
    return [each for each, _ in groupby(seen)]


def test_a_loop_gets_a_steady_name_and_track_for_each_person_and_then_the_visits(gallery):
    blurred = [cv2.GaussianBlur(image, (0, 0), 5) for image in frames("hopper")[12:16]]
    watcher = gallery.watch(bgr=True)
    assert changes(watcher, frames("hopper")[:12] + blurred + frames("hopper")[16:20]) == [
        [(1, "poor_face")],
        [(1, "Grace")],
    ]
    assert changes(watcher, frames("collins")[:15], start=70) == [[(2, "poor_face")], [(2, "stranger")]]
    visits = watcher.close()
    assert [(name, round(start), round(end)) for name, start, end, _ in visits] == [("Grace", 0, 2), (None, 70, 71)]
    assert ([visit.reason for visit in visits], watcher.close()) == ([None, "stranger"], visits)
    with pytest.raises(ValueError, match="closed"):
        watcher.see(frames("hopper")[0])


def test_frames_may_be_rgb_in_one_buffer_and_need_no_time(gallery, monkeypatch):
    monkeypatch.setattr(watching, "monotonic", count(100, 0.001).__next__)

    def last(watcher, images, *time):
        buffer = np.empty_like(images[0])
        for image in images:
            buffer[:] = image
            matches = watcher.see(buffer, *time)
        return matches

    shown = frames("hopper")[:3]
    (match,) = last(gallery.watch(), [image[..., ::-1] for image in shown])
    assert ([match], match.name) == (last(gallery.watch(bgr=True), shown, 5), "Grace")
    with pytest.raises(ValueError, match="seconds"):
        gallery.watch().see(shown[0], float("nan"))


def test_it_follows_the_gallery_while_it_runs(gallery):
    watcher = gallery.watch(bgr=True)
    changes(watcher, frames("hopper")[:12])
    gallery.forget("Grace")
    assert "Grace" not in str(changes(watcher, frames("hopper")[12:30], start=1.2))
    gallery.enroll("Hopper", portrait("hopper"))
    assert changes(watcher, frames("hopper")[30:], start=3)[-1] == [(1, "Hopper")]


def test_the_visit_of_somebody_who_is_forgotten_has_no_name_and_no_score(gallery):
    watcher = gallery.watch(bgr=True)
    assert changes(watcher, frames("hopper")[:12])[-1] == [(1, "Grace")]
    gallery.forget("Grace")
    assert [(visit.name, visit.score) for visit in watcher.close()] == [(None, 0)]


def test_with_bodies_a_person_keeps_their_track_and_their_name_when_they_turn_away(monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "load_body_detector", lambda _, **__: ColorDetector())
    gallery = facelearn.Gallery("classic", tmp_path)
    gallery.enroll("Grace", picture(Actor(300, face="hopper"))[..., ::-1])
    images = [picture(), *swaying(300, 1), *swaying(300, 1, face="hopper"), *swaying(300, 3)]
    seen = [each for each in changes(gallery.watch(bodies=True, bgr=True), images) if len(each) == 1]
    assert (seen[0], seen[-1], {track for ((track, _),) in seen}) == ([(1, "no_face")], [(1, "Grace")], {1})
    assert [visit.reason for visit in gallery.scan(clip(images[:11], rate=10), bodies=True)] == ["no_face"]


def test_without_the_body_detector_it_says_where_that_is(tmp_path):
    with pytest.raises(ValueError, match=r"(?s)FastestDet\.onnx is missing.*https://"):
        facelearn.Gallery("classic", tmp_path).watch(bodies=True)


def test_a_box_goes_into_opencv_and_a_match_into_json(gallery):
    matches = gallery.recognize(side_by_side(hopper(), hopper()[::2, ::2])[..., ::-1])
    named, unsure = sorted(matches, key=lambda match: -match.score)
    drawn = cv2.rectangle(np.zeros((700, 900), np.uint8), named.box, 255, cv2.FILLED)
    assert cv2.boundingRect(drawn) == tuple(named.box) == dataclasses.astuple(named.box)
    assert (named.reason, named.candidates) == (None, [])
    assert json.loads(json.dumps(unsure.as_dict())) == {
        "box": dataclasses.asdict(unsure.box),
        "name": None,
        "score": unsure.score,
        "verified": None,
        "reason": "unsure",
        "candidates": [{"id": "Grace", "name": "Grace"}],
        "track": None,
    }
    assert gallery.enroll("Twin", side_by_side(hopper(), hopper()[::2, ::2]), box=np.array(tuple(named.box))) == 1
    assert {named} == {facelearn.Match(*named)}
    assert pickle.loads(pickle.dumps(named))._repr_jpeg_()[:2] == b"\xff\xd8"


def test_a_visit_is_still_its_tuple(gallery):
    (visit,) = gallery.scan(clip(frames("collins")[:10]))
    assert (visit, visit._fields) == (facelearn.Visit(*visit), ("name", "start", "end", "score"))
    assert pickle.loads(pickle.dumps(visit)).reason == visit._replace(start=1).reason == "stranger"
    beside = {"verified": None, "reason": "stranger", "candidates": []}
    assert json.loads(json.dumps(visit.as_dict())) == visit._asdict() | beside


def test_a_folder_is_enrolled_by_its_largest_faces_without_what_systems_leave_there(tmp_path):
    gallery, folder = facelearn.Gallery("classic"), tmp_path / "Grace"
    (folder / "others").mkdir(parents=True)
    with pytest.raises(ValueError, match="holds no file"):
        gallery.enroll("Grace", folder)
    (folder / "party.jpg").write_bytes(saved(side_by_side(hopper(), collins())))
    for name in ("Thumbs.db", "._party.jpg", "others/eileen.jpg"):
        (folder / name).write_bytes(portrait("collins"))
    with pytest.raises(ValueError, match="jpg: The photo holds 2 faces"):
        gallery.enroll("Grace", str(folder))
    with pytest.raises(ValueError, match="'largest' or None"):
        gallery.enroll("Grace", folder, face="first")
    assert gallery.enroll("Grace", folder, face="largest") == 1
    assert [gallery.recognize(portrait(person))[0].name for person in ("hopper", "collins")] == ["Grace", None]


def test_a_recording_at_a_url_is_scanned_to_its_end_as_the_file_is(gallery):
    video = clip(empty_room(1) + frames("hopper"), "mpegts")
    with HttpCamera(document=video) as server:
        (visit,) = gallery.scan(server.url)
    assert tuple(visit) == pytest.approx(tuple(*gallery.scan(video)))


@pytest.mark.slow
def test_a_live_stream_gives_visits_while_it_runs(gallery):
    with HttpCamera(frames("hopper")[:25] + empty_room(4)) as server:
        visits = gallery.scan(server.url, gap=0.5)
        name, start, end, _ = next(visits)
        visits.close()
    assert (name, end > start) == ("Grace", True)


def test_a_stream_that_cannot_be_read_is_refused_without_its_password(gallery):
    with pytest.raises(ValueError, match="Connection refused") as refused:
        list(gallery.scan(f"rtsp://ann:marker@127.0.0.1:{free_port()}/door"))
    assert "marker" not in str(refused.getrepr(style="value"))
    with pytest.raises(ValueError, match="must start with"):
        list(gallery.scan("file:///door.mp4"))
