"""What the rest of the service knows about a front end."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from facelearn.models.openset.calibration import Calibration
from facelearn.pipeline.faces import Box, Face, Image, Reading, Vectors


class FeatureSpace(Protocol):
    """Describes a front end's vectors and their thresholds.

    The vectors have length one, so a dot product is a cosine.
    """

    @property
    def id(self) -> str:
        """A name for the space, which changes whenever the same face would give another vector."""

    @property
    def dimensions(self) -> int: ...

    @property
    def same_track(self) -> float:
        """Below this cosine between frames a fraction of a second apart, the person has probably changed."""

    @property
    def same_visit(self) -> float:
        """Above this cosine between the normalised means of two tracks on one camera, they show the same person."""

    @property
    def calibration(self) -> Calibration: ...

    def learner_input(self, vectors: Vectors) -> Vectors:
        """The same rows with every value in [0, 1], as fuzzy ARTMAP needs them."""


class FrontEnd(Protocol):
    """Finds faces and turns them into vectors. One object may serve many threads."""

    @property
    def name(self) -> str: ...

    @property
    def space(self) -> FeatureSpace: ...

    @property
    def surely_upright(self) -> float:
        """A confidence that the detector gives to nothing in a picture that is upside down or sideways."""

    @property
    def stretch_leads(self) -> Mapping[float, float]:
        """How much surer the detector gets when a squeezed face is stretched back, for each factor on its width."""

    @property
    def reads_cheaply(self) -> bool:
        """Whether reading a face costs less than finding it, so that little is saved by reading fewer."""

    def detect(
        self,
        image: Image,
        *,
        min_size: int,
        max_size: int | None = None,
        hastily: bool = False,
        besides: Sequence[Box] = (),
    ) -> list[Face]:
        """The faces in a video frame or a window of one, largest first, with boxes inside the image.

        `hastily` allows a small window to be searched as coarsely as a large one. If `max_size` is given too, a coarse
        search that finds nothing is followed by a fine one. `besides` are faces that the caller has already, and on
        which no time need be spent.
        """

    def find(self, photo: Image, *, min_size: int) -> list[Face]:
        """The faces in a photo, as `detect` gives them for a frame.

        A photo may be huge or cropped tight, and it gets no second chance in a next frame.
        """

    def relocate(self, image: Image, box: Box) -> Face | None:
        """Find the face in a stored sample, given the box that any front end drew.

        Returns None if this front end cannot use the sample.
        """

    def read(self, image: Image, face: Face) -> Reading: ...
