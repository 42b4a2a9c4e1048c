"""A base's row in a table that has much else to show."""

from engine.core.tables import Row

SHOWN_WORDS = 4


def briefly(base: Row) -> Row:
    words = base["words"][:SHOWN_WORDS]
    return {**base, "words": words, "linked": [word for word in base["linked"] if word in words]}
