"""The peer of `benchmarks.service`: OpenCV's cascade and LBPH behind the few routes that it calls."""

import threading
from typing import Annotated, Any

import cv2
import numpy as np
from fastapi import Body, FastAPI, Form, HTTPException, UploadFile

app = FastAPI()
cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
recognizer = cv2.face.LBPHFaceRecognizer.create()
names: list[str] = []
lock = threading.Lock()


def crops(gray: Any) -> list[Any]:
    with lock:
        boxes = cascade.detectMultiScale(gray, 1.1, minSize=(48, 48))
    return [cv2.resize(gray[y : y + height, x : x + width], (100, 100)) for x, y, width, height in boxes]


def named(gray: Any) -> list[str]:
    return [names[recognizer.predict(crop)[0]] for crop in crops(gray) if not recognizer.empty()]


def read(file: UploadFile) -> Any:
    return cv2.imdecode(np.frombuffer(file.file.read(), np.uint8), cv2.IMREAD_GRAYSCALE)


def watch(url: str) -> None:
    capture, count = cv2.VideoCapture(url), 0
    while (frame := capture.read()[1]) is not None:
        if (count := count + 1) % 5 == 0:
            named(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))


@app.get("/readyz")
def ready() -> None:
    return None


@app.post("/v1/cameras", status_code=201)
def add_camera(url: Annotated[str, Body(embed=True)]) -> dict[str, str]:
    threading.Thread(target=watch, args=(url,), daemon=True).start()
    return {"id": url}


@app.post("/v1/enrollments")
def enroll(name: Annotated[str, Form()], files: UploadFile) -> None:
    if len(faces := crops(read(files))) != 1:
        raise HTTPException(422)
    names.append(name)
    recognizer.update(faces, np.array([len(names) - 1]))


@app.post("/v1/recognize")
def recognize(file: UploadFile) -> dict[str, Any]:
    return {"faces": [{"person": {"name": name}} for name in named(read(file))]}
