"""Self-hosted face recognition for camera streams."""
