"""Scoring runs and vectors."""
