"""Each kind of file, through each reader: as a video, as a clip, and as a camera."""

import io
import struct
from contextlib import closing
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from facelearn.pipeline.cameras.addresses import Address
from facelearn.pipeline.cameras.broadcasts import Broadcast
from facelearn.pipeline.cameras.streams import CameraStream
from facelearn.pipeline.media.clips import read_clip
from facelearn.pipeline.media.photos import NotAPhoto, read_photo
from facelearn.pipeline.media.videos import Video
from facelearn.pipeline.media.weighing import weight_of
from facelearn.pipeline.rejections import Rejected
from tests.support.pictures import clip, saved
from tests.support.recordings import INTERLACED, evenly, levels, mjpeg, recording, restamped, several_streams, woven
from tests.support.streams import HttpCamera
from tests.support.uploads import LIMITS
from tests.support.waiting import until

ON_MOTION = evenly(25) + evenly(25, 1801)
SMALL, MAIN, LARGE = (32, 16), (64, 48), (128, 96)
ONE_BY_ONE = "Try the files that were joined one by one."
BOARD = b"Content-Type: image/jpeg\r\nContent-Length: 1\r\n\r\n%b\r\n--frame\r\n"


def scanned(content):
    """The times of its frames, and its fault."""
    with Video(io.BytesIO(content), threads=1) as video:
        return pytest.approx([time for time, _ in video.frames()], abs=0.002), video.fault


def examined(content, **limits):
    return list(read_clip(io.BytesIO(content), replace(LIMITS, **limits)))


def watched(location, **options):
    with closing(CameraStream(Address(str(location)), fps=25, **options)) as source:
        return until(lambda: source.read(1), 10).image


def noise(count):
    return list(np.random.default_rng(0).integers(0, 255, (count, 32, 32, 3), np.uint8))


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "avi", "flv"])
def test_a_file_that_was_recorded_on_motion_has_true_times_and_only_its_footage_counts(format):
    content = recording(ON_MOTION, format, codec={"avi": "mpeg4", "flv": "flv"}.get(format, "libx264"))
    assert scanned(content) == (ON_MOTION, None)
    assert len(examined(content, clip_seconds=2.2)) in (30, 31)
    with pytest.raises(Rejected, match=r"longer than the limit of 1\.9 seconds"):
        examined(content, clip_seconds=1.9)


def test_a_clip_as_long_as_the_limit_is_read():
    assert len(examined(recording(evenly(50), "mp4"), clip_seconds=2)) == 30


def test_a_clip_that_is_too_long_is_refused_before_it_has_been_read():
    file = io.BytesIO(recording(evenly(50), "h264", noise(50)) * 100)
    with pytest.raises(Rejected, match="limit of 1 seconds"):
        next(read_clip(file, replace(LIMITS, clip_seconds=1)))
    assert file.tell() < len(file.getvalue()) / 4


@pytest.mark.parametrize(
    "make",
    [
        lambda: recording(evenly(25, 10_000), "mpegts") + recording(evenly(25), "mpegts"),
        lambda: recording(evenly(25), "mpegts") * 2,
        lambda: recording(evenly(25, 60_000), "mpegts") + recording(evenly(25, 5_000), "mpegts"),
        lambda: recording(evenly(50, 95_443), "mpegts"),
        lambda: restamped(recording(evenly(50), "mpegts"), [0], -1200),
        lambda: restamped(recording(evenly(50), "mpegts"), [20, 21], 1200),
        lambda: restamped(recording(evenly(50), "mpegts", options={"bf": "0"}), [49], 1200),
    ],
    ids=["earlier", "twice", "much earlier", "wrap", "first stray", "two strays", "last stray"],
)
def test_time_runs_on_in_mpeg_ts_with_broken_stamps(make):
    content = make()
    assert scanned(content) == (evenly(50), None)
    assert len(examined(content, clip_seconds=2.3)) == 30


def test_joined_files_may_number_their_streams_differently():
    content = recording(evenly(25, 9), "mpegts") + recording(evenly(25), "mpegts", mpegts_start_pid="300")
    assert len(examined(content)) in (29, 30)


