"""The defaults that `facelearn.Gallery` and the service's settings share. Those of uploads are in `UploadLimits`."""

FPS = 10
MIN_FACE = 48
VISIT_GAP = 30
LONGEST_NAME = 200
