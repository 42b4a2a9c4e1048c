"""Which bases fire on each word of a sentence, and whose labels fit it there."""

from dataclasses import replace

import numpy as np

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.operations.explore.cached_run import base_columns, open_run
from engine.operations.explore.label_fit import fitting, row_shares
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
_ACTIVATION = Column("activation", "Strength", "bar", "The base's activation on the word.", ".2f")
_FITS = Column("fits", "Fits", "bool", "The label holds at this strength, and any rule is telling and matches here.")
_GLANCE = [
    _POSITION,
    replace(_WORD, link="word"),
    Column("share", "Share", "float", "How much of the word's vector the bases that fit carry.", ".0%"),
    Column("labels", "Strongest labels that fit"),
    *(Column(key, key, "int", hidden=True) for key in ("fitting", "active")),
    *_SPAN,
]


def read_sentence(workspace: Workspace, settings: ReadSettings, progress: Progress) -> list[Table]:
    run, sentence = open_run(workspace, workspace.item(RunItem, settings.run)), settings.sentence
    if len(sentence) > MAX_PASSAGE:
        raise SettingError.about("sentence", f"takes up to {MAX_PASSAGE:,} characters.")
    expected = []
    if settings.next or settings.off:  # First, since the model that this loads can read the sentence too.
        from engine.operations.effects.next_words import next_words  # Slow to load.

        expected.append(next_words(run, sentence, settings.off, progress))
    context, found = run.rows.read(sentence, progress)
    if not context.spans:
        raise SettingError.about("sentence", "holds no word.")
    notes = [*found.notes, *example_caveats(run.item)]
    if unknown := found.missing(context.spellings):
        notes.append(f"No vector for: {', '.join(dict.fromkeys(unknown))}.")
    # An unknown word has no entries.
    is_known = np.array(list(map(bool, found.names)))
    if run.item.facts.own_examples_only:
        # A mean would count the unknown as 0, so a word has its highest activations. They make up no one row.
        codes, shares = run.codes[run.rows.finder.rows(filter(None, found.names))].sorted_indices(), None
    else:
        parts = run.parts(found.entries)
        codes = parts.codes.sorted_indices()
        shares = row_shares(run, replace(parts, codes=codes))
    stored = run.bases()
    bases = {base: stored[base] for base in np.unique(codes.indices).tolist()}
    is_mean = found.entries.stored is not None and shares is not None
    fits, caveats = fitting(run, codes, bases, context.only(is_known.nonzero()[0].tolist()), is_mean, progress)
    bounds, rows, words = codes.indptr[np.r_[0, is_known.cumsum()]], list[Row](), list[Row]()
    for position, (start, end) in enumerate(context.spans):
        word = {"position": position, "word": sentence[start:end], "start": start, "end": end}
        entries = np.arange(*bounds[position : position + 2])
        entries = entries[highest(codes.data[entries], len(entries))]
        for at in entries[: settings.top].tolist():
            firing = {"activation": float(codes.data[at]), "fits": bool(fits[at])}
            rows.append({**bases[codes.indices[at]], **word, **firing})
        kept = entries[fits[entries]]
        labels = " | ".join(bases[base]["shown_label"] for base in codes.indices[kept[:GLANCED_BASES]].tolist())
        share = float(shares[kept].sum()) if shares is not None and len(entries) else None
        words.append({**word, "labels": labels, "share": share, "fitting": len(kept), "active": len(entries)})
    columns = [_POSITION, _WORD, *base_columns(_ACTIVATION, _FITS), *_SPAN]
    return [
        Table("bases", "Each word's bases", columns, rows, notes + caveats),
        Table("words", "At a glance", _GLANCE, words),
        *expected,
    ]
