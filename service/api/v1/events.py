import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import StreamingResponse

from facelearn.service.api.http.callers import all_keys
from facelearn.service.api.http.parameters import TheContext, TheScope
from facelearn.service.errors import Refusal
from facelearn.service.history.documents import document_of
from facelearn.service.store import events
from facelearn.service.store.database import OUTAGES
from facelearn.service.store.events import EventRow
from facelearn.service.store.wishes import OF_CAMERAS, OF_VISITS, USUAL, is_among

router = APIRouter(tags=["events"])

POLL_SECONDS, KEEP_ALIVE = 0.2, 10


@router.get("/v1/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
@all_keys
def stream_events(
    context: TheContext,
    scope: TheScope,
    request: Request,
    last_event_id: Annotated[
        int | None,
        Header(
            ge=0,
            description="Go on after the event with this id. With 0, the stream begins with all the events that are "
            "still kept.",
        ),
    ] = None,
    types: Annotated[
        str | None,
        Query(
            description="The types of event to send, with commas between them. By default they are `recognized`, "
            "`unknown`, `corrected` and `ended`."
        ),
    ] = None,
) -> StreamingResponse:
    """Streams the events that happen from now on, as server-sent events. An event's data is the recognition as it stood
    at that moment, with a `type`: `recognized`, `unknown`, `corrected` or `ended`. The types `no_face`,
    `camera_offline` and `camera_online` come only if you ask for them in `types`.
    """
    wanted = USUAL if types is None else types.split(",")
    if strange := set(wanted) - {*OF_VISITS, *OF_CAMERAS}:
        raise Refusal(f"types: {min(strange)[:64]!r} is none of {', '.join(OF_VISITS + OF_CAMERAS)}.")
    with context.database.read() as connection:
        start = events.place_of(connection, scope, last_event_id)

    def following(serial: int) -> tuple[list[EventRow], int] | None:
        """Returns the next events, and the serial up to which it has looked.

        It returns None once the reader's key is revoked.
        """
        if request.state.credential.caller(context.database, request.app.state.key) is None:
            return None
        with context.database.read() as connection:
            batch = events.after(connection, scope, serial)
            return batch, batch[-1].serial if batch else events.latest(connection)

    def message(event: EventRow) -> str:
        id = str(events.number_of(scope, event))
        return f"id: {id}\ndata: {document_of(event).model_copy(update={'event_id': id}).model_dump_json()}\n\n"

    async def lines() -> AsyncIterator[str]:
        # Each reader pulls from the store at its own pace, so a slow one has no queue that could hold anybody up.
        yield f"retry: 1000\nid: {start.number}\n\n"
        serial, spoke_at = start.serial, time.monotonic()
        with suppress(*OUTAGES):
            while not request.app.state.supervisor.stopping.is_set() and (news := await run_sync(following, serial)):
                batch, serial = news
                if batch or time.monotonic() - spoke_at > KEEP_ALIVE:
                    chosen = (e for e in batch if is_among(wanted, e.type, is_of_a_body=e.is_of_a_body))
                    yield "".join(map(message, chosen)) or ":\n\n"
                    spoke_at = time.monotonic()
                await asyncio.sleep(POLL_SECONDS * (len(batch) < events.BATCH))

    return StreamingResponse(lines(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
