"""Following people from frame to frame, and reporting on each track."""
