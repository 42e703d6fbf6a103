"""`facelearn evaluate`."""

import json
from collections import Counter
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.pipeline.frontends.table import DEFAULT, RECOMMENDED
from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import LISTED, entries, list_skipped, people_files, people_in
from facelearn.service.cli.group_list import GroupList, read_group_list
from facelearn.service.cli.output import AsJson, Aspect, Json, complain, print_json, print_table, progress_bar, say
from facelearn.service.errors import Refusal
from facelearn.service.settings import FrontEndName, Settings

if TYPE_CHECKING:
    from facelearn.pipeline.evaluation.survey import Skipped

MEASURES = {"named": "Named", "wrongly_named": "Wrongly named", "strangers_named": "Strangers named"}
METHODS = {"facelearn": "facelearn", "nearest_neighbour": "nearest neighbour"}
DOCUMENT, PICTURE = "evaluation.json", "evaluation.png"


def evaluate(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Photos and clips, a folder a person.")],
    front_end: Annotated[FrontEndName | None, typer.Option(help="The front end.", show_default=DEFAULT)] = None,
    model_dir: Annotated[Path | None, typer.Option(help="The folder with the deep front end's models.")] = None,
    projection: Annotated[Path | None, typer.Option(help="A file from fit-projection.")] = None,
    embedder: Annotated[Path | None, typer.Option(help="A calibrated ONNX file, in place of SFace.")] = None,
    strictness: Annotated[
        float | None, typer.Option(help="From -1 to 1: higher gives fewer false names and more misses.")
    ] = None,
    by: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A CSV file of people and their groups, for each group's figures."
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(help="That of the file of groups.")] = "utf-8",
    aspect: Aspect = None,
    seed: Annotated[int, typer.Option(min=0, help="For the split, the strangers and the swarm.")] = 0,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the JSON and the plot.")] = Path(
        "facelearn-evaluation"
    ),
    as_json: AsJson = False,
) -> None:
    """Measure how often your own people are named, and strangers too. It needs no service, and enrolls nobody."""
    settings = read_settings(
        front_end=front_end, model_dir=model_dir, projection=projection, embedder=embedder, strictness=strictness
    )
    prepare_process()
    from facelearn.pipeline.evaluation.survey import CannotEvaluate

    skipped: list[Skipped] = []
    try:
        people = _people(folder, out)
        groups = _groups(by, encoding, people) if by else None
        report = _measure(folder, people, groups, settings, aspect, seed, out, skipped)
        # Before anything is printed, so that a closed pipe does not cost the whole run.
        written = _write(report, out)
    except CannotEvaluate as error:
        raise Refusal(f"Cannot evaluate {folder}. {error}") from None
    finally:  # They may be the reason why nothing is left to evaluate.
        list_skipped(skipped)
    if as_json:
        print_json(report)
    else:
        _print(report)
    complain(written)


def _people(folder: Path, out: Path) -> set[str]:
    from facelearn.pipeline.evaluation.survey import CannotEvaluate

    people = {
        person
        for path, person in people_in(folder).items()
        if not (path.resolve() == out.resolve() and all(_is_output(file, out) for file in entries(path)))
    }
    if not people:
        raise CannotEvaluate("It has no subfolders. Put each person's photos and clips in one of their own.")
    return people


def _groups(path: Path, encoding: str, people: set[str]) -> GroupList:
    """Says at once what it made of the file, which can then be mended before the long part of the run."""
    groups = read_group_list(path, encoding, people)
    grouped = sum(len(members) for members in groups.members.values())
    header = f" Line {groups.header} is taken for its header." if groups.header else ""
    complain(f"{path} gives {grouped} of {len(people)} people a group.{header}")
    for warning in groups.warnings:
        complain(f"Warning: {warning}")
    return groups


