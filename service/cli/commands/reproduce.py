"""`facelearn reproduce`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import list_skipped, people_files
from facelearn.service.cli.output import AsJson, Json, complain, counted, print_json, print_table, progress_bar, say
from facelearn.service.errors import Refusal

if TYPE_CHECKING:
    from facelearn.pipeline.evaluation.survey import Skipped
    from facelearn.pipeline.reproduction.galleries import FaceTables

app = typer.Typer(help="Run the experiments of the two papers. It needs no service.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(file_okay=False, help="The folder for the JSON and the plots.")]
OUT = Path("facelearn-reproduction")
ENSEMBLE = {
    "error": "Error %",
    "networks": "Networks",
    "nodes_each": "Nodes each",
    "nodes": "Nodes in all",
    "vote_error": "30-frame vote %",
}
SWARM = {"swarm_error": "Error %", "swarm_nodes": "Nodes", "error_spread": "Error's SD", "nodes_spread": "Nodes' SD"}


@app.command()
def adnpso(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="A folder with train.csv and test.csv, or with one subfolder for each person.",
        ),
    ],
    runs: Annotated[
        int,
        typer.Option(
            min=1, help="How many runs to average. The paper's 50 are 10 folds in each of 5 orders of people."
        ),
    ] = 50,
    subpopulations: Annotated[
        bool,
        typer.Option(
            "--subpopulations", help="Also run the swarm that is divided into parts, from the paper's section 3.2."
        ),
    ] = False,
    thorough: Annotated[
        bool,
        typer.Option(
            "--thorough",
            help="Train each network in 5 orders, for 1 and for 2 epochs, and keep the best. This is far slower.",
        ),
    ] = False,
    validate: Annotated[
        bool, typer.Option("--validate", help="Score on thirds of the training faces, in place of the test faces.")
    ] = False,
    out: Out = OUT,
    as_json: AsJson = False,
) -> None:
    """Run the experiments of Connolly, Granger and Sabourin (2013): fuzzy ARTMAP ensembles that a swarm evolves."""
    with _refusing():
        from facelearn.pipeline.reproduction import adnpso as experiment

        gallery = _gallery(folder, out)
        out.mkdir(parents=True, exist_ok=True)
        jobs = experiment.jobs([m for m in experiment.METHODS if subpopulations or m != "subpopulations"], runs)
        with progress_bar() as progress:
            outcomes = experiment.run_all(gallery, jobs, validate=validate, thorough=thorough)
            scenarios = experiment.summary(list(progress.track(outcomes, len(jobs), description="Learning")))
    report = {
        "people": int(gallery.train.labels.max()) + 1,
        "features": gallery.train.rows.shape[1],
        "faces": {"train": len(gallery.train.labels), "test": len(gallery.test.labels)},
        "options": {"runs": runs, "thorough": thorough, "validate": validate},
        "scenarios": scenarios,
        "published": {m: dict(zip(experiment.MEASURES, row, strict=True)) for m, row in experiment.PUBLISHED.items()},
    }
    (out / "adnpso.json").write_text(json.dumps(report, indent=2))
    written = f"Wrote {out / 'adnpso.json'}{_draw(scenarios, out)}"
    if as_json:
        print_json(report)
    else:
        _print_adnpso(report, experiment.METHODS)
    complain(written)


@app.command("isvm-learnpp")
def isvm_learnpp(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder with ionosphere.data, transfusion.data and haberman.data."
        ),
    ],
    runs: Annotated[
        int, typer.Option(min=1, help="How many runs to average, each with another seed for the neural networks.")
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Run the experiments of Chefrour and others: an incremental SVM and Learn++, and their weighted sum."""
    with _refusing():
        from facelearn.pipeline.reproduction.isvm_learnpp import DATA_SETS, measure

        tables = {data_set: data_set.read(folder) for data_set in DATA_SETS}
    with progress_bar() as progress:
        report = {each.name: measure(each, tables[each], runs) for each in progress.track(DATA_SETS)}
    if as_json:
        return print_json(report)
    say(f"Accuracy on the test rows, in percent. Intervals are 90%, over {counted(runs, 'seed')}.\n")
    rows = []
    for name, figures in report.items():
        rows.append([name, *(_cell(figures[key]) for key in ("larger_class", "isvm", "learnpp", "fusion"))])
        rows.append(["  as published", "", *(f"{value:g}" for value in figures["published"].values())])
    print_table(["Data", "Larger class", "Incremental SVM", "Learn++", "ISVM-Learn++"], rows, empty="")
    return say("\nThe published figures for ISVM-Learn++ add up class counts. They are not accuracies.")