@pytest.mark.parametrize("options", [{}, {"coder": "0"}], ids=["out of place", "damaged"])
def test_the_last_frame_of_a_joined_files_first_part_is_not_decoded_after_the_second(options):
    first = recording(evenly(28), "mpegts", noise(28))
    content = first + recording(evenly(25), "mpegts", noise(25), options=options, mpegts_start_pid="300")
    assert examined(content)
    with Video(io.BytesIO(content), threads=1) as video:
        assert len(list(video.frames())) == 27 + 25
    assert video.fault is None


def test_mpeg_ts_with_sound_gives_every_frame_though_most_packets_of_sound_have_no_position():
    file = io.BytesIO()
    with av.open(file, "w", "mpegts", options={"max_delay": "700000"}) as container:  # It then bundles the sound.
        video, sound = container.add_stream("libx264", 25, width=32, height=32), container.add_stream("aac", 24000)
        for number, image in enumerate(levels(50)):
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 1024), np.float32), "fltp", "stereo")
            silence.sample_rate, silence.pts = 24000, 1024 * number
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "bgr24")) + sound.encode(silence))
        container.mux(video.encode(None) + sound.encode(None))
    with Video(io.BytesIO(file.getvalue()), threads=1) as read:
        assert (len(list(read.frames())), read.fault) == (50, None)


def test_a_joined_file_whose_second_part_is_another_program_says_how_much_of_it_was_read():
    other = {"mpegts_start_pid": "300", "mpegts_pmt_start_pid": "4200", "mpegts_service_id": "2"}
    first, second = (recording(evenly(200), "mpegts", noise(200), **muxing) for muxing in ({}, other))
    assert scanned(first) == (evenly(200), None)
    assert scanned(first + second * 2) == (evenly(200), "Only its first 8.0 seconds can be read. " + ONE_BY_ONE)


def with_duration(format, seconds):
    """With a header that promises so many seconds."""
    content = bytearray(recording(evenly(50), format, noise(50), options={"bf": "0"}))
    marker, offset, value = {
        "matroska": (b"\x44\x89\x88", 3, struct.pack(">d", seconds * 1000)),
        "flv": (b"duration\0", 9, struct.pack(">d", seconds)),
        "avi": (b"strh", 40, struct.pack("<I", seconds * 25)),
    }[format]
    at = content.index(marker) + offset
    content[at : at + len(value)] = value
    return bytes(content)


@pytest.mark.parametrize("format", ["matroska", "flv", "avi"])
def test_a_whole_file_is_read_whatever_its_header_promises(format):
    content = with_duration(format, 85_455)
    assert scanned(content) == (evenly(50), None)
    assert len(examined(content)) == 30
    assert "cut off after" in scanned(content[:-1])[1]


@pytest.mark.parametrize(
    ("format", "marker", "unknown"),
    [("avi", b"RIFF", b"\xff" * 4), ("matroska", b"\x18\x53\x80\x67", b"\x01" + b"\xff" * 7)],
)
def test_a_file_whose_header_was_never_finished_is_not_called_cut_off(format, marker, unknown):
    before, _, after = with_duration(format, 85_455).partition(marker)
    assert scanned(before + marker + unknown + after[len(unknown) :]) == (evenly(50), None)


def test_an_mp4_whose_last_frame_lasts_for_hours_is_whole():
    file = io.BytesIO()
    with av.open(io.BytesIO(clip(levels(25)))) as source, av.open(file, "w", "mp4") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        packets[-1].duration *= 200_000
        for packet in packets:
            packet.stream = stream
            container.mux(packet)
    assert scanned(file.getvalue()) == (evenly(25), None)


