"""`facelearn evaluate`, as the installed command."""

import json
import os
import subprocess
import sys
import unicodedata

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support.datasets import model_dir
from tests.support.pictures import orl, portrait, saved
from tests.support.running import FACELEARN, cli


def fill(folder, photos):
    folder.mkdir(parents=True, exist_ok=True)
    for number, photo in enumerate(photos):
        (folder / f"{number}.pgm").write_bytes(photo)


def stored(out):
    return json.loads((out / "evaluation.json").read_text())


def complaint(*arguments):
    result = cli("evaluate", *arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


@pytest.fixture
def people(tmp_path):
    for person in (2, 5):
        fill(tmp_path / "people" / f"s{person}", orl(person, 1, 2, 3, 4))
    return tmp_path / "people"


@pytest.mark.slow
def test_an_untidy_folder_gives_a_table_a_document_and_a_plot(people):
    fill(people / unicodedata.normalize("NFD", "Zoë"), orl(6, 1, 2))
    fill(people / "zoë", orl(6, 3, 4))
    fill(people / "[bold]<b>x", orl(7, 1))
    fill(people / "nobody", [b"not a photo"])
    fill(out := people / "results", [])
    (out / "evaluation.png").write_bytes(portrait("hopper"))
    (people / "notes.txt").touch()
    (people / "s2" / "copy.pgm").write_bytes(orl(2, 1)[0])
    (people / "s5" / "everybody").symlink_to(people)

    result = cli("evaluate", people, "--out", out, "--strictness", 0.25)
    assert result.returncode == 0, result.stderr
    report = stored(out)
    assert {person["name"]: len(person["enrollment"] + person["test"]) for person in report["people"]} == {
        "Zoë": 4,
        "[bold]<b>x": 1,
        "s2": 4,
        "s5": 4,
    }
    assert {file["file"]: file["reason"] for file in report["skipped"]} == {
        "nobody/0.pgm": "unreadable",
        "s2/copy.pgm": "duplicate",
        "s5/everybody": "unreadable",
    }
    assert all(file["file"] in result.stderr for file in report["skipped"])
    ours = report["figures"]["frame"]["facelearn"]
    assert (ours["setting"], ours["named"]["people"], ours["strangers_named"]["people"]) == (0.25, 3, 4)
    assert ours["named"]["share"] > ours["strangers_named"]["share"]
    assert report["figures"]["visit"] is None
    for text in (f"{ours['named']['share']:.1%} (", "nearest neighbour", "[bold]<b>x", ": nobody.", ": notes.txt."):
        assert text in result.stdout
    assert f"0.25 (this run) {ours['named']['share']:.1%} " in " ".join(result.stdout.split())
    with Image.open(out / "evaluation.png") as plot:
        assert plot.format == "PNG"


@pytest.mark.slow
def test_the_deep_front_end_prints_the_document_that_it_stores(people, tmp_path):
    result = cli("evaluate", people, "--out", tmp_path, "--front-end", "deep", "--model-dir", model_dir(), "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report == stored(tmp_path)
    ours = report["figures"]["frame"]["facelearn"]
    assert (report["front_end"], ours["named"]["share"], ours["strangers_named"]["share"]) == ("deep", 1, 0)


@pytest.mark.slow
def test_the_files_are_written_although_nothing_can_be_printed(people, tmp_path):
    (people / "s2" / "notes.txt").touch()
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        subprocess.run([FACELEARN, "evaluate", people, "--out", tmp_path], stdout=closed, stderr=closed, timeout=200)
    assert len(stored(tmp_path)["people"]) == 2
    assert (tmp_path / "evaluation.png").stat().st_size


@pytest.mark.slow
def test_without_matplotlib_there_is_a_document_and_no_stale_plot(people, tmp_path):
    (tmp_path / "evaluation.png").touch()
    program = "import sys; sys.modules['matplotlib'] = None; from facelearn.service.cli import main; main()"
    command = [sys.executable, "-c", program, "evaluate", people, "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
    assert "pip install matplotlib" in result.stderr
    assert len(stored(tmp_path)["people"]) == 2
    assert not (tmp_path / "evaluation.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("photos", "cause"),
    [
        ({}, "It has no subfolders"),
        ({"Hopper": "hopper", "HOPPER": "collins"}, "Only HOPPER has"),
        ({"Hopper": "hopper", "Collins": "collins"}, "Everybody has a single photo"),
        ({"Hopper": "hopper", "Collins": "hopper"}, "filed under several people: Collins, Hopper"),
    ],
)
def test_too_little_to_evaluate_is_refused_with_its_cause(tmp_path, photos, cause):
    for name, person in photos.items():
        fill(tmp_path / name, [portrait(person)])
    assert cause in complaint(tmp_path, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_an_unwritable_folder_for_the_results_is_refused(people):
    assert "Cannot write to" in complaint(people, "--out", people / "s2" / "0.pgm" / "out")


@pytest.mark.slow
def test_each_condition_has_its_own_figures(tmp_path):
    for person in (1, 3, 5):
        clear = [cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR) for photo in orl(person, *range(1, 7))]
        fill(tmp_path / "people" / str(person) / "a", orl(person, 1, 2, 3))
        tests = [clear[3], clear[4] // 8, cv2.resize(clear[5], None, fx=0.6, fy=0.6)]
        fill(tmp_path / "people" / str(person) / "b", map(saved, tests))
    result = cli("evaluate", tmp_path / "people", "--front-end", "deep", "--model-dir", model_dir(), "--out", tmp_path)
    conditions = stored(tmp_path)["conditions"]
    figures = {name: (c["tests"], c["named"]["share"], c["strangers_named"]["share"]) for name, c in conditions.items()}
    assert figures == dict.fromkeys(("dark", "small", "clear"), (3, 1, 0))
    assert all(f"\n{name} " in result.stdout for name in conditions)


@pytest.mark.slow
def test_one_person_and_one_stranger_give_a_report_that_claims_little(tmp_path):
    fill(tmp_path / "people" / "s2", orl(2, 1, 2, 3, 4))
    fill(tmp_path / "people" / "s5", orl(5, 1))
    printed = cli("evaluate", tmp_path / "people", "--out", tmp_path).stdout
    assert "Only one person can be enrolled" in printed
    assert "With 1 stranger tested" in printed
    assert "Group, per" not in printed
