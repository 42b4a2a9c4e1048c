"""Importing, training and exporting vectors."""
