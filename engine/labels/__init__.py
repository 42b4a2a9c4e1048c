"""Naming bases with concepts.

What a rule “buys” is what the tuning runs lose without it: see “How the rules were chosen” in docs/methods/labels.md.
"""
