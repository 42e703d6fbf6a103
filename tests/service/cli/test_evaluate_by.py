"""`facelearn evaluate --by`, and its file as users save it."""

import json
import unicodedata

import pytest
from PIL import Image

from facelearn.service.cli.group_list import read_group_list
from facelearn.service.errors import Refusal
from tests.support.pictures import clip, frames, orl
from tests.support.running import cli

PEOPLE = {"Zoë", "Doe, Jo", "Ann Lee"}
CLEAN = 'Zoë,child\n"Doe, Jo",adult\nAnn Lee,child\n'


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "by.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_group_list(tmp_path / "by.csv", encoding, PEOPLE)

    return read


@pytest.mark.parametrize(
    ("content", "header"),
    [
        (CLEAN, None),
        (CLEAN.encode("utf-8-sig"), None),
        (("\ufeff" + CLEAN).encode("utf-16-be"), None),
        (unicodedata.normalize("NFD", CLEAN).replace("\n", "\r"), None),
        ("Name\tAge\r\nZoë\tchild\r\nDoe, Jo\tadult\r\nAnn Lee\tchild".encode("utf-16"), 1),
        ("\n;\nWho;Age, roughly;Notes\nZoë;child;a,b,c\n;;\nDoe, Jo;adult\nAnn Lee;child;\n", 3),
        (' ZOË , child \n"doe,  jo", adult\n\nann\xa0lee,CHILD\nzoë,Child\nZoë,\n', None),
    ],
)
def test_a_file_as_users_save_it_reads_as_a_clean_one(read, content, header):
    groups = read(content)
    assert list(groups.members.items()) == [("adult", ["Doe, Jo"]), ("child", ["Ann Lee", "Zoë"])]
    assert (groups.header, groups.warnings) == (header, [])


def test_another_encoding_is_read_only_when_it_is_named(read):
    with pytest.raises(Refusal, match="--encoding"):
        read(CLEAN.encode("cp1252"))
    assert read(CLEAN.encode("cp1252"), "cp1252").members == read(CLEAN).members


def test_numbered_groups_are_in_order_of_their_numbers(read):
    groups = read("Zoë;10-19\nDoe, Jo;2-9\nAnn Lee;old")
    assert (list(groups.members), groups.header) == (["2-9", "10-19", "old"], None)


def test_stray_rows_and_people_without_a_group_are_named(read):
    groups = read("Zoey,child\nZoë,child\nAnn Lee,\n,adult\n")
    assert (groups.members, groups.header) == ({"child": ["Zoë"]}, None)
    rows, people = groups.warnings
    assert rows.endswith("matches no folder is left out: 'Zoey' on line 1, '' on line 4.")
    assert people.endswith("only in the overall figures: Ann Lee, Doe, Jo.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "zoë,adult", "puts Zoë in two groups: 'child' on line 1, and 'adult' on line 4"),
        ('Zoë,child\n"Ann Lee,child\n', "line 2: a quotation mark is not closed"),
        ("child,Zoë\n", "puts nobody in a group"),
        ("Zoë\nAnn Lee\n", "puts nobody in a group"),
        ("", "puts nobody in a group"),
    ],
)
def test_a_file_that_cannot_be_meant_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


@pytest.mark.slow
def test_the_file_is_checked_before_anything_else_is_read(tmp_path):
    (tmp_path / "Ann").mkdir()
    (file := tmp_path / "by.csv").write_text("Ann,é\nann,è\n", encoding="cp1252")
    result = cli("evaluate", tmp_path, "--by", file, "--encoding", "cp1252")
    assert result.returncode == 1
    assert result.stderr == f"{file} puts Ann in two groups: 'é' on line 1, and 'è' on line 2. Keep one of them.\n"


@pytest.mark.slow
def test_each_group_is_in_the_table_the_document_and_the_plot(tmp_path):
    files = {"s2": orl(2, 1, 2, 3, 4), "s5": orl(5, 1, 2, 3, 4), "s7": orl(7, 1), "s9": orl(9, 1), "empty": []}
    for person, contents in (files | {"Hopper": [clip(frames("hopper")[::2])]}).items():
        (tmp_path / person).mkdir()
        for number, content in enumerate(contents):
            (tmp_path / person / str(number)).write_bytes(content)
    odd = "[bold]$x^$ 子"
    (file := tmp_path / "by.csv").write_text(
        f"who,age\ns2,old\ns5,old\nhopper,old\ns7,{odd}\nempty,no\nBo,old", "utf-8"
    )

    result = cli("evaluate", tmp_path, "--by", file, "--out", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "out" / "evaluation.json").read_text())
    old, overall = report["groups"]["old"], report["figures"]["frame"]["facelearn"]
    assert old["people"] == ["Hopper", "s2", "s5"]
    assert old["frame"]["named"]["share"] == overall["named"]["share"] > old["frame"]["strangers_named"]["share"]
    assert (old["frame"]["strangers_named"]["people"], overall["strangers_named"]["people"]) == (3, 5)

    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert f"{odd} 0 of 1 1 of 1 - - 0.0% (0.0-94.5)" in lines
    assert "old 3 of 3 1 of 1 100.0% (5.5-100.0) 0.0% (0.0-94.5) 0.0% (0.0-94.5)" in lines
    assert lines.count("no 0 of 1 0 of 0 - - -") == 2
    assert "gives 5 of 6 people a group. Line 1 is taken for its header." in result.stderr
    for text in ("'Bo' on line 7.", "overall figures: s9."):
        assert text in result.stderr
        assert text in " ".join(report["warnings"])
    assert "nobody's folder" not in result.stdout
    assert "Glyph" not in result.stderr
    with Image.open(tmp_path / "out" / "evaluation.png") as plot:
        assert plot.height > 1100
