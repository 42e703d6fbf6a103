"""The status in Prometheus's text format. It is read from the store, so any API process answers for all."""

from collections import Counter
from collections.abc import Iterable, Mapping

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest

from facelearn.service.api.http.callers import viewers
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.v1.status import get_status
from facelearn.service.store import cameras, webhooks
from facelearn.service.store.scopes import EVERY_CAMERA

router = APIRouter(tags=["status"])


class _Metrics(list[Metric]):
    def add(self, name: str, meaning: str, values: Iterable[tuple[Mapping[str, str], float]]) -> None:
        kind = "counter" if name.endswith("_total") else "gauge"
        self.append(Metric(f"facelearn_{name.removesuffix('_total')}", meaning, kind))
        for labels, value in values:
            self[-1].add_sample(f"facelearn_{name}", dict(labels), value)

    def collect(self) -> list[Metric]:
        return self


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
@viewers
def get_metrics(context: TheContext, request: Request) -> Response:
    """Returns the metrics of the whole service, in Prometheus's text format."""
    status, metrics = get_status(context, EVERY_CAMERA, request), _Metrics()
    with context.database.read() as connection:
        healths = [
            ({"camera": c.id, "name": c.name}, cameras.health(c)) for c in cameras.every(connection, EVERY_CAMERA)
        ]
        hooks = [({"webhook": hook.id, "name": hook.name or ""}, hook) for hook in webhooks.every(connection)]
    workers = [({"worker": w.id, "kind": w.kind, "host": w.host}, w) for w in status.workers]
    counts = Counter(dict.fromkeys(("api", "capture", "match", "learn"), 0))
    counts.update(worker.kind for worker in status.workers)
    kinds = [({"kind": kind}, count) for kind, count in counts.items()]
    metrics.add(
        "problems", "Things that /v1/status finds wrong.", [({}, len(status.problems) - len(status.nameless_cameras))]
    )
    metrics.add("people", "People enrolled.", [({}, status.people)])
    metrics.add("enrollments_queued", "Enrollments not learned yet.", [({}, status.enrollments_queued)])
    if status.faces_waiting is not None:
        metrics.add("faces_waiting", "Messages for the match workers.", [({}, status.faces_waiting)])
    metrics.add("workers", "Workers within their lease.", kinds)
    metrics.add("worker_lag_seconds", "How far a worker is behind.", [(at, w.lag) for at, w in workers])
    metrics.add("worker_handled_total", "Frames, messages or snapshots.", [(at, w.handled) for at, w in workers])
    metrics.add("camera_online", "1 or 0.", [(at, h.status == "online") for at, h in healths])
    metrics.add("camera_fps", "Frames analysed a second.", [(at, h.fps) for at, h in healths])
    metrics.add("camera_dropped_total", "Frames and faces passed over.", [(at, h.dropped) for at, h in healths])
    metrics.add("webhook_failing", "1 or 0.", [(at, hook.is_failing) for at, hook in hooks])
    metrics.add("webhook_waiting", "Events that it has yet to get.", [(at, hook.waiting) for at, hook in hooks])
    metrics.add("webhook_delivered_total", "Events that it has got.", [(at, hook.delivered) for at, hook in hooks])
    return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)
