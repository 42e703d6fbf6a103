"""The AMCS's settings. docs/how-it-works/method.md gives the reason for each that differs from the paper's."""

from dataclasses import dataclass

from facelearn.models.arrays import Reals
from facelearn.models.artmap.fam import Hyperparameters

LOWEST = Hyperparameters(alpha=0.4, beta=0.5, epsilon=-0.02, rho=0.8)
HIGHEST = Hyperparameters(alpha=0.75, beta=1.0, epsilon=0.01, rho=0.95)


@dataclass(frozen=True)
class AmcsSettings:
    particles: int = 20
    iterations: int = 6
    patience: int = 3
    """The number of iterations without a better error or size after which the search stops."""
    objectives: int = 2
    """How many objectives count as progress of the search. With 1, only a better error does."""
    moves: bool = True
    subpopulations: bool = False
    threads: int = 1
    lowest: Hyperparameters = LOWEST
    highest: Hyperparameters = HIGHEST
    """Opposite corners of the search space, with α as a share of the number of features."""
    held_out: int = 160
    probes: int = 160
    """The most held-out rows, and the number of probes, in a fitness set."""
    strangers: float | None = None
    """The share of strangers that a threshold may let through, or None.

    If it is given, a network's error also counts the rows that it misses at that threshold.
    """
    members: int = 7
    nodes: int = 860
    nodes_per_person: int = 10
    """The ensemble's budget of nodes is `nodes`, or `nodes_per_person` for each person if that is more."""
    node_price: float = 0.2
    """The error that a network must save to be worth the whole budget."""
    tolerance: float = 0.05
    """How far a member's error may lie above that of the first member."""

    def hyperparameters(self, position: Reals, width: int) -> Hyperparameters:
        """The hyperparameters that a position in the unit cube stands for."""
        corners = zip(position.tolist(), self.lowest, self.highest, strict=True)
        alpha, beta, epsilon, rho = (low + share * (high - low) for share, low, high in corners)
        return Hyperparameters(alpha * width, beta, epsilon, rho)

    def position(self, hyperparameters: Hyperparameters, width: int) -> list[float]:
        values = hyperparameters._replace(alpha=hyperparameters.alpha / width)
        corners = zip(values, self.lowest, self.highest, strict=True)
        return [(value - low) / (high - low) for value, low, high in corners]

    def budget(self, people: int) -> int:
        return max(self.nodes, self.nodes_per_person * people)


OPEN_SET = AmcsSettings(strangers=0.05)
"""The settings for cameras, which see strangers.

A smaller share of strangers would rest on only a handful of a fitness set's rows.
"""
