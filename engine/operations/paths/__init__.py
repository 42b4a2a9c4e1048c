"""Paths among words, and the coherence of bases."""
