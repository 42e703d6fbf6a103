"""What the cameras of `benchmarks.realtime` show, made from the signers' clips with ffmpeg."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import av

RATE = 25
HD, SMALL = "scale=960:720,pad=1280:720:160:0:gray", "scale=480:360,pad=640:360:80:0:gray"
FACELESS = "delogo=x=200:y=20:w=240:h=440"
"""Paints over the signer, which leaves the room."""
PAUSE = 2.0
"""Seconds of empty room before each visit."""


@dataclass(frozen=True)
class Visit:
    name: str
    start: float
    end: float


class Footage:
    """Each signer's first clip enrolls them, and only their others are shown. Films are kept in the folder."""

    def __init__(self, signers: Path, folder: Path) -> None:
        clips = {person.name: sorted(person.iterdir()) for person in sorted(signers.glob("*/"))}
        self.enrollment = {name: paths[0] for name, paths in clips.items()}
        self._shown = {name: paths[1:] for name, paths in clips.items()}
        self._in_turn = [path for path in chain(*zip_longest(*self._shown.values())) if path]
        self._folder = folder

    def still(self, *, small: bool = False) -> Path:
        parts = [self._room(self._in_turn[0], 10)]
        return self._film("small-still", parts, SMALL, "500k") if small else self._film("still", parts)

    def still_and_sparing(self) -> Path:
        """As many cameras send it: a key frame each second, and so few bits between that decoding those is cheap."""
        path = self._folder / "still-and-sparing.mp4"
        if not path.exists():
            noisy = f"trim=end_frame=1,loop={10 * RATE - 1}:1,setpts=N/{RATE}/TB,noise=alls=6:allf=t"
            codec = ["-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", str(RATE), "-sc_threshold", "0"]
            command = ["ffmpeg", "-v", "error", "-i", str(self.still()), "-vf", noisy, "-r", str(RATE), *codec]
            subprocess.run([*command, path], check=True)
        return path

    def one_face(self, *, small: bool = False) -> Path:
        """The signer with the most clips, who jumps at each cut."""
        parts = [(path, "null") for path in max(self._shown.values(), key=len)]
        return self._film("small", parts, SMALL, "500k") if small else self._film("one-face", parts)

    def changing_faces(self) -> Path:
        return self._film("changing-faces", [(path, "null") for path in self._in_turn])

    def a_minute(self) -> Path:
        """Three visits of two seconds each."""
        parts = [
            (self._room(path, 18), (path, f"tpad=stop_mode=clone:stop={RATE},trim=end_frame={2 * RATE}"))
            for path in self._in_turn[:3]
        ]
        return self._film("a-minute", list(chain(*parts)))

    def visits(self) -> tuple[Path, list[Visit]]:
        parts: list[tuple[Path, str]] = []
        visits: list[Visit] = []
        for path in self._in_turn:
            with av.open(path) as container:
                frames = int((container.duration or 0) / av.time_base * RATE) - 2
            start = (visits[-1].end if visits else 0) + PAUSE
            visits.append(Visit(path.parent.name, start, start + frames / RATE))
            parts += [self._room(path, PAUSE), (path, f"trim=end_frame={frames}")]
        return self._film("visits", [*parts, self._room(self._in_turn[-1], PAUSE)]), visits

    def _room(self, clip: Path, seconds: float) -> tuple[Path, str]:
        return clip, f"trim=end_frame=1,{FACELESS},loop={round(seconds * RATE) - 1}:1"

    def _film(self, name: str, parts: Sequence[tuple[Path, str]], size: str = HD, bits: str = "2M") -> Path:
        """With a sensor's noise, and like most cameras without B-frames, so that no frame can be skipped."""
        path = self._folder / f"{name}.mp4"
        if not path.exists():
            graph = "".join(f"[{n}:v]fps={RATE},{edit},setpts=N/{RATE}/TB[p{n}];" for n, (_, edit) in enumerate(parts))
            graph += "".join(f"[p{n}]" for n in range(len(parts)))
            graph += f"concat={len(parts)},setpts=N/{RATE}/TB,noise=c0s=5:c0f=t,{size},format=yuv420p"
            inputs = [word for clip, _ in parts for word in ("-i", str(clip))]
            codec = ["-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", "50", "-sc_threshold", "0"]
            rate = ["-r", str(RATE), "-b:v", bits, "-maxrate", bits, "-bufsize", bits]
            subprocess.run(
                ["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, *codec, *rate, path], check=True
            )
        return path
