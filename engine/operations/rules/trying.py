"""Trying a rule on one base: its score, the firings that it misses, and the places where it is wrong."""

from functools import lru_cache

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.labels.records import BaseRecord
from engine.labels.rules.matcher import Sites, run_rules
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.rule import Rule
from engine.labels.rules.scores import correlation
from engine.labels.rules.token_space import TokenSpace
from engine.operations.explore.cached_run import CachedRun
from engine.operations.explore.sentences import DETAILS, SENTENCE, excerpt
from engine.operations.rules.run_texts import RunTexts, column, held_out, rare_bases, rows_with_sentences, sampled_texts
from engine.operations.rules.sources import sources_of, space_for, typed_rule
from engine.store.run import Run

SHOWN = 8
_SCORE = [
    Column("whose", ""),
    Column("rule_score", "Score", "float", "Correlation with the base's activations, on held-out texts.", "z.2f"),
    Column("rule", "Rule", wraps=True),
]
_ACTIVATION = Column("activation", "Fires", "float", "The base's activation on the word.", ".2f")
_STRENGTH = Column("strength", "Rule", "float", "How strongly the rule says that the base fires.", ".2f")


def rule_of(run: Run, record: BaseRecord) -> Rule:
    if not record["rule"]:
        cause = "It never fires, or the run was labelled before there were rules, which “relabel” adds."
        raise InputError("No rule", f"Base {record['base']} of “{run.item.name}” has no rule. {cause}")
    return parse_rule(record["rule"])


def try_rule(run: CachedRun, record: BaseRecord, text: str | None, progress: Progress) -> list[Table]:
    """With no text, the base's own rule is tried."""
    rule, base = typed_rule(run, text) if text else rule_of(run, record), record["base"]
    example_base, is_rare = None if run.example_bases is None else base, any(base in each for each in rare_bases(run))
    texts, sites, codes = _test_of(run, example_base, is_rare, space_for(run, [rule], progress))
    said, activations = next(run_rules([rule], sites, texts.meanings)), column(codes, base)
    rows = [{"whose": "typed" if text else "fitted", "rule_score": correlation(said, activations), "rule": str(rule)}]
    note = f"On {counted(len(said), 'held-out row')}, in {np.count_nonzero(activations):,} of which the base fires."
    if run.example_bases is not None:
        note = "On all the base's examples. The fitted rule has seen them, so it scores higher here than in the list."
    if text and record["rule"]:
        own = next(run_rules([parse_rule(record["rule"])], sites, texts.meanings))
        rows.append({"whose": "fitted", "rule_score": correlation(own, activations), "rule": record["rule"]})

    def worst(values: Floats) -> list[Row]:
        """One for each spelling, so that a common word does not fill the list."""
        order = np.flatnonzero(values > 0)[np.argsort(-values[values > 0], kind="stable")]
        pieces = sites.rows[order] if texts.places.are_texts else texts.places.own[sites.rows[order]]
        places = order[np.sort(np.unique(pieces, return_index=True)[1])[:SHOWN]]
        return [
            {"activation": float(activations[at]), "strength": float(said[at]), **excerpt(contexts, row, {row: 1})}
            for at, row in zip(places, texts.rows[sites.rows[places]].tolist(), strict=True)
        ]

    contexts = rows_with_sentences(run).contexts
    return [
        Table("score", f"Rule for base {base}", _SCORE, rows, [note]),
        Table("missed", "Firings that it misses", [_ACTIVATION, SENTENCE, *DETAILS], worst(activations * (said == 0))),
        Table("wrong", "Where it is wrong", [_STRENGTH, SENTENCE, *DETAILS], worst(said * (activations == 0))),
    ]


@lru_cache(maxsize=2)
def _test_of(
    run: CachedRun, example_base: int | None, for_rare: bool, space: TokenSpace | None
) -> tuple[RunTexts, Sites, Sparse]:
    """Kept, so that the next rule is scored at once."""
    if run.example_bases is None:
        held = rows_with_sentences(run).contexts.places[0][held_out(run)]
        numbers: Ints = np.intersect1d(held, sampled_texts(run, for_rare))
    else:
        numbers = np.flatnonzero(run.example_bases == example_base)
    texts = RunTexts(run, numbers, sources_of(run, space))
    places = texts.usable[texts.is_held_out[texts.usable] | (example_base is not None)]
    return texts, *texts.sites(places, np.concatenate(rare_bases(run)) if for_rare else None)
