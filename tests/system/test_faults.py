"""Real processes under faults, with cameras streaming and enrollments arriving."""

import random
import resource
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime

import httpx
import pytest

from facelearn.service.app.storage import open_database
from facelearn.service.learning.optimizer import OptimizerState
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.settings import Settings
from facelearn.service.store import people, samples
from tests.support.cluster import Cluster
from tests.support.pictures import frames, orl, other_photo, portrait
from tests.support.running import Api, problem
from tests.support.servers import PASSWORD, Link, PostgresServer
from tests.support.streams import HttpCamera
from tests.support.waiting import until

RECOVERY = 30


@contextmanager
def enrolling(url, seed):
    """Yields the acknowledged enrollments so far. Any answer but 202, 422 and 503 fails the test."""
    chance, acknowledged, statuses, done = random.Random(seed), [], set(), threading.Event()
    photos = [(f"s{person}", *orl(person, number)) for person in range(1, 13) for number in range(1, 11)]
    chance.shuffle(photos)

    def offer():
        with Api(url) as api:
            while photos and not done.wait(chance.uniform(0.3, 1.5)):
                with suppress(httpx.TransportError):
                    statuses.add((reply := api.offer(*photos.pop())).status_code)
                    acknowledged.extend([reply.json()] if reply.is_success else [])

    thread = threading.Thread(target=offer)
    thread.start()
    try:
        yield acknowledged
    finally:
        done.set()
        thread.join()
    assert statuses <= {202, 422, 503}


def watch(cluster, camera, count):
    cluster.api.enroll("Grace Hopper", portrait("hopper"))
    return [cluster.api.add_camera(camera.url, f"camera {n}") for n in range(count)]


def assert_watched(cluster, cameras):
    """Each camera's visit goes on past this moment."""
    now = datetime.now(UTC).isoformat()

    def seen():
        return cluster.status() and {visit["camera_id"] for visit in cluster.api.items("/v1/recognitions", since=now)}

    until(lambda: seen() == set(cameras), RECOVERY)


def assert_nothing_lost_or_doubled(cluster, cameras, acknowledged, settings, space):
    assert len(acknowledged) >= 2
    for enrollment in acknowledged:
        cluster.api.reached(enrollment, "optimized")
    # Somebody new, for whom the swarm runs on whatever has waited.
    cluster.api.reached(cluster.api.enroll("s40", *orl(40, 1, 2, 3)), "optimized")
    assert [cluster.api.seen(camera_id=id) for id in cameras] == [["Grace Hopper"]] * len(cameras)

    def is_learned_once():
        with database.read() as connection:
            stored = samples.listing(connection, space.id, people.labels(connection)).serials.tolist()
            return [
                kind.load(connection, space).listing.serials.tolist() for kind in (ModelSnapshot, OptimizerState)
            ] == [stored] * 2

    with closing(open_database(settings)) as database:
        until(is_learned_once)
    assert PASSWORD not in cluster.log
    assert "Traceback" not in cluster.log


