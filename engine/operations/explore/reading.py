"""Which bases fire on each word of a sentence."""

from dataclasses import replace

import numpy as np

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.operations.explore.cached_run import base_columns, open_run
from engine.operations.explore.settings import ReadSettings
from engine.store.data_warnings import example_caveats
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest
from engine.vectors.passages import MAX_PASSAGE

GLANCED_BASES = 3

_POSITION = Column("position", "At", "int", "The word's place in the sentence, from 0.")
_WORD = Column("word", "Word")
_SPAN = [Column(key, key, "int", hidden=True) for key in ("start", "end")]


def read_sentence(workspace: Workspace, settings: ReadSettings, progress: Progress) -> list[Table]:
    run, sentence = open_run(workspace, workspace.item(RunItem, settings.run)), settings.sentence
    if len(sentence) > MAX_PASSAGE:
        raise SettingError.about("sentence", f"takes up to {MAX_PASSAGE:,} characters.")
    context, found = run.rows.read(sentence, progress)
    if not context.spans:
        raise SettingError.about("sentence", "holds no word.")
    codes, notes = run.codes_of(found).sorted_indices(), [*found.notes, *example_caveats(run.item)]
    if unknown := found.missing(context.spellings):
        notes.append(f"No vector for: {', '.join(dict.fromkeys(unknown))}.")
    # An unknown word has no entries.
    bounds = codes.indptr[np.cumsum([False, *map(bool, found.names)])]
    stored, bases = run.bases(), dict[int, Row]()
    rows, words = list[Row](), list[Row]()
    for position, (start, end) in enumerate(context.spans):
        word = {"position": position, "word": sentence[start:end], "start": start, "end": end}
        entries = slice(*bounds[position : position + 2])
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
