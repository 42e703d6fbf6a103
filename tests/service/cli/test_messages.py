"""What the commands tell people about cameras, strangers, visits and counts."""

import json

import pytest
from typer.testing import CliRunner

from facelearn.service.cli import app
from facelearn.service.cli.output import counted
from tests.support.crowds import stored_face
from tests.support.datasets import model_dir
from tests.support.running import KEY
from tests.support.site import Site
from tests.support.waiting import until


@pytest.fixture
def site(start):
    return Site(start(no_workers=True), "Ada")


def run(api, *arguments, url=None):
    return CliRunner().invoke(app, [*map(str, arguments), "--url", url or str(api.base_url), "--api-key", KEY])


def said(api, *arguments, url=None):
    result = run(api, *arguments, url=url)
    assert result.exit_code == 0, result.output or result.exception
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_a_count_gets_the_right_form_of_its_noun():
    assert [counted(n, "sample") for n in (0, 1, 1_000_000)] == ["0 samples", "1 sample", "1000000 samples"]
    assert [counted(n, "second") for n in (1.0, 1.5)] == ["1 second", "1.5 seconds"]
    assert [counted(n, "person", "people") for n in (1, 2)] == ["1 person", "2 people"]


def test_a_backup_counts_what_it_holds(site, tmp_path):
    site.sees("Ada", "in", 1)
    result = CliRunner().invoke(app, ["backup", str(tmp_path / "backup.zip"), "--data-dir", str(tmp_path / "data")])
    assert result.stdout.startswith("Wrote 1 person, 0 samples, 4 cameras, 1 recognition to ")


def test_a_camera_without_a_stream_is_told_the_whole_url_for_its_photos(site):
    address = f"http://127.0.0.1:{site.api.base_url.port}"
    _, row, what, url, forgotten, elsewhere = said(site.api, "cameras", "add", "bell", url=f"{address}/")
    assert what.startswith("bell is a camera that sends photos.")
    assert url == f"{address}/v1/cameras/{row.split()[-1]}/frames"
    assert "add it again with the stream's URL" in forgotten
    assert "in place of 127.0.0.1" in elsewhere


def test_a_camera_s_own_settings_are_listed_until_they_are_reset(site):
    said(site.api, "cameras", "change", "hall", "--strictness", 0, "--min-face", 80, "--fps", 5)
    assert [line for line in said(site.api, "cameras") if "own" in line] == [
        "hall: Its own strictness is 0.",
        "hall: Its own smallest face is 80 pixels.",
        "hall: Its own rate of analysis is 5 fps.",
    ]
    assert said(site.api, "cameras", "change", "hall", "--reset")[2:] == []


@pytest.mark.slow
def test_a_stranger_is_listed_with_the_cameras_that_saw_them(start):
    site = Site(start(front_end="deep", model_dir=model_dir()))
    for view, camera in enumerate(["out", "hall"]):
        stored_face(site.api.context, 1, site.now - 600 + 100 * view, view=view, camera=site.cameras[camera])
    (stranger,) = until(lambda: site.api.items("/v1/strangers", min_visits=2))
    site.api.delete(f"/v1/cameras/{site.cameras['out']}")
    header, row = said(site.api, "strangers")
    assert header == "Visits First seen Last seen Cameras Id"
    assert row.endswith(f" hall, out (removed) {stranger['id']}")


def test_attendance_refuses_an_unknown_group_to_people_but_not_to_programs(site):
    site.sees("Ada", "in", 1)
    assert "Nobody is in the group 'Nihgt'" in run(site.api, "attendance", "--group", "Nihgt").exception.detail
    assert json.loads("".join(said(site.api, "attendance", "--group", "Nihgt", "--json")))["items"] == []


def test_a_corrected_visit_is_marked(site):
    site.sees("Ada", "in", 2)
    site.api.correct(site.sees(None, "out", 1), person_id=site.id("Ada"))
    _, corrected, plain = said(site.api, "recognitions")
    assert (" Ada (corrected) " in corrected, "(corrected)" in plain) == (True, False)
