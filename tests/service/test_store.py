import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from facelearn.service.refusals import Refusal
from facelearn.service.store import people, schema
from facelearn.service.store.database import Database
from tests.pictures import other_photo, portrait
from tests.running import problem


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "test.db")) as database:
        database.upgrade()
        yield database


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


def test_a_database_from_a_newer_release_is_refused(database, tmp_path):
    with closing(sqlite3.connect(tmp_path / "test.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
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
