"""Everything about one concept."""

import numpy as np

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import SUGGESTIONS, did_you_mean
from engine.knowledge.terms import short_form
from engine.labels.concept_words import concept_words
from engine.operations.explore.cached_run import LISTED, base_columns, open_run
from engine.operations.explore.settings import ConceptSettings
from engine.operations.explore.stored_detail import COEFFICIENT, WORD
from engine.operations.explore.word import edges_table
from engine.store.data_warnings import example_caveats
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest


def explore_concept(workspace: Workspace, settings: ConceptSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    met = (run.knowledge.find_words([settings.concept], each)[0] for each in (run.item.label_language, run.language))
    term_id = int(next((term for term in met if term >= 0), -1))
    if term_id < 0:
        known = run.knowledge.suggest(settings.concept, run.item.label_language, SUGGESTIONS)
        raise NotFoundError("No such concept", f"The knowledge base has no “{settings.concept}”.{did_you_mean(known)}")
    name = short_form(uri := run.knowledge.uris([term_id])[0], run.item.label_language)
    members = concept_words(run.knowledge, run.vocabulary, term_id)
    rows = run.vocabulary.rows[members.words]
    codes, bases = run.codes[rows], run.bases()
    counts = np.bincount(codes.indices, minlength=codes.shape[1])
    carriers = [base for base in bases.matching(name, bases=["concepts"]) if name in bases[base]["concepts"]]
    others = [
        base for base in highest(codes.sum(axis=0) / run.base_lengths.clip(1e-30), LISTED) if base not in carriers
    ]
    columns = base_columns(Column("found", "Found", "int", "How many of the concept's words use the base."))

    def base_table(key: str, title: str, chosen: list[int], notes: list[str]) -> Table:
        return Table(key, title, columns, [{**bases[base], "found": int(counts[base])} for base in chosen], notes)

    strongest = codes[:, carriers].toarray().max(axis=1, initial=0)
    words: list[Row] = [
        {"word": run.words[row], "relation": relation, "coefficient": float(coefficient)}
        for row, relation, coefficient in zip(rows, members.relations, strongest, strict=True)
    ]
    found = sorted((word for word in words if word["coefficient"]), key=lambda word: -word["coefficient"])
    missed, relation_column = [word for word in words if not word["coefficient"]], Column("relation", "Relation")
    coverage = f"They hold {len(found):,} of its {len(words):,} words." if carriers else "No base has this label."
    rest = "Its words that their examples lack" if run.item.facts.own_examples_only else "Its words that they miss"
    notes = [coverage, *example_caveats(run.item)]
    return [
        base_table("bases", f"Bases that carry “{name}”", sorted(carriers, key=lambda base: -counts[base]), notes),
        base_table("others", "Other bases that its words use", others[: LISTED // 2], []),
        Table("missed", rest if carriers else "Its words", [WORD, relation_column], missed),
        Table("found", "Its words that they hold", [WORD, COEFFICIENT, relation_column], found),
        edges_table(run, uri),
    ]