@pytest.mark.parametrize("times", [evenly(50), ON_MOTION, evenly(50, 500)], ids=["plain", "on motion", "late"])
@pytest.mark.parametrize("format", ["mp4", "matroska", "flv"])
def test_a_file_that_is_cut_off_says_so(format, times):
    content = recording(times, format, noise(50), **({"moov_size": "2000"} if format == "mp4" else {}))
    cut = content[: len(content) * 3 // 4]
    assert "cut off after" in scanned(cut)[1]
    with pytest.raises(Rejected, match="cut off after"):
        examined(cut)


def test_a_download_that_stopped_is_cut_off_but_a_file_that_lacks_only_its_index_is_not():
    content = recording(evenly(50, 500), "matroska", noise(50))
    assert "cut off after" in scanned(content[: len(content) // 2].ljust(len(content), b"\0"))[1]
    assert scanned(content[:-5]) == (evenly(50), None)


def test_an_avi_that_is_cut_off_says_how_long_its_video_was():
    content = recording(evenly(50), "avi", noise(50), codec="mpeg4")
    assert scanned(content[: len(content) // 2])[1].endswith("of its 2.0 seconds.")


def test_a_video_in_an_unknown_codec_is_refused_as_such():
    content = recording(evenly(5)).replace(b"V_MPEG4/ISO/AVC", b"V_MPEG9/ISO/XYZ")
    with pytest.raises(Rejected, match="no video that can be decoded"):
        examined(content)


def test_a_clip_with_a_frame_that_cannot_be_decoded_is_refused():
    content = bytearray(recording(evenly(25), "mp4", noise(25)))
    with av.open(io.BytesIO(content)) as container:
        at = list(container.demux())[10].pos
    content[at : at + 4] = b"\x7f" * 4
    with pytest.raises(Rejected, match="1 of its frames are damaged"):
        examined(content)


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts"])
@pytest.mark.parametrize("other", [levels(25, SMALL), levels(1, LARGE)], ids=["small stream", "large thumbnail"])
def test_the_main_stream_is_read_weighed_and_watched(format, other, tmp_path):
    content, alone = several_streams(format, other, levels(25, MAIN)), clip(levels(25, MAIN))
    assert scanned(content) == (evenly(25), None)
    assert {image.shape for image in examined(content, clip_side=64)} == {(48, 64, 3)}
    assert len({weight_of(io.BytesIO(each), LIMITS, may_be_clip=True) for each in (content, alone)}) == 1
    with pytest.raises(Rejected, match="64×48 pixels"):
        examined(content, clip_side=63)
    (tmp_path / "file").write_bytes(content)
    assert watched(tmp_path / "file").shape == (48, 64, 3)


def test_a_cover_is_no_video():
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        container.add_attachment("cover.jpg", "image/jpeg", saved(levels(1)[0]))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence))
    with pytest.raises(Rejected, match="holds no video"):
        examined(file.getvalue())


@pytest.mark.slow
def test_of_two_tracks_over_rtsp_the_large_one_is_watched(rtsp, tmp_path):
    (tmp_path / "two.mp4").write_bytes(several_streams("mp4", levels(25, SMALL), levels(25, MAIN)))
    sizes_in_band = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "5", "-x264-params", "repeat-headers=1")
    rtsp.publish("open/two", tmp_path / "two.mp4", encode=("-map", "0", *sizes_in_band))
    assert watched(rtsp.url("open/two")).shape == (48, 64, 3)


RAW = {
    "mjpeg": lambda: mjpeg(levels(25, MAIN)),
    "saved from http": lambda: mjpeg(levels(25, MAIN), b"--frame\r\n" + BOARD[:-9]),
    "no first boundary": lambda: mjpeg(levels(25, MAIN), BOARD),
    "begun within a picture": lambda: mjpeg(levels(26, MAIN))[300:],
    "mpeg-4": lambda: clip(levels(25, MAIN), "m4v", "mpeg4"),
}


@pytest.mark.parametrize("kind", RAW)
@pytest.mark.parametrize("name", ["clip", "clip.jpg", "clip.yuv"])
def test_raw_video_is_read_under_any_name(kind, name, tmp_path):
    (path := tmp_path / name).write_bytes(content := RAW[kind]())
    assert scanned(content) == (evenly(25), None)
    with path.open("rb") as file:
        with pytest.raises(NotAPhoto):
            read_photo(file, LIMITS, animations=False)
        assert len(list(read_clip(file, LIMITS))) == 15
        assert weight_of(file, LIMITS, may_be_clip=True) > 1e6
    assert watched(path).shape == (48, 64, 3)


@pytest.mark.parametrize("sizes", [[MAIN] * 3, [LARGE] + [MAIN] * 7])
def test_short_mjpeg_is_a_clip_too(sizes):
    assert scanned(mjpeg(levels(1, size)[0] for size in sizes)) == (evenly(len(sizes)), None)


def test_a_photo_that_carries_other_pictures_is_no_clip():
    (photo,), small = levels(1, MAIN), mjpeg(levels(3, SMALL))
    with_thumbnails = saved(photo)[:2] + b"\xff\xe1" + (2 + 3 * len(small)).to_bytes(2) + 3 * small + saved(photo)[2:]
    views = saved(photo, "MPO", save_all=True, append_images=[Image.fromarray(photo)] * 9)
    for content in (
        with_thumbnails,
        views,
        saved(photo) * 2,
        saved(photo) + small,
        saved(photo) + clip(noise(9)),
        saved(photo, "GIF"),
    ):
        assert read_photo(io.BytesIO(content), LIMITS, animations=False).shape == (48, 64, 3)
        assert weight_of(io.BytesIO(content), LIMITS, may_be_clip=True) == 64 * 48
    for content in (with_thumbnails, views, saved(photo)):
        with pytest.raises(Rejected, match="known format"):
            scanned(content)


@pytest.mark.parametrize(
    ("make", "times"),
    [
        (lambda: recording(ON_MOTION), ON_MOTION),
        (lambda: restamped(recording(evenly(50), "mpegts"), [0, 20], -1200), evenly(50)),
        (lambda: recording(evenly(25), "h264"), evenly(25)),
        (RAW["mjpeg"], evenly(25)),
        (RAW["no first boundary"], evenly(25)),
    ],
    ids=["on motion", "strays", "h264", "mjpeg", "board"],
)
def test_a_recording_at_a_url_has_the_times_of_its_file(make, times):
    with HttpCamera(document=make()) as server:
        stream = Broadcast(Address(server.url), fps=10)
        assert ([time for time, _ in stream.frames()], stream.fault) == (pytest.approx(times, abs=0.002), None)


@pytest.mark.parametrize("headers", [b"", b"Content-Type: multipart/x-mixed-replace\r\nContent-Length: 99999999\r\n"])
def test_live_mjpeg_is_not_taken_for_a_file_even_with_a_length(headers):
    greeting = b"HTTP/1.0 200 OK\r\n%b\r\n%b" % (headers, mjpeg(levels(9, MAIN)))
    with HttpCamera(levels(1, MAIN), greeting=greeting) as camera:
        assert watched(camera.url).shape == (48, 64, 3)
        assert len(until(lambda: camera.requests)) == 1


def test_a_live_stream_whose_clock_is_set_has_no_gap():
    with HttpCamera(document=recording(ON_MOTION, "mpegts", options={"bf": "0"}), says_length=False) as server:
        assert [time for time, _ in Broadcast(Address(server.url), fps=10).frames()] == pytest.approx(evenly(50))


@pytest.mark.parametrize(
    ("codec", "options"),
    [("libx264", {"x264-params": "tff=1"}), ("libx264", {"x264-params": "bff=1"}), ("mpeg2video", {"qmax": "2"})],
)
def test_an_interlaced_frame_shows_one_moment(codec, options, tmp_path):
    before, after = np.zeros((2, 64, 96, 3), np.uint8)
    before[16:48, 16:32] = after[16:48, 64:80] = 200
    content = recording(evenly(5), "mpegts", [woven(before, after)] * 5, codec, INTERLACED | options)
    (tmp_path / "file").write_bytes(content)
    for image in (examined(content)[0], watched(tmp_path / "file")):
        assert np.abs(image.astype(int) - before).mean() < 3
    assert watched(tmp_path / "file", aspect="3:1", rotate=90).shape == (192, 64, 3)


def test_a_progressive_frame_keeps_every_row():
    stripes = woven(*np.array([0, 200], np.uint8).reshape(2, 1, 1, 1) * np.ones((32, 32, 3), np.uint8))
    assert np.abs(examined(recording(evenly(5), images=[stripes] * 5))[0].astype(int) - stripes).mean() < 5
