"""A base's row in a table that has much else to show."""

from engine.core.tables import Row

SHOWN_WORDS = 4
# A base with a p up to this is significant.
LEVEL = 0.05


def briefly(base: Row) -> Row:
    words = base["words"][:SHOWN_WORDS]
    return {**base, "words": words, "linked": [word for word in base["linked"] if word in words]}
