import csv
import json
import signal
import subprocess

import av
import numpy as np
import pytest

from tests.support.pictures import clip, empty_room, frames, portrait
from tests.support.running import FACELEARN, cli
from tests.support.streams import HttpCamera
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def test_files_are_scanned_without_a_service_and_a_bad_one_stops_no_other(start, tmp_path):
    start().enroll("=Grace", portrait("hopper"))
    start.stop()
    (videos := tmp_path / "videos").mkdir()
    (videos / "a.mp4").write_bytes(b"no video")
    (videos / "b.mp4").write_bytes(clip(empty_room(1) + frames("hopper")))
    (videos / "b.mkv").write_bytes(clip(frames("collins"), "matroska"))
    result = cli("scan", videos, "--json", "--annotate", tmp_path / "out")
    said = json.loads(result.stdout)
    assert [(row["file"][-5:], row["name"], round(row["start"]), round(row["end"])) for row in said["items"]] == [
        ("b.mkv", None, 0, 2),
        ("b.mp4", "=Grace", 1, 3),
    ]
    assert (result.returncode, [error["file"][-5:] for error in said["errors"]]) == (1, ["a.mp4"])

    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["b-2.annotated.mp4", "b.annotated.mp4"]
    with av.open(tmp_path / "out" / "b-2.annotated.mp4") as copy:
        images = [frame.to_ndarray(format="bgr24").astype(int) for frame in copy.decode(video=0)]
    marked = [(np.abs(image - (198, 220, 79)).max(axis=2) < 30).sum() > 300 for image in images]
    assert (len(images), any(marked[:24]), all(marked[30:])) == (75, False, True)

    assert [row["name"] for row in csv.DictReader(cli("scan", videos / "b.mp4", "--csv").stdout.splitlines())] == [
        "'=Grace"
    ]
    assert start().seen() == []


def test_a_mistyped_data_folder_is_not_taken_for_an_empty_gallery(tmp_path):
    assert "no store" in cli("scan", tmp_path, "--data-dir", tmp_path / "mistyped").stderr


def test_a_stream_is_scanned_until_ctrl_c_and_its_secret_is_not_printed(start):
    start().enroll("Grace", portrait("hopper"))
    start.stop()
    with HttpCamera(document=portrait("hopper")) as camera:
        command = [FACELEARN, "scan", f"{camera.url}?token=marker", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as scanning:
            until(lambda: len(camera.requests) > 15)
            scanning.send_signal(signal.SIGINT)
            said = scanning.communicate()[0]
    assert ([row["name"] for row in json.loads(said)["items"]], scanning.returncode) == (["Grace"], 0)
    assert "marker" not in said
