"""Signing in and out, exports and searches, while the store takes no write."""

import io
import resource
import shutil
import tempfile
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from facelearn.service.api.http import spooling
from facelearn.service.api.http.spooling import Spool
from facelearn.service.store import audit, deferring, keys, sessions
from facelearn.service.store.audit import AuditFilter
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.pages import Paging
from tests.support.pictures import frames, portrait
from tests.support.replay import Camera
from tests.support.running import KEY, Api, problem
from tests.support.waiting import until

READ_ONLY = {"sqlite": "PRAGMA query_only = {}", "postgresql": "SET default_transaction_read_only = {}"}
PAGE = {"X-Requested-With": "page"}


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(deferring, "RETRY_SECONDS", 0.2)


def lock(database):
    """Makes the database itself refuse each write, until the function that is returned is called."""
    setting = ["on"]

    def apply(connection, *_):
        connection.execute(READ_ONLY[database._engine.dialect.name].format(setting[-1]))
        connection.commit()

    event.listen(database._engine, "checkout", apply)
    return lambda: setting.append("off")


@contextmanager
def largest_file(size):
    """The system then fails longer writes, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def sign_in(api, key=KEY):
    reply = api.post("/v1/session", headers={"Authorization": f"Bearer {key}"})
    assert reply.status_code == 200, reply.text
    return reply.cookies.popitem()[1]


def with_cookie(api, token, method="GET"):
    headers = {"Authorization": "", "Cookie": f"facelearn-{api.base_url.port}={token}", **PAGE}
    return api.request(method, "/v1/session", headers=headers)


def stored_sessions(database):
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM sessions").scalar()


def test_sessions_begin_and_end_and_are_stored_later(either_store, start):
    api = start(no_workers=True)
    key = api.post("/v1/keys", json={"name": "Desk"}).json()["key"]
    earlier = sign_in(api)
    unlock = lock(api.context.database)
    assert "Storage failed" in problem(api.post("/v1/keys", json={"name": "Other"}), 503)
    admin, viewer, brief = sign_in(api), sign_in(api, key), sign_in(api)
    for token in (earlier, brief):
        assert with_cookie(api, token, "DELETE").status_code == 204

    def roles():
        return [with_cookie(api, token).json().get("role") for token in (admin, viewer, earlier, brief)]

    assert roles() == ["admin", "viewer", None, None]
    unlock()
    until(lambda: stored_sessions(api.context.database) == 2 and not api.context.database.deferred._waiting)
    api = start(no_workers=True)
    assert roles() == ["admin", "viewer", None, None]


def test_a_sign_out_that_was_never_stored_holds_after_a_restart(start, tmp_path, caplog):
    api = start(no_workers=True)
    leaving, staying = sign_in(api), sign_in(api)
    lock(api.context.database)
    with_cookie(api, leaving, "DELETE")
    api.delete("/v1/session", headers={"Cookie": f"facelearn-{api.base_url.port}=made-up"})
    api = start(no_workers=True)
    assert "1 sign-ins, sign-outs and entries of the audit could not be stored" in caplog.text
    assert [with_cookie(api, token).status_code for token in (leaving, staying)] == [401, 200]
    assert list((tmp_path / "data").glob("ended*")) == []


def test_a_waiting_session_ends_with_its_time_and_with_its_key(database, monkeypatch):
    monkeypatch.setattr(deferring.DeferredWrites, "_start_retrying", lambda _: None)
    with database.write() as connection:
        key = keys.find(connection, keys.add(connection, "Desk", "viewer"))
    unlock = lock(database)
    named = sessions.start(database, key.id, KEY)
    monkeypatch.setattr(sessions, "SECONDS", -1)
    assert sessions.find(database, sessions.start(database, None, KEY), KEY) is None
    unlock()
    with database.write() as connection:
        keys.revoke(connection, "Desk")
    assert sessions.find(database, named, KEY) is None
    with database.write() as connection:
        database.deferred.get(sessions._seal(named, KEY)).store(connection)
    assert stored_sessions(database) == 0


def test_a_write_that_is_repeated_after_a_lost_answer_is_stored_once(database, monkeypatch):
    write, answers = database.write, [False, False]

    @contextmanager
    def losing_answers():
        with write() as connection:
            yield connection
        if answers and not answers.pop():
            raise OperationalError("COMMIT", None, OSError("the connection was lost"))

    monkeypatch.setattr(deferring, "RETRY_SECONDS", 60)  # So only closing tries again.
    database.deferred = deferring.DeferredWrites(losing_answers, OUTAGES)
    audit.note_reading(database, "history.export")
    sessions.start(database, None, KEY)
    database.deferred.close()
    with database.read() as connection:
        assert len(audit.page(connection, AuditFilter(), Paging(9)).items) == stored_sessions(database) == 1
    assert database.deferred._waiting == {}


def test_a_sign_out_during_the_storing_of_its_session_is_not_forgotten(database, monkeypatch):
    deferred, start, end = database.deferred, sessions._SessionStart("d", None, 2e9), sessions._SessionEnd("d")
    monkeypatch.setattr(sessions._SessionStart, "store", lambda *_: deferred._waiting.update(d=end))
    deferred.put("d", start)
    assert deferred.get("d") is end


def test_only_so_much_may_wait_and_only_for_an_outage(database, monkeypatch):
    with pytest.raises(AttributeError):
        database.deferred.put("faulty", object())
    monkeypatch.setattr(deferring, "MOST_WAITING", 1)
    lock(database)
    audit.note_reading(database, "history.export")
    with pytest.raises(OUTAGES):
        audit.note_reading(database, "history.export")
    assert [entry.action for entry in database.deferred._waiting.values()] == ["history.export"]


@pytest.mark.slow
def test_exports_and_searches_answer_and_reach_the_log_and_then_the_audit(either_store, start, caplog, monkeypatch):
    api = start()
    person = api.enroll("Grace Hopper", portrait("hopper"))["person"]["id"]
    Camera(api).play(frames("hopper")[:12])
    key = api.post("/v1/keys", json={"name": "Office", "role": "admin"}).json()["key"]
    api = start(no_workers=True)
    unlock = lock(api.context.database)
    monkeypatch.setattr(tempfile, "tempdir", "/no such folder")
    monkeypatch.setattr(Spool.__init__, "__defaults__", (1,))
    with Api(api.base_url, key) as office:
        for path in ("/v1/recognitions.csv", "/v1/attendance.csv"):
            assert "Grace Hopper" in office.get(path).text
        with zipfile.ZipFile(io.BytesIO(office.get(f"/v1/people/{person}/export").content)) as archive:
            assert b"Grace Hopper" in archive.read("person.json")
        assert office.get("/v1/people/nobody/export").status_code == 404
        large = portrait("hopper") + bytes(200_000)
        for search in ({"json": {"person_id": person}}, {"files": {"file": large}}):
            assert len(office.post("/v1/recognitions/search", **search).json()["items"]) == 1
    assert f"person.export by Office, about {person}." in caplog.text
    assert "history.export by Office, about no id." in caplog.text

    def audited():
        return [(entry["action"], entry["subject_id"]) for entry in api.items("/v1/audit") if entry["key"] == "Office"]

    assert audited() == []
    unlock()
    assert until(lambda: len(audited()) == 5 and audited())[::-1] == [
        ("history.export", None),
        ("attendance.export", None),
        ("person.export", person),
        ("history.search", person),
        ("history.search", None),
    ]


@pytest.mark.parametrize("room", [0, 150, 5_050, 50_000, 10**6])
def test_a_spool_keeps_every_byte_wherever_the_disk_fills(room):
    content = np.random.default_rng(0).bytes(100_000)
    with Spool(200) as spool:
        with largest_file(room):
            shutil.copyfileobj(io.BytesIO(content), spool, 100 if room < 10_000 else 30_000)
        spool.seek(0)
        assert spool.read() == content
        assert isinstance(spool._file, io.BytesIO) == (room < len(content))


def test_spools_share_a_limit_on_memory_and_give_it_back(monkeypatch):
    monkeypatch.setattr(spooling, "SPARE_MEMORY", 1000)
    for _ in range(2):
        with Spool(1) as first, Spool(1) as second, largest_file(0):
            first.write(bytes(300))
            first.write(bytes(300))
            second.write(bytes(400))
            with pytest.raises(OSError, match="File too large"):
                second.write(bytes(1))
