"""One path between two words, with the rounds that found it."""

from collections.abc import Callable
from itertools import chain, islice, pairwise

import numpy as np

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import SYMMETRIC
from engine.operations.paths.settings import PathSettings
from engine.paths.graph import Graph, Subgraph, open_graph
from engine.paths.search import DIED_OUT, FOUND, OUT_OF_ROUNDS, UNKNOWN_WORD, Encounter, encounters, warm_up
from engine.paths.tracing import Route
from engine.paths.unknown import suggestions_for, unknown_notes
from engine.store.workspace import Workspace

__all__ = ["ROUND_COLUMNS", "find_path", "query_path", "warm_up"]

_MEETING_TERMS_SHOWN = 5

_ROUTE_COLUMNS = [
    Column("path", "Path", "list"),
    Column("length", "Length", "int", "The number of edges on the path."),
    Column("weight", "Weight", "float", "The sum of the activations along the path.", ".9g"),
]
_PATH_COLUMNS = [
    *_ROUTE_COLUMNS,
    Column("raised", "Raised", "int", "The nodes that activation reached."),
    Column("outcome", "Outcome"),
    Column("suggestions", "Suggestions", "list", hidden=True),
]
_STEP_COLUMNS = [
    Column("step", "Step", "int"),
    Column("relation", "Relation", help="That of the heaviest edge between the term above and this one."),
    Column("direction", "Direction", help="Forward edges point at this term. Symmetric relations run both ways."),
    Column("term", "Term", link="concept"),
    Column("activation", "Activation", "float", format=".6g"),
]
ROUND_COLUMNS = [
    Column("round", "Round", "int"),
    Column("fired", "Fired", "int", "The nodes that fired in this round."),
    Column("raised_first", "From first", "int", "The nodes raised so far from the first word."),
    Column("raised_second", "From second", "int", "The nodes raised so far from the second word."),
    Column("met", "Met", "int", "The nodes raised from both."),
    Column("met_at", "Met at", "list", "The nearest and most active of those."),
]
_EXPLANATIONS = {
    DIED_OUT: "Activation died out after {}. The words may be unconnected; a lower “threshold” reaches further.",
    OUT_OF_ROUNDS: "The two sides had not met after {}. Raise “rounds”.",
}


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
    if min(terms) < 0:
        guesses = suggestions_for(knowledge, words, terms, settings.language)
        verdict = {"raised": 0, "outcome": UNKNOWN_WORD, "suggestions": [*chain(*guesses.values())]}
        return _tables(knowledge, subgraph, verdict, [], [], unknown_notes(guesses))
    if terms[0] == terms[1]:
        alone = Route((terms[0],), (settings.activation,))
        return _tables(knowledge, subgraph, {"raised": 1, "outcome": FOUND}, [alone], [], [])

    rounds: list[Row] = []
    for _, encounter in encounters(graph, subgraph, terms, settings):
        rounds.append(_round_row(knowledge, encounter, sum(row["fired"] for row in rounds)))
        if on_round:
            on_round(rounds[-1])
    verdict = {"raised": encounter.raised, "outcome": encounter.outcome}
    if encounter.outcome in _EXPLANATIONS:
        explanation = _EXPLANATIONS[encounter.outcome].format(counted(encounter.round, "round"))
        return _tables(knowledge, subgraph, verdict, [], rounds, [explanation])
    return _tables(knowledge, subgraph, verdict, [*islice(encounter.routes(), 1 + settings.alternatives)], rounds, [])


def _tables(
    knowledge: KnowledgeBase, subgraph: Subgraph, verdict: Row, routes: list[Route], rounds: list[Row], notes: list[str]
) -> list[Table]:
    paths = [_route_row(knowledge, route) for route in routes]
    best: Row = paths[0] if paths else {"path": [], "length": None, "weight": None}
    steps = _steps(knowledge, subgraph, routes[0]) if routes else []
    main = best | verdict | {"suggestions": verdict.get("suggestions", [])}
    return [
        Table("path", "Path", _PATH_COLUMNS, [main], notes),
        Table("steps", "Steps", _STEP_COLUMNS, steps),
        Table("rounds", "Rounds", ROUND_COLUMNS, rounds),
        Table("alternatives", "Next-best paths", _ROUTE_COLUMNS, paths[1:]),
    ]


def _route_row(knowledge: KnowledgeBase, route: Route) -> Row:
    return {"path": knowledge.uris(route.terms), "length": len(route.terms) - 1, "weight": route.weight}


def _round_row(knowledge: KnowledgeBase, encounter: Encounter, fired_before: int) -> Row:
    first, second, here, there = encounter.first, encounter.second, encounter.in_first, encounter.in_second
    terms, activation = first.terms[here], first.activation[here] + second.activation[there]
    ranking = np.lexsort((terms, -activation, first.distance[here] + second.distance[there]))
    return {
        "round": encounter.round,
        "fired": len(first.fired) + len(second.fired) - fired_before,
        "raised_first": len(first),
        "raised_second": len(second),
        "met": len(terms),
        "met_at": knowledge.uris(terms[ranking[:_MEETING_TERMS_SHOWN]]),
    }


def _steps(knowledge: KnowledgeBase, subgraph: Subgraph, route: Route) -> list[Row]:
    edges = [(None, None), *(_heaviest_edge(knowledge, subgraph, *ends) for ends in pairwise(route.terms))]
    parts = zip(edges, knowledge.uris(route.terms), route.activations, strict=True)
    return [
        {"step": step, "relation": relation, "direction": direction, "term": uri, "activation": activation}
        for step, ((relation, direction), uri, activation) in enumerate(parts)
    ]


def _heaviest_edge(knowledge: KnowledgeBase, subgraph: Subgraph, term: int, following: int) -> tuple[str, str]:
    """Its relation and direction."""
    places = subgraph.places_of(term)
    links = knowledge.links(places[subgraph.adjacency.neighbours[places] == following])
    link = max(links, key=lambda link: link.weight)
    direction = "forward" if link.direction == "out" else "backward"
    return link.relation, "both" if link.relation in SYMMETRIC else direction
