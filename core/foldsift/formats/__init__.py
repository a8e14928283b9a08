"""The files that users bring, and those that they take away."""

MANIFEST = "ensemble/ensemble.json"
"""A job or a folder holds a stored ensemble if it has this file."""
