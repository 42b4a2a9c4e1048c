"""What the automatic settings come to for occurrences."""

from dataclasses import replace

from engine.coding.settings import CodingSettings

# Learned from more rows of each word than this, many bases would stand for one frequent word.
LEARNED_PER_WORD = 12
POOLED_PER_WORD = 200
BASES = 800
ROWS_PER_BASE = 20
NONZEROS = 24


def for_occurrences(settings: CodingSettings, rows: int, dimensions: int) -> CodingSettings:
    """Fill in the method, size and sparsity of a dictionary that is to be learned from so many rows."""
    if settings.dictionary:
        return settings
    bases = settings.bases or max(1, min(BASES, rows // ROWS_PER_BASE))
    automatic = None if settings.penalty else max(1, min(NONZEROS, dimensions // 6, bases // 10))
    method = settings.method or (None if settings.penalty else "pursuit")
    return replace(settings, method=method, bases=bases, nonzeros=settings.nonzeros or automatic)
