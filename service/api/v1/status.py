"""How the workers are doing."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import all_keys
from facelearn.service.api.http.parameters import TheContext, TheScope
from facelearn.service.bus.messages import FACES
from facelearn.service.documents import Time
from facelearn.service.errors import Unavailable
from facelearn.service.history.diagnosis import Cause, diagnose
from facelearn.service.integrations.delivering import shown_address
from facelearn.service.store import cameras, enrollments, leases, marks, people, webhooks
from facelearn.service.store.enrollments import Status
from facelearn.service.store.webhooks import WebhookRow

router = APIRouter(tags=["status"])


class WorkerStatus(BaseModel):
    id: str
    kind: leases.Kind
    host: str
    pid: int
    heard_at: Time
    lag: float = Field(
        description="How many seconds the worker is behind. For a capture worker, this is the age of a frame once it "
        "is analysed. For a match worker, it is the age of a face once it is stored. For a learn worker, it is the "
        "age of the oldest enrollment that is not learned yet."
    )
    handled: int = Field(description="How many frames, messages or snapshots the worker has handled since it started.")
    cameras: list[str] = Field(description="The ids of the cameras that the worker watches.")
    leads: bool = Field(description="Whether this is the one learn worker that writes.")
    problems: list[str] = Field(
        description="What the worker cannot reach now, and its unexpected errors of the last minute."
    )


class Nameless(BaseModel):
    camera_id: str
    causes: list[Cause]
    detail: str


class ServiceStatus(BaseModel):
    workers: list[WorkerStatus] = Field(description="The workers that have been heard from within their lease.")
    cameras: dict[Literal["connecting", "online", "offline"], int]
    overloaded_cameras: list[str] = Field(
        description="The ids of the cameras that have dropped frames or faces in the last seconds."
    )
    nameless_cameras: list[Nameless] = Field(
        description="The cameras that log visits but name nobody, with the likely causes."
    )
    people: int
    enrollments_queued: int
    faces_waiting: int | None = Field(
        description="How many messages wait for the match workers. It is null while Redis is out of reach."
    )
    problems: list[str] = Field(description="Whatever is wrong, in words. The list is empty when all is well.")
    unknown_crop_days: float = Field(
        description="The most days for which a visit without a name keeps the crops of its face."
    )


@router.get("/v1/status")
@all_keys
def get_status(context: TheContext, scope: TheScope, request: Request) -> ServiceStatus:
    """Returns the state of the service: its workers, their lag, and whatever is wrong.

    A key with `camera_ids` is told of its own cameras and of outages, but not of the workers, queues or webhooks.
    """
    outage = request.app.state.supervisor.outage
    problems, faces_waiting = [f"Storage failed: {outage}."] if outage else [], None
    try:
        faces_waiting = context.bus.waiting(*FACES)
    except Unavailable as refusal:
        problems.append(refusal.detail)
    with context.database.read() as connection:
        living, leader = leases.living(connection), leases.leader(connection)
        every = cameras.every(connection, scope)
        count, queued = people.count(connection), len(enrollments.with_status(connection, Status.QUEUED))
        nameless = diagnose(connection, context, every)
        hooks = [] if scope.is_limited else webhooks.every(connection)
        problems += [_failing(webhook) for webhook in hooks if webhook.is_failing]
        if not context.model.is_built(connection):
            problems.append("Nobody can be named yet, since the gallery is being rebuilt. The cameras' faces wait.")
    healths = {camera.id: cameras.health(camera) for camera in every}
    overloaded = [id for id, health in healths.items() if health.overloaded]
    kinds = {worker.kind for worker in living}
    problems += [f"No {kind} worker is running." for kind in ("capture", "match", "learn") if kind not in kinds]
    if scope.is_limited:  # These serve every camera, and would tell what happens at the others.
        living, queued, faces_waiting = [], 0, None
    problems += dict.fromkeys(problem for worker in living for problem in worker.problems)
    if overloaded:
        problems.append(
            f"Cameras that are analysed at a lower rate, for lack of time: {len(overloaded)} of {len(every)}."
        )
    problems += [each.detail for each in nameless]
    return ServiceStatus(
        workers=[
            WorkerStatus(**vars(w), cameras=[c.id for c in every if c.worker_id == w.id], leads=w.id == leader)
            for w in living
        ],
        cameras={s: sum(h.status == s for h in healths.values()) for s in ("connecting", "online", "offline")},
        overloaded_cameras=overloaded,
        nameless_cameras=[Nameless(**vars(each)) for each in nameless],
        people=count,
        enrollments_queued=queued,
        faces_waiting=faces_waiting,
        problems=problems,
        unknown_crop_days=min(context.settings.unknown_crop_days, context.settings.history_days),
    )


def _failing(webhook: WebhookRow) -> str:
    title = f"“{webhook.name}”" if webhook.name else f"to {shown_address(webhook.url)}"
    return f"The webhook {title} {'is disabled' if webhook.disabled else 'keeps failing'}. {webhook.error}"


class Marks(BaseModel):
    """Values that are different after a change. They say nothing more than that something has changed."""

    gallery: int = Field(description="Changes when people, samples or corrections change.")
    events: int = Field(description="Changes when a visit begins, ends or gets another name.")
    audit: str = Field(description="Changes with each entry in the audit, which records what users do.")


@router.get("/v1/changes")
@all_keys
def get_changes(context: TheContext, scope: TheScope) -> Marks:
    """Returns three values that change whenever the gallery, the events or the audit do. The request is cheap, so a
    client can repeat it often to know when to read a list again.
    """
    with context.database.read() as connection:
        return Marks(**vars(marks.current(connection, scope)))
