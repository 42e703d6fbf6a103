"""The manual's two recipes, followed from their first block to their last."""

import csv
import re
import shutil

import pytest

from tests.support.datasets import model_dir
from tests.support.inboxes import Ntfy
from tests.support.pictures import empty_room, frames, other_photo, portrait
from tests.support.recipes import Block, Reader
from tests.support.running import Api, in_process, name_in
from tests.support.streams import HttpCamera
from tests.support.waiting import until

GRACE, EILEEN = "Grace Hopper", "Eileen Collins"
NOBODY = empty_room(1)[:1]


def id_in(printed):
    return re.search(r"[0-9a-f-]{36}", printed)[0]


def inside(api):
    return [name_in(row) for row in api.items("/v1/presence")]


def test_the_household(tmp_path):
    if not shutil.which("curl", path="/usr/bin:/bin"):
        pytest.skip("curl is not installed")
    with Ntfy(tmp_path) as ntfy, Reader("household.md", tmp_path) as reader:
        reader.install(".")
        first_terminal, api = reader.serve(reader.take("facelearn serve"))
        reader.run("facelearn status")

        reader.run("mkdir")
        for number, photo in enumerate([portrait("hopper"), other_photo("hopper", 30), other_photo("hopper", 45)]):
            (reader.faces / "family" / GRACE / f"{number}.jpg").write_bytes(photo)
        reader.run("facelearn enroll")
        until(lambda: api.names(portrait("hopper")) == [GRACE])

        reader.own["CAMERA_ID"] = id_in(reader.run("facelearn cameras add"))
        reader.own["DOORBELL_KEY"] = reader.run("facelearn keys add").split()[-1]
        with Api(api.base_url, reader.own["DOORBELL_KEY"]) as thief:
            assert thief.get("/v1/people").status_code == 403
        reader.run("ring()")

        topic = reader.own["TOPIC"] = reader.run("token_hex").strip()
        reader.own["ntfys://ntfy.sh"] = f"ntfy://127.0.0.1:{ntfy.port}"
        reader.run("facelearn webhooks add")
        (test,) = until(lambda: ntfy.messages(topic))
        assert test["title"] == "A test from facelearn"

        (reader.faces / "member.jpg").write_bytes(other_photo("hopper"))
        (reader.faces / "visitor.jpg").write_bytes(other_photo("collins"))
        reader.run("ring member.jpg")
        reader.run("ring visitor.jpg")
        (alert,) = until(lambda: ntfy.messages(topic)[1:])
        assert alert["message"].startswith("A stranger was at doorbell at ")
        reader.run("facelearn recognitions")
        assert api.seen() == [GRACE, None]

        until(lambda: api.items("/v1/strangers"))
        reader.own["STRANGER_ID"] = id_in(reader.run("facelearn strangers"))
        reader.run("facelearn strangers name")
        assert api.seen() == [GRACE, EILEEN]
        until(lambda: api.names(ntfy.picture_in(alert)) == [EILEEN])
        reader.run("ring visitor.jpg")
        until(lambda: not api.items("/v1/webhooks")[0]["waiting"])

        first_terminal.press_ctrl_c()
        reader.run("systemctl")
        assert reader.asked.read_text() == "systemctl --user enable --now facelearn\nloginctl enable-linger\n"
        unit = (reader.home / ".config/systemd/user/facelearn.service").read_text()
        _, api = reader.serve(Block("sh", re.search(r"^ExecStart=(.*)", unit, re.M)[1].replace("%h", "$HOME")))
        assert "People: 2\n" in reader.run("facelearn status")
        assert api.names(portrait("collins")) == [EILEEN]
        assert ntfy.messages(topic) == [test, alert]  # No ring with a name has raised one.


def test_the_office(tmp_path):
    with (
        HttpCamera(NOBODY, login="admin:way-in") as way_in,
        HttpCamera(NOBODY, login="admin:way-out") as way_out,
        Reader("office.md", tmp_path) as reader,
    ):
        reader.install('".[onvif]"')
        _, api = reader.serve(reader.take("facelearn serve"))
        reader.run("facelearn status")

        reader.run("cat > staff.csv")
        (reader.faces / "photos/grace.jpg").write_bytes(portrait("hopper"))
        (reader.faces / "photos/eileen.jpg").write_bytes(portrait("collins"))
        reader.run("--dry-run")
        assert api.items("/v1/people") == []
        reader.run("facelearn sync")
        until(lambda: api.names(portrait("hopper")) + api.names(portrait("collins")) == [GRACE, EILEEN])

        reader.own |= {"rtsp://entrance.example/stream": way_in.url, "rtsp://exit.example/stream": way_out.url}
        entrance = id_in(reader.run("facelearn cameras add entrance", typed="way-in\n"))
        exit = id_in(reader.run("facelearn cameras add exit", typed="way-out\n"))
        for camera in (entrance, exit):
            api.camera_when(camera, "online")
        reader.run("facelearn cameras")

        reception = reader.enter_context(Api(api.base_url, reader.run("facelearn keys add").split()[-1]))
        assert reception.delete(f"/v1/cameras/{entrance}").status_code == 403

        way_in.show(frames("hopper"))
        until(lambda: inside(reception) == [GRACE])
        way_in.show(frames("collins"))
        until(lambda: inside(reception) == [EILEEN, GRACE])
        way_in.show(NOBODY)
        assert "Inside: 2." in reader.run("facelearn presence")
        way_out.show(frames("collins"))
        until(lambda: inside(reception) == [GRACE])
        until(lambda: any(row["seconds_inside"] >= 1 for row in api.items("/v1/attendance", tz=reader.zone)))
        way_out.show(NOBODY)
        assert "Inside: 1." in reader.run("facelearn presence")

        reader.run("facelearn attendance")
        reader.run("--csv")
        rows = csv.DictReader((reader.faces / "attendance.csv").read_text(encoding="utf-8-sig").splitlines())
        assert {row["person"]: row["complete"] for row in rows} == {EILEEN: "true", GRACE: "false"}

        reader.run("--deactivate-missing")
        reader.run("facelearn people")
        assert {person["name"]: person["active"] for person in api.items("/v1/people")} == {GRACE: True, EILEEN: False}
        until(lambda: api.names(portrait("collins")) == [None])

        reader.run("facelearn backup")
        (by_hand,) = (reader.faces / "backups").iterdir()
        by_hand.unlink()  # The restore below must read the file that cron's line writes.
        *schedule, command = reader.take("facelearn backup", "cron").code.split(maxsplit=5)
        assert schedule == ["15", "4", "*", "*", "*"]
        cron = reader.new_terminal()  # Like cron's shell, it starts at home and has no facelearn on its PATH.
        cron.enter(re.split(r"(?<!\\)%", command)[0].replace(r"\%", "%"))
        cron.wait()
        assert by_hand.exists()
        written = re.search("Wrote (.*?) to ", reader.run("backup.log"))[1]
        assert reader.run("facelearn restore") == f"Restored {written}.\n"

        trial = shutil.copytree(reader.faces / "trial", tmp_path / "restored")
        reader.run("rm -r trial")
        with in_process(trial, model_dir=model_dir()) as restored:
            assert restored.ids_by_name() == api.ids_by_name()
            assert restored.seen() == api.seen()
            assert inside(restored) == [GRACE]
            assert restored.names(portrait("hopper")) + restored.names(portrait("collins")) == [GRACE, None]
            for camera in (entrance, exit):  # They connect only if the backup held their passwords.
                restored.camera_when(camera, "online")
            with Api(restored.base_url, reception.headers["Authorization"].split()[-1]) as same_key:
                assert inside(same_key) == [GRACE]
