"""The commands on a store of an earlier or a later release."""

import json
import zipfile
from contextlib import closing
from contextvars import ContextVar
from pathlib import Path

import pytest
from sqlalchemy import inspect

from facelearn.service.app.storage import open_database
from facelearn.service.cli.commands.backups import backup, restore
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings
from facelearn.service.store import audit, backups, keys, leases, people, schema
from facelearn.service.store.database import known_formats, migrate, stored_format
from facelearn.service.store.formats import tables_of
from tests.support.pictures import clip, frames
from tests.support.running import cli

FIRST = Path(__file__).parents[2] / "released" / "backup-0001.zip"
NEWEST = max(known_formats())
COUNTING = {
    "sqlite": [
        "CREATE TRIGGER counting AFTER INSERT ON recognitions BEGIN UPDATE gallery SET token = token + 1; END",
        "CREATE TRIGGER uncounting AFTER DELETE ON recognitions BEGIN UPDATE gallery SET token = token - 1; END",
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION counting() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN UPDATE gallery SET token = token + CASE TG_OP WHEN ''INSERT'' THEN 1 ELSE -1 END; RETURN NULL; END'",
        "CREATE TRIGGER counting AFTER INSERT OR DELETE ON recognitions FOR EACH ROW EXECUTE FUNCTION counting()",
    ],
}
LATER = [
    "CREATE TABLE later_notes (id text PRIMARY KEY, visit text REFERENCES recognitions (id))",
    "CREATE TABLE later_replies (note text REFERENCES later_notes (id))",
    "INSERT INTO later_notes SELECT id, id FROM recognitions",
    "INSERT INTO later_replies SELECT id FROM later_notes",
    "UPDATE alembic_version SET version_num = '9999'",
]


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    """The commands are called as functions, and must leave the tests' process as it is."""
    monkeypatch.setattr("facelearn.service.cli.store.prepare_process", lambda: None)
    monkeypatch.setattr(audit, "actor", ContextVar("actor", default=audit.THE_SERVICE))


def run(database, *statements):
    with database.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def value(database, query):
    with database.read() as connection:
        return connection.exec_driver_sql(query).scalar()


def state(database):
    with database.read() as connection:
        inspector = inspect(connection)
        return stored_format(connection), {*inspector.get_table_names(), *inspector.get_view_names()}


def as_a_later_migration(database, *statements):
    with database.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
        database.note_migration(connection)


def contents(file):
    with zipfile.ZipFile(file) as archive:
        rows = {name: archive.read(name).splitlines() for name in archive.namelist()}
    return {name: [json.loads(line) for line in lines] for name, lines in rows.items()}


def test_the_first_releases_backup_comes_back_as_it_was(database, tmp_path, capsys):
    restore(FIRST)
    assert "older format" in capsys.readouterr().out
    backup(tmp_path / "again.zip")
    assert state(database) == ("0001", tables_of("0001"))
    assert contents(tmp_path / "again.zip") == contents(FIRST)


@pytest.mark.slow
@pytest.mark.parametrize("format", sorted(known_formats()))
def test_every_format_is_backed_up_and_restored_and_gets_keys_without_migrating(database, tmp_path, format, capsys):
    restore(FIRST)
    with database.write() as connection:
        migrate(connection, format)
    before = state(database)
    with database.write() as connection:
        keys.add(connection, "Desk", "viewer")
    backup(tmp_path / "backup.zip")
    with database.write() as connection:
        keys.revoke(connection, "Desk")
    with pytest.raises(Refusal, match="not empty"):
        restore(tmp_path / "backup.zip")
    capsys.readouterr()
    restore(tmp_path / "backup.zip", replace=True)
    assert ("older format" in capsys.readouterr().out) == (format != NEWEST)
    with database.read() as connection:
        assert keys.every(connection)[-1].name == "Desk"
    assert state(database) == before
    if "audit" in before[1]:
        assert value(database, "SELECT count(*) FROM audit") == 3  # The key, the backup and the restoring.


@pytest.mark.slow
def test_keys_and_scan_work_on_an_older_store_and_leave_it_so(database, tmp_path):
    restore(FIRST)
    before = state(database)
    (tmp_path / "door.mp4").write_bytes(clip(frames("hopper")))
    assert cli("keys", "add", "Desk").returncode == 0
    assert "Desk" in cli("keys").stdout
    assert "Grace Hopper" in cli("scan", tmp_path / "door.mp4").stdout
    assert state(database) == before


@pytest.mark.slow
def test_a_later_releases_store_is_refused_by_all_but_replace(database, tmp_path):
    as_a_later_migration(database, *LATER)
    with pytest.raises(Refusal, match="newer facelearn"):
        backup(tmp_path / "backup.zip")
    with pytest.raises(Refusal, match="newer"), database.read() as connection, (tmp_path / "own").open("wb") as file:
        backups.write_backup(connection, file)
    assert "newer facelearn" in cli("keys", "add", "Desk").stderr
    with pytest.raises(Refusal, match="add --replace"):
        restore(FIRST)
    assert not (tmp_path / "backup.zip").exists()


def test_replace_removes_all_that_later_releases_have_added_and_upgrading_works_again(database):
    restore(FIRST)
    database.upgrade()
    as_a_later_migration(database, "CREATE TABLE later_alone (face text)", "CREATE VIEW later AS SELECT id FROM people")
    as_a_later_migration(database, *COUNTING["postgresql" if Settings().database_url else "sqlite"])
    as_a_later_migration(database, *LATER, "ALTER TABLE workers RENAME COLUMN heard_at TO renewed_at")
    restore(FIRST, replace=True)
    assert state(database) == ("0001", tables_of("0001"))
    if Settings().database_url:
        assert value(database, "SELECT count(*) FROM pg_proc WHERE pronamespace = 'public'::regnamespace") == 0
    database.upgrade()
    with database.read() as connection:
        assert people.count(connection) == 2


