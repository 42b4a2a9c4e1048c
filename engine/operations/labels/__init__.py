"""Labelling a run."""
