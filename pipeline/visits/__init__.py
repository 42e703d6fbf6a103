"""From frames to visits: the one loop that cameras, posted pictures, `scan`, `evaluate` and the library run."""
