from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from facelearn.service.refusals import Refusal
from facelearn.service.store import people, schema
from tests.pictures import frames, other_photo, portrait
from tests.running import problem
from tests.streams import HttpCamera
from tests.waiting import until


def test_the_migrations_give_the_schema_that_the_code_uses(database):
    database.upgrade()
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_failed_transaction_leaves_nothing(database):
    def add_and_fail():
        with database.write() as connection:
            people.add(connection, "Grace Hopper")
            raise KeyError

    with pytest.raises(KeyError):
        add_and_fail()
    with database.read() as connection:
        assert people.label_of(connection, "Grace Hopper") is None


def test_a_read_sees_one_moment_and_writers_take_turns(database):
    def add(number):
        with database.write() as connection:
            people.add(connection, str(people.count(connection)))

    with database.read() as connection, ThreadPoolExecutor(4) as pool:
        assert people.count(connection) == 0
        list(pool.map(add, range(40)))
        assert people.count(connection) == 0
    with database.read() as connection:
        assert people.count(connection) == 40


def test_the_main_job_and_odd_text(either_store, api):
    hopper = api.reached(api.enroll("Zoë O'Neil 李雷 %s", portrait("hopper")), "optimized")
    assert api.names(other_photo("hopper")) == [hopper["person"]["name"]]
    with HttpCamera(frames("hopper")) as camera:
        api.add_camera(camera.url)
        until(lambda: api.seen() == [hopper["person"]["name"]])
    assert api.get("/v1/people/a%00b").status_code in (404, 422)
    assert api.get("/v1/recognitions?camera_id=%00").status_code in (200, 422)
    assert api.delete(f"/v1/people/{hopper['person']['id']}").status_code == 204
    assert (api.names(portrait("hopper")), api.seen(known=True)) == ([None], [])


def test_a_database_from_a_newer_release_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Refusal, match="newer facelearn"):
        database.upgrade()


def test_on_a_full_disk_an_enrollment_fails_clearly_and_nothing_is_lost(api):
    api.reached(api.enroll("Grace Hopper", portrait("hopper")), "optimized")

    def fill(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then refuses to grow the file.

    with api.context.database.read() as connection:
        event.listen(connection.engine, "checkout", fill)
    photos = [other_photo("collins", index) for index in range(40)]
    assert "disk is full" in problem(api.offer("Eileen Collins", *photos), 503)
    assert [person["name"] for person in api.items("/v1/people")] == api.names(portrait("hopper")) == ["Grace Hopper"]
