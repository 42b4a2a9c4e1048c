"""Sentences as the windows of pieces that a model is given, and how their hidden states make rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from engine.core.arrays import Ints, Sparse
from engine.core.errors import SettingError
from engine.models.context import Context, Span
from engine.models.special_tokens import special_tokens

_TAKEN = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}
POOLINGS = tuple(_TAKEN)


@dataclass(frozen=True)
class Plan:
    """A slot is one position of one window, counted through all the windows in order."""

    windows: list[list[int]]
    # CSR, slots × rows: each row is a weighted sum of the hidden states in some slots.
    weights: Sparse

    def batches(self, slots: int) -> Iterator[tuple[list[list[int]], Sparse]]:
        """Windows of like length, about so many slots at a time, and their slots' weights. Unused ones are skipped."""
        lengths = np.array([len(window) for window in self.windows], int)
        starts = np.concatenate([[0], np.cumsum(lengths)])
        for batch in by_length(lengths, np.flatnonzero(np.diff(self.weights.indptr[starts])), slots):
            own = np.concatenate([np.arange(starts[window], starts[window + 1]) for window in batch])
            yield [self.windows[window] for window in batch], self.weights[own]


def by_length(lengths: Ints, wanted: Ints, slots: int) -> Iterator[Ints]:
    """The wanted places in `lengths`, longest first, in batches that fill about so many slots."""
    order = wanted[np.argsort(-lengths[wanted], kind="stable")]
    while len(order):
        batch, order = np.split(order, [max(1, slots // lengths[order[0]])])
        yield batch


class PieceCutter:
    """Cuts text into pieces, with a tokenizer of the library `tokenizers` that neither pads nor truncates."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder().values()
        self.special = special_tokens(token.content for token in added if token.special)

    def pieces(self, sentence: str) -> Context:
        """The sentence with a span for each of its pieces, less any space in front. Special tokens get none."""
        offsets = self._encode([sentence])[0].offsets
        spans = [(end - len(sentence[start:end].lstrip()), end) for start, end in offsets]
        pieces = list(range(len(spans)))
        context = Context(sentence, spans, pieces, self.special)
        if not (specials := [token.span() for token in self.special.finditer(sentence)]):
            return context
        left_out = {piece for part in _overlapping(spans, specials) for piece in pieces[part]}
        return context.only([each for each in pieces if each not in left_out])

    def ids(self, text: str) -> list[int]:
        return list(self._encode([text])[0].ids)

    def ending(self, text: str) -> list[int]:
        """The one token that adds this text to a word, or nothing."""
        found = (self._tokenizer.token_to_id(spelling) for spelling in (f"##{text}", text))
        return [token for token in found if token is not None and self.text([token]) == text][:1]

    @property
    def token_count(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def text(self, ids: Sequence[int]) -> str:
        """What pieces say after another, so with a space in front if they start a word."""
        lead, decode = self.ids("a")[:1], partial(self._tokenizer.decode, skip_special_tokens=False)
        return str(decode([*lead, *ids]).removeprefix(decode(lead)))

    def texts(self, ids: Sequence[int]) -> list[str]:
        """Of each token, and never empty."""
        return [self.text([token]) or self._tokenizer.id_to_token(token) for token in ids]

    def _encode(self, sentences: list[str]) -> list[Any]:
        return [self._tokenizer.encode(sentence, add_special_tokens=False) for sentence in sentences]


class Splitter(PieceCutter):
    """Cuts text into pieces, and those into overlapping windows of at most `size` with their special tokens."""

    def __init__(self, tokenizer: Any, size: int, start_token: bool) -> None:
        super().__init__(tokenizer.backend_tokenizer)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        probe = self._tokenizer.encode("a")
        own = [place for place, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix: list[int] = probe.ids[: own[0]]
        self._suffix: list[int] = probe.ids[own[-1] + 1 :]
        # A language model parks a huge, meaningless state on its first position, so no word should stand there.
        self.adds_start = start_token and not self.prefix and not self._suffix
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if self.adds_start and start is not None:
            self.prefix = [start]
        self.room = size - len(self.prefix) - len(self._suffix)
        if self.room < 1:
            raise SettingError("Bad setting", f"A “window” of {size} holds nothing but special tokens.")

    def window(self, ids: list[int]) -> list[int]:
        return [*self.prefix, *ids, *self._suffix]

    def piece_counts(self, sentences: Sequence[str]) -> Ints:
        """With the special tokens that each is given."""
        added = len(self.prefix) + len(self._suffix)
        return np.array([len(each) + added for each in self._encode(list(sentences))], int)

    def plan(self, contexts: Sequence[Context], pooling: str = "mean", by_sentence: bool = False) -> Plan:
        """A row for each span, from its first piece, its last or their mean, or 0 if it has none.

        `by_sentence`, each context has one row, made from its windows' first, last or all positions.
        """
        windows: list[list[int]] = []
        # The slots of every row in turn, and how many each row has.
        members, sizes, slot = list[int](), list[int](), 0
        for context, encoding in zip(contexts, self._encode([each.sentence for each in contexts]), strict=True):
            ids, piece_slots, pooled = encoding.ids, list[int](), list[int]()
            for start, own in self._cuts(len(ids)):
                windows.append(self.window(ids[start : start + self.room]))
                first = slot + len(self.prefix) - start
                piece_slots += range(first + own.start, first + own.stop)
                slots = range(slot, slot := slot + len(windows[-1]))
                if by_sentence:
                    pooled += self._pooled(slots, range(first + own.start, first + own.stop), pooling)
            if context.pieces is not None and not by_sentence:
                members += map(piece_slots.__getitem__, context.pieces)
                sizes += [1] * len(context.pieces)
                continue
            words = (piece_slots[part][_TAKEN[pooling]] for part in _overlapping(encoding.offsets, context.spans))
            for row in [pooled] if by_sentence else words:
                members += row
                sizes.append(len(row))
        counts = np.array(sizes, int)
        shares = np.repeat(1 / counts.clip(min=1), counts).astype(np.float32)
        parts = shares, np.array(members, int), np.concatenate([[0], np.cumsum(counts)])
        return Plan(windows, sparse.csc_array(parts, shape=(slot, len(sizes))).tocsr())

    def _cuts(self, count: int) -> Iterator[tuple[int, range]]:
        """Each window's first piece, and the pieces whose states it gives: those far enough from a cut."""
        margin, start = self.room // 8, 0
        while start + self.room < count:
            yield start, range(start and start + margin, start + self.room - margin)
            start += self.room - 2 * margin
        yield start, range(start and start + margin, count)

    def _pooled(self, slots: range, own: range, pooling: str) -> Sequence[int]:
        if pooling != "mean":
            return slots[_TAKEN[pooling]]
        # Sentence encoders count their special tokens. A language model's start token would outweigh the rest.
        return [*slots[: len(self.prefix)], *own, *slots[-len(self._suffix) :]] if self._suffix else own


def _overlapping(offsets: list[Span], spans: list[Span]) -> Iterator[slice]:
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    return (slice(bisect_right(ends, start), bisect_left(starts, end)) for start, end in spans)
