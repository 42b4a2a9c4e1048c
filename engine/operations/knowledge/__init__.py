"""Importing knowledge bases."""
