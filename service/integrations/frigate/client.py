"""Frigate's HTTP API, and the login that it wants."""

from time import monotonic
from typing import Any
from urllib.parse import quote

import httpx

from facelearn.pipeline.causes import cause_in_words
from facelearn.service.errors import Unavailable

TIMEOUT = 5.0
LONGEST_LABEL = 100
FIRST_PAUSE, LONGEST_PAUSE = 60.0, 900.0
"""The first and the longest pause after a failure, in seconds.

Frigate's manual suggests a limit of 5 logins a minute and 20 an hour, which we share with every client at our address.
"""
LONGEST_RETRY_AFTER = 86400.0

REFUSED = "Frigate refuses the login in --frigate-url."
NOT_AN_ADMIN = "Frigate wants the login of one of its admins in --frigate-url."
TOO_MANY_LOGINS = "Frigate refuses the login in --frigate-url, after too many attempts from this address."
TOO_MANY_REQUESTS = "Frigate answered 429, too many requests."
DENIALS = (401, 403)


class _Backoff:
    """A pause after a failure, which doubles with each failure in a row."""

    def __init__(self) -> None:
        self._seconds = FIRST_PAUSE
        self._until = 0.0
        self._cause = ""

    def check(self) -> None:
        """Raises the latest failure again while its pause lasts."""
        if monotonic() < self._until:
            raise Unavailable(self._cause)

    def begin(self, cause: str, at_least: float) -> None:
        self._until = monotonic() + max(self._seconds, at_least)
        self._cause = cause
        self._seconds = min(2 * self._seconds, LONGEST_PAUSE)

    def reset(self) -> None:
        self._seconds = FIRST_PAUSE


class Frigate:
    """A client of Frigate's HTTP API. Its methods raise Unavailable, in words that never quote the URL."""

    def __init__(self, url: str, *, verify_tls: bool) -> None:
        given = httpx.URL(url)
        self._login = {"user": given.username, "password": given.password} if given.username else None
        self._http = httpx.Client(
            base_url=given.copy_with(userinfo=b""), timeout=TIMEOUT, verify=verify_tls, trust_env=False
        )
        self._logins = _Backoff()
        self._requests = _Backoff()

    def picture(self, event_id: str, file: str, **query: int) -> httpx.Response | None:
        """Fetches one of an event's pictures. None if Frigate does not have it, or not yet."""
        return self._call("GET", f"api/events/{quote(event_id)}/{file}", params=query)

    def label(self, event_id: str, name: str, score: float) -> bool:
        """Writes an event's sub-label. False if Frigate does not know the event, or not yet."""
        body = {"subLabel": name[:LONGEST_LABEL], "subLabelScore": round(score, 3)}
        return self._call("POST", f"api/events/{quote(event_id)}/sub_label", json=body) is not None

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: str, **request: Any) -> httpx.Response | None:
        self._requests.check()
        reply = self._send(method, path, **request)
        # A token keeps the role that it was issued with, so a new one may also mend a 403.
        if reply.status_code in DENIALS and self._login:
            self._log_in()
            reply = self._send(method, path, **request)
            if reply.status_code in DENIALS:
                self._logins.begin(NOT_AN_ADMIN, 0)
            else:
                self._logins.reset()
        if reply.status_code in DENIALS:
            raise Unavailable(NOT_AN_ADMIN)
        if reply.status_code == 429:
            self._requests.begin(TOO_MANY_REQUESTS, _retry_after(reply))
            raise Unavailable(TOO_MANY_REQUESTS)
        self._requests.reset()
        if not reply.is_success and reply.status_code != 404:
            raise Unavailable(f"Frigate answered {reply.status_code}.")
        return reply if reply.is_success else None

    def _log_in(self) -> None:
        """Gets a new token, unless a login has failed lately."""
        self._logins.check()
        try:
            reply = self._send("POST", "api/login", json=self._login)
        except Unavailable as outage:  # Frigate may have counted the attempt all the same.
            self._logins.begin(outage.detail, 0)
            raise
        if not reply.is_success:
            cause = _why_no_login(reply)
            self._logins.begin(cause, _retry_after(reply))
            raise Unavailable(cause)
        # The cookie that it sets holds the token, and may be marked as for HTTPS alone.
        self._http.headers["Authorization"] = f"Bearer {next(iter(reply.cookies.values()), 'none')}"

    def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            raise Unavailable(f"Frigate cannot be reached: {cause_in_words(error)}.") from None


def _why_no_login(reply: httpx.Response) -> str:
    if reply.status_code == 429:
        return TOO_MANY_LOGINS
    return f"Frigate answered the login with {reply.status_code}." if reply.is_server_error else REFUSED


def _retry_after(reply: httpx.Response) -> float:
    """The seconds that a reply asks us to wait. Frigate itself names none, but a proxy in front of it may."""
    seconds = reply.headers.get("retry-after", "")
    return min(float(seconds), LONGEST_RETRY_AFTER) if seconds.isdecimal() else 0
