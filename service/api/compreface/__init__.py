"""CompreFace's REST API on our gallery, for the programs that speak only that."""
