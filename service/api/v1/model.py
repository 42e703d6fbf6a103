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
    nodes: int = Field(description="The network's size, in nodes.")
    error: float | None = Field(
        description="The share of the fitness set that the network misses, hard probes included, while 5% of "
        "strangers get through. It is null until the swarm has chosen the network."
    )


class LearnerPart(BaseModel, extra="allow"):
    """One of the two parts of `isvm-learnpp`, with its settings."""

    kind: str = Field(description="Which part this is: `isvm` or `learnpp`.")
    nodes: int = Field(description="The part's size: its support vectors, or its hidden units.")
    error: float | None = Field(
        description="The part's error on held-out samples. It is null while there have been no such samples."
    )


class Archived(BaseModel):
    nodes: int
    error: float
    chosen: bool = Field(description="Whether this network is in the swarm's ensemble.")


class Update(BaseModel):
    """One run of the swarm, and the ensemble that it proposed."""

    created_at: Time
    people: int
    samples: int
    nodes: int
    error: float = Field(
        description="The mean error of the ensemble's members on the fitness set. That set grows harder with more "
        "people."
    )
    took_over: bool


class SwitchProgress(BaseModel):
    front_end: str = Field(description="The front end that was asked for.")
    status: Stage = Field(
        description="How far the switch has come. `loading` includes any download. After `failed`, everything is as "
        "it was before."
    )
    done: int = Field(description="How many samples the new front end has read.")
    total: int
    error: str | None


class ModelChange(BaseModel, extra="forbid"):
    front_end: FrontEndName | None = None
    learning_paused: bool | None = None


class Model(BaseModel):
    front_end: str = Field(description="The front end in use. During a switch, this is still the old one.")
    switch: SwitchProgress | None = Field(description="A change of front end that is under way, or has failed.")
    learner: str
    version: int = Field(description="A number that rises with every snapshot of the learner.")
    strictness: float
    self_update: bool = Field(description="Whether the service is set to learn from visits by itself.")
    learning_paused: bool = Field(description="Whether a user has paused the learning from visits.")
    unusable_samples: int = Field(
        description="How many samples were kept from another front end, and cannot be used by this one. `/v1/people` "
        "shows whose they are."
    )
    nodes: int
    members: list[Member | LearnerPart]
    archive: list[Archived] = Field(description="The networks that the latest update chose from.")
    updates: list[Update] = Field(description="The latest hundred runs of the swarm, oldest first.")


@open_router.get("/healthz")
@anybody
async def check_alive() -> Health:
    """Tells whether the service is alive. It answers 200 whenever the service runs."""
    return Health(status="alive")


@open_router.get(
    "/readyz", responses=documented({503: "The service is not ready yet, and `detail` says what it waits for."})
)
@anybody
def check_ready(context: TheContext, request: Request) -> Health:
    """Tells whether the service is ready. It answers 200 when the service can enroll and recognize, even with nobody
    enrolled.
    """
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
    """Returns the front end in use, any switch to another front end, and the learner's ensemble."""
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
    """Switches to another front end, or pauses or resumes the learning from visits. A switch keeps everybody who is
    enrolled, and `switch` shows its progress.
    """
    if change.front_end is None and change.learning_paused is None:
        raise Refusal("Give front_end or learning_paused.")
    if change.front_end:
        request.app.state.supervisor.switchboard.begin(change.front_end)
    with context.database.write() as connection:
        if change.learning_paused is not None:
            choices.pause_learning(connection, change.learning_paused)
        audit.note(connection, "model.change")
    return get_model(context, request)
