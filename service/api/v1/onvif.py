from importlib.util import find_spec

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelearn.service.api.http.callers import admins
from facelearn.service.api.v1.cameras import Password, Text
from facelearn.service.errors import Refusal
from facelearn.service.integrations.onvif.found import FoundStreams

router = APIRouter(tags=["cameras"])


class OnvifHost(BaseModel, extra="forbid"):
    host: str = Field(
        pattern=r"^([A-Za-z0-9_.-]{1,253}|[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*)$", examples=["camera.example"]
    )
    port: int = Field(80, ge=1, le=65535)
    username: Text | None = None
    password: Password | None = None
    channel: int | None = Field(
        None,
        ge=1,
        description="Which of a recorder's channels to use. By default, it is the channel with the largest stream.",
    )


@router.post("/v1/onvif")
@admins
async def find_streams(at: OnvifHost) -> FoundStreams:
    """Asks one camera or recorder over ONVIF for the addresses of its streams. Nothing is stored."""
    if find_spec("lxml") is None:
        raise Refusal("ONVIF needs an extra where the service runs: pip install 'facelearn[onvif]'.")
    from facelearn.service.integrations.onvif import finding

    return await finding.find_streams(at.host, at.port, at.username or "", at.password or "", at.channel)
