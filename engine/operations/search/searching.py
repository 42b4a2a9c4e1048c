"""One search for words, concepts and bases: first what is spelled so, then the bases that mean it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.knowledge.terms import language_and_text, lowered, short_form
from engine.labels.search.query import wishes_in
from engine.operations.explore.cached_run import CachedRun, open_run
from engine.operations.explore.concept import class_named
from engine.operations.runs.listing import BASE, BaseRows
from engine.operations.search.examples import like_examples
from engine.operations.search.indexing import word_trust
from engine.operations.search.meaning import rank_by_meaning
from engine.operations.search.settings import EXAMPLE_SEPARATOR, SearchSettings
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest

MATCHES = 5
# A longer text is a description, and no misspelt term.
GUESSED_WORDS = 2
# A base that scores less than this share of the best is not listed.
LEAST_SHARE = 0.45

COLUMNS = [
    Column("kind", "Kind"),
    Column("match", "Match"),
    Column("detail", ""),
    Column("why", "Why", help="What the base matched. After → comes what the graph relates your word to."),
    replace(BASE, hidden=True),
]


def search(workspace: Workspace, settings: SearchSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, item := workspace.item(RunItem, settings.run))
    typed, bases = (settings.text or "").strip(), BaseRows(workspace, item)
    wishes = wishes_in(typed)
    ranking = rank_by_meaning(run, bases, wishes, progress) if wishes else None
    likeness = like_examples(run, settings.like, progress) if settings.like else None
    rankings = [each for each in (ranking, likeness) if each]
    scores = sum((each.scores / (each.scores.max() or 1) for each in rankings), np.zeros(item.facts.bases))
    meant = highest(scores, settings.top, above=LEAST_SHARE * scores.max())

    is_look_up = bool(typed) and not likeness
    found = _found_bases(run, bases, typed, scores, meant) if is_look_up else ((base, "") for base in meant)
    spelled: dict[int, str] = {}
    for base, how in found:
        if len(spelled) == settings.top:
            break
        spelled.setdefault(base, how)
    reasons = [each.reasons(list(spelled)) for each in rankings]
    asks_lead, has_leads = any(wish.side == "leads to" for wish in wishes), bool(bases.leads(0))
    hits = [
        _base_row(bases, base, how, others, asks_lead and has_leads)
        for (base, how), *others in zip(spelled.items(), *reasons, strict=True)
    ]
    if is_look_up:
        hits = _with_words_and_concepts(run, bases, settings.text or "", hits)

    title = f"Matches for “{settings.text}”" if typed else "Bases"
    title += f" like “{f' {EXAMPLE_SEPARATOR} '.join(settings.like)}”" * bool(likeness)
    notes = list(likeness.notes) if likeness else []
    if asks_lead and not has_leads:
        notes.append("What this run's bases lead to has not been measured. That needs a language model.")
    return [Table("matches", title, COLUMNS, hits, notes if hits else [*notes, "Nothing matches."])]


def _base_row(bases: BaseRows, base: int, how: str, reasons: list[str], shows_lead: bool) -> Row:
    row, said = bases[base], bases.explanations.get(base)
    detail = f"{row['shown_label']}: {', '.join(row['words'])}" + (f" ({said})" if said else "")
    if shows_lead:
        detail = f"leads to {row['leads_to']}; fires on {row['shown_label']}"
    why = how or "; ".join(filter(None, reasons))
    return {"kind": "base", "match": str(base), "detail": detail, "why": why, "base": base}


def _term(run: CachedRun, typed: str) -> str:
    return lowered(language_and_text(typed, run.language)[1], run.language)


def _found_bases(
    run: CachedRun, bases: BaseRows, typed: str, scores: Floats, meant: list[int]
) -> Iterator[tuple[int, str]]:
    """Closest first, each with how it was found, or "" if by its meaning. Bases found in one way go by their scores."""
    text, term = typed.lower(), _term(run, typed)

    def best_first(found: Iterable[int], how: str) -> Iterator[tuple[int, str]]:
        numbers = np.fromiter(found, int)
        yield from ((base, how) for base in numbers[np.argsort(-scores[numbers], kind="stable")].tolist())

    def listing(column: Literal["concepts", "words"], how: str) -> Iterator[tuple[int, str]]:
        candidates = best_first(bases.matching(f'"{term}"', bases=[column]), how)
        yield from (each for each in candidates if term in map(str.lower, bases.base(each[0])[column]))

    def mentioning() -> Iterator[tuple[int, str]]:
        yield from best_first(filter(bases.is_given, bases.matching(text, bases=["label"])), "in its label")
        yield from best_first(bases.with_rule(text), "in its rule")
        explained = (base for base, said in bases.explanations.items() if text in said.lower())
        yield from best_first(explained, "in its explanation")

    if text.isdecimal() and len(text) < 10 and int(text) < bases.run.facts.bases:
        yield int(text), "its number"
    yield from best_first(bases.matching(text, notes=["own_label", "note"]), "in your label or note")
    yield from listing("concepts", "its concept")
    # What may be an accident of spelling comes last: “not” is also in “another”, and “polit” in “politeness”.
    ways = (listing("words", "a top word"), word_trust(bases.run) == 1), (mentioning(), " " in text)
    yield from (each for way, is_sure in ways if is_sure for each in way)
    yield from ((base, "") for base in meant)
    yield from (each for way, is_sure in ways if not is_sure for each in way)


def _with_words_and_concepts(run: CachedRun, bases: BaseRows, text: str, hits: list[Row]) -> list[Row]:
    typed = text.strip()
    term = _term(run, typed)
    carried = bases.concept_counts(term)
    completions = run.knowledge.complete(text, run.language, 10 * MATCHES)
    own = run.spellings([typed, typed.lower(), typed.title(), typed.upper()])
    if is_guess := not completions and not own and len(typed.split()) <= GUESSED_WORDS:
        completions = run.knowledge.suggest(text, run.language, MATCHES)
    met = run.knowledge.find_words([typed], run.language)
    exact = [short_form(uri, run.language) for uri in run.knowledge.uris(met[met >= 0])]
    exact += filter(None, [class_named(run, typed)])
    starts = term, typed.lower()
    frequent = (word for word in islice(run.words, len(run.shown_rows)) if word.lower().startswith(starts))
    words = run.spellings([*own, *islice(frequent, MATCHES), *completions])
    concepts = list(dict.fromkeys([*exact, *carried, *completions]))

    rows: list[Row] = []
    for word in words[:MATCHES]:
        code = run.codes[[run.row(word)]]
        strongest = map(bases.base, code.indices[(-code.data).argsort()].tolist())
        labels = (each["label"] for each in strongest if each["concepts"] or each["rule"])
        rows.append({"kind": "word", "match": word, "detail": " | ".join(islice(labels, 3))})
    for concept in concepts[:MATCHES]:
        detail = f"labels {counted(carried[concept], 'base')}" if concept in carried else ""
        rows.append({"kind": "concept", "match": concept, "detail": detail})
    rows = [{**row, "why": "", "base": None} for row in rows]
    # Completions come before the bases only while the text is no word yet.
    rows = hits + rows if is_guess or own or exact or typed.isdigit() else rows + hits
    return sorted(rows, key=lambda row: row["match"] not in (term, *own, *exact))
