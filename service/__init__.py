"""Processes and state. Internal: programs use the REST API or the command line."""
