"""A picture's true shape, as users write it: width to height, such as 16:9."""

import re
from fractions import Fraction

MOST_STRETCH = 4
"""A picture is stretched by no more than this factor, and no shape is further from a square."""
_NUMBER = r"\s*([0-9]{1,5}(?:\.[0-9]{1,5})?)\s*"


def ratio_of(aspect: str | None) -> Fraction | None:
    """The width as a multiple of the height. It raises ValueError for a text that is no shape."""
    if aspect is None:
        return None
    if (sides := re.fullmatch(f"{_NUMBER}[:/x×]{_NUMBER}", str(aspect))) is None:
        raise ValueError(f"An aspect is a width and a height, such as 16:9 or 4:3, and not {aspect!r}")
    width, height = map(Fraction, sides.groups())
    if not 0 < max(width, height) <= MOST_STRETCH * min(width, height):
        raise ValueError(f"An aspect lies between 1:{MOST_STRETCH} and {MOST_STRETCH}:1, and {aspect} does not")
    return width / height


def stretched(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """The size at which pixels that are so many times as wide as high become square. Neither side shrinks."""
    factor = min(max(pixel_aspect, 1 / MOST_STRETCH), MOST_STRETCH)
    return round(width * max(factor, 1)), round(height / min(factor, 1))
