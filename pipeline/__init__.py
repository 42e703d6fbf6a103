"""Pixels to decisions. Internal: only `facelearn.models` is a library."""
