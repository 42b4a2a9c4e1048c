"""Everything about one base."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.evaluation.shared_words import rows_in
from engine.operations.effects.promoted_tables import promoted_tables
from engine.operations.explore.cached_run import LISTED, CachedRun, base_columns, open_run, sparse_lengths
from engine.operations.explore.column_values import value_tables
from engine.operations.explore.sentences import base_sentences
from engine.operations.explore.settings import BaseSettings
from engine.operations.explore.stored_detail import COEFFICIENT, WORD, stored_tables
from engine.operations.runs.listing import BaseRows
from engine.operations.runs.seeds import same_seed_warnings
from engine.store.data_warnings import example_caveats
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.neighbours import cosines_with, highest

BINS = 8
OTHER_RUNS = 4

_LIKENESS = Column("cosine", "Cosine", "float", "Of the two bases' coefficients over the words.", ".2f")


def explore_base(workspace: Workspace, settings: BaseSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    run.bases().base(settings.base)  # Refuses a base that the run does not have.
    bases, coefficients = run.bases(), run.shown_by_base[[settings.base]].toarray()[0]
    words, concepts, *rule = stored_tables(workspace, run.item, bases[settings.base])
    if settings.words:
        words = more_words(workspace, run.item, settings.base, words, settings.words)
    sentences = base_sentences(workspace, run.item, settings.base, settings.only)
    promoted = promoted_tables(run, bases[settings.base], settings.promotes, progress)
    tables = [words, *rule, *sentences, *promoted, *value_tables(run, settings.base, settings.by), concepts]
    if rule and settings.misses:
        from engine.operations.explore.rule_trial import tried_page  # Slow to load, and word vectors have no rules.

        tables = tried_page(workspace, run.item, settings.base, tables, progress)
    tables += [_histogram(run.item, coefficients), _weaker_words(run, coefficients, len(words.rows))]
    # A transcoder's atoms lie at its output, where the run has no vectors.
    own, name = (run.coder.weights, "encoder") if run.item.is_transcoder else (run.dictionary, "atom")  # type: ignore[attr-defined]
    ends = ("nearest", f"Nearest to its {name}", 1), ("opposite", f"Opposite its {name}", -1)
    tables += run.dense_neighbours(own[settings.base], *ends)
    likeness = cosines_with(run.shown_by_base, coefficients, run.base_lengths)
    likeness[settings.base] = 0
    similar = [{**bases[other], "cosine": float(likeness[other])} for other in highest(likeness, LISTED // 2)]
    tables.append(Table("similar", "Similar bases", base_columns(_LIKENESS), similar))
    return [*tables, _matches(run, coefficients, settings.against)]


def more_words(workspace: Workspace, item: RunItem, base: int, stored: Table, count: int | None = None) -> Table:
    """The stored table of a base's top words, carried on to `count` words, or to the last that is active."""
    run, listed = open_run(workspace, item), {row["word"] for row in stored.rows}
    coefficients = run.shown_by_base[[base]].toarray()[0]
    order = highest(coefficients, count or len(coefficients))
    pairs = zip(run.shown_rows[order].tolist(), coefficients[order].tolist(), strict=True)
    rest = [{"word": run.words[row], "coefficient": value} for row, value in pairs if run.words[row] not in listed]
    notes = [f"Links to the label are given for the first {len(listed)} words."] if rest else []
    return replace(stored, rows=[*stored.rows, *rest][:count], notes=[*stored.notes, *notes])


def _histogram(item: RunItem, coefficients: Floats) -> Table:
    active = coefficients[coefficients > 0]
    counts, edges = np.histogram(active, BINS, (0, float(active.max(initial=0)) or 1))
    columns = [
        Column("from", "From", "float", format=".2f"),
        Column("to", "To", "float", format=".2f"),
        Column("words", "Words", "bar", "How many words have a coefficient in this range.", ",d"),
    ]
    rows = [{"from": float(edges[n]), "to": float(edges[n + 1]), "words": int(counts[n])} for n in range(BINS)]
    share = f"{len(active):,} of {len(coefficients):,} words are active ({len(active) / len(coefficients):.1%})."
    return Table("histogram", "Coefficients", columns, rows, example_caveats(item) or [share])


def _weaker_words(run: CachedRun, coefficients: Floats, skipped: int) -> Table:
    """Evenly spaced on a logarithmic scale of rank, since meaning fades fastest near the top."""
    order = highest(coefficients, len(coefficients))
    spaced = np.geomspace(skipped + 1, len(order), LISTED).tolist() if len(order) > skipped else []
    rows = [
        {
            "word": run.words[run.shown_rows[order[rank - 1]]],
            "rank": rank,
            "coefficient": float(coefficients[order[rank - 1]]),
        }
        for rank in sorted(set(map(round, spaced)))
    ]
    return Table("weaker", "Weaker words", [WORD, COEFFICIENT, Column("rank", "Rank", "int")], rows)


@lru_cache(maxsize=OTHER_RUNS)
def _aligned(run: CachedRun, other: RunItem, words_id: str) -> tuple[Ints, Sparse, Floats]:
    """The shown words that both have, the other's bases × those, and their lengths.

    `words_id` is in the key because relabelling may change the other's words.
    """
    theirs = Run(run.workspace, other)
    rows = rows_in(theirs.vocabulary, run.vocabulary)
    by_base = theirs.codes[rows[rows >= 0]].T
    return run.shown_rows.searchsorted(run.vocabulary.rows[rows >= 0]), by_base, sparse_lengths(by_base)


def _others(run: CachedRun, names: tuple[str, ...]) -> list[RunItem]:
    if names:
        return [run.workspace.item(RunItem, name) for name in dict.fromkeys(names)]
    others = [item for item in run.workspace.items(RunItem) if item != run.item]
    return sorted(others, key=lambda item: item.inputs == run.item.inputs)[-OTHER_RUNS:]


def _matches(run: CachedRun, coefficients: Floats, against: tuple[str, ...]) -> Table:
    rows, others = [], _others(run, against)
    for other in others:
        shared, theirs, lengths = _aligned(run, other, other.words_id)
        likeness = cosines_with(theirs, coefficients[shared], lengths)
        for best in highest(likeness, 1):
            rows.append({**BaseRows(run.workspace, other)[best], "run": other.name, "cosine": float(likeness[best])})
    notes = same_seed_warnings((run.item, other) for other in others)
    if not others:
        notes = ["Build another run to see whether it finds this base too."]
    return Table("matches", "Best match in other runs", [Column("run", "Run"), *base_columns(_LIKENESS)], rows, notes)
