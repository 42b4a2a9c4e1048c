"""The queue of long work, and the process that works through it."""
