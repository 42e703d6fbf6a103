"""The specialized archive (section 3.3): the locally non-dominated networks of each domain of size."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from math import inf, log

from facelearn.models.artmap.fam import Network

DOMAIN_RATIO = 1.25
"""The ratio between the sizes of one domain and the one before. Being a ratio, it suits a gallery of any size."""
DOMAIN_CAPACITY = 4


def error(network: Network) -> float:
    return inf if network.error is None else network.error


def _geometric(size: int) -> int:
    return int(log(size, DOMAIN_RATIO))


def domains(networks: Iterable[Network], domain: Callable[[int], int] = _geometric) -> list[list[Network]]:
    """The networks sorted into domains of size, from small to large. Within a domain, the most accurate comes first."""
    groups = defaultdict(list)
    for network in sorted(networks, key=lambda network: (error(network), network.size)):
        groups[domain(network.size)].append(network)
    return [groups[number] for number in sorted(groups)]


def archived(
    networks: Iterable[Network], domain: Callable[[int], int] = _geometric, capacity: int = DOMAIN_CAPACITY
) -> list[Network]:
    """The networks to archive: those that no network of the same domain dominates (equation 2).

    Of two equal networks, the earlier stays. A domain keeps at most `capacity`, the most accurate first.
    """
    kept = []
    for best, *others in domains(networks, domain):
        front = [best]
        for network in others:
            if network.size < front[-1].size:
                front.append(network)
        kept += front[:capacity]
    return kept
