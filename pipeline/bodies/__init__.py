"""Finding people by their bodies, whether or not their faces show."""
