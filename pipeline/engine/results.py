"""The results that the library returns: matches and visits."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, asdict, dataclass, field
from html import escape
from typing import Any, NamedTuple, Self, TypedDict

from facelearn.pipeline.faces import Box
from facelearn.pipeline.recognition.decisions import Decision, WhyNameless
from facelearn.pipeline.visits.states import VisitState

Names = Mapping[int | None, str]


class Suspect(TypedDict):
    """Somebody whom a face may be. A gallery knows people by name, so that is their `id` too."""

    id: str
    name: str


def suspects(labels: Iterable[int], names: Names) -> list[Suspect]:
    return [Suspect(id=names[label], name=names[label]) for label in labels if label in names]


@dataclass(frozen=True)
class Match:
    """A face in a photo or a frame, and the name that it was given. It unpacks as `box, name, score`.

    `score` is 0.5 or more exactly when there is a `name`. Without a name, `reason` says why there is none. If the
    reason is `unsure`, `candidates` lists whom the face may be. In a match from a `Watcher`, `track` is a number that
    stays with one person. `verified` is False if the name is only a guess in a closed set, and None if there is no
    name.
    """

    box: Box
    name: str | None
    score: float
    _jpeg: InitVar[bytes] = b""
    verified: bool | None = field(default=None, kw_only=True, compare=False)
    reason: WhyNameless | None = field(default=None, kw_only=True, compare=False)
    candidates: list[Suspect] = field(default_factory=list, kw_only=True, compare=False)
    track: int | None = field(default=None, kw_only=True, compare=False)

    def __post_init__(self, jpeg: bytes) -> None:
        object.__setattr__(self, "_jpeg", jpeg)  # It is no field, since bytes do not go into JSON.

    def __iter__(self) -> Iterator[Box | str | float | None]:
        return iter((self.box, self.name, self.score))

    def as_dict(self) -> dict[str, Any]:
        """The match as a dictionary of plain values, for `json.dumps`."""
        return asdict(self)

    def _repr_html_(self) -> str:
        name = "<i>unknown</i>" if self.name is None else f"<b>{escape(self.name)}</b>"
        picture = f'<img src="data:image/jpeg;base64,{b64encode(self._repr_jpeg_()).decode()}" alt="" height="128">'
        figure = "(unverified)" if self.verified is False else f"{self.score:.2f}"
        caption = f"<figcaption>{name} {figure}</figcaption>"
        return f'<figure style="display: inline-block; margin: 4px">{picture}{caption}</figure>'

    def _repr_jpeg_(self) -> bytes:
        return bytes(vars(self)["_jpeg"])


def match_of(box: Box, decision: Decision, jpeg: bytes, names: Names) -> Match:
    label, score, verified = decision.given
    reason = decision.given_reason
    candidates = suspects(decision.candidates, names) if reason else []
    return Match(box, names.get(label), score, jpeg, verified=verified, reason=reason, candidates=candidates)


class Matches(list[Match]):
    """A list of matches that a notebook shows as pictures. It would show a plain list as text."""

    def _repr_html_(self) -> str:
        return "".join(match._repr_html_() for match in self) or "No face was found."


class _Stay(NamedTuple):
    name: str | None
    start: float
    end: float
    score: float


class Visit(_Stay):
    """One person's visit in a video. It is the tuple `name, start, end, score`.

    `start` and `end` are seconds from the video's first frame. A visit also has the attributes `verified`, `reason` and
    `candidates`, as a `Match` does.
    """

    verified: bool | None = None
    reason: WhyNameless | None = None
    candidates: Sequence[Suspect] = ()

    def as_dict(self) -> dict[str, Any]:
        """The visit as a dictionary of plain values, for `json.dumps`."""
        return {**self._asdict(), "verified": self.verified, "reason": self.reason, "candidates": list(self.candidates)}

    def _replace(self, **changes: Any) -> Self:
        visit = super()._replace(**changes)
        vars(visit).update(vars(self))
        return visit

    def __repr__(self) -> str:
        mark = ", verified=False" if self.verified is False else ""
        return f"{super().__repr__()[:-1]}, reason={self.reason!r}{mark})"


def visit_of(state: VisitState, names: Names) -> Visit:
    label, score, verified = state.given
    is_forgotten = label is not None and label not in names
    visit = Visit(names.get(label), state.first_seen, state.last_seen, 0.0 if is_forgotten else score)
    if visit.name is None:
        visit.reason = state.reason or "stranger"
    else:
        visit.verified = verified
    visit.candidates = suspects(state.candidates or (), names) if visit.reason == "unsure" else []
    return visit