def test_killing_pausing_and_restarting_every_part_loses_and_doubles_nothing(tmp_path, redis, classic):
    chance = random.Random(0)
    with ExitStack() as running:
        postgres, camera = running.enter_context(PostgresServer()), running.enter_context(HttpCamera(frames("hopper")))
        url = postgres.new_database()
        cluster = running.enter_context(Cluster(tmp_path, redis_url=redis.url, database_url=url, fps=3, visit_gap=300))
        for kind in ("api", "capture", "match", "learn"):
            cluster.run(kind)
        cluster.wait_for_all()
        cameras = watch(cluster, camera, 2)

        def kill_everything():
            for process in chance.sample(cluster.processes, len(cluster.processes)):
                time.sleep(chance.uniform(0, 0.5))
                process.kill()
            for kind in ("api", "capture", "match", "learn"):
                cluster.run(kind)

        def pause():
            paused = [cluster.process_of(*cluster.workers(kind)) for kind in ("capture", "learn")]
            for process in paused:
                process.send_signal(signal.SIGSTOP)
            successors = cluster.run("capture"), cluster.run("learn")
            assert_watched(cluster, cameras)
            until(lambda: [w["pid"] for w in cluster.workers("learn") if w["leads"]] == [successors[1].pid], RECOVERY)
            until(lambda: [len(worker["cameras"]) for worker in cluster.workers("capture")] == [2], RECOVERY)
            for process in paused:
                process.send_signal(signal.SIGCONT)
            until(lambda: [len(worker["cameras"]) for worker in cluster.workers("capture")] == [1, 1], RECOVERY)
            until(lambda: sorted(worker["leads"] for worker in cluster.workers("learn")) == [False, True], RECOVERY)
            for process in successors:
                process.terminate()
            assert [process.wait(RECOVERY) for process in successors] == [0, 0]

        def restart_redis():
            redis.stop()
            assert "Redis" in problem(cluster.api.get("/readyz"), 503)
            assert "Redis" in problem(cluster.api.offer("Nobody", camera_id=cameras[0]), 503)
            assert "Redis" in cluster.status()["problems"][0]
            time.sleep(chance.uniform(1, 3))
            redis.start()

        def restart_postgres():
            postgres.stop()
            for reply in (cluster.api.get("/readyz"), cluster.api.offer("Eileen Collins", portrait("collins"))):
                assert "Storage failed: connection" in problem(reply, 503)
            assert cluster.api.get("/healthz").is_success
            time.sleep(chance.uniform(1, 3))
            postgres.start()

        with enrolling(cluster.api.base_url, seed=0) as acknowledged:
            assert_watched(cluster, cameras)
            for fault in chance.sample([kill_everything, pause, restart_redis, restart_postgres], 4):
                time.sleep(chance.uniform(0, 1))
                fault()
                assert_watched(cluster, cameras)
                cluster.wait_for_all()
        assert_nothing_lost_or_doubled(cluster, cameras, acknowledged, Settings(database_url=url), classic.space)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it takes Linux to limit another process")
def test_processes_that_share_sqlite_live_through_a_disk_that_takes_no_more(tmp_path, redis, classic):
    def allow(size):
        for process in cluster.processes:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with (
        Cluster(tmp_path, redis_url=redis.url, fps=3, visit_gap=300) as cluster,
        HttpCamera(frames("hopper")) as camera,
    ):
        for kind in ("api", "capture", "match", "learn"):
            cluster.run(kind)
        cluster.wait_for_all()
        cameras = watch(cluster, camera, 1)
        with enrolling(cluster.api.base_url, seed=1) as acknowledged:
            assert_watched(cluster, cameras)
            until(lambda: acknowledged)
            allow(1)
            assert "Storage failed: disk" in problem(cluster.api.offer("Eileen Collins", portrait("collins")), 503)
            until(lambda: "Storage failed: disk" in cluster.api.get("/readyz").text)
            assert cluster.api.names(other_photo("hopper")) == ["Grace Hopper"]
            allow(resource.RLIM_INFINITY)
            before = len(acknowledged)
            assert_watched(cluster, cameras)
            until(lambda: len(acknowledged) > before)
        assert "Eileen Collins" not in [person["name"] for person in cluster.api.items("/v1/people")]
        assert_nothing_lost_or_doubled(cluster, cameras, acknowledged, Settings(), classic.space)


def test_workers_that_were_cut_off_from_redis_catch_up_and_follow_another_front_end(tmp_path, redis):
    with Cluster(tmp_path, redis_url=redis.url, fps=5) as cluster, Link(redis.port) as link, ExitStack() as running:
        api, camera, serving = cluster.api, running.enter_context(HttpCamera(frames("hopper"))), cluster.run("api")
        cluster.run("capture")
        for kind in ("match", "learn"):
            cluster.run(kind, "--redis-url", redis.url_at(link.port))
        cluster.wait_for_all()
        (camera_id,) = watch(cluster, camera, 1)
        until(lambda: api.seen() == ["Grace Hopper"])

        link.stop()
        api.enroll("Eileen Collins", portrait("collins"))
        assert api.delete(f"/v1/people/{api.items('/v1/people')[0]['id']}").status_code == 204
        link.start()
        until(lambda: api.seen() == [None])
        camera.show(frames("collins"))
        until(lambda: api.seen() == [None, "Eileen Collins"])

        serving.terminate()
        assert serving.wait(RECOVERY) == 0
        cluster.run("api", "--front-end", "paper")
        cluster.wait_for_all()
        until(lambda: cluster.log.count("Now serving with paper") == 3)
        assert_watched(cluster, [camera_id])

        def recorded():
            """A camera changes over a moment after its worker, and says so until then."""
            reply = api.offer("Eileen Collins", camera_id=camera_id, seconds=1)
            return "The front end is being changed" not in reply.text and reply

        assert (reply := until(recorded)).status_code == 202, reply.text
        assert api.reached(reply.json(), "learned", "optimized")["accepted"] > 0
