"""One path between two words, with the rounds that found it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice, pairwise

import numpy as np

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import SUGGESTIONS, counted, did_you_mean
from engine.knowledge.base import KnowledgeBase, Link
from engine.knowledge.relations import SYMMETRIC
from engine.knowledge.sentences import bare_words, sentence
from engine.knowledge.terms import short_form
from engine.operations.paths.settings import PathSettings
from engine.paths.graph import Graph
from engine.paths.search import DIED_OUT, FOUND, OUT_OF_ROUNDS, UNKNOWN_WORD, Encounter, encounters
from engine.paths.tracing import Route
from engine.store.items import KnowledgeItem
from engine.store.workspace import Workspace

_MEETING_TERMS_SHOWN = 5

_ROUTE_COLUMNS = [
    Column("path", "Terms", "list", hidden=True),
    Column("length", "Length", "int", "The number of edges on the path."),
    Column("weight", "Weight", "float", "The sum of the activations along the path.", ".9g"),
]
_SENTENCE = Column("sentence", "Path")
_PATH_COLUMNS = [
    *_ROUTE_COLUMNS,
    Column("raised", "Raised", "int", "The nodes that activation reached."),
    Column("outcome", "Outcome"),
    Column("suggestions", "Suggestions", "list", hidden=True),
    _SENTENCE,
]
_STEP_COLUMNS = [
    Column("step", "Step", "int", hidden=True),
    *(Column(key, key, hidden=True) for key in ("relation", "direction", "term")),
    Column("word", "Word", link="concept"),
    Column("sentence", "Edge", help="The strongest affirming edge between the word above and this one."),
    Column("edge_weight", "Strength", "float", "The edge's weight in the knowledge base.", ".3g"),
    Column("activation", "Activation", "float", format=".6g"),
]
ROUND_COLUMNS = [
    Column("round", "Round", "int"),
    Column("fired", "Fired", "int", "The nodes that fired in this round."),
    Column("raised_first", "From first", "int", "The nodes raised so far from the first word."),
    Column("raised_second", "From second", "int", "The nodes raised so far from the second word."),
    Column("met", "Met", "int", "The nodes raised from both."),
    Column("met_at", "Terms", "list", hidden=True),
    Column("met_words", "Met at", "list", "The nearest and most active of those."),
]
_EXPLANATIONS = {
    DIED_OUT: "Activation died out after {}. The words may be unconnected; a lower “threshold” reaches further.",
    OUT_OF_ROUNDS: "The two sides had not met after {}. Raise “rounds”.",
}


def open_graph(workspace: Workspace, name: str) -> Graph:
    """Open a knowledge base by name, without reading it."""
    return Graph(KnowledgeBase(workspace.item(KnowledgeItem, name).folder))


def suggestions_for(
    knowledge: KnowledgeBase, words: Sequence[str], terms: Sequence[int], language: str
) -> dict[str, list[str]]:
    """Guesses for each word whose term id is -1."""
    unknown = (word for word, term in zip(words, terms, strict=True) if term < 0)
    return {word: knowledge.suggest(word, language, SUGGESTIONS) for word in unknown}


def unknown_notes(suggestions: Mapping[str, list[str]]) -> list[str]:
    return [f"“{word}” is not in the knowledge base." + did_you_mean(guesses) for word, guesses in suggestions.items()]


def find_path(workspace: Workspace, settings: PathSettings, progress: Progress) -> list[Table]:
    """Spread activation from two words until they meet."""
    progress.stage("Spreading activation")
    tables = query_path(open_graph(workspace, settings.kb), settings)
    if tables[0].rows[0]["outcome"] == UNKNOWN_WORD:
        raise NotFoundError("Unknown word", " ".join(tables[0].notes))
    return tables


def query_path(graph: Graph, settings: PathSettings, on_round: Callable[[Row], None] | None = None) -> list[Table]:
    """The tables path, steps, rounds and alternatives. An exception from `on_round` cancels the search."""
    knowledge, subgraph, words = graph.knowledge, graph.limited_by(settings), [settings.first, settings.second]
    terms = knowledge.find_words(words, settings.language).tolist()
    rounds: list[Row] = []

    def tables(verdict: Row, routes: list[Route], notes: list[str]) -> list[Table]:
        places = [subgraph.best_edge(*ends) for route in routes for ends in pairwise(route.terms)]
        links, start = iter(knowledge.links(np.array(places, np.int64))), knowledge.uris(terms[:1])[0]
        steps = [_steps(start, [*islice(links, len(route.terms) - 1)], route, settings.language) for route in routes]
        paths = [_route_row(route, rows) for route, rows in zip(routes, steps, strict=True)]
        row = dict.fromkeys(column.key for column in _PATH_COLUMNS) | {"path": [], "suggestions": [], "sentence": ""}
        return [
            Table("path", "Path", _PATH_COLUMNS, [row | (paths[0] if paths else {}) | verdict], notes),
            Table("steps", "Steps", _STEP_COLUMNS, steps[0] if steps else []),
            Table("rounds", "Rounds", ROUND_COLUMNS, rounds),
            Table("alternatives", "Next-best paths", [*_ROUTE_COLUMNS, _SENTENCE], paths[1:]),
        ]

    if min(terms) < 0:
        guesses = suggestions_for(knowledge, words, terms, settings.language)
        verdict = {"raised": 0, "outcome": UNKNOWN_WORD, "suggestions": [*chain(*guesses.values())]}
        return tables(verdict, [], unknown_notes(guesses))
    if terms[0] == terms[1]:
        return tables({"raised": 1, "outcome": FOUND}, [Route((terms[0],), (settings.activation,))], [])
    for _, encounter in encounters(graph, subgraph, terms, settings):
        rounds.append(_round_row(knowledge, encounter, sum(row["fired"] for row in rounds), settings.language))
        if on_round:
            on_round(rounds[-1])
    verdict = {"raised": encounter.raised, "outcome": encounter.outcome}
    if encounter.outcome in _EXPLANATIONS:
        return tables(verdict, [], [_EXPLANATIONS[encounter.outcome].format(counted(encounter.round, "round"))])
    return tables(verdict, [*islice(encounter.routes(), 1 + settings.alternatives)], [])


def _route_row(route: Route, steps: list[Row]) -> Row:
    said = "; ".join(step["sentence"] for step in steps[1:])
    return {
        "path": [step["term"] for step in steps],
        "length": len(steps) - 1,
        "weight": route.weight,
        "sentence": said,
    }


def _round_row(knowledge: KnowledgeBase, encounter: Encounter, fired_before: int, language: str) -> Row:
    first, second = encounter.first, encounter.second
    uris = knowledge.uris(encounter.meeting_terms()[:_MEETING_TERMS_SHOWN])
    return {
        "round": encounter.round,
        "fired": int(first.times_fired.sum() + second.times_fired.sum()) - fired_before,
        "raised_first": len(first),
        "raised_second": len(second),
        "met": len(encounter.in_first),
        "met_at": uris,
        "met_words": [bare_words(uri, language) for uri in uris],
    }


def _steps(first: str, links: list[Link], route: Route, language: str) -> list[Row]:
    uris = [first, *(link.other for link in links)]
    rows = [
        dict.fromkeys(column.key for column in _STEP_COLUMNS)
        | {"step": step, "term": uri, "word": short_form(uri, language), "sentence": "", "activation": activation}
        for step, (uri, activation) in enumerate(zip(uris, route.activations, strict=True))
    ]
    for row, link, ends in zip(rows[1:], links, pairwise(uris), strict=True):
        direction = "both" if link.relation in SYMMETRIC else "forward" if link.direction == "out" else "backward"
        start, end = ends[::-1] if direction == "backward" else ends
        said = sentence(start, link.relation, end, language)
        row.update(relation=link.relation, direction=direction, sentence=said, edge_weight=link.weight)
    return rows
