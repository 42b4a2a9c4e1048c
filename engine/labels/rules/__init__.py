"""Rules: short texts that say when a base fires, and that can be run. See docs/methods/rules.md."""
