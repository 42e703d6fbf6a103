"""Which capture worker watches which camera."""

from collections.abc import Mapping, Sequence, Set
from statistics import fmean

GAIN = 0.15
"""The share of the busiest worker's load that moving cameras must take off, or else no camera moves.

A move has a cost, because it reconnects the camera.
"""
LEAST_LOAD = 0.01
"""The least load that a camera counts as, in cores. It keeps cameras that are offline spread over the workers."""


def share(
    holders: Mapping[str, str | None], workers: Sequence[str], pinned: Set[str], loads: Mapping[str, float]
) -> dict[str, str]:
    """Returns the cameras that should change hands, each with its new worker.

    The aim is that all cameras are watched, and that the workers' loads are about even. A camera whose load is not
    known counts as an average one. A pinned camera is never handed out or moved.
    """
    if not workers:
        return {}
    usual = fmean([load for load in loads.values() if load] or [LEAST_LOAD])
    load = {camera: max(loads.get(camera) or usual, LEAST_LOAD) for camera in holders}
    held = {worker: [camera for camera, holder in holders.items() if holder == worker] for worker in workers}
    totals = {worker: sum(load[camera] for camera in cameras) for worker, cameras in held.items()}
    moves = {}

    def give(camera: str) -> None:
        taker = moves[camera] = min(workers, key=totals.__getitem__)
        held[taker].append(camera)
        totals[taker] += load[camera]

    for camera in sorted(holders, key=lambda camera: -load[camera]):
        if holders[camera] not in held and camera not in pinned:
            give(camera)
    needed, before, has_idle = dict(moves), max(totals.values()), not all(held.values())
    while True:
        least = min(totals.values())
        # A move helps by as much as it leaves the two workers closer together.
        gain, giver, camera = max(
            ((min(load[c], totals[w] - least - load[c]), w, c) for w in workers for c in held[w] if c not in pinned),
            default=(0, "", ""),
        )
        if gain < LEAST_LOAD / 2:
            break
        held[giver].remove(camera)
        totals[giver] -= load[camera]
        give(camera)
    is_worth_it = has_idle or max(totals.values()) <= (1 - GAIN) * before
    return {camera: worker for camera, worker in moves.items() if worker != holders[camera]} if is_worth_it else needed
