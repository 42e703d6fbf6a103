"""The library, and the annotated copy, on files as recorders write them."""

import io
from tempfile import TemporaryFile

import av
import pytest

from facelearn import Gallery
from facelearn.pipeline.engine.annotating import Annotator
from facelearn.pipeline.evaluation.footage import Reader
from facelearn.pipeline.evaluation.splitting import split
from facelearn.pipeline.evaluation.survey import survey
from facelearn.pipeline.media.videos import Video
from tests.support.pictures import clip, frames, portrait, saved
from tests.support.recordings import evenly, mjpeg, recording, squeezed
from tests.support.uploads import LIMITS


def narrow(count):
    return [squeezed(image) for image in frames("hopper")[:count]]


@pytest.mark.slow
def test_a_gap_of_two_hours_parts_two_visits():
    gallery = Gallery("classic")
    assert gallery.enroll("Grace", mjpeg(frames("hopper")[:24:2])) > 1
    visits = list(gallery.scan(recording(evenly(20) + evenly(20, 7200), "mp4", frames("hopper")[:40])))
    assert [(name, round(start), round(end)) for name, start, end, _ in visits] == [
        ("Grace", 0, 1),
        ("Grace", 7200, 7201),
    ]


@pytest.mark.slow
def test_a_squeezed_video_is_warned_of_and_mended_by_its_aspect():
    gallery, video = Gallery("classic"), clip(narrow(25))
    gallery.enroll("Grace", portrait("hopper"))
    with pytest.warns(UserWarning, match='aspect="4:3"'):
        list(gallery.scan(video))
    assert [visit.name for visit in gallery.scan(video, aspect="4:3")] == ["Grace"]
    with pytest.raises(ValueError, match="such as 16:9"):
        list(gallery.scan(video, aspect="wide"))


@pytest.mark.parametrize(
    "source", [lambda: clip(narrow(6)), lambda: saved(narrow(1)[0]), lambda: narrow(1)[0][..., ::-1]]
)
def test_what_is_enrolled_with_its_aspect_has_its_true_shape(source):
    gallery = Gallery("classic")
    gallery.enroll("Grace", source(), aspect="4:3")
    assert gallery.recognize(saved(frames("hopper")[0]))[0].score > 0.8


@pytest.mark.slow
def test_an_evaluation_reads_raw_mjpeg_as_a_clip_and_everything_with_its_aspect(classic, tmp_path):
    files = {"a/1.jpg": mjpeg(narrow(16)), "b/1.jpg": saved(narrow(1)[0]), "b/2.jpg": saved(narrow(30)[-1])}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    items = survey([(name[0], tmp_path / name) for name in files], LIMITS).items
    assert [item.is_clip for item in items] == [True, False, False]
    footage = Reader(classic, LIMITS, 48, "4:3").read(split(items, 0))
    vectors = [own[0].vector for own in footage.samples.values()] + [probe.frames[0].vector for probe in footage.probes]
    true = Gallery("classic")
    true.enroll("Grace", saved(frames("hopper")[0]))
    assert [vector @ true._shots[1][0].vector > 0.8 for vector in vectors] == [True] * 4


@pytest.mark.parametrize(("gap", "kept"), [(7200, 7200), (200_000, 200_000), (10**7, 2**31 / 1000)])
def test_an_annotated_copy_keeps_a_gap_and_spends_no_frame_on_it(gap, kept, tmp_path):
    with TemporaryFile("w+") as spool, Video(io.BytesIO(recording(evenly(10) + evenly(10, gap))), threads=1) as video:
        Annotator(spool).write(video, {}, tmp_path / "copy.mp4", "2:1")
    with av.open(tmp_path / "copy.mp4") as copy:
        decoded = list(copy.decode(video=0))
    assert (len(decoded), decoded[0].width, decoded[-1].time) == (20, 64, pytest.approx(kept + 0.36, abs=0.4))
    assert decoded[-1].time - decoded[10].time == pytest.approx(0.36)
