"""A function for each table that compares runs."""
