"""What all of these routes share: both forms of each path, the key's header and the errors."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, Request
from fastapi.security import APIKeyHeader
from pydantic import BaseModel, Field

from facelearn.service.errors import Refusal


class CompreFaceError(BaseModel):
    message: str
    code: int = Field(description="CompreFace's number for the cause, or 0.")


class Router(APIRouter):
    """A router that serves each path with and without a closing slash. A redirect would lose some clients' uploads."""

    def __init__(self, prefix: str) -> None:
        super().__init__(
            prefix=f"/api/v1{prefix}",
            tags=["compreface"],
            dependencies=[Depends(APIKeyHeader(name="x-api-key", auto_error=False))],
            responses={
                "4XX": {"model": CompreFaceError, "description": "The key, the request or the photo is at fault."},
                503: {"model": CompreFaceError, "description": "The database or the learn worker is down."},
            },
        )

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().add_api_route(path, endpoint, **options)
        options["include_in_schema"] = False
        super().add_api_route(f"{path}/", endpoint, **options)


def confirm_everything(request: Request) -> None:
    """Refuses a request to delete everything if its path ends in a slash.

    A client that appends an empty name or id to the path must not delete the whole gallery.
    """
    if request.scope["path"].endswith("/"):
        raise Refusal("The name or id after the last slash is empty. To delete all, leave that slash out.")
