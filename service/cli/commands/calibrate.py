"""`facelearn calibrate`."""

from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.pipeline.inference.model_files import YUNET
from facelearn.pipeline.inference.table import open_runtime
from facelearn.service.app.process import prepare_process
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import list_skipped, people_files
from facelearn.service.cli.output import complain, counted, progress_bar, say
from facelearn.service.errors import Refusal
from facelearn.service.settings import Settings

if TYPE_CHECKING:
    from facelearn.pipeline.calibrating.fitting import Portrait
    from facelearn.pipeline.evaluation.survey import Skipped
    from facelearn.pipeline.frontends.deep.yunet import YuNet

MOST_EACH, MOST = 10, 3000
"""How many faces to take of each person, and in all. More would take longer and change little."""
ENOUGH_PEOPLE = 30


def calibrate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder with one subfolder of photos and clips for each person."
        ),
    ],
    embedder: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="The ONNX file of a face network.")],
    model_dir: Annotated[Path | None, typer.Option(help="The folder with the deep front end's models.")] = None,
) -> None:
    """Fit the thresholds for names to a face network of your own, and write them to a file beside the network."""
    settings = read_settings(model_dir=model_dir)
    prepare_process()
    from facelearn.pipeline.calibrating import fitting
    from facelearn.pipeline.frontends.deep.profiles import SHIPPED, Profile, beside

    try:
        TemporaryFile(dir=embedder.parent).close()
    except OSError as error:
        raise Refusal(f"Cannot write {beside(embedder)}: {error.strerror}. Copy the network elsewhere.") from None
    try:
        fitting.open_embedder(embedder)  # Before the long part.
        detector = _detector(settings)
        portraits = _portraits(folder, detector, settings)
        with progress_bar() as progress:
            track = partial(progress.track, description="Reading faces, clear and spoiled")
            profile = fitting.calibrate(embedder, detector, portraits, Profile.read(SHIPPED), track)
    except fitting.CannotCalibrate as error:
        raise Refusal(f"Cannot calibrate {embedder} on {folder}. {error}") from None
    profile.write(beside(embedder))

    feeding, gate, people = profile.feeding, profile.gate, len({portrait.person for portrait in portraits})
    say(f"Calibrated on {counted(len(portraits), 'face')} of {counted(people, 'person', 'people')}.")
    say(f"It reads best in {'RGB' if feeding.rgb else 'BGR'}, as (level - {feeding.center:g}) / {feeding.unit:g}.")
    say(f"Its cosine is {profile.own:.2f} for one person's faces, and {profile.strangers[0]:.2f} for two people's.")
    say(f"The thresholds start at {gate.floor:.2f} for a clear face, and {gate.chance:.2f} for a poor one.")
    if gate.crowding:
        say("More is asked of faces that crowd together, as far as the folder holds such faces, such as children's.")
    else:
        say(f"It takes {fitting.FEWEST_IN_A_CROWD} people to measure which faces crowd together, as children's do.")
    if people < ENOUGH_PEOPLE:
        complain(f"Warning: with fewer than {ENOUGH_PEOPLE} people, the thresholds are rough.")
    say(f"Wrote {beside(embedder)}. Check it on other people with: facelearn evaluate DIR --embedder {embedder}")


def _detector(settings: Settings) -> "YuNet":
    from facelearn.pipeline.frontends.deep.yunet import YuNet
    from facelearn.service.app.model_files import folder_with

    try:
        return YuNet(YUNET.checked(folder_with([YUNET], settings) or Path()), open_runtime())
    except ValueError as error:
        raise Refusal(f"The detector cannot be used: {error}.") from None


def _portraits(folder: Path, detector: "YuNet", settings: Settings) -> list["Portrait"]:
    from facelearn.pipeline.calibrating.portraits import portraits_in
    from facelearn.pipeline.evaluation import survey
    from facelearn.pipeline.rejections import Rejected

    skipped: list[Skipped] = []
    portraits: list[Portrait] = []
    files, counts = people_files(folder, skipped), Counter[str]()
    sizes = Counter(person for person, _ in files)
    with progress_bar() as progress:
        for person, path in progress.track(sorted(files, key=lambda f: sizes[f[0]] < 2), description="Finding faces"):
            if counts[person] < MOST_EACH and len(portraits) < MOST:
                try:
                    with path.open("rb") as file:
                        portraits += (found := portraits_in(person, file, detector, settings.upload_limits))
                    counts[person] += len(found)
                except (Rejected, OSError) as error:
                    skipped.append(survey.skipped(path, error))
    list_skipped(skipped)
    return portraits
