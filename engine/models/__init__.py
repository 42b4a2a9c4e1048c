"""Transformer models and their files."""
