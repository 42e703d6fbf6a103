"""Erasing, exporting, keeping nothing of strangers, and backups."""

import io
import json
import random
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from redis import Redis

from facelearn.service.bus.messages import faces_of
from facelearn.service.errors import Refusal
from facelearn.service.store import retention, schema, visits
from facelearn.service.store.backups import check_backup, restore_backup, write_backup
from tests.support.pictures import frames, other_photo, portrait
from tests.support.replay import Camera
from tests.support.running import cli, problem
from tests.support.store_files import stored_bytes
from tests.support.waiting import until


def lived_in(api):
    """Returns Grace Hopper's id."""
    api.post("/v1/webhooks", json={"url": "http://127.0.0.1:1/"})
    people = [api.enroll(name, portrait(face)) for name, face in (("Grace Hopper", "hopper"), ("Zoë", "collins"))]
    api.reached(people[1], "optimized")
    for face in ("hopper", "collins"):
        Camera(api, face).play(frames(face)[:12])
    return people[0]["person"]["id"]


def exported(api, person):
    with zipfile.ZipFile(io.BytesIO(api.get(f"/v1/people/{person}/export").content)) as archive:
        return json.loads(archive.read("person.json")), {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
@pytest.mark.one_process
def test_all_that_an_export_shows_leaves_the_files_and_redis_with_the_person(start, redis, tmp_path):
    person = lived_in(start())
    api = start(redis_url=redis.url, no_workers=True)
    camera = Camera(api, "hopper")
    camera.play(frames("hopper")[12:20])
    api.context.bus.put(faces_of("hopper"), camera.sent[-1])
    document, files = exported(api, person)
    assert (document["person"]["name"], len(document["recognitions"]), len(document["samples"])) == (
        "Grace Hopper",
        1,
        1,
    )
    assert "Zoë" not in json.dumps(document, ensure_ascii=False)
    assert (
        cli(
            "people", "export", "zoë", tmp_path / "z.zip", "--url", api.base_url, "--api-key", "key-for-tests"
        ).returncode
        == 0
    )

    traces = [
        b"Grace Hopper",
        b"grace hopper",
        *(jpeg[900:932] for name, jpeg in files.items() if ".jpg" in name),
    ]
    vectors = np.float32([document["samples"][0]["vector"]])
    traces += [vectors[0, :8].tobytes(), api.context.front_end.space.learner_input(vectors)[0, :8].tobytes()]

    def found():
        stored = stored_bytes(tmp_path / "data")
        with Redis.from_url(redis.url) as client:
            return sum(trace in stored for trace in traces), sum(map(client.xlen, client.scan_iter("*faces*")))

    assert found() == (len(traces), 1)
    waiting = api.items("/v1/webhooks")[0]["waiting"]
    api.delete(f"/v1/people/{person}")
    assert found() == (0, 0)
    with api.context.database.read() as connection:
        held = {t.name for t in schema.metadata.sorted_tables if person in str(connection.execute(t.select()).all())}
    assert held == {"audit"}
    entries, stored = api.items("/v1/audit", subject_id=person), stored_bytes(tmp_path / "data")
    assert stored.count(person.encode()) == len(entries), "each entry holds the id, and no other byte does"
    assert 0 < api.items("/v1/webhooks")[0]["waiting"] < waiting
    assert api.names(portrait("collins")) == ["Zoë"]


@pytest.mark.one_process
@pytest.mark.slow
def test_no_crop_of_a_stranger_is_ever_stored_if_so_set(start, tmp_path):
    api = start(unknown_crop_days=0)
    api.enroll("Grace Hopper", portrait("hopper"))
    cameras = {face: Camera(api, face) for face in ("hopper", "collins")}
    for face, camera in cameras.items():
        camera.play(frames(face)[:20])
    stranger, known = (api.items("/v1/recognitions", camera_id=face)[0]["id"] for face in ("collins", "hopper"))
    assert "no crop" in problem(api.get(f"/v1/recognitions/{stranger}/image"), 404)
    assert api.get(f"/v1/recognitions/{known}/image").is_success
    stored = stored_bytes(tmp_path / "data")
    assert not any(crop.jpeg[900:932] in stored for sent in cameras["collins"].sent for crop in sent.reports[0].crops)


@pytest.mark.slow
@pytest.mark.one_process
def test_endless_strangers_stay_within_a_small_quota(start, tmp_path):
    api = start(history_mb=0.05, no_workers=True)
    camera, sizes = Camera(api), []
    camera.play(frames("hopper")[:20])
    (sighting,) = camera.sent[-1].reports
    for number in range(120):
        faces = camera.sent[-1]
        camera.matcher.match(type(faces)(str(number), 1, faces.space, [replace(sighting, track_id=str(number))]))
        with api.context.database.write() as connection:
            visits.end(connection, [visit.id for _, visit in visits.longest_unseen(connection, 100)])
        retention.enforce(api.context.database, api.context.settings, camera.time)
        if number % 60 == 59:
            api.context.database.scrub()
            sizes.append((tmp_path / "data" / "facelearn.db").stat().st_size)
    assert 0 < len(api.seen()) <= 0.05e6 / retention.ROW_BYTES
    assert sizes[1] < 1.1 * sizes[0]


def answers(api):
    lists = [api.items(f"/v1/{kind}") for kind in ("people", "recognitions", "corrections")]
    images = [api.get(f"/v1/recognitions/{visit['id']}/image").content for visit in lists[1]]
    return lists, images, api.get("/v1/model").json(), [api.faces(other_photo(face)) for face in ("hopper", "collins")]


@pytest.mark.one_process
def test_a_backup_of_a_running_service_moves_to_postgres_and_back_with_the_same_answers(start, postgres, tmp_path):
    api = start(visit_gap=3600)
    lived_in(api)
    api.delete(f"/v1/people/{api.enroll('Gone', other_photo('hopper', 3))['person']['id']}")
    until(lambda: api.get("/v1/model").json()["updates"])
    api = start(no_workers=True)
    before, file, url = answers(api), tmp_path / "backup.zip", postgres.new_database()
    assert cli("backup", file).returncode == 0
    assert (file.stat().st_mode & 0o077, "serving from" in cli("restore", file, "--replace").stderr) == (0, True)

    assert "2 people" in cli("restore", file, "--database-url", url).stdout
    assert answers(start(database_url=url, no_workers=True)) == before
    assert "Stop all" in cli("restore", file, "--replace", "--database-url", url).stderr
    api = start(database_url=url, visit_gap=3600)
    api.reached(api.enroll("Somebody new", other_photo("hopper", 30)), "optimized")
    Camera(api, "new").play(frames("collins")[:12])
    after = answers(start(database_url=url, no_workers=True))
    assert cli("backup", file, "--database-url", url).returncode == 0
    start.stop()
    assert "--replace" in cli("restore", file).stderr
    assert cli("restore", file, "--replace").returncode == 0
    assert answers(start(no_workers=True)) == after


@pytest.mark.slow
def test_a_damaged_backup_is_refused_before_anything_changes(either_store, start, tmp_path):
    lived_in(api := start())
    file, chance, database = tmp_path / "backup.zip", random.Random(0), api.context.database
    with file.open("wb") as out, database.read() as connection:
        write_backup(connection, out)
    whole = file.read_bytes()
    start.stop()  # As the command demands. On PostgreSQL, dropping tables can deadlock with a worker that reads them.

    def rewritten(name, old, new):
        with zipfile.ZipFile(io.BytesIO(whole)) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for each in source.namelist():
                archive.writestr(each, source.read(each).replace(old, new) if each == name else source.read(each))
        return out.getvalue()

    flipped = [
        whole[:n] + bytes([whole[n] ^ 16]) + whole[n + 1 :] for n in chance.sample(range(2000, len(whole) // 2), 5)
    ]
    edited = [rewritten("people.jsonl", b'"label": 1', b'"label": 9'), rewritten("backup.json", b': "0', b': "9')]
    for damaged in (b"", portrait("hopper"), whole[:-100], *flipped, *edited):
        file.write_bytes(damaged)
        with pytest.raises(Refusal, match=r"damaged|newer"), database.write() as connection:
            restore_backup(connection, file, check_backup(file)["format"])
    database.close()
    assert start(no_workers=True).seen() == ["Grace Hopper", "Zoë"]
