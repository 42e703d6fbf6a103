"""Selects the ensemble within a budget of nodes (section 3.3).

The first phase goes by accuracy in each size domain, and the second by diversity.
"""

from collections.abc import Sequence

import numpy as np

from facelearn.models.amcs.adnpso import distances
from facelearn.models.amcs.archive import domains, error
from facelearn.models.amcs.settings import AmcsSettings
from facelearn.models.artmap.fam import Block, Network


def select(pool: Sequence[Network], held_out: Block, budget: int, width: int, settings: AmcsSettings) -> list[Network]:
    """Choose the ensemble's members from the pool, and return them after they have learned the held-out rows too.

    The first member may exceed the budget if all networks do.
    """
    members: list[Network] = []

    def price(network: Network) -> float:
        return error(network) + settings.node_price * network.size / budget

    def fits(network: Network) -> bool:
        return network.size + sum(member.size for member in members) <= budget

    def eligible(network: Network) -> bool:
        related = any(member.lineage == network.lineage for member in members)
        accurate = error(network) <= error(members[0]) + settings.tolerance
        return len(members) < settings.members and accurate and not related and fits(network)

    def finished(network: Network) -> Network:
        return network.learn(held_out) if len(held_out.labels) else network

    def consider(network: Network) -> None:
        if eligible(network) and fits(member := finished(network)):
            members.append(member)

    def spread(network: Network) -> float:
        """The network's summed distance to the members.

        The network with the highest sum is the one that most raises the members' mean pairwise distance.
        """
        points = np.array([settings.position(each.hyperparameters, width) for each in (network, *members)])
        return float(distances(points[:1], points[1:]).sum())

    first, *local_bests = sorted((domain[0] for domain in domains(pool)), key=price)
    members.append(finished(first))
    for network in local_bests:
        consider(network)

    candidates = list(pool)
    while candidates := [network for network in candidates if eligible(network)]:
        candidates.sort(key=spread)
        consider(candidates.pop())
    return members
