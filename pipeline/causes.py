"""What a failure of the network or the system is to a user."""

import re

NUMBER = re.compile(r"\[(Errno|WinError) -?\d+\] |(?<=^Error) -?\d+(?= )")
"""As Python writes it, and as redis-py does."""


def cause_in_words(error: BaseException) -> str:
    """The first line of an error's message, without the system's number for it, as in "Connection refused"."""
    first_line = str(error).strip().partition("\n")[0]
    return NUMBER.sub("", first_line).rstrip(".") or type(error).__name__
