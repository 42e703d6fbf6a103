"""What several routes take: the context, paging, times and uploads."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, BinaryIO, cast
from zoneinfo import ZoneInfo

from fastapi import Depends, Query, Request
from starlette import formparsers
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from facelearn.pipeline.faces import Box
from facelearn.service.api.http.spooling import Spool
from facelearn.service.api.http.workshop import Workshop
from facelearn.service.context import Context
from facelearn.service.errors import Refusal, TooLarge
from facelearn.service.store.pages import Paging
from facelearn.service.store.scopes import CameraScope

formparsers.MultiPartParser.spool_max_size = 128_000  # Or one request of 500 photos could hold 500 MB in memory.
vars(formparsers)["SpooledTemporaryFile"] = Spool  # Starlette has no option for the kind of file.


async def _workshop(request: Request) -> Workshop:
    workshop: Workshop = request.app.state.workshop
    return workshop


async def _context(request: Request) -> Context:
    context: Context = request.app.state.supervisor.context
    return context


async def scope_of(request: Request) -> CameraScope:
    scope: CameraScope = request.state.caller.scope
    return scope


TheScope = Annotated[CameraScope, Depends(scope_of)]
"""The cameras that the caller's key may use.

A route that takes this parameter is open to keys with `camera_ids`. So the route must keep within the scope in all that
it reads or changes.
"""
TheWorkshop = Annotated[Workshop, Depends(_workshop)]
TheContext = Annotated[Context, Depends(_context)]


class Pager:
    def __init__(self, default: int) -> None:
        self._default = default

    async def __call__(
        self,
        context: TheContext,
        limit: Annotated[
            int | None,
            Query(
                ge=1,
                description="How many items a page holds. The most that you may ask for is `--max-page-size`, which "
                "is 1,000 by default.",
            ),
        ] = None,
        cursor: Annotated[str | None, Query(description="The `next_cursor` of the page before.")] = None,
    ) -> Paging:
        most = context.settings.max_page_size
        if limit is not None and limit > most:
            raise Refusal(f"The limit for a page is {most} items.")
        return Paging(limit or min(self._default, most), cursor)


ShortPages = Annotated[Paging, Depends(Pager(100))]
LongPages = Annotated[Paging, Depends(Pager(1000))]


def parse_time(name: str, text: str | None, zone: tzinfo = UTC) -> float | None:
    """Reads a parameter's ISO 8601 time as seconds since the epoch. A time with no offset is read in `zone`."""
    if text is None:
        return None
    # In a query string a bare + arrives as a space.
    restored = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$", r"\1+\2", text.strip().upper())
    try:
        moment = datetime.fromisoformat(restored)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        raise Refusal(f"{name}: {text[:64]!r} is not a time such as 2026-01-05T08:00:00+01:00.") from None


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Refusal(f"tz: {name[:64]!r} is not a time zone such as Europe/Oslo.") from None


def parse_box(text: Any) -> Box:
    """Reads a box from `x,y,width,height` or from JSON. Raises ValueError if the text is no valid box."""
    try:
        value = json.loads(text if text.lstrip().startswith(("{", "[")) else f"[{text}]")
        numbers = [value[key] for key in ("x", "y", "width", "height")] if isinstance(value, dict) else value
        box = Box(*(round(number) for number in numbers))
    except (AttributeError, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ValueError("Give four numbers of pixels, as x,y,width,height") from None
    if not 0 < box.width < 1e6 or not 0 < box.height < 1e6:
        raise ValueError("The width and height must be positive numbers of pixels")
    return box


def is_json(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("application/json")


def the_photo(form: FormData) -> BinaryIO:
    if len(files := form.getlist("file")) != 1 or not isinstance(files[0], UploadFile):
        raise Refusal("Send one photo as the multipart field `file`, as in curl -F file=@photo.jpg.")
    return files[0].file


@asynccontextmanager
async def read_form(request: Request, context: Context) -> AsyncIterator[FormData]:
    most = context.settings.max_request_files
    try:
        form = await request.form(max_files=most)
    except HTTPException as error:
        if error.detail.startswith("Too many files"):
            raise TooLarge(f"The limit for a request is {most} files.") from None
        raise
    try:
        yield form
    finally:
        await form.close()


@asynccontextmanager
async def read_body(request: Request) -> AsyncIterator[BinaryIO]:
    """Gives a request's body as a temporary file, since the body may be too large to wait in memory."""
    with Spool() as file:
        async for piece in request.stream():
            file.write(piece)
        yield cast(BinaryIO, file)
