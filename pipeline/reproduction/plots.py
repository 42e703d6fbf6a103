"""The first paper's experiment as pictures. This module needs matplotlib."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from facelearn.pipeline.reproduction.adnpso import METHODS

TITLES = {"update": "A tenth of everybody, then the rest of each", "arrival": "One new person at a time"}
ARCHIVES = ("amcs", "adnpso", "mopso")


def draw_errors(scenarios: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(11, 5.4), dpi=130, layout="constrained")
    for axes, (scenario, methods) in zip(figure.subplots(1, len(scenarios)), scenarios.items(), strict=True):
        for method, figures in methods.items():
            errors, style = figures["error_by_block"], "--" if method in ("fam", "nearest") else "-"
            axes.plot(
                range(1, len(errors) + 1), errors, style, lw=3 if method == "amcs" else 1.3, label=METHODS[method]
            )
        axes.set(title=TITLES[scenario], xlabel="Blocks learned", ylabel="Frame error of those learned (%)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path)


def draw_archives(scenarios: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(12, 4.6), dpi=130, layout="constrained")
    figure.suptitle("The archive after the last block of the first run")
    for axes, method in zip(figure.subplots(1, len(ARCHIVES)), ARCHIVES, strict=True):
        for is_chosen, color, label in ((False, "#999999", "Archived"), (True, "#0072b2", "In the ensemble")):
            networks = [each for each in scenarios["update"][method]["archive"] if each["chosen"] == is_chosen]
            axes.scatter([n["nodes"] for n in networks], [n["error"] for n in networks], color=color, label=label)
        axes.set(title=METHODS[method], xlabel="Nodes", ylabel="Error on its fitness set (%)")
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path)
