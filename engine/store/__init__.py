"""The workspace, and its items as typed records."""
