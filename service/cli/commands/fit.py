"""`facelearn fit-projection`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelearn.pipeline.frontends.table import DEFAULT
from facelearn.service.cli.commands.serve import read_settings
from facelearn.service.cli.folders import files_in
from facelearn.service.cli.output import complain, counted, progress_bar, say
from facelearn.service.errors import Refusal
from facelearn.service.settings import ProjectedName

if TYPE_CHECKING:
    from facelearn.pipeline.faces import Image

FRAME_STEP = 5
"""Only every so many frames of a clip are used, since neighbouring frames say little that is new."""


def fit_projection(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder with one subfolder of photos and clips for each person."
        ),
    ],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The file to write, for `serve --projection`.")],
    front_end: Annotated[ProjectedName, typer.Option(help="The front end that will use the projection.")] = DEFAULT,
) -> None:
    """Fit a front end's projection (PCA) to your own footage. Use people other than those whom you will enroll."""
    from facelearn.pipeline.frontends.haar import fitting

    if not out.parent.is_dir():
        raise Refusal(f"There is no folder {out.parent} to write to.")
    try:
        faces = fitting.fit_projection(front_end, _pictures(folder), out)
    except ValueError as error:
        raise Refusal(str(error)) from None
    say(f"Fitted on {counted(faces, 'face')}. Use it with: facelearn serve --front-end {front_end} --projection {out}")


def _pictures(folder: Path) -> Iterator[tuple[str, "Image"]]:
    from facelearn.pipeline.media.clips import read_clip
    from facelearn.pipeline.media.photos import NotAPhoto, read_photo
    from facelearn.pipeline.rejections import Rejected

    limits = read_settings().upload_limits
    with progress_bar() as progress:
        for path in progress.track(list(files_in([folder])), description="Reading faces"):
            person = str(path.parent.relative_to(folder))
            try:
                with path.open("rb") as file:
                    try:
                        yield person, read_photo(file, limits, animations=False)
                    except NotAPhoto:
                        yield from ((person, frame) for frame in islice(read_clip(file, limits), 0, None, FRAME_STEP))
            except Rejected as rejected:
                complain(f"Skipped {path}: {rejected.detail}")
