"""Rules and token means as predictors of held-out activations, for a run's bases and for random directions."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse, drawn
from engine.core.progress import Progress
from engine.core.tables import Row
from engine.core.threads import blocks, parallel_map
from engine.evaluation.dictionary_fit import firing_rates
from engine.labels.random_bases import COVARIANCE, SAMPLE_ROWS, above, random_coders
from engine.labels.rules.matcher import run_rules
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.rule import Rule
from engine.labels.rules.scores import WINDOW, correlation, detection_and_fuzzing, token_means
from engine.operations.rules.ruler import Ruler
from engine.operations.rules.run_texts import RunTexts, column, groups, rows_with_sentences
from engine.operations.rules.sources import sources_of, space_for
from engine.rows.pooling import BLOCK_ROWS
from engine.store.labels import StoredLabels
from engine.store.run import Run

# Enough for a standard error of about 0.01.
MOST_BASES = 500


def compare_predictors(run: Run, progress: Progress) -> list[Row]:
    records, seed = StoredLabels(run.workspace, run.item).bases(), run.item.settings["seed"]
    if not any(record["rule"] for record in records):
        return []
    group, numbers = next(groups(run))
    bases = drawn(group, MOST_BASES, seed).tolist()
    rules = [parse_rule(records[base]["rule"]) if records[base]["rule"] else Rule(()) for base in bases]
    if not run.rows.is_whole:  # Random directions need dense rows, and both sides must have the same texts.
        numbers = np.unique(rows_with_sentences(run).contexts.places[0][run.rows.sampled])
    texts = RunTexts(run, numbers, sources_of(run, space_for(run, rules, progress)))
    ruler = Ruler(texts, (concept for base in bases for concept in records[base]["concepts"]))
    if texts.owners is not None or not run.rows.is_whole:  # The stored rules have seen more.
        rules = [ruler.fit(ruler.training_codes, base, records[base]["concepts"]) for base in bases]
    said = run_rules(rules, ruler.test, texts.meanings)
    rows = list(_scored(ruler, "bases", bases, ruler.training_codes, ruler.test_codes, said))
    if run.item.has_vectors:
        progress.stage("Fitting rules to random directions")
        training, test = _random_codes(ruler, len(bases), seed)
        bases = list(range(training.shape[0]))
        said = parallel_map(lambda base: ruler.strengths(ruler.fit(training, base, ()), ruler.test), bases)
        rows += _scored(ruler, COVARIANCE, bases, training, test, said)
    return rows


def _scored(
    ruler: Ruler, of: str, bases: list[int], training: Sparse, test: Sparse, said: Iterable[Floats]
) -> Iterator[Row]:
    places, rows = ruler.texts.places, ruler.test.rows
    texts = places.texts[rows]
    windows = texts.astype(np.int64) << 32 | (np.arange(len(rows)) - texts.searchsorted(texts)) // WINDOW
    tokens = np.unique([piece.spelling for piece in places.pieces], return_inverse=True)[1]
    by_token = sparse.csr_array((np.ones(len(tokens), np.float32), tokens, np.arange(len(tokens) + 1)))
    seen, unseen = (sites[""] @ by_token for sites in (ruler.training, ruler.test))
    scores: dict[str, list[tuple[float, ...]]] = {"rules": [], "token means": []}
    for base, strengths in zip(bases, said, strict=True):
        known, activations = ruler.examples_of(base, spares=True), column(test, base)
        # Of examples, only a base's own show its activations, but the others' serve as windows where it is silent.
        own = slice(None) if ruler.texts.owners is None else ruler.texts.owners[rows] == base
        means = token_means(seen if len(known) == seen.shape[0] else seen[known], column(training, base)[known], unseen)
        for found, (values, names) in zip(scores.values(), [(strengths, strengths > 0), means], strict=True):
            accuracies = detection_and_fuzzing(names, activations, windows, base)
            if (score := correlation(values[own], activations[own])) is not None:
                found.append((score, *(accuracies or (np.nan, np.nan))))
    for predictor, found in scores.items():
        if found:
            columns = zip(("correlation", "detection", "fuzzing"), np.array(found).T, strict=True)
            row = {key: None if np.isnan(each).all() else float(np.nanmean(each)) for key, each in columns}
            error = float(np.std([each[0] for each in found]) / len(found) ** 0.5)
            is_reference = (of, predictor) != ("bases", "rules")
            yield {
                "of": of,
                "predictor": predictor,
                **row,
                "error": error,
                "bases": len(found),
                "is_reference": is_reference,
            }


def _random_codes(ruler: Ruler, count: int, seed: int) -> tuple[Sparse, Sparse]:
    """Bases × places of the training and test sites, for directions that fire as often as the run's bases."""
    run, random = ruler.texts.run, np.random.default_rng([seed, 2])
    rows: Ints = ruler.texts.rows[np.concatenate([ruler.training.rows, ruler.test.rows])]
    rates, sample = firing_rates(run.row_codes, run.rows.sampled), run.rows.sample(SAMPLE_ROWS, seed)
    coder = random_coders(COVARIANCE, run.coder, rates, sample, len(rows), random)[0]
    parts = (coder.encode(run.rows.matrix[rows[block]])[:, :count] for block in blocks(len(rows), BLOCK_ROWS))
    codes, firings = sparse.vstack(list(parts), "csr"), max(1, round(len(rows) * rates[rates > 0].mean()))
    if not coder.bases_compete:
        values = np.split((by_base := codes.tocsc()).data, by_base.indptr[1:-1])
        codes = above(codes, np.array([np.sort(each)[-firings:].min(initial=np.inf) for each in values], np.float32))
    cut = len(ruler.training.rows)
    return codes[:cut].T.tocsr(), codes[cut:].T.tocsr()
