"""Frigate's HTTP API, and its messages about tracked people."""

from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from facelearn.pipeline.faces import Box
from facelearn.service.errors import Unavailable

TIMEOUT = 5.0
LONGEST_LABEL = 100


class FrigateSnapshot(BaseModel):
    frame_time: float
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class TrackedObject(BaseModel):
    id: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    camera: str = Field(pattern=r"^[\w.-]{1,100}$")
    label: str
    false_positive: bool = False
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    snapshot: FrigateSnapshot | None = None
    end_time: float | None = None
    """It is set in an event's last message."""
    snapshot_time: float = 0
    """Older releases give this in place of `snapshot`."""

    @property
    def taken_at(self) -> float:
        return self.snapshot.frame_time if self.snapshot else self.snapshot_time

    @property
    def place(self) -> Box:
        """In the snapshot."""
        left, top, right, bottom = map(round, self.snapshot.box if self.snapshot else self.box)
        return Box(left, top, right - left, bottom - top)


class FrigateEvent(BaseModel):
    after: TrackedObject


def person_in(payload: bytes) -> TrackedObject | None:
    """Of a message on `frigate/events`."""
    try:
        tracked = FrigateEvent.model_validate_json(payload).after
    except ValidationError:
        return None
    return tracked if tracked.label == "person" and not tracked.false_positive else None


class Frigate:
    """Its methods raise Unavailable, in words that never quote the URL."""

    def __init__(self, url: str, *, verify_tls: bool) -> None:
        given = httpx.URL(url)
        self._login = {"user": given.username, "password": given.password} if given.username else None
        self._http = httpx.Client(
            base_url=given.copy_with(userinfo=b""), timeout=TIMEOUT, verify=verify_tls, trust_env=False
        )

    def snapshot(self, event_id: str) -> bytes | None:
        """The whole frame, with nothing drawn on it. None if it has none."""
        plain = {"bbox": 0, "timestamp": 0, "crop": 0, "quality": 95}
        return self._call("GET", f"api/events/{quote(event_id)}/snapshot.jpg", params=plain)

    def label(self, event_id: str, name: str, score: float) -> bool:
        """False if it does not know the event, or not yet."""
        body = {"subLabel": name[:LONGEST_LABEL], "subLabelScore": round(score, 3)}
        return self._call("POST", f"api/events/{quote(event_id)}/sub_label", json=body) is not None

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: str, **request: Any) -> bytes | None:
        try:
            if (reply := self._http.request(method, path, **request)).status_code == 401 and self._login:
                signed_in = self._http.post("api/login", json=self._login)
                if not signed_in.is_success:
                    raise Unavailable("Frigate refuses the login in --frigate-url.")
                # The cookie that it sets holds the token, and may be marked as for HTTPS alone.
                self._http.headers["Authorization"] = f"Bearer {next(iter(signed_in.cookies.values()), '')}"
                reply = self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            raise Unavailable(f"Frigate cannot be reached: {error or type(error).__name__}.") from None
        if reply.status_code in (401, 403):
            raise Unavailable("Frigate wants the login of one of its admins in --frigate-url.")
        if not reply.is_success and reply.status_code != 404:
            raise Unavailable(f"Frigate answered {reply.status_code}.")
        return reply.content if reply.is_success else None