def test_replace_finds_tables_that_refer_to_ours_without_a_list_of_them(database):
    restore(FIRST)
    run(database, *LATER)
    restore(FIRST, replace=True)
    assert state(database) == ("0001", tables_of("0001"))


def test_a_damaged_backup_leaves_a_later_releases_store_whole(database, tmp_path):
    as_a_later_migration(database, *LATER)
    before = state(database)
    with zipfile.ZipFile(FIRST) as source, zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in source.namelist():
            content = source.read(name)
            damaged.writestr(name, content.replace(b'"label": 1', b'"label": 9') if "people" in name else content)
    with pytest.raises(Refusal, match="damaged"):
        restore(tmp_path / "damaged.zip", replace=True)
    assert state(database) == before


def test_triggers_do_not_count_restored_rows_again_and_work_afterwards(database, monkeypatch):
    def migrate_with_triggers(connection, format):
        migrate(connection, format)
        for statement in COUNTING[connection.dialect.name]:
            connection.exec_driver_sql(statement)

    monkeypatch.setattr(backups, "migrate", migrate_with_triggers)
    restore(FIRST)
    (gallery,) = contents(FIRST)["gallery.jsonl"]
    assert value(database, "SELECT token FROM gallery") == gallery["token"]
    run(database, "DELETE FROM recognitions")
    assert value(database, "SELECT token FROM gallery") == gallery["token"] - 3


def test_a_later_release_that_is_running_is_not_replaced(database):
    with database.write() as connection:
        leases.renew(connection, "worker", "api", leases.Progress())
    as_a_later_migration(database, *LATER)
    with pytest.raises(Refusal, match="Stop all"):
        restore(FIRST, replace=True)
    run(database, "UPDATE workers SET heard_at = 0")
    restore(FIRST, replace=True)
    assert state(database)[0] == "0001"


def test_a_lease_from_a_clock_that_was_ahead_neither_stops_a_restore_nor_hides_a_running_service(database):
    with database.write() as connection:
        leases.renew(connection, "crashed", "api", leases.Progress())
        connection.execute(schema.workers.update().values(heard_at=leases.now(connection) + 86_400))
        leases.renew(connection, "running", "api", leases.Progress())
    with pytest.raises(Refusal, match="Stop all"):
        restore(FIRST, replace=True)
    with database.write() as connection:
        leases.release(connection, "running")
    restore(FIRST, replace=True)
    assert state(database)[0] == "0001"


@pytest.mark.slow
def test_other_tables_stay_out_of_a_backup_and_outlast_a_restore_even_with_a_later_formats_name(database, tmp_path):
    restore(FIRST)
    run(database, "CREATE TABLE audit (what text)", "INSERT INTO audit VALUES ('theirs')")
    backup(tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", replace=True)
    assert "audit.jsonl" not in contents(tmp_path / "backup.zip")
    assert value(database, "SELECT what FROM audit") == "theirs"


@pytest.fixture
def shared(postgres, monkeypatch):
    """A PostgreSQL database without a store, in which another program has a table and a function."""
    monkeypatch.setenv("FACELEARN_DATABASE_URL", postgres.new_database())
    with closing(open_database(Settings())) as database:
        run(database, "CREATE TABLE invoices (sum int)", "INSERT INTO invoices VALUES (7)")
        run(database, "CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT sum(sum) FROM invoices'")
        yield database


def test_postgresql_keeps_other_programs_objects_under_a_later_releases_store(shared):
    shared.upgrade()
    assert "gallery" in value(shared, "SELECT obj_description('alembic_version'::regclass)")
    as_a_later_migration(shared, *LATER)
    restore(FIRST, replace=True)
    assert state(shared) == ("0001", {*tables_of("0001"), "invoices"})
    assert value(shared, "SELECT total()") == 7
    assert "gallery" in value(shared, "SELECT obj_description('alembic_version'::regclass)")


@pytest.mark.parametrize("is_later", [False, True])
def test_postgresql_names_another_programs_table_that_depends_on_ours(shared, is_later):
    shared.upgrade()
    run(shared, "ALTER TABLE invoices ADD payer int REFERENCES people (label)")
    if is_later:
        as_a_later_migration(shared, *LATER)
    else:
        run(shared, "COMMENT ON TABLE alembic_version IS NULL")
    with pytest.raises(Refusal, match="on table invoices depends on table people"):
        restore(FIRST, replace=True)
    assert value(shared, "SELECT total()") == 7


def test_postgresql_without_a_store_is_not_given_one_by_a_backup(shared, tmp_path):
    with pytest.raises(Refusal, match="no store in the PostgreSQL database"):
        backup(tmp_path / "backup.zip")
    assert state(shared) == (None, {"invoices"})


def test_postgresql_that_another_program_migrates_is_not_taken_for_a_later_store(shared):
    run(shared, "CREATE TABLE alembic_version AS SELECT 'a1b2' AS version_num", "CREATE TABLE people (name text)")
    with pytest.raises(Refusal, match="another program's"):
        restore(FIRST, replace=True)
    assert state(shared) == ("a1b2", {"alembic_version", "invoices", "people"})
