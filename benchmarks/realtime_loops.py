"""The usual loops, as peers of `benchmarks.realtime`. It imports nothing of facelearn.

    python -m benchmarks.realtime_loops lbph|face_recognition FILM SECONDS NAME=CLIP ...

It reads the film from its file as fast as it can, so it pays nothing for RTSP and never falls behind. It prints, as
JSON, its CPU time for each second of film, and every name that it gave with the time.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import cv2
import numpy as np

FPS = 5
SAMPLES = 5
Samples: TypeAlias = list[tuple[str, Any]]
Loop: TypeAlias = Callable[[Any], list[str]]


def frames(path: str) -> Iterator[Any]:
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    step, count = round(capture.get(cv2.CAP_PROP_FPS) / FPS), 0
    while capture.grab():
        if count % step == 0:
            yield capture.retrieve()[1]
        count += 1


def lbph(samples: Samples) -> Loop:
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")

    def crops(image: Any) -> list[Any]:
        gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        boxes = sorted(cascade.detectMultiScale(gray, 1.1, minSize=(48, 48)), key=lambda box: box[1])
        return [cv2.resize(gray[y : y + height, x : x + width], (100, 100)) for x, y, width, height in boxes]

    # The topmost face is the signer's, and not a print on their clothes.
    known = [(name, crop) for name, image in samples for crop in crops(image)[:1]]
    recognizer = cv2.face.LBPHFaceRecognizer.create()
    recognizer.train([crop for _, crop in known], np.arange(len(known)))
    return lambda image: [known[recognizer.predict(crop)[0]][0] for crop in crops(image)]


def dlib(samples: Samples) -> Loop:
    import face_recognition

    def encodings(image: Any) -> Any:
        return face_recognition.face_encodings(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))

    known = [(name, encoding) for name, image in samples for encoding in encodings(image)[:1]]

    def names(image: Any) -> list[str]:
        rows = [face_recognition.face_distance([face for _, face in known], found) for found in encodings(image)]
        return [known[row.argmin()][0] for row in rows if row.min() <= 0.6]

    return names


def main() -> None:
    peer, film, seconds, *people = sys.argv[1:]
    cv2.setNumThreads(1)
    clips = dict(person.split("=", 1) for person in people)
    samples = [(name, image) for name, clip in clips.items() for image in islice(frames(clip), SAMPLES)]
    loop = {"lbph": lbph, "face_recognition": dlib}[peer](samples)
    began = time.process_time()
    names = [loop(image) for image in islice(frames(film), round(float(seconds) * FPS))]
    cpu = (time.process_time() - began) / (len(names) / FPS)
    print(json.dumps({"cpu": cpu, "names": [(n / FPS, name) for n, found in enumerate(names) for name in found]}))


if __name__ == "__main__":
    main()
