"""A store's filter as the parameters of a route."""

from dataclasses import Field, fields
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Depends, Query

from facelearn.service.api.http.parameters import parse_time

TIME = "Give a time in RFC 3339, or a date. Without an offset, it is read as UTC."


def filtering(kind: Any) -> Any:
    """Returns a dependency that reads a filter from a request's query.

    `kind` is a dataclass whose fields were made by `asks`.
    """

    async def read(**given: Any) -> Any:
        times = {f.name: parse_time(f.name, given[f.name]) for f in fields(kind) if f.metadata["is_time"]}
        return kind(**given | times)

    read.__signature__ = Signature([_parameter(field) for field in fields(kind)])  # type: ignore[attr-defined]
    return Depends(read)


def _parameter(field: Field[Any]) -> Parameter:
    kind, meaning = field.type, field.metadata["meaning"]
    if field.metadata["is_time"]:
        kind, meaning = str | None, f"{meaning} {TIME}"
    annotation = Annotated[kind, Query(description=meaning, **field.metadata["limits"])]  # type: ignore[valid-type]
    return Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
