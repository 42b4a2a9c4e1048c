"""Scores and significance tests, on plain arrays."""
