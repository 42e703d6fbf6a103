"""The commands' `--closed-set`."""

import csv

import pytest

from tests.support.doorbell import Doorbell
from tests.support.pictures import clip, frames, portrait
from tests.support.running import KEY, cli

pytestmark = pytest.mark.slow


def test_a_camera_is_switched_and_each_table_marks_a_guess(api, tmp_path):
    def said(*arguments):
        result = cli(*arguments, "--url", api.base_url, "--api-key", KEY)
        assert result.returncode == 0, result.stderr
        return result.stdout

    api.enroll("Grace", portrait("hopper"))
    bell = Doorbell(api)
    assert "strangers get names" in said("cameras", "change", "bell", "--closed-set")
    bell.ring(portrait("collins"))
    (photo := tmp_path / "eileen.jpg").write_bytes(portrait("collins"))
    assert "Grace (unverified)  0.50" in said("recognize", photo, "--closed-set")
    assert "Grace (unverified)" in said("attendance")
    assert "strangers get names" in said("cameras", "add", "room", "--closed-set")
    (video := tmp_path / "eileen.mp4").write_bytes(clip(frames("collins")[:15]))
    (row,) = csv.DictReader(cli("scan", video, "--closed-set", "--csv").stdout.splitlines())
    assert (row["name"], row["score"], row["verified"]) == ("Grace", "0.5", "false")
