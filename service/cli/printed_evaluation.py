"""The report of `facelearn evaluate`, as it is printed for people."""

from collections import Counter

from facelearn.service.cli.folders import LISTED
from facelearn.service.cli.output import Json, counted, print_table, say

MEASURES = {"named": "Named", "wrongly_named": "Wrongly named", "strangers_named": "Strangers named"}
METHODS = {"facelearn": "facelearn", "nearest_neighbour": "nearest neighbour"}


def print_report(report: Json) -> None:
    people, frames, visits = report["people"], report["figures"]["frame"], report["figures"]["visit"]
    ways = Counter(person["split_by"] for person in people if person["samples"])
    sizes = " or ".join(map(str, sorted({len(each["enrolled"]) for each in report["rounds"]})))
    say(f"{len(people)} people, the {report['front_end']} front end, strictness {report['strictness']:g}.")
    say(f"Enrollment and test are split {', '.join(f'by {way} for {count}' for way, count in ways.most_common())}.")
    if len(report["rounds"]) > 1:
        say(f"Each of {len(report['rounds'])} rounds enrolls {sizes}; the rest are strangers, so everybody is one.")
    else:
        say("Only one person can be enrolled; the rest are strangers.")
    tested = counted(frames["tests"], "test frame")
    say(f"A face was found in {frames['with_face']} of {tested}; the others count as not named.")
    say(f"Visits: {visits['tests']}, one for each test clip.\n" if visits else "No clip was tested, so no visit was.\n")

    # The people who fare worst are the ones to enroll again.
    shares = frames["facelearn"]["by_person"]
    worst = sorted(
        people, key=lambda p: (-shares["strangers_named"].get(p["name"], 0), shares["named"].get(p["name"], 2))
    )
    if len(people) > LISTED:
        say(f"The {LISTED} people who fare worst:")
    print_table(
        ["Person, per frame", "Split by", "Samples", *MEASURES.values()],
        (
            [p["name"], p["split_by"], p["samples"], *(_percent(shares[m].get(p["name"])) for m in MEASURES)]
            for p in worst[:LISTED]
        ),
        empty="",
    )
    say("")
    print_table(
        ["Condition", "Frames", *MEASURES.values()],
        ([name, each["tests"], *(_interval(each[m]) for m in MEASURES)] for name, each in report["conditions"].items()),
        empty="",
    )
    say("")
    print_table(
        ["Per", "Method", *MEASURES.values()],
        (
            [unit, title, *(_interval(figures[method][measure]) for measure in MEASURES)]
            for unit, figures in report["figures"].items()
            for method, title in METHODS.items()
            if figures
        ),
        empty="",
    )
    for unit, figures in report["figures"].items():
        if figures and report["groups"]:
            _print_groups(report["groups"], unit)
    say(f"\nIn brackets are {report['confidence']:.0%} intervals. More people narrow them; more frames hardly do.")
    say(
        "Nearest neighbour has the benefit of hindsight: its threshold names no more of these strangers than facelearn."
    )
    print_strictness(report)
    for warning in report["warnings"]:
        say(f"Warning: {warning}")


def print_strictness(report: Json) -> None:
    """Print what other values of strictness would give, to help the user choose one."""
    for unit, figures in report["figures"].items():
        if figures:
            _print_landmarks(figures["facelearn"], unit)
    say(f"\n{_about_false_names(report)}")


def _print_landmarks(ours: Json, unit: str) -> None:
    from facelearn.pipeline.evaluation.strictness import landmarks

    rows = []
    for point in landmarks(ours):
        mark = " (this run)" if point["setting"] == ours["setting"] else ""
        rows.append([f"{point['setting']:g}{mark}", *(_percent(point[measure]) for measure in MEASURES)])
    say("")
    print_table([f"Strictness, per {unit}", *MEASURES.values()], rows, empty="")


def _about_false_names(report: Json) -> str:
    """Say from which strictness on there was no false name, and how little that may prove."""
    from facelearn.pipeline.evaluation.strictness import margin

    if (found := margin(report["figures"])) is None:
        return "Every strictness, even 1, gave a false name. Look for look-alikes, and for files in the wrong folder."
    lines = [f"The lowest strictness that gave no false name on these files is {found.strictness:g}."]
    if found.strangers:
        lines.append(
            f"With {counted(found.strangers, 'stranger')} tested, the true share of strangers named at that strictness "
            f"may still be up to {_percent(found.most_named)}."
        )
    else:
        lines.append("No stranger was tested, so that says nothing about strangers.")
    if found.strictness < report["strictness"]:
        lines.append("This result alone is no reason to lower the strictness.")
    return "\n".join(lines)


def _print_groups(groups: Json, unit: str) -> None:
    """Print each group's figures, with how many were enrolled and how many faces were found: both can fail a group."""
    rows = []
    for name, group in groups.items():
        figures = group[unit] or {"tests": 0, "with_face": 0}
        counts = f"{group['enrolled']} of {len(group['people'])}", f"{figures['with_face']} of {figures['tests']}"
        rows.append([name, *counts, *(_interval(figures.get(measure)) for measure in MEASURES)])
    say("")
    print_table([f"Group, per {unit}", "Enrolled", "Face found", *MEASURES.values()], rows, empty="")


def _percent(share: float | None) -> str:
    """Write a share as a percentage. A tiny one keeps a digit, so that a rare false name is not rounded away."""
    if share is None:
        return "-"
    return f"{100 * share:.1g}%" if 0 < share < 0.001 else f"{share:.1%}"


def _interval(share: Json | None) -> str:
    return f"{_percent(share['share'])} ({100 * share['low']:.1f}-{100 * share['high']:.1f})" if share else "-"
