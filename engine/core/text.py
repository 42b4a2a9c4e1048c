"""Users' text made harmless to show."""

from collections.abc import Sequence

SUGGESTIONS = 5

# C0 and C1 controls move the cursor or start escape sequences; bidirectional controls reorder what follows.
# Terminals disagree on the width of a soft hyphen.
_CONTROLS = {
    **{code: chr(0x2400 + code) for code in range(0x20)},
    0x7F: "␡",
    **{
        code: f"\\u{code:04x}"
        for code in (*range(0x80, 0xA0), 0xAD, *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000))
    },
}


def printable(text: str) -> str:
    """Replace control characters with visible stand-ins."""
    return text if text.isprintable() else text.translate(_CONTROLS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def did_you_mean(guesses: Sequence[str]) -> str:
    """A sentence to follow another, or nothing."""
    return f" Did you mean {', '.join(guesses[:SUGGESTIONS])}?" if guesses else ""
