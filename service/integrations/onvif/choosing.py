"""Which of a channel's profiles is its main stream, and which its small one."""

import math
from dataclasses import dataclass

HD, FULL_HD = 1280, 1920


@dataclass(frozen=True)
class OnvifProfile:
    token: str
    name: str
    source: str
    channel: int
    width: int
    height: int
    source_width: int
    """The width of the source picture that is encoded. Like the other sizes, it is 0 if the device does not state it.
    """

    @property
    def pixels(self) -> int:
        return self.width * self.height


def largest_first(profiles: list[OnvifProfile]) -> list[OnvifProfile]:
    """Sorts profiles by their size, largest first. They must be given in the device's order.

    A profile of unknown size counts as the largest, since it is the main stream that cameras encode in H.265. But it
    counts as the smallest if it follows a profile of its channel that looks like a main stream.
    """
    sizes: list[float] = []
    with_main: set[int] = set()
    for profile in profiles:
        sizes.append(profile.pixels or (0 if profile.channel in with_main else math.inf))
        if not profile.pixels or profile.width >= FULL_HD or profile.width >= profile.source_width >= HD:
            with_main.add(profile.channel)
    return [profile for _, profile in sorted(zip(sizes, profiles, strict=True), key=lambda pair: -pair[0])]


def small_one(main: OnvifProfile, others: list[OnvifProfile]) -> OnvifProfile | None:
    """Picks the small stream: the smallest of a channel's other profiles, or failing that one of unknown size."""
    smaller = [each for each in others if 0 < each.pixels < (main.pixels or math.inf)]
    unknown = [each for each in others if not each.pixels]
    return min(smaller, key=lambda each: each.pixels) if smaller else next(iter(unknown), None)


def doubt_about(main: OnvifProfile, largest: OnvifProfile) -> str | None:
    """Says why the chosen profile may not be the main stream, or returns None if there is no doubt.

    `largest` is the profile that was wanted.
    """
    size = f" ({main.width}×{main.height})" if main.pixels else ""
    if main != largest:
        return f'"{main.name}"{size} is used in place of "{largest.name}". Faces in it may be too small.'
    if not main.pixels:
        return f'"{main.name}" is taken for the main stream, though the device does not state its size, as with H.265.'
    if main.width < HD or 2 * main.width < main.source_width:
        return (
            f'The largest stream on offer is "{main.name}"{size}, in which faces may be too small. '
            "If the camera has a larger one, its manual gives the address."
        )
    return None
