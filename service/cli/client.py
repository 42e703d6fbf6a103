"""How the commands reach a running service."""

import os
import re
from pathlib import Path
from types import TracebackType
from typing import Annotated, Any, BinaryIO, Self

import httpx
import typer

from facelearn.pipeline.causes import cause_in_words
from facelearn.pipeline.names import name_key, spelling_key
from facelearn.service.app.data_folder import DataFolder
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.output import Json
from facelearn.service.errors import Refusal

PANEL = "Finding the service"
Url = Annotated[str | None, typer.Option(help="The service's address. Or set FACELEARN_URL.", rich_help_panel=PANEL)]
ApiKey = Annotated[
    str | None, typer.Option(help="A key for the service. Or set FACELEARN_API_KEY.", rich_help_panel=PANEL)
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        help="The service's data folder, which holds its address and key. Or set FACELEARN_DATA_DIR.",
        rich_help_panel=PANEL,
    ),
]


class Client:
    def __init__(self, url: str, key: str, *, use_proxies: bool = False) -> None:
        # No read timeout: an enrollment answers only when its clips are examined or its seconds have passed.
        timeout = httpx.Timeout(None, connect=5)
        self._url = url.rpartition("@")[2]
        try:
            headers = {"Authorization": f"Bearer {key}"}
            self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout, trust_env=use_proxies)
        except httpx.InvalidURL as error:
            raise Refusal(f"The service's address is not a URL: {error}") from None

    @classmethod
    def find(cls, url: str | None, api_key: str | None, data_dir: Path | None) -> Self:
        settings = read_settings(data_dir=data_dir, api_key=api_key)
        folder, url = DataFolder(settings.data_dir), url or os.environ.get("FACELEARN_URL")
        key = settings.api_key.get_secret_value() if settings.api_key else folder.stored_key()
        if key is None:
            raise Refusal(f"There is no key in {folder.path}. Start `facelearn serve`, or set FACELEARN_API_KEY.")
        return cls(url or folder.stored_url() or f"http://{settings.host}:{settings.port}", key, use_proxies=bool(url))

    @classmethod
    def under(cls, context: typer.Context, url: str | None, api_key: str | None, data_dir: Path | None) -> Self:
        """Find the service for a subcommand. The options may stand before or after the subcommand's name."""
        outer = context.parent.params if context.parent else {}
        return cls.find(url or outer.get("url"), api_key or outer.get("api_key"), data_dir or outer.get("data_dir"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._http.close()

    def call(self, method: str, path: str, **request: Any) -> Json:
        """Send a request, and return the reply's JSON.

        An error raises a Refusal, whose `extra` holds the error's further fields, such as `rejected`.
        """
        return self._document(self._send(method, path, **request))

    def check_group(self, group: str) -> None:
        """Refuses a group that nobody is in. Its empty list would otherwise read as if nobody had come."""
        if not self.items("/v1/people", most=1, group=group)["items"]:
            raise Refusal(f"Nobody is in the group {group!r}. `facelearn people` shows the groups.")

    def whole_url(self, path: str) -> httpx.URL:
        """The URL at which this client reaches a route. It holds no login, so it may be printed."""
        return self._http.build_request("GET", path).url.copy_with(userinfo=b"")

    def camera_names(self) -> dict[str, str]:
        """Each camera's name by its id, including the removed cameras that the history still shows."""
        present = {camera["id"]: camera["name"] for camera in self.items("/v1/cameras")["items"]}
        removed = {camera["id"]: f"{camera['name']} (removed)" for camera in self.items("/v1/cameras/removed")["items"]}
        return present | removed

    def download(self, path: str) -> bytes:
        if not (reply := self._send("GET", path)).is_success:
            self._document(reply)
        return reply.content

    def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **request)
        except httpx.TransportError as error:
            cause = cause_in_words(error)
            raise Refusal(f"No service answers at {self._url} ({cause}). Is `facelearn serve` running?") from None

    def _document(self, reply: httpx.Response) -> Json:
        if reply.status_code == 204:
            return {}
        document: Json = reply.json() if "json" in reply.headers.get("content-type", "") else {}
        if reply.is_success and document:
            return document
        detail = document.pop("detail", f"{self._url} answered {reply.status_code}, and does not seem to be facelearn.")
        raise Refusal(str(detail), **document)

    def items(self, path: str, *, most: int | None = None, **filters: object) -> Json:
        """Fetch a list, or its first `most` items, and return them as one page, however many requests that takes."""
        query = {name: value for name, value in filters.items() if value is not None}
        page = self.call("GET", path, params=query)
        items, size = page["items"], len(page["items"])
        if most is not None and size > most:
            return self.call("GET", path, params={**query, "limit": most})
        while page["next_cursor"] and len(items) != most:
            limit = size if most is None else min(size, most - len(items))
            page = self.call("GET", path, params={**query, "cursor": page["next_cursor"], "limit": limit})
            items += page["items"]
        return page | {"items": items}

    def id_of(self, path: str, kind: str, name_or_id: str) -> str:
        """Find the id of the person, camera or webhook that the user means. Refuse an unknown or ambiguous name.

        For people, the service filters the list by the name, since there may be very many of them.
        """
        items = self.items(path, name=name_or_id if kind == "person" else None)["items"]
        items = [item for item in items if item["name"] is not None]
        found = [item["id"] for item in items if name_key(name_or_id) == name_key(item["name"])]
        if (
            len(spelled := [item["id"] for item in items if spelling_key(name_or_id) == spelling_key(item["name"])])
            == 1
        ):
            found = spelled
        if self._is_id(path, name_or_id):
            return name_or_id
        if len(found) != 1:
            several = f"{len(found)} of them are called {name_or_id!r}; give the {kind}'s id: {', '.join(found)}."
            raise Refusal(several if found else f"No {kind} has the name or id {name_or_id!r}.")
        return str(found[0])

    def enrollee(self, name_or_id: str) -> Json:
        """The field by which a request says whom to enroll: `person_id` for a person's id, and otherwise `name`."""
        return {"person_id" if self._is_id("/v1/people", name_or_id) else "name": name_or_id}

    def _is_id(self, path: str, text: str) -> bool:
        return bool(re.fullmatch(r"[\da-f-]{36}", text)) and self._send("GET", f"{path}/{text}").is_success


def upload(path: Path, file: BinaryIO) -> tuple[str, BinaryIO]:
    return path.name.encode(errors="replace").decode(), file