def _measure(
    folder: Path,
    people: set[str],
    groups: GroupList | None,
    settings: Settings,
    aspect: str | None,
    seed: int,
    out: Path,
    skipped: list["Skipped"],
) -> Json:
    from facelearn.pipeline.evaluation import footage, report, running, splitting, statistics, survey
    from facelearn.service.app.model_files import open_front_end

    name = settings.front_end or (RECOMMENDED if settings.embedder else DEFAULT)
    front_end = open_front_end(name, settings.projection, settings, settings.embedder)
    files = [(person, path) for person, path in people_files(folder, skipped) if not _is_output(path, out)]
    with progress_bar() as progress:
        found = survey.survey(progress.track(files, description="Checking files"), settings.upload_limits)
    skipped += found.skipped
    splits = splitting.split(found.items, seed)
    report.check_splits(splits)
    _check_writable(out)
    with progress_bar() as progress:
        task = progress.add_task("Reading faces", total=sum(len(s.enrollment) + len(s.test) for s in splits))
        reader = footage.Reader(front_end, settings.upload_limits, settings.min_face, aspect)
        seen = reader.read(splits, partial(progress.advance, task))
    skipped += seen.skipped
    report.check_footage(seen)

    rounds = splitting.rounds(list(seen.samples), seed)
    levels = report.levels(settings.strictness)
    rules = running.Rules(space=front_end.space, levels=levels, gap=settings.visit_gap, seed=seed)
    with progress_bar() as progress:
        task = progress.add_task("Learning and testing", total=len(rounds) * len(seen.probes))
        trials = report.run(rules, seen, rounds, partial(progress.advance, task))
    warnings = report.warnings(splits, seen)
    if absent := sorted(people - {split.person for split in splits}):
        warnings.append(f"A folder without a usable file is left out: {report.some(absent)}.")
    loose = [path for path in entries(folder) if not (path.is_dir() or _is_output(path, out))]
    if groups:
        warnings += groups.warnings
        loose = [path for path in loose if path.resolve() != groups.path.resolve()]
    if loose:
        warnings.append(f"A file in nobody's folder is left out: {report.some([path.name for path in loose])}.")
    return {
        "front_end": front_end.name,
        "strictness": settings.strictness,
        "seed": seed,
        "confidence": statistics.CONFIDENCE,
        "figures": report.figures(trials, seen, settings.strictness),
        "conditions": report.by_condition(trials, seen, settings.strictness),
        "groups": report.by_group(trials, seen, settings.strictness, groups.members) if groups else {},
        "people": report.people(splits, seen, folder),
        "rounds": [{"enrolled": enrolled} for enrolled in rounds],
        "skipped": [{"file": str(s.path.relative_to(folder)), "reason": s.reason, "detail": s.detail} for s in skipped],
        "warnings": warnings,
    }


def _is_output(path: Path, out: Path) -> bool:
    """Whether an earlier run left it there."""
    return path.name in (DOCUMENT, PICTURE) and path.parent.resolve() == out.resolve()


def _check_writable(out: Path) -> None:
    """Before the long part of the run."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise Refusal(f"Cannot write to {out}: {error.strerror}. Name another folder with --out.") from None


def _write(report: Json, out: Path) -> str:
    """Returns what to tell the user."""
    document, picture = out / DOCUMENT, out / PICTURE
    document.write_text(json.dumps(report, indent=2))
    picture.unlink(missing_ok=True)  # An earlier run's plot would pass for this one's.
    if not find_spec("matplotlib"):
        return f"Wrote {document}. For a plot too, install the extra `plots`, or: pip install matplotlib"
    from facelearn.pipeline.evaluation.plot import draw

    draw(report, picture)
    return f"Wrote {document} and {picture}."


def _print(report: Json) -> None:
    people, frames, visits = report["people"], report["figures"]["frame"], report["figures"]["visit"]
    ways = Counter(person["split_by"] for person in people if person["samples"])
    sizes = " or ".join(map(str, sorted({len(each["enrolled"]) for each in report["rounds"]})))
    say(f"{len(people)} people, the {report['front_end']} front end, strictness {report['strictness']:g}.")
    say(f"Enrollment and test are split {', '.join(f'by {way} for {count}' for way, count in ways.most_common())}.")
    if len(report["rounds"]) > 1:
        say(f"Each of {len(report['rounds'])} rounds enrolls {sizes}; the rest are strangers, so everybody is one.")
    else:
        say("Only one person can be enrolled; the rest are strangers.")
    say(f"A face was found in {frames['with_face']} of {frames['tests']} test frames; the others count as not named.")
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
    for warning in report["warnings"]:
        say(f"Warning: {warning}")


def _print_groups(groups: Json, unit: str) -> None:
    """A face that is not found, or cannot be enrolled, is a way to fail a group too."""
    rows = []
    for name, group in groups.items():
        figures = group[unit] or {"tests": 0, "with_face": 0}
        counts = f"{group['enrolled']} of {len(group['people'])}", f"{figures['with_face']} of {figures['tests']}"
        rows.append([name, *counts, *(_interval(figures.get(measure)) for measure in MEASURES)])
    say("")
    print_table([f"Group, per {unit}", "Enrolled", "Face found", *MEASURES.values()], rows, empty="")


def _percent(share: float | None) -> str:
    """A rare false name must not be rounded away."""
    if share is None:
        return "-"
    return f"{100 * share:.1g}%" if 0 < share < 0.001 else f"{share:.1%}"


def _interval(share: Json | None) -> str:
    return f"{_percent(share['share'])} ({100 * share['low']:.1f}-{100 * share['high']:.1f})" if share else "-"
