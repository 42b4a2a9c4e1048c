"""One search for words, concepts and bases."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal

from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.knowledge.terms import language_and_text, lowered, short_form
from engine.operations.explore.cached_run import open_run
from engine.operations.explore.concept import class_named
from engine.operations.runs.listing import BaseRows
from engine.operations.search.settings import SearchSettings
from engine.store.items import RunItem
from engine.store.workspace import Workspace

MATCHES = 5
BASE_MATCHES = 20

COLUMNS = [Column("kind", "Kind"), Column("match", "Match"), Column("detail", "")]


def _matching_bases(bases: BaseRows, text: str, term: str) -> list[int]:
    """Closest first: by number, by concept, by top word, then by any part of a label, note, rule or explanation."""

    def listing(column: Literal["concepts", "words"]) -> Iterator[int]:
        candidates = bases.matching(f'"{term}"', bases=[column])
        return (base for base in candidates if term in map(str.lower, bases.base(base)[column]))

    numbered = [int(text)] if text.isdecimal() and len(text) < 10 and int(text) < bases.run.facts.bases else []
    mentions = bases.matching(text, bases=["label"], notes=["own_label", "note"])
    explained = (base for base, said in bases.explanations.items() if text in said.lower())
    kinds = (
        numbered,
        listing("concepts"),
        listing("words"),
        filter(bases.is_given, mentions),
        bases.with_rule(text),
        explained,
    )
    closest = (islice(each, BASE_MATCHES) for each in kinds)
    return list(dict.fromkeys(chain(*closest)))[:BASE_MATCHES]


def search(workspace: Workspace, settings: SearchSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    typed, bases = settings.text.strip(), run.bases()
    text, term = typed.lower(), lowered(language_and_text(typed, run.language)[1], run.language)
    carried = bases.concept_counts(term)
    completions = run.knowledge.complete(settings.text, run.language, 10 * MATCHES)
    own = run.spellings([typed, typed.lower(), typed.title(), typed.upper()])
    if not completions and not own:
        completions = run.knowledge.suggest(settings.text, run.language, MATCHES)
    met = run.knowledge.find_words([typed], run.language)
    exact = [short_form(uri, run.language) for uri in run.knowledge.uris(met[met >= 0])]
    exact += filter(None, [class_named(run, typed)])
    frequent = (word for word in islice(run.words, len(run.shown_rows)) if word.lower().startswith((term, text)))
    words = run.spellings([*own, *islice(frequent, MATCHES), *completions])
    concepts = list(dict.fromkeys([*exact, *carried, *completions]))

    hits: list[Row] = []
    for word in words[:MATCHES]:
        code = run.codes[[run.row(word)]]
        strongest = map(bases.base, code.indices[(-code.data).argsort()].tolist())
        labels = (each["label"] for each in strongest if each["concepts"] or each["rule"])
        hits.append({"kind": "word", "match": word, "detail": " | ".join(islice(labels, 3))})
    for concept in concepts[:MATCHES]:
        detail = f"labels {counted(carried[concept], 'base')}" if concept in carried else ""
        hits.append({"kind": "concept", "match": concept, "detail": detail})
    for base in _matching_bases(bases, text, term):
        detail = f"{bases[base]['shown_label']}: {', '.join(bases[base]['words'])}"
        detail += f" ({said})" if (said := bases.explanations.get(base)) else ""
        hits.append({"kind": "base", "match": str(base), "detail": detail})
    hits.sort(key=lambda hit: (hit["match"] not in (term, *own, *exact), hit["kind"] != "base" or not text.isdigit()))
    return [Table("matches", f"Matches for “{settings.text}”", COLUMNS, hits, [] if hits else ["Nothing matches."])]
