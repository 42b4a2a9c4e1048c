"""An item's facts and settings in plain words, beside the stored keys and values that scripts read."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from engine.core.tables import Column, Row

COLUMNS = [
    Column("key", "key", hidden=True),
    Column("value", "value", hidden=True),
    Column("what", "What"),
    Column("shown", "Value"),
]

# Where a key does not speak for itself.
_FACTS = {
    "version": "Made by version",
    "sha256": "SHA-256 of the source",
    "source_hashes": "SHA-256 of each source",
    "words_sha256": "SHA-256 of the word list",
    "read_as": "Read from the text",
    "starter": "Is the starter graph",
    "languages": "Terms by language",
    "dropped": "Rows left out",
    "format": "File format",
    "repeats": "Repeated words left out",
    "not_utf8": "Words with unreadable bytes",
    "zero_vectors": "Vectors of all zeros",
    "token_table": "Is a model's token table",
    "from_conceptnet": "Was made from ConceptNet",
    "member": "File in the archive",
    "revision": "Model's revision",
    "rows": "Occurrences",
    "kept_rows": "Dense rows kept",
    "unit": "A row stands for a",
    "tap": "Read from",
    "model_sha256": "SHA-256 of the model",
    "model_alias": "The autoencoder's name for the model",
    "explained_variance": "Fit",
    "gensim": "Version of gensim",
    "rare_words": "Rare words left out",
    "linked_words": "Words that the graph links",
    "nonzeros": "Active bases a row",
    "has_dictionary": "Has its dictionary",
    "coder": "Encoded by",
    "output_hook": "Its atoms lie at",
    "penalty": "Sparsity penalty λ",
    "features": "Features with examples",
    "own_examples_only": "A feature is known only in its own examples",
    "centred": "Mean subtracted",
}
_SHARES = ("explained_variance",)


def _stored(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_stored(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_stored, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _readable(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')}: {_readable(each)}" for key, each in value.items() if each)
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
    return f"{value:,}" if type(value) is int else _stored(value)


def _row(name: str, value: Any, what: str, shown: str) -> Row:
    return {"key": name.replace("_", " "), "value": _stored(value), "what": what, "shown": shown or "none"}


def fact_rows(facts: Mapping[str, Any]) -> list[Row]:
    rows = []
    for name, value in facts.items():
        shown = f"{value:.1%}" if name in _SHARES else _readable(value)
        if name == "created":
            shown = f"{datetime.fromisoformat(value).astimezone():%d %B %Y, %H:%M}".lstrip("0")
        rows.append(_row(name, value, _FACTS.get(name, name.replace("_", " ").capitalize()), shown))
    return rows


def setting_rows(values: Mapping[str, Any], flags: Mapping[str, str]) -> list[Row]:
    """Each setting is called what its form and its flag call it."""
    return [
        _row(
            name,
            value,
            flags.get(name, name).replace("_", " ").replace("-", " "),
            "not set" if value is None else _stored(value),
        )
        for name, value in values.items()
    ]


def is_telling(row: Row) -> bool:
    """Whether a row says more than that nothing happened."""
    return row["shown"] not in ("0", "no", "none", "not set")
