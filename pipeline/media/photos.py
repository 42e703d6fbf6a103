"""Decodes photos, as cameras and editors save them, into upright 8-bit pixels."""

import io
from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import PIL.Image
import pillow_heif
from PIL import ExifTags

from facelearn.pipeline.faces import Image
from facelearn.pipeline.images import resized
from facelearn.pipeline.media.aspects import ratio_of, stretched
from facelearn.pipeline.media.containers import open_container
from facelearn.pipeline.media.mjpeg import holds_mjpeg
from facelearn.pipeline.media.uploads import UploadLimits, check_size
from facelearn.pipeline.rejections import Reason, Rejected

# A closed list, because some of Pillow's other readers start programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM")

pillow_heif.register_heif_opener(thumbnails=False)
PIL.Image.MAX_IMAGE_PIXELS = None  # read_photo applies the user's own limit.


STRIP_PIXELS = 2**20
HUGE = 50_000_000
"""The number of pixels from which some formats would take Pillow more than a gigabyte."""
DEMUXERS = {"WEBP": "webp_pipe", "AVIF": "mov"}
"""FFmpeg's demuxers for the formats in which it reads a huge photo.

Pillow would hold three or four copies of their pixels, and FFmpeg holds one.
"""
ORIENTATIONS: dict[object, tuple[bool, int]] = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 3),
    6: (False, 1),
    7: (True, 1),
    8: (False, 3),
}
"""For each of EXIF's orientations: whether to mirror what is stored, and then its quarter turns clockwise."""


class NotAPhoto(Rejected):
    """Raised for a file that is not a photo. The file may still be a clip."""

    def __init__(self) -> None:
        super().__init__(Reason.UNREADABLE, "This is not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF, BMP or PGM photo.")


def read_photo(file: BinaryIO, limits: UploadLimits, *, animations: bool = True) -> Image:
    """Decode a photo into upright pixels. Raises Rejected if it is too large or cannot be read.

    An animated GIF or raw MJPEG gives its first frame, or raises `NotAPhoto` if `animations` is false.
    """
    file.seek(0)
    try:
        with PIL.Image.open(file, formats=FORMATS) as photo:
            if not animations and is_animation(photo, file):
                raise NotAPhoto
            check_size(file, "photo", limits.photo_mb)
            if photo.width * photo.height > limits.photo_megapixels * 1e6:
                raise Rejected(
                    Reason.TOO_LARGE,
                    f"The photo has {photo.width}×{photo.height} pixels; "
                    f"the limit is {limits.photo_megapixels:g} megapixels.",
                )
            try:
                return _thriftily(photo, file) if photo.width * photo.height > HUGE else pixels_of(photo)
            except OSError:
                if photo.format not in ("JPEG", "MPO") or (pixels := _with_end_marker(file)) is None:
                    raise
                return pixels
    except Rejected:
        raise
    except PIL.UnidentifiedImageError:
        raise NotAPhoto from None
    except Exception as error:  # Each decoder reports damage with exceptions of its own choice.
        raise Rejected(Reason.UNREADABLE, "The photo is damaged or cut off. Copy or export it again.") from error


def reshaped(photo: Image, aspect: str | None) -> Image:
    """The photo stretched to its true shape, though never to a huge size."""
    if (ratio := ratio_of(aspect)) is None:
        return photo
    height, width = photo.shape[:2]
    across, down = stretched(width, height, float(ratio * height / width))
    scale = min(max(HUGE, width * height) / (across * down), 1) ** 0.5
    return resized(photo, round(across * scale), round(down * scale))


def is_animation(photo: PIL.Image.Image, file: BinaryIO) -> bool:
    """Whether what opens as a photo is only the first frame of a clip."""
    if photo.format == "JPEG":
        return holds_mjpeg(file)
    return photo.format == "GIF" and getattr(photo, "is_animated", False)


