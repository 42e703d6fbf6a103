"""The capture, match and learn workers."""
