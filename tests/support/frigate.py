"""A stand-in for Frigate 0.16, 0.17 or 0.18: its login, its pictures of an event, and its messages about one."""

import json
import time
from dataclasses import dataclass
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np

from tests.support.pictures import saved
from tests.support.stand_ins import StandIn

VERSIONS = ("0.16", "0.17", "0.18")
LOGIN_LIMITS = {1: 1, 60: 5, 3600: 20}
"""Logins by the seconds in which they are allowed, as Frigate's manual suggests. Those that succeed count too."""
TOKEN_SECONDS = 86400
BLUE = (180, 119, 31)
NOT_FOUND = 404, b'{"success": false}', {}


@dataclass
class Tracked:
    camera: str
    label: str
    frame: np.ndarray
    """The best one so far."""
    box: list[int]
    frame_time: float
    end_time: float | None = None
    is_stored: bool = False
    """Whether the database has the end. The last message goes out before it does."""


class FrigateStandIn(StandIn):
    """`settings` are a camera's `snapshots` settings, with `bbox` for `bounding_box`."""

    def __init__(self, version="0.18", *, clock=time.monotonic, **settings):
        super().__init__()
        assert version in VERSIONS
        self.version, self._clock = version, clock
        self.settings = {"bbox": 1, "timestamp": 0, "crop": 0, "height": 0, "quality": 70, "clean_copy": 1, **settings}
        self.password, self.role = "p@ss", "admin"
        self.events, self.labels = {}, {}
        self.served = []
        """The event of each snapshot.jpg, noted once the frame is chosen, so that a test may then replace it."""
        self.logins = []
        """The time and the status of each."""
        self._tokens, self._frames = {}, count(1)

    def url_with(self, password="p%40ss"):
        return self.url.replace("://", f"://admin:{password}@")

    def see(self, id, frame, box, *, camera="porch", label="person"):
        """Takes a frame as the event's best. The API shows it at once, and a message may be seconds away."""
        self.events[id] = Tracked(camera, label, frame, box, 1_700_000_000.123456 + next(self._frames) / 5)
        return self.message(id)

    def end(self, id, *, is_stored=True):
        event = self.events[id]
        event.end_time, event.is_stored = event.frame_time + 9, is_stored
        return self.message(id)

    def message(self, id):
        """For `frigate/events`. Its own `box` is where the person is by now."""
        event = self.events[id]
        after = {
            "id": id,
            "camera": event.camera,
            "label": event.label,
            "sub_label": None,
            "false_positive": False,
            "frame_time": event.frame_time + 1,
            "end_time": event.end_time,
            "box": [0, 0, 9, 9],
            "snapshot": {"frame_time": event.frame_time, "box": event.box, "score": 0.8},
        }
        return json.dumps({"type": "end" if event.end_time else "update", "before": after, "after": after})

    def asked_for(self, part):
        """The number of requests with a token, and with this in their path."""
        return sum(part in path and "Authorization" in headers for path, headers, _ in self.requests)

    def answer(self, path, headers, body):
        if path == "/api/login":
            reply = self._log_in(json.loads(body))
            self.logins.append((self._clock(), reply[0]))
            return reply
        role, expiry = self._tokens.get(headers.get("Authorization", "").removeprefix("Bearer "), (None, 0))
        if expiry <= self._clock():
            return 401, b"", {"Location": "/login"}
        url = urlsplit(path)
        match url.path.split("/")[2:]:
            case ["events", id, "sub_label"]:
                return self._label(id, json.loads(body)) if role == "admin" else (403, b"", {})
            case ["events", id, "snapshot.jpg"] if id in self.events:
                reply = self._snapshot(self.events[id], {name: int(value) for name, value in parse_qsl(url.query)})
                self.served.append(id)
                return reply
            case ["events", id, file] if id in self.events:
                return self._clean_snapshot(self.events[id], file)
        return NOT_FOUND

    def _log_in(self, login):
        now = self._clock()
        if any(sum(now - at < span for at, _ in self.logins) >= most for span, most in LOGIN_LIMITS.items()):
            return 429, b'{"error": "Rate limit exceeded"}', {}
        if login != {"user": "admin", "password": self.password}:
            return 401, b'{"message": "Login failed"}', {}
        token = f"jwt{len(self._tokens)}"
        self._tokens[token] = self.role, now + TOKEN_SECONDS
        return 200, b"", {"Set-Cookie": f"frigate_token={token}; Secure; HttpOnly"}

    def _label(self, id, label):
        if id not in self.events:
            return NOT_FOUND
        assert 0 < label["subLabelScore"] <= 1
        assert len(label["subLabel"]) <= 100
        self.labels[id] = label["subLabel"]
        return 200, b'{"success": true}', {}

    def _snapshot(self, event, query):
        if self.version == "0.18":
            options = self.settings | query
        elif event.is_stored:
            options = self.settings  # It sends the file that it wrote at the end.
        else:
            options = query
        headers = {"Cache-Control": "private, max-age=31536000" if event.is_stored else "no-store"}
        if self.version == "0.18":
            headers["X-Frame-Time"] = str(event.frame_time)
        return 200, saved(_rendered(event, options), quality=options.get("quality", 70)), headers

    def _clean_snapshot(self, event, file):
        format = "png" if self.version == "0.16" else "webp"
        if file != f"snapshot-clean.{format}":
            return NOT_FOUND
        # The route needs the event in the database, which a short one reaches only with its end.
        if event.end_time and not event.is_stored:
            return NOT_FOUND
        if event.is_stored and not (self.settings["clean_copy"] or self.version == "0.18"):
            return NOT_FOUND
        return 200, saved(event.frame, format, quality=60, method=0, compress_level=1), {}


def _rendered(event, options):
    picture = event.frame.copy()
    left, top, right, bottom = event.box
    if options.get("bbox"):
        cv2.rectangle(picture, (left, top), (right, bottom), BLUE, 2)
        cv2.rectangle(picture, (left, max(top - 25, 0)), (left + 150, max(top - 8, 17)), BLUE, cv2.FILLED)
    if options.get("crop"):
        picture = picture[max(top - 20, 0) : bottom + 20, max(left - 20, 0) : right + 20].copy()
    if height := options.get("height"):
        size = height * picture.shape[1] // picture.shape[0], height
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    if options.get("timestamp"):
        cv2.rectangle(picture, (0, 0), (150, 20), (255, 255, 255), cv2.FILLED)
    return picture
