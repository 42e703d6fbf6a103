"""Decodes photos and clips from files into pixels."""
