"""Turns files and recordings into samples."""
