"""Reads a yes or a no, and the end of a pass, as people write them. Anything else raises ValueError."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from facelearn.pipeline.names import search_key

YES = {"true", "t", "yes", "y", "1", "active", "enabled", "on"}
NO = {"false", "f", "no", "n", "0", "inactive", "disabled", "off", "terminated"}
TRANSLATED = {
    **dict.fromkeys(["wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sann", "sant", "sand"], True),
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar", "usann", "falskt", "falsk"], False),
    **dict.fromkeys(["ja", "oui", "si", "sim"], True),
    **dict.fromkeys(["nein", "nee", "nei", "nej", "non", "nao"], False),
}
"""Yes and no in other languages, since a spreadsheet saves TRUE and FALSE in its own language."""

DAY_AND_TIME = re.compile(r"(.+?)(?:(?:T|,? +)(\d\d?:\d\d.*))?")
DAYS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
FIRST_YEAR, NEVER = 1971, 3000
"""A year before the first is refused. From the second on it means no end, for which personnel systems write 9999."""


def is_yes(text: str) -> bool:
    word = text.casefold()
    if word in YES | NO:
        return word in YES
    if (meaning := TRANSLATED.get(search_key(text))) is None:
        raise ValueError(f"{text[:64]!r} is neither a yes nor a no. Write TRUE or FALSE.")
    return meaning


def pass_end(text: str) -> datetime | None:
    """Read the moment at which a pass ends, in UTC. Return None if the pass has no end.

    A day without a time lasts to that day's end. A time without an offset is in this machine's time zone.
    """
    if not (parts := DAY_AND_TIME.fullmatch(" ".join(text.upper().split()))):
        return None
    day, clock = _day(parts[1], text), _time(parts[2], text) if parts[2] else None
    if day.year >= NEVER:
        return None
    end = datetime.combine(day + timedelta(days=1), time()) if clock is None else datetime.combine(day, clock)
    return end.astimezone(UTC)


def _day(part: str, text: str) -> date:
    words, days = " ".join(re.split(r"[-./, ]+", part)), set[date]()
    for form in DAYS:
        with suppress(ValueError):
            days.add(datetime.strptime(words, form).date())  # noqa: DTZ007 (only its day is taken)
    if len(days) > 1:
        raise ValueError(f"{text!r} may have the day or the month first. Write {' or '.join(map(str, sorted(days)))}.")
    if not days or min(days).year < FIRST_YEAR:
        raise _unreadable(text)
    return days.pop()


def _time(part: str, text: str) -> time:
    for form in ("%I:%M%p", "%I:%M:%S%p"):
        with suppress(ValueError):
            return datetime.strptime(part.replace(" ", ""), form).time()  # noqa: DTZ007 (only its time is taken)
    try:
        return time.fromisoformat(re.sub(r"^(?=\d:)", "0", part.replace(" ", "")))
    except ValueError:
        raise _unreadable(text) from None


def _unreadable(text: str) -> ValueError:
    return ValueError(f"{text[:64]!r} is not a date such as 2026-01-31, or a time such as 2026-01-31 17:00.")
