"""Scoring a run on word-sense disambiguation."""
