"""A picture's true shape, as users write it: width to height, such as 16:9."""

import re
from fractions import Fraction

MOST_STRETCH = 4
"""The largest factor by which a picture is stretched, and also the largest ratio between a shape's sides."""
COMMON, NEAR = (Fraction(16, 9), Fraction(4, 3), Fraction(3, 4), Fraction(9, 16)), 0.05
"""A ratio within the share NEAR of a COMMON shape is taken for that shape.

Recorders round their sizes to whole blocks.
"""
_NUMBER = r" ?([0-9]{1,5}(?:\.[0-9]{1,5})?) ?"


def ratio_of(aspect: str | None) -> Fraction | None:
    """Parse a shape such as "16:9" into the width as a multiple of the height. Raises ValueError for any other text."""
    if aspect is None:
        return None
    if (sides := re.fullmatch(f"{_NUMBER}[:/x×]{_NUMBER}", str(aspect))) is None:
        raise ValueError(f"An aspect is a width and a height, such as 16:9 or 4:3, and not {aspect!r}")
    width, height = map(Fraction, sides.groups())
    if not 0 < max(width, height) <= MOST_STRETCH * min(width, height):
        raise ValueError(f"An aspect lies between 1:{MOST_STRETCH} and {MOST_STRETCH}:1, and {aspect} does not")
    return width / height


def checked_aspect(aspect: str | None) -> str | None:
    """Return the aspect unchanged if it is valid, and raise ValueError if it is not."""
    ratio_of(aspect)
    return aspect


def aspect_of(ratio: float) -> str:
    """Write a ratio of width to height as a shape in small numbers, such as "16:9"."""
    plain = Fraction(min(max(ratio, 1 / MOST_STRETCH), MOST_STRETCH)).limit_denominator(20)
    shape = next((each for each in COMMON if abs(ratio / each - 1) <= NEAR), plain)
    return f"{shape.numerator}:{shape.denominator}"


def stretched(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """The size to which a picture must be stretched so that its pixels become square. Neither side shrinks.

    `pixel_aspect` is a pixel's width as a multiple of its height.
    """
    factor = min(max(pixel_aspect, 1 / MOST_STRETCH), MOST_STRETCH)
    return round(width * max(factor, 1)), round(height / min(factor, 1))
