"""Limits and checks that both readers share."""

import math

from engine.core.errors import InputError

# Within these, a start, an end and a relation pack into one 64-bit key.
MAX_EDGES = 100_000_000
MAX_TERMS = 50_000_000
MAX_RELATIONS = 2_000
MAX_NAME_BYTES = 2_000

# How data sets for learning mark which of their edges hold.
TRUTHS = {"true": "1", "false": "0"}


def check_size(edges: int, terms: int, relations: int) -> None:
    """Refuse a graph that has grown past a limit."""
    if relations > MAX_RELATIONS:
        message = f"The file has over {MAX_RELATIONS:,} different relations. Check which column holds the relation."
        raise InputError("Too many relations", message)
    if edges > MAX_EDGES or terms > MAX_TERMS:
        message = f"The limit is {MAX_EDGES:,} edges and {MAX_TERMS:,} terms. Pick some “languages”, or cut the file."
        raise InputError("Knowledge base too large", message)


def parse_weight(text: str) -> float:
    """A weight, which is 1 if it is left out, or NaN if it is not a number that a weight can be."""
    try:
        weight = float(TRUTHS.get(text.lower(), text) or 1)
    except ValueError:
        return math.nan
    return weight if 0 <= weight < 1e38 else math.nan


def bad_weight(line: int, text: str) -> InputError:
    advice = "Write a finite number that is not negative, such as 1 or 0.25."
    return InputError("Bad weight", f"Line {line:,} has the weight “{text[:40]}”. {advice}")


def name_too_long(line: int) -> InputError:
    message = f"Line {line:,} has a field of over {MAX_NAME_BYTES:,} bytes. Check that this is the right file."
    return InputError("Field too long", message)
