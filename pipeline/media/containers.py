"""Opens FFmpeg's containers alike under every PyAV that we support."""

import warnings
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer

from facelearn.pipeline.media.mjpeg import START, holds_mjpeg

JOINED = {"merge_pmt_versions": "1"}
"""FFmpeg's option for MPEG-TS files that were joined.

With it, the video goes on even if the next file has another number for it.
"""
# Playlists and concatenation scripts name other files and addresses. Only containers that hold their own frames may
# be read, and they may use no protocol at all.
SEALED = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,gif,h264,hevc,m4v,dhav"

# PyAV 18 raises on a tag that is not UTF-8 unless it is told otherwise. Later ones never do, and have no such option.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# Options are given before the format is known, so some always go unused. PyAV 19 would warn of that at each opening.
warnings.filterwarnings("ignore", "The demuxer did not use these options", module=__name__)


def open_container(source: str | BinaryIO, **options: Any) -> InputContainer:
    container: InputContainer = av.open(source, "r", **_LENIENT, **options)
    return container


def open_sealed(file: BinaryIO, **options: str) -> InputContainer:
    """Opens a video by its content alone, whatever its name, and lets it read nothing but itself."""
    format = "mjpeg" if holds_mjpeg(file) else None  # FFmpeg takes some for a photo, and some photos for it.
    file.seek(0)
    is_photo = format is None and file.read(len(START)) == START
    options |= {"format_whitelist": SEALED if is_photo else f"{SEALED},mjpeg", "protocol_whitelist": "none"}
    file.seek(0)
    nameless = cast(BinaryIO, SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell))
    return open_container(nameless, format=format, options=JOINED | options)
