"""The networks that facelearn runs, as their makers publish them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class ModelFile:
    repository: str
    name: str
    sha256: str
    url: str | None = None
    """The address to download the file from, if its repository is not on the model hub."""

    def is_intact(self, folder: Path) -> bool:
        return self._fault(folder) is None

    def checked(self, folder: Path) -> Path:
        """The file's path in the folder. Raises ValueError unless the file is there and its content is right."""
        if fault := self._fault(folder):
            raise ValueError(f"the model file {folder / self.name} {fault}")
        return folder / self.name

    def _fault(self, folder: Path) -> str | None:
        try:
            found = sha256_of(folder / self.name)
        except FileNotFoundError:
            return "is missing"
        except OSError as error:
            return f"cannot be read: {error.strerror}"
        return None if found == self.sha256 else f"has the SHA-256 {found}, not {self.sha256}"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


YUNET = ModelFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = ModelFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)
FASTESTDET = ModelFile(
    "dog-qiuqiu/FastestDet",
    "FastestDet.onnx",
    "31cb14c017fce347cb4c846ec62fdf00d76bb3beecdf4be21e7116ac67feb880",
    "https://raw.githubusercontent.com/dog-qiuqiu/FastestDet/97df0a850c4949dcd7d9abf9c539679eee6b6a90"
    "/example/onnx-runtime/FastestDet.onnx",
)
