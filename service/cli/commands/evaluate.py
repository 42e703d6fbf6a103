"""`facelearn evaluate`."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.pipeline.frontends.table import DEFAULT, RECOMMENDED
from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import entries, list_skipped, people_files, people_in
from facelearn.service.cli.group_list import GroupList, read_group_list
from facelearn.service.cli.output import AsJson, Aspect, Json, complain, counted, print_json, progress_bar
from facelearn.service.cli.printed_evaluation import print_report
from facelearn.service.errors import Refusal
from facelearn.service.settings import FrontEndName, Settings

if TYPE_CHECKING:
    from facelearn.pipeline.evaluation.survey import Skipped

DOCUMENT, PICTURE = "evaluation.json", "evaluation.png"


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder with one subfolder of photos and clips for each person."
        ),
    ],
    front_end: Annotated[
        FrontEndName | None, typer.Option(help="The front end to measure.", show_default=DEFAULT)
    ] = None,
    model_dir: Annotated[Path | None, typer.Option(help="The folder with the deep front end's models.")] = None,
    projection: Annotated[
        Path | None, typer.Option(help="A projection of your own, as `fit-projection` writes it.")
    ] = None,
    embedder: Annotated[
        Path | None, typer.Option(help="The ONNX file of a calibrated face network, to use in place of SFace.")
    ] = None,
    strictness: Annotated[
        float | None,
        typer.Option(help="The strictness to report on, from -1 to 1. Higher gives fewer false names and more misses."),
    ] = None,
    by: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="A CSV file of people and their groups. The report then has figures for each group.",
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The text encoding of the file given with --by.")] = "utf-8",
    aspect: Aspect = None,
    seed: Annotated[
        int,
        typer.Option(
            min=0,
            help="The seed of the random choices: which files enroll, who is a stranger in which round, and how "
            "the swarm learns.",
        ),
    ] = 0,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the JSON and the plot.")] = Path(
        "facelearn-evaluation"
    ),
    as_json: AsJson = False,
) -> None:
    """Measure how often your own people get their name, and how often strangers get one.

    It needs no service, and enrolls nobody.
    """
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
        print_report(report)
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
    """Read the file of groups, and say at once what it holds, so that the user can mend it before the long run."""
    groups = read_group_list(path, encoding, people)
    grouped = sum(len(members) for members in groups.members.values())
    header = f" Line {groups.header} is taken for its header." if groups.header else ""
    complain(f"{path} gives {grouped} of {counted(len(people), 'person', 'people')} a group.{header}")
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
    """Whether a file is one that an earlier run wrote to the folder `out`."""
    return path.name in (DOCUMENT, PICTURE) and path.parent.resolve() == out.resolve()


def _check_writable(out: Path) -> None:
    """Refuse a folder that cannot be written to, before the long part of the run begins."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise Refusal(f"Cannot write to {out}: {error.strerror}. Name another folder with --out.") from None


def _write(report: Json, out: Path) -> str:
    """Write the JSON file, and the plot if matplotlib is installed. Return what to tell the user about them."""
    document, picture = out / DOCUMENT, out / PICTURE
    document.write_text(json.dumps(report, indent=2))
    picture.unlink(missing_ok=True)  # An earlier run's plot would pass for this one's.
    if not find_spec("matplotlib"):
        return f"Wrote {document}. For a plot too, install the extra `plots`, or: pip install matplotlib"
    from facelearn.pipeline.evaluation.plot import draw

    draw(report, picture)
    return f"Wrote {document} and {picture}."
