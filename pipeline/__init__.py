"""Everything from pixels to decisions. This package is internal: only `facelearn.models` is a library."""
