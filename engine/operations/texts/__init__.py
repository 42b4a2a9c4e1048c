"""Making vectors from text."""
