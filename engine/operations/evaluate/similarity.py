"""Vectors or sparse codes against people's ratings of word pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.errors import InputError, NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.evaluation.similarity_scores import bootstrap_interval, cosines, spearman
from engine.knowledge.word_finder import WordFinder
from engine.operations.evaluate.settings import SimilaritySettings
from engine.store.enriched_vectors import Enriched
from engine.store.items import Item, RunItem, VectorItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import WordPairs, read_pairs

FEWEST_PAIRS = 3
MAX_PARTS = 20
LISTED_WORDS = 10

_COLUMNS = [
    Column("subset", "Pairs of"),
    Column("spearman", "Spearman", "float", "Rank correlation of cosines with ratings, over the covered pairs."),
    Column("low", "95% from", "float", "Lower end of a bootstrap interval over the pairs."),
    Column("high", "to", "float", "Upper end of the interval."),
    Column("original", "Original", "float", "The same pairs, scored by the vectors before any enriching."),
    Column("pairs", "Pairs", "int", "Pairs in the file."),
    Column("covered", "Covered", "int", "Pairs whose two words have vectors."),
]
_CIRCULAR = (
    "These vectors come from ConceptNet, as Numberbatch does. Its edges join many rated pairs, "
    "so the scores are partly circular."
)


@dataclass(frozen=True)
class RatedRows:
    """Rated pairs as they meet a vocabulary. The other arrays hold only the `covered` pairs."""

    pairs: WordPairs
    covered: Bools
    first: Ints
    second: Ints
    ratings: Floats
    unknown: list[str]

    @classmethod
    def meet(cls, pairs: WordPairs, finder: WordFinder) -> Self:
        first, second = finder.rows(pairs.first), finder.rows(pairs.second)
        covered = (first >= 0) & (second >= 0)
        unknown = list(dict.fromkeys(word for word in pairs.first + pairs.second if finder.row(word) < 0))
        if covered.sum() < FEWEST_PAIRS:
            found = (
                f"{pairs.name} has {counted(int(covered.sum()), 'pair')} with vectors, and {FEWEST_PAIRS} are needed."
            )
            missing = f" Unknown: {_listed(unknown)}. Check the file's columns and language." if unknown else ""
            raise InputError("Too few pairs", found + missing)
        return cls(pairs, covered, first[covered], second[covered], np.array(pairs.scores)[covered], unknown)

    def cosines(self, matrix: Floats | Sparse) -> Floats:
        return cosines(matrix, self.first, self.second)

    def notes(self) -> list[str]:
        pairs, left_out = self.pairs, counted(int((~self.covered).sum()), "pair")
        notes = [f"Ratings: {pairs.column} of {pairs.name}, SHA-256 {pairs.sha256[:12]}…", *pairs.notes]
        return notes + (
            [f"Left out {left_out}. These words have no vector: {_listed(self.unknown)}."] if self.unknown else []
        )


def similarity(workspace: Workspace, settings: SimilaritySettings, progress: Progress) -> list[Table]:
    item, notes = _find_item(workspace, settings.vectors)
    pairs = read_pairs(workspace.fetch(settings.pairs, progress), progress, settings.column, settings.member)
    progress.stage("Scoring")
    words, matrix = _words_and_matrix(workspace, item)
    rated = RatedRows.meet(pairs, WordFinder(words, settings.language))
    scored = rated.cosines(matrix)
    notes += rated.notes()

    parts = np.array(pairs.parts)
    subsets = {"all": np.ones(len(parts), dtype=bool)}
    if len(names := sorted(set(pairs.parts) - {""})) <= MAX_PARTS:
        subsets |= {name: parts == name for name in names if name != "all"}
    dense = workspace.input_of(item, VectorItem) if isinstance(item, RunItem) else item
    enrichments, source = _history(workspace, dense)
    original = rated.cosines(VectorSet(source.folder).matrix) if source and enrichments else None
    if enrichments:
        subsets["no edge"] = ~_joined(workspace, enrichments, pairs)
        notes.append("An edge joins the pairs outside “no edge”, so their scores were partly looked up.")
    if item.kind == "run":
        notes.append(
            f"Cosines of sparse codes. {counted(int((scored == 0).sum()), 'pair')} share no base and tie at 0."
        )
    notes += (dense or item).facts.notes
    if dense and dense.facts.from_conceptnet and not any("circular" in note for note in notes):
        notes.append(_CIRCULAR)

    rows = [_score(name, chosen, rated, scored, original, settings.seed) for name, chosen in subsets.items()]
    if rows[0]["spearman"] is None:
        notes.append("There is no correlation to give: the ratings, or the cosines, are all the same.")
    columns = [column for column in _COLUMNS if column.key in rows[0]]
    return [Table("similarity", f"{item.name} on {pairs.name}", columns, rows, notes)]


def _score(name: str, chosen: Bools, rated: RatedRows, scored: Floats, original: Floats | None, seed: int) -> Row:
    within = chosen[rated.covered]
    ratings = rated.ratings[within]
    low, high = bootstrap_interval(scored[within], ratings, seed)
    row = {"subset": name, "spearman": spearman(scored[within], ratings), "low": low, "high": high}
    if original is not None:
        row["original"] = spearman(original[within], ratings)
    return row | {"pairs": int(chosen.sum()), "covered": int(within.sum())}


def _find_item(workspace: Workspace, name: str) -> tuple[VectorItem | RunItem, list[str]]:
    """The vector set of that name, or else the run; `run:NAME` asks for the run."""
    vectors = {item.name: item for item in workspace.items(VectorItem)}
    runs = {item.name: item for item in workspace.items(RunItem)}
    if name in vectors:
        return vectors[name], [f"These are the vectors. For the run, give “run:{name}”."] if name in runs else []
    if run := runs.get(name) or runs.get(name.removeprefix("run:")):
        return run, []
    known = (
        f"The workspace has: {', '.join({**vectors, **runs})}." if vectors or runs else "The workspace has none yet."
    )
    raise NotFoundError("No such vector set or run", f"Nothing is called “{name}”. {known}")


def _words_and_matrix(workspace: Workspace, item: Item) -> tuple[list[str], Floats | Sparse]:
    if isinstance(item, RunItem):
        run = Run(workspace, item)
        return run.words, run.codes
    vectors = VectorSet(item.folder)
    return vectors.words, vectors.matrix


def _history(workspace: Workspace, item: VectorItem | None) -> tuple[list[VectorItem], VectorItem | None]:
    """The enriched sets that led to these vectors, and the set that they began from."""
    enrichments = []
    while item and "kb" in item.inputs:
        enrichments.append(item)
        item = workspace.input_of(item, VectorItem)
    return enrichments, item


def _joined(workspace: Workspace, enrichments: list[VectorItem], pairs: WordPairs) -> Bools:
    """Which pairs an edge joins, in any knowledge base that went into the vectors."""
    joined = np.zeros(len(pairs.scores), dtype=bool)
    for item in enrichments:
        knowledge = Enriched(workspace, item).knowledge
        first, second = (
            knowledge.find_words(words, item.settings["language"]) for words in (pairs.first, pairs.second)
        )
        adjacency = knowledge.adjacency
        for place in np.flatnonzero((first >= 0) & (second >= 0)):
            joined[place] |= second[place] in adjacency.neighbours[adjacency.span(first[place])]
    return joined


def _listed(words: list[str]) -> str:
    return ", ".join(words[:LISTED_WORDS]) + (
        f" and {len(words) - LISTED_WORDS:,} more" if words[LISTED_WORDS:] else ""
    )
