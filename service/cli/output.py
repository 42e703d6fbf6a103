"""Tables for people, JSON for programs. Nothing here reads a user's text as markup."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeAlias

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from facelearn.pipeline.media.aspects import checked_aspect

Json: TypeAlias = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print a table for a spreadsheet.")]
CLOSED_SET = "Everybody here is enrolled, so name each usable face. A stranger then gets a name too, marked unverified."
ClosedSet = Annotated[bool, typer.Option("--closed-set", help=CLOSED_SET)]


def _aspect(text: str | None) -> str | None:
    try:
        return checked_aspect(text)
    except ValueError as error:
        raise typer.BadParameter(f"{error}.") from None


ASPECT = "The true shape of a picture that a recorder has squeezed, such as 16:9."
Aspect = Annotated[str | None, typer.Option(callback=_aspect, help=ASPECT)]


def say(text: str) -> None:
    typer.echo(_printable(text))


def complain(text: str) -> None:
    typer.echo(_printable(text), err=True)


def print_json(document: Json) -> None:
    typer.echo(json.dumps(document, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str, folds: bool = True) -> None:
    """Print a table, or the sentence `empty` if there are no rows.

    Long cells are wrapped to fit a terminal. With `folds=False` they are not, so that each can be copied in one piece.
    """
    table = Table(
        *(Column(header, overflow="fold", no_wrap=header == "Id") for header in headers), box=None, pad_edge=False
    )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(_printable(str(cell))) for cell in row))
    if table.row_count:
        # In a pipe, a row stays on one line.
        Console(width=None if folds and Console().is_terminal else 10_000).print(table)
    else:
        say(empty)


def progress_bar(*, counts: bool = True) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        *[MofNCompleteColumn()] * counts,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


def who(person: Json | None, decided: Json | None = None) -> Text:
    """A table's cell for a face or visit: the person's name, or else the reason why `decided` has no name.

    The reason stands in brackets, since it could otherwise be taken for a name.
    """
    if person:
        is_guess = (decided or {}).get("verified") is False
        return Text.assemble(person["name"], (" (unverified)" if is_guess else "", "dim"))
    if names := [each["name"] for each in (decided or {}).get("candidates", ())]:
        return Text(f"(perhaps {' or '.join(names)})", style="dim")
    words = {"unsure": "unsure", "poor_face": "poor face", "no_face": "no face"}
    return Text(f"({words.get((decided or {}).get('reason', ''), 'unknown')})", style="dim")


def counted(count: float, one: str, several: str | None = None) -> str:
    """A number with the right form of its noun: "1 sample", "2 samples". Give `several` unless it just adds an s."""
    number = f"{count:g}" if isinstance(count, float) else str(count)
    return f"{number} {one if count == 1 else several or one + 's'}"


def local_time(time: str) -> str:
    """Write a time in the local zone, with its offset and as one word, so that it can be pasted after --since."""
    return datetime.fromisoformat(time).astimezone().isoformat(timespec="seconds")


def box_text(box: Json) -> str:
    return "{x},{y},{width},{height}".format_map(box)


def _printable(text: str) -> str:
    """Replace what a terminal must not get, since a file's name may hold escape codes or bytes that are not text."""
    return "".join("?" if "\ud800" <= char <= "\udfff" or (char < " " and char != "\n") else char for char in text)
