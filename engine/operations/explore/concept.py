"""Everything about one concept."""

import numpy as np

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import SUGGESTIONS, did_you_mean
from engine.knowledge.terms import short_form
from engine.labels.class_links import CLASS_RELATION, class_members, class_term
from engine.labels.concept_words import concept_words, linked_terms
from engine.labels.settings import LabelSettings
from engine.operations.explore.cached_run import LISTED, CachedRun, base_columns, open_run
from engine.operations.explore.settings import ConceptSettings
from engine.operations.explore.stored_detail import COEFFICIENT, WORD
from engine.operations.explore.word import edges_table
from engine.store.data_warnings import example_caveats
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest


def class_named(run: CachedRun, text: str) -> str | None:
    """The word class of this name, in a run whose labels can have classes."""
    is_english = run.item.label_language == run.language.lower() == "en"
    return class_term(text) if is_english and not LabelSettings.from_values(run.item.settings).is_papers else None


def _relations(run: CachedRun, term_id: int, word_class: str | None) -> dict[int, str]:
    """The rows of a term's words and of a class's, each with its relation."""
    members = concept_words(run.knowledge, run.vocabulary, term_id)
    relations = dict(zip(run.vocabulary.rows[members.words].tolist(), members.relations, strict=True))
    if word_class:
        for row in run.shown_rows[class_members(word_class, [run.words[row] for row in run.shown_rows.tolist()])]:
            relations.setdefault(int(row), CLASS_RELATION)
    return relations


def _find(run: CachedRun, text: str) -> tuple[str, str, int, str | None]:
    """The name, URI, id or -1, and word class of a concept that the user typed."""
    met = (run.knowledge.find_words([text], each)[0] for each in (run.item.label_language, run.language))
    term_id = int(next((term for term in met if term >= 0), -1))
    word_class = class_named(run, text)
    if term_id < 0 and not word_class:
        known = run.knowledge.suggest(text, run.item.label_language, SUGGESTIONS)
        raise NotFoundError("No such concept", f"The knowledge base has no “{text}”.{did_you_mean(known)}")
    uri = run.knowledge.uris([term_id])[0] if term_id >= 0 else text
    return word_class or short_form(uri, run.item.label_language), uri, term_id, word_class


def concept_spellings(run: CachedRun, text: str) -> tuple[str, list[str]]:
    """A concept's name, and its words in the run's language, whether the run has them or not."""
    name, _, term_id, word_class = _find(run, text)
    own = run.knowledge.terms_in(run.language)
    terms = [term for term in linked_terms(run.knowledge, term_id)[0] if term in own] if term_id >= 0 else []
    linked = [short_form(uri, run.language) for uri in run.knowledge.uris(terms)]
    return name, [*linked, *map(run.words.__getitem__, _relations(run, term_id, word_class))]


def explore_concept(workspace: Workspace, settings: ConceptSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    name, uri, term_id, word_class = _find(run, settings.concept)
    relations = _relations(run, term_id, word_class)
    rows = np.array(list(relations), np.int64)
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
        for row, relation, coefficient in zip(rows, relations.values(), strongest, strict=True)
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
