"""Rules for a run: fitting them, running them on a text, and trying a typed one."""
