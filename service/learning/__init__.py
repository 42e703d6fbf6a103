"""Keeping the model up to date with the samples: rebuilding it, and the swarm's updates."""
