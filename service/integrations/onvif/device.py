"""Sends requests to one device, and finds the login that it wants.

The Core specification has HTTP Digest, and WS-UsernameToken for older devices. A request with no login shows which is
wanted. Neither sends the password itself.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

import httpx

from facelearn.service.errors import Refusal
from facelearn.service.integrations.onvif import soap
from facelearn.service.integrations.onvif.soap import SoapRequest

DEVICE = "http://www.onvif.org/ver10/device/wsdl"
DEVICE_PATH = "/onvif/device_service"
REQUEST_SECONDS = 8.0
MOST_BYTES = 16 * 2**20
SAME_TIME = timedelta(seconds=3)


class DeviceFault(Exception):
    """One request has failed, and another may work. The message says what the device did: "took no connection"."""


class NoConnection(DeviceFault):
    pass


@dataclass(frozen=True)
class _Reply:
    status: int
    body: Element | None = None
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    had_digest: bool = False

    @property
    def result(self) -> Element | None:
        return self.body if self.status == 200 and self.body is not None and self.body.tag != "Fault" else None

    @property
    def is_refusal(self) -> bool:
        words = " ".join(self.body.itertext()) if self.body is not None and self.body.tag == "Fault" else ""
        return self.status in (401, 403) or bool(re.search("authori[sz]|authentic|security", words, re.IGNORECASE))

    @property
    def cause(self) -> str:
        """Says what the device did in place of giving a result, in words for a DeviceFault.

        Of the device's own words, only a fault's code is kept, since the rest might quote a password.
        """
        if self.is_refusal:
            return "denies this user access"
        codes = [] if self.body is None else [soap.text_at(value, ".") for value in self.body.iter("Value")]
        if codes and (code := re.fullmatch(r"(?:[\w-]+:)?(\w{1,40})", codes[-1])):
            return f"answered with the fault {code[1]}"
        return f"answered with HTTP {self.status} and no result" if self.status else "broke off its answer"


class OnvifDevice:
    """A camera or recorder that is asked over ONVIF.

    Every request goes to the host and port that were given, whatever addresses the device names.
    """

    def __init__(self, http: httpx.AsyncClient, host: str, port: int, username: str, password: str) -> None:
        self.host = host
        self.port = port
        self._http = http
        self._authority = f"[{host}]" if ":" in host else host
        self._username = username
        self._password = password
        self._digest = httpx.DigestAuth(username, password) if username else None
        self._offset: timedelta | None = None  # Of the device's clock, once requests carry a token.
        self._offsets: list[timedelta] | None = None  # Those with which no token has been refused yet.
        self._token_refusal: _Reply | None = None
        self._is_clock_known = False
        self._is_logged_in = False

    async def call(self, request: SoapRequest) -> Element:
        """Sends a request, logging in if need be, and returns its result.

        A wrong login raises `Refusal`, so that the login is not tried again.
        """
        reply = await self._send(request, self._digest, self._offset)
        lacks_token = reply.is_refusal and reply.status != 401 and self._offset is None
        if lacks_token or not self._is_logged_in:
            reply = await self._log_in(request, reply)
        if reply.result is None:
            raise DeviceFault(reply.cause)
        return reply.result

    def stream_address(self, uri: str) -> str:
        """Returns a stream's URI without a login, and with the host that was asked.

        The host is replaced because a device behind a router names its inner address.
        """
        with suppress(ValueError):
            parts = urlsplit(uri.replace(f":{self._password}@", "@"))
            if parts.scheme and parts.netloc:
                return parts._replace(netloc=self._authority + (f":{parts.port}" if parts.port else "")).geturl()
        raise DeviceFault("gave no valid address")

    async def _log_in(self, request: SoapRequest, first: _Reply) -> _Reply:
        """Returns the `first` reply if it has a result, and otherwise sends the request again with a token.

        A token is tried after any failure, because not every device says that a login is what the request lacks.
        """
        if first.result is not None:
            self._is_logged_in = first.had_digest
            return first
        is_digest_refused = first.had_digest and first.status == 401
        # A device that has taken the digest may want a token as well.
        digest = self._digest if first.had_digest and not is_digest_refused else None
        if self._offsets is None:
            self._offsets = await self._clock_offsets(digest) if self._username else []
        while self._offsets:
            reply = await self._send(request, digest, self._offsets[0])
            # After a refused digest, only a result shows that the password is right.
            if reply.result is not None or not (reply.is_refusal or is_digest_refused):
                if first.is_refusal and reply.result is not None:
                    self._digest, self._offset, self._is_logged_in = digest, self._offsets[0], True
                return reply
            del self._offsets[0]
            self._token_refusal = reply
        if first.is_refusal and not self._is_logged_in:
            raise Refusal(self._why_refused(first))
        return self._token_refusal or first

    async def _clock_offsets(self, digest: httpx.DigestAuth | None) -> list[timedelta]:
        """Returns the amounts by which the device's clock may be ahead of ours, likeliest first.

        A device refuses a token that is not of its own time.
        """
        request = SoapRequest(DEVICE, DEVICE_PATH, "GetSystemDateAndTime")
        try:
            reply = await self._send(request, digest, None)
            if reply.is_refusal:
                reply = await self._send(request, digest, timedelta())
        except DeviceFault:
            return [timedelta()]
        if reply.result is not None and (stated := _stated_time(reply.result)):
            self._is_clock_known = True
            return [stated - datetime.now(UTC)]
        offsets = [] if reply.is_refusal else [timedelta()]
        with suppress(ValueError):  # This header comes last, since a device may put its local time into it.
            offset = parsedate_to_datetime(reply.headers.get("date", "")).replace(tzinfo=UTC) - datetime.now(UTC)
            if abs(offset) > SAME_TIME:
                offsets.append(offset)
        return offsets

    def _why_refused(self, reply: _Reply) -> str:
        if not self._username:
            return "The camera refused the login, since it wants a username and a password."
        words = "The camera refused the login. Some cameras keep separate users for ONVIF."
        if reply.had_digest:
            return words
        if reply.headers.get("www-authenticate", "").lower().startswith("basic"):
            return f"{words} It asks for a Basic login, which would send the password in clear: set it to Digest."
        return words if self._is_clock_known else f"{words} It does not tell its time, so check its clock too."

    async def _send(self, request: SoapRequest, digest: httpx.DigestAuth | None, offset: timedelta | None) -> _Reply:
        """Sends one request: with a token if there is an `offset`, and with a digest if the device asks for one."""
        token = ""
        if offset is not None:
            token = soap.username_token(self._username, self._password, datetime.now(UTC) + offset)
        url = f"http://{self._authority}:{self.port}{request.path}"
        headers = {"Content-Type": request.content_type}
        try:
            async with (
                asyncio.timeout(REQUEST_SECONDS),
                self._http.stream("POST", url, content=request.envelope(token), headers=headers, auth=digest) as reply,
            ):
                content = bytearray()
                async for part in reply.aiter_bytes():
                    content += part
                    if len(content) > MOST_BYTES:
                        raise DeviceFault("its answer is too long")
        except TimeoutError:
            raise DeviceFault("did not answer in time") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError):
            raise NoConnection("took no connection") from None
        except httpx.HTTPError:
            return _Reply(0)
        except (KeyError, NotImplementedError, ValueError):  # So httpx says that it cannot make this digest.
            return _Reply(401)
        had_digest = "authorization" in reply.request.headers
        return _Reply(reply.status_code, soap.body_of(bytes(content)), reply.headers, had_digest)


def _stated_time(result: Element) -> datetime | None:
    paths = "Date/Year", "Date/Month", "Date/Day", "Time/Hour", "Time/Minute", "Time/Second"
    try:
        year, month, day, hour, minute, second = (int(soap.text_at(result, f"*/UTCDateTime/{path}")) for path in paths)
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
