"""Giving each base of a run on occurrences its rule, and the label that follows from it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Ints
from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.threads import parallel_map
from engine.labels.records import BaseRecord, Labelling
from engine.labels.rules.meanings import Meanings, Sources
from engine.labels.rules.naming import concept_beside, fair_names
from engine.labels.rules.rule import Rule
from engine.operations.rules.ruler import Ruler, Ruling
from engine.operations.rules.run_texts import RunTexts, groups, rare_bases, sampled_texts
from engine.operations.rules.sources import sources_of, token_space
from engine.store.run import Run

# A rule that scores less gives way to a strong concept, or else is marked.
LEAST_SCORE, UNCLEAR = 0.1, "unclear"


def add_rules(run: Run, labelling: Labelling, sets_labels: bool, progress: Progress) -> None:
    """Fill in the records."""
    progress.stage("Reading the model's token table")
    try:
        # Nearness adds under 0.01 to the score of a phrase.
        space = None if run.rows.unit == "sentence" else token_space(run, progress)
    except UserError as error:
        space = None
        labelling.scores["notes"].append(f"Rules were fitted without the model's token table. {error.message}")
    sources = sources_of(run, space)
    progress.stage("Fitting rules", len(labelling.bases))

    def fill_in(bases: Ints, texts: RunTexts, are_rare: bool = False) -> None:
        records = [labelling.bases[base] for base in bases]
        concepts = (concept for each in records for concept in each["concepts"])
        rulings = _rulings(Ruler(texts, concepts, bases if are_rare else None), records, progress)
        names = _names([each.rule for each in rulings], records, texts.meanings, sources)
        for record, ruling, name in zip(records, rulings, names, strict=True):
            record["rule"], record["rule_score"] = str(ruling.rule), ruling.score
            if sets_labels:
                _set_label(record, ruling, name, sources.are_texts)

    rare = rare_bases(run)
    for bases, numbers in groups(run):
        fill_in(np.setdiff1d(bases, np.concatenate([bases[:0], *rare])), RunTexts(run, numbers, sources))
    if rare:
        texts = RunTexts(run, sampled_texts(run, for_rare=True), sources)
        for bases in rare:
            fill_in(bases, texts, are_rare=True)


def _names(rules: Sequence[Rule], records: Sequence[BaseRecord], meanings: Meanings, sources: Sources) -> list[str]:
    if not sources.are_texts:
        return fair_names(rules, [each["concepts"] for each in records], sources)
    # These have been tested on the texts already.
    strong = (each["concepts"] * each["confident"] for each in records)
    return [concept_beside(rule, concepts, meanings) for rule, concepts in zip(rules, strong, strict=True)]


def _set_label(record: BaseRecord, ruling: Ruling, name: str, are_texts: bool) -> None:
    is_clear = ruling.score is None or ruling.score >= LEAST_SCORE
    record["holds_from"] = ruling.holds_from if is_clear else None
    if record["rule"] and (is_clear or not record["confident"] or are_texts):
        opening = name if is_clear or record["confident"] else UNCLEAR
        record["label"] = ": ".join(filter(None, (opening, record["rule"])))


def _rulings(ruler: Ruler, records: Sequence[BaseRecord], progress: Progress) -> list[Ruling]:
    rulings = []
    for ruling in parallel_map(lambda record: ruler.ruling(record["base"], record["concepts"]), records):
        rulings.append(ruling)
        progress.advance()
    gists = [ruler.texts.meanings.gist(each.rule) for each in rulings]
    counts = Counter(gists)
    # Anything at all is worth saying of a base with no rule.
    again = [place for place, each in enumerate(rulings) if counts[gists[place]] > bool(each.rule.clauses)]
    longer = parallel_map(lambda place: ruler.ruling(records[place]["base"], records[place]["concepts"], True), again)
    for place, ruling in zip(again, longer, strict=True):
        rulings[place] = ruling
    return rulings
