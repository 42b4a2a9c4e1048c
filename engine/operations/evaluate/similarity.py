"""Vectors or sparse codes against people's ratings of word pairs."""

import numpy as np

from engine.core.arrays import Bools, Floats, Sparse
from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.enrich.graph_reading import read_graph
from engine.evaluation.similarity_scores import RatedRows, bootstrap_interval
from engine.knowledge.word_finder import WordFinder
from engine.operations.evaluate.settings import SimilaritySettings
from engine.store.data_warnings import NUMBERBATCH_NOTE, require_all_activations
from engine.store.enriched_vectors import Enriched
from engine.store.items import Item, RunItem, VectorItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.pair_scores import spearman
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import WordPairs, read_pairs

MAX_PARTS = 20

_COLUMNS = [
    Column("subset", "Pairs of"),
    Column("spearman", "Spearman", "float", "Rank correlation of cosines with ratings, over the covered pairs."),
    Column("low", "95% from", "float", "Lower end of a bootstrap interval over the pairs."),
    Column("high", "to", "float", "Upper end of the interval."),
    Column("original", "Original", "float", "The same pairs, scored by the vectors before any enriching."),
    Column("pairs", "Pairs", "int", "Pairs in the file."),
    Column("covered", "Covered", "int", "Pairs whose two words have vectors."),
]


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
    original = rated.cosines(VectorSet(source.folder).matrix) if source else None
    if enrichments:
        subsets["no edge"] = ~_joined(workspace, enrichments, pairs)
        notes.append("An edge joins the pairs outside “no edge”, so their scores were partly looked up.")
    if item.kind == "run":
        notes.append(
            f"Cosines of sparse codes. {counted(int((scored == 0).sum()), 'pair')} share no base and tie at 0."
        )
    notes += (dense or item).facts.notes
    if dense and dense.facts.from_conceptnet and NUMBERBATCH_NOTE not in notes:
        notes.append(NUMBERBATCH_NOTE)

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
        require_all_activations(item)
        run = Run(workspace, item)
        return run.words, run.codes
    vectors = VectorSet(item.folder)
    return vectors.words, vectors.matrix


def _history(workspace: Workspace, item: VectorItem | None) -> tuple[list[VectorItem], VectorItem | None]:
    """The enriched sets that led to these vectors, and the set that they began from."""
    enrichments = []
    while item:
        if item.operation == "enrich":
            enrichments.append(item)
        item = workspace.input_of(item, VectorItem)
    return enrichments, workspace.input_of(enrichments[-1], VectorItem) if enrichments else None


def _joined(workspace: Workspace, enrichments: list[VectorItem], pairs: WordPairs) -> Bools:
    """Which pairs an edge joins, even through translations, in any knowledge base that went into the vectors."""
    joined, words = np.zeros(len(pairs.scores), dtype=bool), list(dict.fromkeys(pairs.first + pairs.second))
    for enriched in (Enriched(workspace, item) for item in enrichments):
        # Spellings of one term share its edges.
        ids = enriched.knowledge.find_words(words, enriched.language)
        terms = np.unique(ids[ids >= 0])
        graph = read_graph(enriched.knowledge.uris(terms), enriched.knowledge, [enriched.language])
        place = dict(zip(words, np.where(ids >= 0, np.searchsorted(terms, ids), len(terms)).tolist(), strict=True))
        joined |= graph.joins(*(np.array([place[word] for word in side]) for side in (pairs.first, pairs.second)))
    return joined
