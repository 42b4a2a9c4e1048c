"""Listing and looking after a workspace."""