def _thriftily(photo: PIL.Image.Image, file: BinaryIO) -> Image:
    if photo.format in DEMUXERS and not getattr(photo, "is_animated", False) and (layers := _layers(photo, file)):
        order = [1, 2, 3, 0] if layers[0].shape[2] == 4 else slice(None)
        return _assembled(
            photo, lambda top, bottom: PIL.Image.fromarray(np.dstack([each[top:bottom] for each in layers])[..., order])
        )
    if photo.info.get("progressive"):  # Its decoder holds every coefficient beside the pixels, so take fewer of those.
        width, height = photo.size
        photo.draft(None, (width // 2, height // 2))
        pixels = pixels_of(photo)
        is_turned = pixels.shape[:2] != photo.size[::-1]
        return resized(pixels, *((height, width) if is_turned else (width, height)))
    return pixels_of(photo)


def _layers(photo: PIL.Image.Image, file: BinaryIO) -> list[np.ndarray]:
    """Decode a photo with FFmpeg into layers: one of ARGB, or one of RGB and one of any transparency.

    The list is empty for a photo that is made of tiles.
    """
    layers = []
    for number in range(2 if photo.format == "AVIF" and photo.has_transparency_data else 1):
        file.seek(0)
        with open_container(
            file, format=DEMUXERS[str(photo.format)], options={"protocol_whitelist": "none"}
        ) as container:
            if photo.format == "AVIF" and len(container.streams.video) != 1 + photo.has_transparency_data:
                return []
            container.streams.video[number].codec_context.thread_count = 1
            frame = next(container.decode(video=number))
            form = "gray" if number else "argb" if photo.format == "WEBP" else "rgb24"
            layers.append(frame.to_ndarray(format=form))
    return layers if layers[0].shape[1::-1] == photo.size else []


def _with_end_marker(file: BinaryIO) -> Image | None:
    """Decode a JPEG that lacks only its end marker, as those of some phones do. None if it is really cut off.

    Given the marker, a cut-off JPEG decodes too. It is told apart because stray bytes before the marker then change its
    pixels.
    """
    file.seek(0)
    content = file.read().removesuffix(b"\xff")
    plain, padded = (
        pixels_of(PIL.Image.open(io.BytesIO(content + stray + b"\xff\xd9"), formats=["JPEG"]))
        for stray in (b"", bytes(range(254, 0, -1)))
    )
    return plain if np.array_equal(plain, padded) else None


def pixels_of(photo: PIL.Image.Image) -> Image:
    photo.load()

    def strip(top: int, bottom: int) -> PIL.Image.Image:
        return photo.crop((0, top, photo.width, bottom))

    if not photo.mode.startswith(("I", "F")):
        return _assembled(photo, strip)
    # Pillow would clip these deep gray modes to white.
    scale = 255 / (max(_levels(strip(*rows)).max() for rows in _strips(photo)) or 1)
    return _assembled(
        photo, lambda *rows: PIL.Image.fromarray((_levels(strip(*rows)) * scale).round().astype(np.uint8))
    )


def _assembled(photo: PIL.Image.Image, strip_of: Callable[[int, int], PIL.Image.Image]) -> Image:
    """Assemble a photo's upright BGR pixels from strips.

    Working a strip at a time keeps the photo in memory only twice: as decoded, and as the result.
    """
    mirrors, quarters = ORIENTATIONS.get(photo.getexif().get(ExifTags.Base.Orientation), (False, 0))
    width, height = photo.size
    pixels = np.empty((width, height, 3) if quarters % 2 else (height, width, 3), np.uint8)
    as_stored = np.rot90(pixels, quarters)[:, :: -1 if mirrors else 1]
    for top, bottom in _strips(photo):
        if (strip := strip_of(top, bottom)).has_transparency_data:
            strip = PIL.Image.alpha_composite(PIL.Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        colors = strip if strip.mode == "RGB" else strip.convert("RGB")
        as_stored[top:bottom] = np.frombuffer(colors.tobytes("raw", "BGR"), np.uint8).reshape(-1, width, 3)
    return pixels


def _strips(photo: PIL.Image.Image) -> list[tuple[int, int]]:
    rows = max(STRIP_PIXELS // max(photo.width, 1), 1)
    return [(top, min(top + rows, photo.height)) for top in range(0, photo.height, rows)]


def _levels(strip: PIL.Image.Image) -> np.ndarray:
    return np.nan_to_num(np.asarray(strip, np.float32)).clip(0)
