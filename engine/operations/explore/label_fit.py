"""Which of a text's firings a label is true of, and how much of its row each firing carries."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.core.arrays import Bools, Floats, Sparse
from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.tables import Row
from engine.evaluation.decomposition import Decomposed
from engine.knowledge.word_classes import classes_of, is_function_word
from engine.labels.wording import plain_name
from engine.models.context import Context
from engine.operations.explore.cached_run import CachedRun

# A rule that scores less is mostly one that is true of almost any word, such as “a lower-case word”. No phrase is.
TELLING_SCORE = 0.3


def fitting(
    run: CachedRun, codes: Sparse, bases: Mapping[int, Row], context: Context, is_mean: bool, progress: Progress
) -> tuple[Bools, list[str]]:
    """For each entry of spans × bases, whether the label fits; and any caveats.

    A code that is the mean over a word's uses tells what the word usually fires, so no rule is run on its context.
    """
    if not run.bases().has_any("holds_from"):
        note = "These labels do not say from which strength they hold, so none is hidden. “relabel” adds that."
        return np.ones(codes.nnz, bool), [note]
    least = {base: _least_activation(row, run.rows.unit == "sentence") for base, row in bases.items()}
    fits = codes.data >= np.array([least[base] for base in codes.indices.tolist()], np.float32)
    if run.language.lower() == "en":
        fits = _sparing_function_words(fits, codes, bases, context.spellings)
    rules = {base: bases[base]["rule"] for base in np.unique(codes.indices[fits]).tolist() if _is_rule(bases[base])}
    if is_mean or not rules:
        return fits, []
    try:
        return fits & _matching(run, codes, rules, context, progress), []
    except UserError as error:
        return fits, [f"The rules could not be run, so a label fits by its strength alone. {error.message}"]


def _sparing_function_words(fits: Bools, codes: Sparse, bases: Mapping[int, Row], words: Sequence[str]) -> Bools:
    """An English word such as “to” lies far along many bases. A concept fits it only by naming it or its class."""
    fits, spans = fits.copy(), codes.tocoo().row
    for at in np.flatnonzero(fits).tolist():
        word, row = words[spans[at]].lower(), bases[codes.indices[at]]
        if not _is_rule(row) and is_function_word(word):
            fits[at] = not {word, *classes_of(word)}.isdisjoint(map(plain_name, row["concepts"]))
    return fits


def _is_rule(row: Row) -> bool:
    return bool(row["rule"]) and row["label"].endswith(row["rule"])


def _least_activation(row: Row, is_phrase: bool) -> float:
    is_vague = _is_rule(row) and not is_phrase and row["rule_score"] is not None and row["rule_score"] < TELLING_SCORE
    return np.inf if is_vague or row["holds_from"] is None else float(row["holds_from"])


def _matching(run: CachedRun, codes: Sparse, texts: dict[int, str], context: Context, progress: Progress) -> Bools:
    """False for each entry whose base has one of these rules, where that is not true."""
    from engine.labels.rules.parsing import parse_rule  # Slow to load, and word vectors have no rules.
    from engine.labels.rules.phrases import is_said
    from engine.operations.rules.matching import strengths_in
    from engine.operations.rules.sources import space_for

    rules, spans, matches = list(map(parse_rule, texts.values())), codes.tocoo().row, np.ones(codes.nnz, bool)
    for base, said in zip(texts, strengths_in(run, space_for(run, rules, progress), rules, [context]), strict=True):
        entries = np.flatnonzero(codes.indices == base)
        matches[entries] = is_said(said[spans[entries]], run.rows.unit == "sentence")
    return matches


def row_shares(run: CachedRun, parts: Decomposed) -> Floats:
    """For each entry, how far its part goes along its row, less the mean. With the residual's, a row's add up to 1.

    Codes that rebuild no rows count as the row itself, which makes this a share of the squared activations.
    """
    codes, vectors, weights, rows = parts.codes, parts.vectors, parts.weights, parts.codes.tocoo().row
    if not run.item.rebuilds_rows:
        return np.asarray(codes.data**2 / np.bincount(rows, codes.data**2)[rows])
    centred = vectors - run.transform.undo(np.zeros_like(vectors), vectors)
    used, places = np.unique(codes.indices, return_inverse=True)
    along = (centred @ run.directions(used).T)[rows, places] * weights[:, used].toarray()[rows, places]
    return np.asarray(along / np.square(centred).sum(axis=1).clip(min=1e-30)[rows])
