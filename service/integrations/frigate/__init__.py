"""Asking Frigate for its pictures of people, and telling it their names."""
