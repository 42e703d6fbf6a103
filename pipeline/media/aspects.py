"""A picture's true shape, as users write it: width to height, such as 16:9."""

import re
from fractions import Fraction

MOST_STRETCH = 4
"""A picture is stretched by no more than this factor, and no shape is further from a square."""
COMMON, NEAR = (Fraction(16, 9), Fraction(4, 3), Fraction(3, 4), Fraction(9, 16)), 0.05
"""A ratio that is within this share of a common shape is taken for it: recorders round their sizes to whole blocks."""
_NUMBER = r" ?([0-9]{1,5}(?:\.[0-9]{1,5})?) ?"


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


def checked_aspect(aspect: str | None) -> str | None:
    """The same text, unless it raises ValueError."""
    ratio_of(aspect)
    return aspect


def aspect_of(ratio: float) -> str:
    """The shape of a picture that is so many times as wide as high, in small numbers."""
    plain = Fraction(min(max(ratio, 1 / MOST_STRETCH), MOST_STRETCH)).limit_denominator(20)
    shape = next((each for each in COMMON if abs(ratio / each - 1) <= NEAR), plain)
    return f"{shape.numerator}:{shape.denominator}"


def stretched(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """The size at which pixels that are so many times as wide as high become square. Neither side shrinks."""
    factor = min(max(pixel_aspect, 1 / MOST_STRETCH), MOST_STRETCH)
    return round(width * max(factor, 1)), round(height / min(factor, 1))
