"""How many cores this process may keep busy. Every pool of threads or processes takes its size from here."""

import os
from functools import cache

VARIABLE = "FACELEARN_CORES"


def core_budget() -> int:
    """The number of cores to use: what FACELEARN_CORES says, or else all that the system allows this process."""
    if not (given := os.environ.get(VARIABLE, "").strip()):
        return allowed_cores()
    if not given.isdecimal() or not int(given):
        raise ValueError(f"{VARIABLE} must be a whole number of cores, 1 or more, and not {given!r}.")
    return int(given)


@cache
def allowed_cores() -> int:
    """The machine's cores, or fewer if this process is pinned to some or its container has a quota."""
    import loky

    return int(loky.cpu_count())
