"""Path lengths among a group of words."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb
from statistics import fmean
from typing import NamedTuple

from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.operations.paths.settings import GroupSettings
from engine.paths.graph import Graph, Subgraph, open_graph
from engine.paths.search import encounters
from engine.paths.settings import SpreadSettings
from engine.paths.unknown import suggestions_for, unknown_notes
from engine.store.workspace import Workspace

_SUMMARY_COLUMNS = [
    Column("apl", "APL", "float", "The mean length of the paths that were found."),
    Column("pairs", "Pairs", "int"),
    Column("unreachable", "No path", "int", "Pairs left out: activation died out, or a word is unknown."),
]


class Measure(NamedTuple):
    """A path's length, or None if there is none, and the nodes that the search raised."""

    length: int | None
    raised: int


def measure_pairs(
    graph: Graph, subgraph: Subgraph, terms: Sequence[int], settings: SpreadSettings, progress: Progress
) -> dict[tuple[int, int], Measure]:
    """Measure each pair of positions i < j in `terms`, where -1 is an unknown word. `progress` counts pairs."""
    known = sorted(set(terms) - {-1})
    measures = {(term, term): Measure(0, 1) for term in known}
    for pair, encounter in encounters(graph, subgraph, known, settings):
        if encounter.outcome:
            measures[pair] = Measure(encounter.length, encounter.raised)
            progress.advance()
    return {
        (i, j): measures.get((min(first, second), max(first, second)), Measure(None, 0))
        for (i, first), (j, second) in combinations(enumerate(terms), 2)
    }


def average_length(measures: Iterable[Measure]) -> float | None:
    lengths = [measure.length for measure in measures if measure.length is not None]
    return fmean(lengths) if lengths else None


def word_group(workspace: Workspace, settings: GroupSettings, progress: Progress) -> list[Table]:
    """Search between every two of the words."""
    return query_group(open_graph(workspace, settings.kb), settings, progress)


def query_group(graph: Graph, settings: GroupSettings, progress: Progress) -> list[Table]:
    """The matrix of lengths, whose column `to_i` is word i, and a summary. An exception from `progress` cancels."""
    words = settings.words
    terms = graph.knowledge.find_words(words, settings.language).tolist()
    progress.stage("Spreading activation", comb(len(words), 2))
    measures = measure_pairs(graph, graph.limited_by(settings), terms, settings, progress)

    rows: list[Row] = [{"word": word} | {f"to_{j}": None for j in range(len(words))} for word in words]
    for i, term in enumerate(terms):
        rows[i][f"to_{i}"] = 0 if term >= 0 else None
    for (i, j), measure in measures.items():
        rows[i][f"to_{j}"] = rows[j][f"to_{i}"] = measure.length
    columns = [Column("word", "Word", link="word"), *(Column(f"to_{j}", word, "int") for j, word in enumerate(words))]

    unreachable = sum(measure.length is None for measure in measures.values())
    summary = {"apl": average_length(measures.values()), "pairs": len(measures), "unreachable": unreachable}
    notes = unknown_notes(suggestions_for(graph.knowledge, words, terms, settings.language))
    if unreachable:
        notes.append(f"The average leaves out {counted(unreachable, 'pair')} with no path.")
    return [
        Table("lengths", "Path lengths", columns, rows, notes),
        Table("summary", "Coherence", _SUMMARY_COLUMNS, [summary]),
    ]
