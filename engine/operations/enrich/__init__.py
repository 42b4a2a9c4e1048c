"""Enriching vectors, and looking at the result."""
