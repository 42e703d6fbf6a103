"""Checks the names of people and cameras, and makes keys to compare and search them."""

import re
import unicodedata

BLANKS = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
"""Unicode's fillers and selectors, which show nothing although they are not format characters."""


def checked_name(name: str, max_length: int, kind: str = "name") -> str:
    name = unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b").strip()
    if all(unicodedata.category(character) == "Mn" for character in name_key(name)):  # An empty key too.
        raise ValueError(f"The {kind} is empty, or has nothing that can be seen.")
    if len(name) > max_length:
        raise ValueError(f"The {kind} has {len(name)} characters; the limit is {max_length}.")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise ValueError(f"The {kind} holds a control character, such as a line break.")
    return name


def name_key(name: str) -> str:
    """A key for comparing names, which ignores case, spacing, Unicode form and characters that cannot be seen."""
    return spelling_key("".join(c for c in BLANKS.sub("", name) if unicodedata.category(c) != "Cf"))


def spelling_key(name: str) -> str:
    """A key like `name_key`, except that characters which cannot be seen do count."""
    return " ".join(unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold()).split())


UNACCENTED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
"""Plain spellings of the letters that Unicode does not take apart into a letter and an accent."""
APOSTROPHES = "'`\u2018\u2019\u02bb\u02bc"


def search_key(text: str) -> str:
    """A key for searching: the text's words, without case, accents or punctuation.

    A stored key is searched for each word of the query's key.
    """
    plain = unicodedata.normalize("NFKD", text.replace("\u00b4", "'")).casefold().translate(UNACCENTED)
    kept = (c for c in plain if c not in APOSTROPHES and unicodedata.category(c) not in ("Mn", "Cf"))
    return " ".join("".join(" " if unicodedata.category(c)[0] in "PZC" else c for c in kept).split())


DOUBLES = str.maketrans(
    "\u0430\u0441\u0501\u0435\u043d\u04bb\u0456\u043a\u04cf\u043c\u043e\u0455\u0442\u0475\u0443"
    "\u03b1\u03b5\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf\u03c4\u03c5",
    "acdehhiklmostvy" + "aehikmnoty",
)
"""Cyrillic and Greek letters that look like Latin ones, as they are or as capitals."""
RIGHT_TO_LEFT = "\u202e"
"""The right-to-left override. It cannot be seen, and it shows what follows it backwards."""


def reading_key(name: str) -> str:
    """A key that is equal for names that a reader could take for each other.

    Only their letters and digits count, and these count as they are shown.
    """
    before, _, turned = name.partition(RIGHT_TO_LEFT)
    return "".join(filter(str.isalnum, search_key(name_key(before + turned[::-1])))).translate(DOUBLES)