@contextmanager
def _refusing() -> Iterator[None]:
    prepare_process()
    from facelearn.pipeline.reproduction.tables import CannotReproduce

    try:
        yield
    except CannotReproduce as error:
        raise Refusal(str(error)) from None


def _gallery(folder: Path, out: Path) -> "FaceTables":
    from facelearn.pipeline.evaluation import splitting, survey
    from facelearn.pipeline.reproduction import galleries

    if galleries.holds_tables(folder):
        return galleries.from_tables(folder)
    limits, skipped = read_settings().upload_limits, list["Skipped"]()
    if not (files := [(person, path) for person, path in people_files(folder, skipped) if path.parent != out]):
        raise Refusal(f"{folder} holds neither train.csv and test.csv, nor a subfolder of images for each person.")
    try:
        with progress_bar() as progress:
            found = survey.survey(progress.track(files, description="Checking files"), limits)
            skipped += found.skipped
            splits = progress.track(splitting.split(found.items, 0), description="Reading faces")
            return galleries.from_images(splits, limits, skipped)
    finally:
        list_skipped(skipped)


def _draw(scenarios: Json, out: Path) -> str:
    errors, archives = out / "error-by-block.png", out / "archive.png"
    if not find_spec("matplotlib"):
        for stale in (errors, archives):
            stale.unlink(missing_ok=True)
        return ". For plots too, install the extra `plots`, or: pip install matplotlib"
    from facelearn.pipeline.reproduction import plots

    plots.draw_errors(scenarios, errors)
    plots.draw_archives(scenarios, archives)
    return f", {errors} and {archives}."


def _print_adnpso(report: Json, titles: dict[str, str]) -> None:
    def table(title: str, methods: Json, columns: dict[str, str], published: Json) -> None:
        rows = []
        for method, figures in methods.items():
            if columns.keys() <= figures.keys():
                rows.append([titles[method], *(_cell(figures[column]) for column in columns)])
            if method in published:
                rows.append(["  as published", *(_cell(published[method].get(column)) for column in columns)])
        say(f"\n{title}")
        print_table(["Method", *columns.values()], rows, empty="")

    update, arrival = report["scenarios"]["update"], report["scenarios"]["arrival"]
    faces, options = report["faces"], report["options"]
    tested = "thirds of them" if options["validate"] else counted(faces["test"], "other")
    people, runs = counted(report["people"], "person", "people"), counted(options["runs"], "run")
    say(f"{people}, {counted(report['features'], 'feature')}, {counted(faces['train'], 'face')}, tested on {tested}.")
    say(f"Means of {runs}, with 90% intervals. The published rows are for IIT-NRC in 64 features.")
    table("Table 2: the ensemble after the update scenario", update, ENSEMBLE, report["published"])
    table("Table 3: the swarm's last positions, on its fitness set", update, SWARM, report["published"])
    table("The ensemble after people have arrived one at a time", arrival, ENSEMBLE, {})


def _cell(value: float | Sequence[float | None] | None) -> str:
    mean, half = value if isinstance(value, Sequence) else (value, None)
    if mean is None:
        return ""
    digits = 0 if mean >= 100 else 1
    return f"{mean:.{digits}f}" + (f" ± {half:.{digits}f}" if half else "")
