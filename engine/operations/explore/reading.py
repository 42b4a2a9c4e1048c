"""Which bases fire on each word of a sentence."""

from dataclasses import replace

from engine.core.arrays import Sparse
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.models.context import Context
from engine.operations.explore.lookup import Lookup, base_columns, open_run
from engine.operations.explore.settings import ReadSettings
from engine.operations.vectors.sentence_notes import length_notes
from engine.operations.vectors.source_model import source_model
from engine.store.items import RunItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest
from engine.vectors.passages import MAX_PASSAGE, spans_of, whole_words

GLANCED_BASES = 3

_POSITION = Column("position", "At", "int", "The word's place in the sentence, from 0.")
_WORD = Column("word", "Word")
_SPAN = [Column(key, key, "int", hidden=True) for key in ("start", "end")]


def read_sentence(workspace: Workspace, settings: ReadSettings, progress: Progress) -> list[Table]:
    run, sentence = open_run(workspace, workspace.item(RunItem, settings.run)), settings.sentence
    if len(sentence) > MAX_PASSAGE:
        raise SettingError.about("sentence", f"takes up to {MAX_PASSAGE:,} characters.")
    _require_words(whole_words(sentence))
    source = workspace.input_of(run.item, VectorItem)
    if source and source.facts.tap:
        context, codes, notes = _in_context(run, source, sentence, progress)
    else:
        context, codes, notes = _word_by_word(run, sentence)
    stored, bases = run.bases(), dict[int, Row]()
    rows, words = list[Row](), list[Row]()
    for position, (start, end) in enumerate(context.spans):
        word = {"position": position, "word": sentence[start:end], "start": start, "end": end}
        entries = slice(*codes.indptr[position : position + 2])
        values, numbers, own = codes.data[entries], codes.indices[entries].tolist(), []
        for place in highest(values, settings.top or len(values)):
            if (base := numbers[place]) not in bases:
                bases[base] = stored[base]
            own.append({**bases[base], **word, "activation": float(values[place])})
        words.append({**word, "labels": " | ".join(row["shown_label"] for row in own[:GLANCED_BASES])})
        rows += own
    activation = Column("activation", "Strength", "bar", "The base's activation on the word.", ".2f")
    glance = [_POSITION, replace(_WORD, link="word"), Column("labels", "Labels of its strongest bases"), *_SPAN]
    return [
        Table("bases", "Each word's bases", [_POSITION, _WORD, *base_columns(activation), *_SPAN], rows, notes),
        Table("words", "At a glance", glance, words),
    ]


def _require_words(context: Context) -> None:
    if not context.spans:
        raise SettingError.about("sentence", "holds no word.")


def _in_context(
    run: Lookup, source: VectorItem, sentence: str, progress: Progress
) -> tuple[Context, Sparse, list[str]]:
    progress.stage("Loading the model")
    model, unit = source_model(source), run.item.facts.unit
    progress.stage("Reading")
    context, by_sentence = spans_of(unit, model.splitter, sentence), unit == "sentence"
    _require_words(whole_words(sentence, context.special))
    codes = run.coder.encode(model.row_sets([context], None, by_sentence)[0])
    return context, codes, length_notes(model, [sentence]) if by_sentence else []


def _word_by_word(run: Lookup, sentence: str) -> tuple[Context, Sparse, list[str]]:
    context = whole_words(sentence)
    words = [sentence[start:end] for start, end in context.spans]
    rows = run.finder.rows(words)
    codes = run.codes[rows.clip(min=0)].multiply((rows >= 0)[:, None]).tocsr()
    notes = ["Each word has one code in this run, whatever its sentence."]
    if run.occurrences and run.vectors:
        notes.append("To read words in context, import the activations with their “model” and “layers”.")
    if unknown := dict.fromkeys(word for word, row in zip(words, rows, strict=True) if row < 0):
        notes.append(f"No vector for: {', '.join(unknown)}.")
    return context, codes, notes
