import gc
import os
import shutil
import sys
from contextlib import ExitStack, closing

import cv2
import pytest

from facelearn.models.artmap.kernels import warm_up
from facelearn.service.app import model_files
from facelearn.service.app.data_folder import DataFolder
from facelearn.service.app.storage import open_database
from facelearn.service.settings import Settings
from facelearn.service.store import audit
from tests.support.datasets import model_dir
from tests.support.front_ends import for_a_service, shipped
from tests.support.running import Process, in_process
from tests.support.servers import PostgresServer, RedisServer
from tests.support.sharing import UNSHARED, Answers, share_compiled_sql, share_opencv
from tests.support.store_files import protect_open_stores
from tests.support.streams import RtspServer

pytest_plugins = ["tests.support.selection"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail the run if any test is skipped.")
    parser.addoption("--spread-out", action="store_true", help="Run every service on PostgreSQL and Redis.")
    parser.addoption("--firefox", action="store_true", help="Run all tests of the page in Firefox too.")
    parser.addoption("--capture-processes", default="0", help="Give every service so many.")


def pytest_configure():
    gc.set_threshold(20_000)  # Importing, and starting a service, make many objects and little garbage.


def pytest_collection_finish():
    cv2.setNumThreads(1)  # As a service does, so that no test depends on whether one ran before it.
    gc.freeze()  # Or every full collection would walk through all libraries and tests.
    sys.addaudithook(protect_open_stores)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(request, monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("FACELEARN_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("FACELEARN_DATA_DIR", str(tmp_path / "data"))
    # On a large machine too, since many tests replace a part that a capture process would load for itself.
    monkeypatch.setenv("FACELEARN_CAPTURE_PROCESSES", request.config.getoption("--capture-processes"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # Only a test with a hub of its own may download.


@pytest.fixture(autouse=True)
def _no_actor_of_an_earlier_test():
    """A command that a test runs in this process makes the command line the audit's actor, from then on."""
    audit.actor.set(audit.THE_SERVICE)


@pytest.fixture(scope="session", autouse=True)
def _answers(request, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    of_the_run = folder.parent if hasattr(request.config, "workerinput") else folder
    with pytest.MonkeyPatch.context() as patch, closing(Answers(of_the_run / "answers.sqlite")) as answers:
        share_opencv(patch, answers)
        share_compiled_sql(patch)
        yield answers


@pytest.fixture(autouse=True)
def _no_shared_answers_where_they_would_matter(request, _answers):
    _answers.is_used = not any(part in request.node.nodeid for part in UNSHARED)
    yield
    _answers.is_used = True


@pytest.fixture(scope="session")
def _postgres_servers():
    """The shared one, once a test has asked for it."""
    return []


@pytest.fixture(autouse=True)
def _no_databases_left(_postgres_servers):
    yield
    for server in _postgres_servers:
        server.drop_databases()


@pytest.fixture(scope="session")
def classic():
    return shipped("classic")


@pytest.fixture(scope="session")
def deep():
    return shipped("deep")


@pytest.fixture(params=["classic", pytest.param("deep", marks=pytest.mark.slow)])
def finder(request):
    """A front end for each of the two detectors."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["classic", pytest.param("deep", marks=pytest.mark.slow)])
def front_end_settings(request):
    return {"front_end": request.param, "model_dir": model_dir() if request.param == "deep" else None}


@pytest.fixture(scope="session")
def postgres(_postgres_servers):
    with PostgresServer() as server:
        _postgres_servers.append(server)
        yield server


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def new_postgres_store(postgres):
    """Gives the URL of an empty store, copied from one that was migrated once."""
    url = postgres.new_database(is_kept=True)
    with closing(open_database(Settings(database_url=url))) as database:
        database.upgrade()
    return lambda: postgres.new_database(template=url.rpartition("/")[2])


@pytest.fixture(scope="session")
def new_sqlite_store(tmp_path_factory):
    """Puts an empty store, which was migrated once, into a data folder that has none."""
    original = DataFolder(tmp_path_factory.mktemp("migrated"))
    with closing(open_database(Settings(data_dir=original.path, database_url=None))) as database:
        database.upgrade()

    def copy_to(data_dir):
        folder = DataFolder(data_dir)
        if not folder.database.exists():
            folder.create()
            shutil.copy(original.database, folder.database)

    return copy_to


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def either_store(request, monkeypatch, tmp_path):
    if request.param == "postgres":
        monkeypatch.setenv("FACELEARN_DATABASE_URL", request.getfixturevalue("new_postgres_store")())
    else:
        request.getfixturevalue("new_sqlite_store")(tmp_path / "data")


@pytest.fixture
def database(either_store):
    with closing(open_database(Settings())) as database:
        yield database


@pytest.fixture
def start(tmp_path, request, monkeypatch, new_sqlite_store):
    """Starts a service in this process, on the test's data folder. The one started before is stopped first."""
    warm_up()
    monkeypatch.setattr(model_files, "load_front_end", for_a_service)
    if "either_store" in request.fixturenames:
        request.getfixturevalue("either_store")
    elif request.config.getoption("--spread-out") and not request.node.get_closest_marker("one_process"):
        monkeypatch.setenv("FACELEARN_DATABASE_URL", request.getfixturevalue("new_postgres_store")())
        monkeypatch.setenv("FACELEARN_REDIS_URL", request.getfixturevalue("redis").url)
    with ExitStack() as running:

        def start(**settings):
            running.close()
            if not Settings(**settings).database_url:
                new_sqlite_store(tmp_path / "data")
            return running.enter_context(in_process(tmp_path / "data", **settings))

        start.stop = running.close
        yield start


@pytest.fixture
def api(start):
    return start()


@pytest.fixture
def launch(tmp_path):
    """Runs `facelearn serve` as a process of its own, on the test's data folder."""
    warm_up()
    with ExitStack() as running:
        yield lambda *arguments, **options: running.enter_context(Process(tmp_path / "data", *arguments, **options))


@pytest.fixture
def rtsp(tmp_path):
    with RtspServer(tmp_path) as server:
        yield server
