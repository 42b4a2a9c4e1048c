"""The matrix of path lengths among a group of words."""

from math import comb

from engine.core.progress import Progress
from engine.core.tables import Chart, Column, Row, Table
from engine.core.text import counted
from engine.operations.paths.query import open_graph, suggestions_for, unknown_notes
from engine.operations.paths.settings import GroupSettings
from engine.paths.graph import Graph
from engine.paths.groups import GroupFigures, measure_pairs, random_peers
from engine.store.workspace import Workspace

_LONGEST_SHADED = 4
_SUMMARY_COLUMNS = [
    Column("apl", "APL", "float", "The mean length of the paths that were found."),
    Column("pairs", "Pairs", "int"),
    Column("unreachable", "No path", "int", "Pairs left out: activation died out, or a word is unknown."),
    Column("apl_random", "APL of random words", "float", "The same for ten random words with about as many edges."),
]


def word_group(workspace: Workspace, settings: GroupSettings, progress: Progress) -> list[Table]:
    """Search between every two of the words."""
    return query_group(open_graph(workspace, settings.kb), settings, progress)


def query_group(graph: Graph, settings: GroupSettings, progress: Progress) -> list[Table]:
    """The matrix of lengths, whose column `to_i` is word i, and a summary. An exception from `progress` cancels."""
    words, knowledge, subgraph = settings.words, graph.knowledge, graph.limited_by(settings)
    terms = knowledge.find_words(words, settings.language).tolist()
    known = [term for term in terms if term >= 0]
    peers = random_peers(knowledge, known, settings.seed) if len(known) > 1 else []
    progress.stage("Spreading activation", comb(len(words), 2) + comb(len(peers), 2))
    measures = measure_pairs(graph, subgraph, terms, settings, progress)
    own = GroupFigures.of(measures.values())
    chance = GroupFigures.of(measure_pairs(graph, subgraph, peers, settings, progress).values())

    rows: list[Row] = [{"word": word} | {f"to_{j}": None for j in range(len(words))} for word in words]
    for i, term in enumerate(terms):
        rows[i][f"to_{i}"] = 0 if term >= 0 else None
    for (i, j), measure in measures.items():
        rows[i][f"to_{j}"] = rows[j][f"to_{i}"] = measure.length
    columns = [Column(f"to_{j}", word, "int", shades=_LONGEST_SHADED) for j, word in enumerate(words)]
    chart = Chart("grid", "word", [column.key for column in columns])

    notes = unknown_notes(suggestions_for(knowledge, words, terms, settings.language))
    for figures, whose in ((own, "The"), (chance, "The random words'")):
        notes += [f"{whose} average leaves out {counted(figures.no_path, 'pair')} with no path."] * bool(
            figures.no_path
        )
    if own.average_length and chance.average_length:
        random = f"random words with as many edges are {chance.average_length:.2f} apart"
        notes.append(f"These words are {own.average_length:.2f} edges apart on average; {random}.")
    summary = {
        "apl": own.average_length,
        "pairs": len(measures),
        "unreachable": own.no_path,
        "apl_random": chance.average_length,
    }
    return [
        Table("lengths", "Path lengths", [Column("word", "Word", link="word"), *columns], rows, notes, chart),
        Table("summary", "Coherence", _SUMMARY_COLUMNS, [summary]),
    ]
