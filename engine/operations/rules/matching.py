"""Where rules say that bases fire in a new text. No model is run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.files.folders import ending
from engine.files.lines import read_lines
from engine.files.source import open_source
from engine.labels.rules.matcher import Sites, run_rules
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.places import Places
from engine.labels.rules.rule import Rule
from engine.labels.rules.token_space import TokenSpace
from engine.models.context import Context
from engine.models.windows import PieceCutter
from engine.operations.explore.cached_run import open_run
from engine.operations.rules.run_texts import rows_with_sentences
from engine.operations.rules.settings import MatchSettings
from engine.operations.rules.sources import sources_of, space_for, typed_rule
from engine.operations.rules.trying import try_rule
from engine.operations.runs.listing import BASE
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.passages import spans_of
from engine.vectors.texts import Texts

MOST_CHARACTERS, MOST_MATCHES = 10_000_000, 20_000_000
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow")
_COLUMNS = [
    Column("line", "Line", "int", "The text's line, or its row in a table, from 0."),
    Column("start", "Start", "int", "The first character in the line, from 0."),
    Column("end", "End", "int", "The character after the last."),
    Column("word", "Word"),
    BASE,
    Column(
        "strength", "Strength", "bar", "How strongly the rule says that the base fires. One full match is 1.", ".2f"
    ),
]


def match(workspace: Workspace, settings: MatchSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    rows_with_sentences(run)
    stored = [run.bases().base(base) for base in dict.fromkeys(settings.bases)]
    if not settings.text:
        return try_rule(run, stored[0], settings.rule, progress)
    if settings.rule:
        bases, rules = [stored[0]["base"] if stored else None], [typed_rule(run, settings.rule)]
    else:
        stored = [each for each in stored or run.bases().bases() if each["rule"]]
        if not stored and not any(run.bases().columns().cells["rule"]):
            raise InputError(
                "No rules", f"“{run.item.name}” was labelled before there were rules. “relabel” adds them."
            )
        bases, rules = [each["base"] for each in stored], [parse_rule(each["rule"]) for each in stored]

    space, notes = space_for(run, rules, progress), []
    if run.rows.unit == "piece" and not space:
        notes.append("The model's tokenizer is not at hand, so the text was cut into words, not into pieces.")
    cut = partial(spans_of, run.rows.unit, PieceCutter(space.table.tokenizer) if space else None)
    texts = _texts(Path(settings.text), settings.column, progress)
    contexts = [cut(text) if text.strip() else Context(text, []) for text in texts]
    found, total = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))], 0
    progress.stage("Running rules", len(rules))
    for number, said in enumerate(strengths_in(run, space, rules, contexts)):
        places = np.flatnonzero(said > 0)
        found.append((places, np.full(len(places), number), said[places]))
        if (total := total + len(places)) > MOST_MATCHES:
            message = f"The rules match in over {MOST_MATCHES:,} places. Choose some “bases”, or a shorter text."
            raise InputError("Too many matches", message)
        progress.advance()
    places, numbers, values = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((-values, places))
    spans = [
        {"line": line, "start": start, "end": end, "word": context.sentence[start:end]}
        for line, context in enumerate(contexts)
        for start, end in context.spans
    ]
    matches = zip(*(each[order].tolist() for each in (places, numbers, values.astype(float).round(4))), strict=True)
    named = [{"base": base, "rule": str(rule)} for base, rule in zip(bases, rules, strict=True)]
    rows = [{**spans[place], **named[number], "strength": value} for place, number, value in matches]
    return [Table("matches", "Where the rules match", _COLUMNS, rows, notes + ["Nothing matches."] * (not rows))]


def strengths_in(
    run: Run, space: TokenSpace | None, rules: Sequence[Rule], contexts: Iterable[Context]
) -> Iterator[Floats]:
    """For each rule, its strength at every span."""
    places = Places.of(contexts, run.rows.unit == "sentence")
    return run_rules(rules, Sites(places, np.arange(len(places))), Meanings(places.pieces, sources_of(run, space)))


def _texts(path: Path, column: str | None, progress: Progress) -> Iterator[str]:
    """Lines are never joined or left out, since the answer goes by their numbers."""
    length = 0
    for text in (
        Texts(path, column).read(progress) if column or ending(path.name) in _TABLES else _lines(path, progress)
    ):
        if (length := length + len(text) + 1) > MOST_CHARACTERS:
            raise InputError("Text too long", f"Rules are run on up to {MOST_CHARACTERS:,} characters. Use part of it.")
        yield text


def _lines(path: Path, progress: Progress) -> Iterator[str]:
    with open_source(path, progress) as source:
        yield from (line for _, line in read_lines(source.stream))
