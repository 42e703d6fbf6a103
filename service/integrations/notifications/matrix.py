"""Apprise's plug-in for Matrix, mended so that it sends a picture with its text, and makes no account or room."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from apprise.plugins.matrix import NotifyMatrix

from facelearn.service.ids import new_id

SENDING = "/send/m.room.message/"


class MatrixPlugin(NotifyMatrix):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        options["e2ee"] = False  # We store no keys, so each start would replace those of the token's device.
        options["hsreq"] = False  # Or it adds the server's name to a room's id, and newer ids have none.
        super().__init__(**options)

    def _fetch(self, path: str | None, *arguments: Any, attachment: Any = None, **options: Any) -> Any:
        if path and SENDING in path:
            # With a token, Apprise gives the picture and the text one id, and the server drops the text as a repeat.
            path = f"{path.partition(SENDING)[0]}{SENDING}{new_id()}"
        if attachment is None:
            return super()._fetch(path, *arguments, **options)
        # It uploads only from a file, and would look for one of the attachment's name in the working folder.
        with TemporaryDirectory() as folder, attachment.open() as picture:
            (file := Path(folder, attachment.name)).write_bytes(picture.read())
            stored = SimpleNamespace(name=attachment.name, mimetype=attachment.mimetype, path=file)
            return super()._fetch(path, *arguments, attachment=stored, **options)

    def _register(self) -> bool:
        """Makes no account. After a refused login, Apprise would otherwise sign up."""
        return False

    def _room_create(self, room: str) -> None:
        """Makes no room. For a mistyped room, Apprise would otherwise make a new one, in which nobody reads alerts."""
