"""Opens the store and the bus, and loads the stored choice of front end and learner."""

import tempfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from facelearn.pipeline.frontends.protocols import FrontEnd
from facelearn.pipeline.frontends.table import DEFAULT, FRONT_ENDS, RECOMMENDED
from facelearn.service.app.model_files import open_body_detector, open_front_end
from facelearn.service.app.storage import open_database
from facelearn.service.bus.channels import Bus, LocalBus
from facelearn.service.context import Context
from facelearn.service.errors import Refusal
from facelearn.service.ids import new_id
from facelearn.service.model.current import CurrentModel
from facelearn.service.settings import Settings
from facelearn.service.store import choices, leases, sessions
from facelearn.service.store.choices import Choice
from facelearn.service.store.database import Database, known_formats


def open_context(settings: Settings, bus: Bus | None = None, *, may_upgrade: bool = True) -> Context:
    """Opens the store and the bus, loads the front end, and returns the context that holds them.

    An option that names a front end or a learner changes the stored choice, once the new choice is known to load.
    Without such an option, the stored choice stays.
    """
    with ExitStack() as opened:
        bus = bus or _open_bus(settings)
        opened.callback(bus.close)
        database = open_database(settings)
        opened.callback(database.close)
        if not may_upgrade and database.known_format() != max(known_formats()):
            raise Refusal("facelearn has been upgraded while it was running. Restart it.")
        database.upgrade()
        _begin_writing(database, settings)
        with database.read() as connection:
            stored = choices.get(connection)
        choice = _chosen(stored, settings)
        front_end = None
        if settings.projection:  # So that an error names the user's file.
            front_end = open_front_end(choice.front_end, settings.projection, settings, settings.embedder)
        context = context_for(choice, settings, database, bus, front_end)
        if choice != stored:
            with database.write() as connection:
                choices.put(connection, choice)
        opened.pop_all()
    return context


def _begin_writing(database: Database, settings: Settings) -> None:
    """Make the first writes, so that a store which takes none is refused with its cause."""
    with database.refusing("write to"):
        with database.write() as connection:
            trial = new_id()
            leases.renew(connection, trial, "api", leases.Progress())
            leases.release(connection, trial)
        sessions.store_ends(database, settings.data_dir)


def _chosen(stored: Choice, settings: Settings) -> Choice:
    learner = settings.learner or stored.learner
    if not (settings.front_end or settings.projection or settings.embedder):
        return stored._replace(learner=learner)
    # The stored front end may have been switched since these options were first given.
    projected = stored.front_end if (kind := FRONT_ENDS.get(stored.front_end)) and kind.takes_projection else DEFAULT
    return Choice(
        settings.front_end or (RECOMMENDED if settings.embedder else projected),
        settings.projection.read_bytes() if settings.projection else None,
        learner,
        str(settings.embedder.absolute()) if settings.embedder else None,
    )


def context_for(
    choice: Choice, settings: Settings, database: Database, bus: Bus, front_end: FrontEnd | None = None
) -> Context:
    with ExitStack() as held:
        projection = None
        if choice.projection is not None:
            projection = Path(held.enter_context(tempfile.TemporaryDirectory()), "projection.npz")
            projection.write_bytes(choice.projection)
        embedder = Path(choice.embedder) if choice.embedder else None
        front_end = front_end or open_front_end(choice.front_end, projection, settings, embedder)
    model, bodies = CurrentModel(front_end.space, settings.strictness), cache(partial(open_body_detector, settings))
    return Context(settings, database, bus, choice, front_end, model, bodies)


def _open_bus(settings: Settings) -> Bus:
    if settings.redis_url is None:
        return LocalBus()
    from facelearn.service.bus.redis_streams import RedisBus

    return RedisBus(settings.redis_url.get_secret_value())
