"""Plots correct names against false names. This module needs matplotlib."""

import warnings
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from facelearn.pipeline.evaluation.report import Document

OURS, THEIRS = "#0072b2", "#999999"
TICKS = (0, 0.1, 1, 10, 100)
MEASURES = {"named": "Enrolled people named", "wrongly_named": "Wrongly named", "strangers_named": "Strangers named"}
CURVES, GROUP, ALL_GROUPS = 5.4, 0.3, 40
"""Heights in inches: of the curves, of one group's line, and the most that those lines take together."""
LONGEST_LABEL = 30


def draw(report: Document, path: Path) -> None:
    units = {unit: figures for unit, figures in report["figures"].items() if figures}
    heights = [CURVES]
    if report["groups"]:
        heights += [1 + min(GROUP * len(report["groups"]), ALL_GROUPS)] * len(units)
    figure = Figure(figsize=(6.5 + 5 * len(units), sum(heights)), dpi=130, layout="constrained")
    top, *below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
    _curves(top, report, units)
    for row, unit in zip(below, units, strict=False):
        _groups(row, report["groups"], unit)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # A group's name.
        figure.savefig(path)


def _curves(figure: SubFigure, report: Document, units: Document) -> None:
    figure.suptitle(f"Names against false names: the {report['front_end']} front end, {len(report['people'])} people")
    for column, (unit, figures) in enumerate(units.items(), 1):
        axes = figure.add_subplot(1, len(units) + 1, column)
        axes.set_title(f"Per {unit} ({figures['tests']:,} tested)")
        _panel(axes, figures)
    _conditions(figure.add_subplot(1, len(units) + 1, len(units) + 1), report["conditions"])
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)


def _panel(axes: Axes, figures: Document) -> None:
    ours, chosen = _points(figures["facelearn"]), figures["facelearn"]["setting"]
    if ours:
        theirs = _points(figures["nearest_neighbour"])
        axes.plot(*zip(*ours.values(), strict=True), ".-", color=OURS, zorder=3, label="facelearn, strictness −1 to 1")
        axes.plot(*zip(*theirs.values(), strict=True), "--", color=THEIRS, label="Nearest neighbour, any threshold")
        axes.plot(*ours[0], "o", color="black", markersize=11, fillstyle="none", zorder=4, label="Default threshold")
        if chosen:
            axes.plot(*ours[chosen], "D", color="#d55e00", zorder=5, label=f"Strictness {chosen:g}")
    else:
        axes.text(0.5, 0.5, "This takes enrolled people and strangers.", ha="center", transform=axes.transAxes)
    _scale(axes)


def _conditions(axes: Axes, conditions: Document) -> None:
    axes.set_title("Per frame, by condition")
    for (name, figures), marker in zip(conditions.items(), "os^vD", strict=False):
        if points := _points(figures):
            label = f"{name} ({figures['tests']:,})"
            (line,) = axes.plot(*zip(*points.values(), strict=True), marker=marker, markersize=3, label=label)
            axes.plot(*points[figures["setting"]], "o", color=line.get_color(), markersize=11, fillstyle="none")
    if axes.lines:
        axes.legend(loc="lower right", frameon=False)
    _scale(axes)


def _groups(figure: SubFigure, groups: Document, unit: str) -> None:
    """Plot a line for each group, which shows each of its shares with that share's interval."""
    figure.suptitle(f"Per {unit}, by group (its people in brackets)")
    panels = figure.subplots(1, len(MEASURES), sharey=True)
    for axes, (measure, title) in zip(panels, MEASURES.items(), strict=True):
        for line, group in enumerate(groups.values()):
            if share := group[unit] and group[unit][measure]:
                axes.plot([100 * share["low"], 100 * share["high"]], [line, line], color=OURS)
                axes.plot(100 * share["share"], line, "o", color=OURS, clip_on=False)
        axes.set(xlim=(0, None), xlabel=f"{title} (%)")
        axes.grid(alpha=0.3)
    labels = [f"{name[:LONGEST_LABEL]} ({len(group['people'])})" for name, group in groups.items()]
    panels[0].set_yticks(range(len(groups)), labels, parse_math=False)
    panels[0].set(xlim=(0, 100), ylim=(len(groups) - 0.5, -0.5))


def _scale(axes: Axes) -> None:
    # False names matter by their order of magnitude, and zero must still have a place.
    axes.set_xscale("symlog", linthresh=TICKS[1], linscale=0.5)
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set(xlim=(-0.02, 115), ylim=(-3, 103), xlabel="Strangers named (%)", ylabel="Enrolled people named (%)")
    axes.grid(alpha=0.3)


def _points(method: Document) -> dict[float, tuple[float, float]]:
    return {
        point["setting"]: (100 * point["strangers_named"], 100 * point["named"])
        for point in method["curve"]
        if None not in point.values()
    }
