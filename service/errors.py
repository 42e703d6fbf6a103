"""What the service declines to do, and why. The message is for the user."""

from collections.abc import Iterable, Mapping
from typing import Any

LIMITS = {
    "less_than_equal": "must be at most {le:,.10g}",
    "less_than": "must be less than {lt:,.10g}",
    "greater_than_equal": "must be at least {ge:,.10g}",
    "greater_than": "must be more than {gt:,.10g}",
    "string_too_long": "must have at most {max_length:,} characters",
    "too_long": "must have at most {max_length:,} items",
}
"""Plain words for the limits that pydantic checks, by the type of its error."""


class Refusal(Exception):
    status = 422

    def __init__(self, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra


class Forbidden(Refusal):
    status = 403


class Missing(Refusal):
    status = 404

    def __init__(self, kind: str, id: str) -> None:
        super().__init__(f"There is no {kind} with the id {id[:64]!r}.")


class Gone(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Unavailable(Refusal):
    status = 503


class Busy(Unavailable):
    """The service has no time for the request just now. The caller may try again in a second."""


def summarize(errors: Iterable[Mapping[str, Any]]) -> str:
    """Puts validation errors into a sentence. It never quotes the input, which may hold a password."""
    causes = []
    for error in errors:
        steps = (step for step in error["loc"] if step not in ("body", "query") and "[" not in str(step))
        place = ", ".join(f"number {step + 1}" if isinstance(step, int) else step for step in steps)
        if error["type"] in LIMITS:
            message = LIMITS[error["type"]].format_map(error["ctx"])
        else:
            message = str(error["msg"]).removeprefix("Value error, ").rstrip(".")
        causes.append(f"{place}: {message}" if place else message)
    return "; ".join(causes[:10]) + "."
