from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins, all_keys, anybody
from facelearn.service.api.http.parameters import TheContext
from facelearn.service.api.http.problems import documented
from facelearn.service.bus.messages import FACES
from facelearn.service.documents import Time
from facelearn.service.errors import Refusal, Unavailable
from facelearn.service.gallery.self_update import is_on
from facelearn.service.learners import LEARNERS
from facelearn.service.learning.switching import Stage
from facelearn.service.model.snapshot import ModelSnapshot
from facelearn.service.settings import FrontEndName
from facelearn.service.store import audit, choices, samples, snapshots, updates

open_router = APIRouter(tags=["status"])
router = APIRouter(tags=["status"])


class Health(BaseModel):
    status: str


class Member(BaseModel):
    """One fuzzy ARTMAP network of the serving ensemble."""

    alpha: float
    beta: float
    epsilon: float
    rho: float
    nodes: int = Field(description="Its size.")
    error: float | None = Field(
        description="Its misses on the fitness set, hard probes included, while 5% of strangers get through. Null "
        "until the swarm has chosen it."
    )


class LearnerPart(BaseModel, extra="allow"):
    """One of the two parts of `isvm-learnpp`, with its settings."""

    kind: str = Field(description="`isvm` or `learnpp`.")
    nodes: int = Field(description="Support vectors, or hidden units.")
    error: float | None = Field(description="On held-out samples; null while there have been none.")


class Archived(BaseModel):
    nodes: int
    error: float
    chosen: bool = Field(description="Whether the swarm's ensemble has it.")


class Update(BaseModel):
    """One run of the swarm, and the ensemble that it proposed."""

    created_at: Time
    people: int
    samples: int
    nodes: int
    error: float = Field(description="Its members' mean, on the fitness set. That grows harder with more people.")
    took_over: bool


class SwitchProgress(BaseModel):
    front_end: str = Field(description="The one that was asked for.")
    status: Stage = Field(description="`loading` includes any download. After `failed`, all is as it was.")
    done: int = Field(description="Samples that it has read.")
    total: int
    error: str | None


class ModelChange(BaseModel, extra="forbid"):
    front_end: FrontEndName | None = None
    learning_paused: bool | None = None


class Model(BaseModel):
    front_end: str = Field(description="During a switch, the one before it.")
    switch: SwitchProgress | None = Field(description="A change of front end that is under way, or has failed.")
    learner: str
    version: int = Field(description="Rises with every snapshot.")
    strictness: float
    self_update: bool = Field(description="Whether it is set to learn from visits by itself.")
    learning_paused: bool = Field(description="Whether a user has paused that.")
    unusable_samples: int = Field(description="Kept from another front end; `/v1/people` shows whose.")
    nodes: int
    members: list[Member | LearnerPart]
    archive: list[Archived] = Field(description="The networks that the latest update chose from.")
    updates: list[Update] = Field(description="The latest hundred, oldest first.")


@open_router.get("/healthz")
@anybody
async def check_alive() -> Health:
    """Answers whenever the service runs."""
    return Health(status="alive")


@open_router.get("/readyz", responses=documented({503: "Not yet; `detail` says what it waits for."}))
@anybody
def check_ready(context: TheContext, request: Request) -> Health:
    """Answers 200 when the service can enroll and recognize, even with nobody enrolled."""
    if not context.kernels_ready.is_set():
        raise Unavailable(
            "The gallery and the learner's kernels are loading. The first start compiles those, which takes longer."
        )
    with context.database.read() as connection:
        context.model.current(connection)
    if outage := request.app.state.supervisor.outage:
        raise Unavailable(f"Storage failed: {outage}.")
    context.bus.waiting(*FACES)
    return Health(status="ready")


@router.get("/v1/model", responses=documented({503: "The gallery is being rebuilt."}))
@all_keys
def get_model(context: TheContext, request: Request) -> Model:
    """The front end, any switch to another, and the ensemble."""
    with context.database.read() as connection:
        switch = request.app.state.supervisor.switchboard.progress(context, connection)
        try:
            edition = context.model.current(connection)
            ensemble, version = edition.ensemble, edition.version
        except Unavailable:
            if switch is None:
                raise
            ensemble, version = ModelSnapshot.empty(connection).ensemble, snapshots.version(connection, "serving")
        learner, is_paused = snapshots.learner(connection), choices.is_learning_paused(connection)
        history = updates.every(connection, context.front_end.space.id) if LEARNERS[learner].has_swarm else []
        unusable = samples.count_unusable(connection, context.front_end.space.id)
    members = [(LearnerPart if "kind" in member else Member)(**member) for member in ensemble.describe()]
    return Model(
        front_end=context.front_end.name,
        switch=switch and SwitchProgress(**vars(switch)),
        learner=learner,
        version=version,
        strictness=context.settings.strictness,
        self_update=is_on(context),
        learning_paused=is_paused,
        unusable_samples=unusable,
        nodes=ensemble.n_nodes,
        members=members,
        archive=history[-1].archive if history else [],
        updates=[Update(**vars(row)) for row in history],
    )


@router.patch("/v1/model", status_code=202, responses=documented({409: "Another front end is still loading."}))
@admins
def change_model(context: TheContext, request: Request, change: ModelChange) -> Model:
    """Switches the front end, keeping everybody; `switch` shows the progress. Or pauses learning from use."""
    if change.front_end is None and change.learning_paused is None:
        raise Refusal("Give front_end or learning_paused.")
    if change.front_end:
        request.app.state.supervisor.switchboard.begin(change.front_end)
    with context.database.write() as connection:
        if change.learning_paused is not None:
            choices.pause_learning(connection, change.learning_paused)
        audit.note(connection, "model.change")
    return get_model(context, request)
