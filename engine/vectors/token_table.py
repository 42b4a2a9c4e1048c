"""The whole words in a transformer's table of input embeddings."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.models.hub import FileFinder
from engine.vectors.batches import Batch, rows_per_batch

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
# model2vec's table, as sentence-transformers and model2vec itself name it.
_STATIC_NAMES = ("embedding.weight", "embeddings")
# What the table's name ends with in each family of models, in order of preference.
_TABLE_NAMES = (
    "word_embeddings.weight",
    "shared.weight",
    "wte.weight",
    "embed_tokens.weight",
    "tok_embeddings.weight",
    "embed_in.weight",
    "token_embedding.weight",
    "word_embedding.weight",
    "embeddings.weight",
    *_STATIC_NAMES,
)
_FLOAT_TYPES = ("F64", "F32", "F16", "BF16")


class TokenTable:
    """A model's table of input embeddings, read from the one file that holds it."""

    def __init__(self, find: FileFinder) -> None:
        self.tokenizer, self._word_end = _load_tokenizer(find)
        self.path = _weights_file(find)
        with self._open() as tensors:
            self.tensor = _table_name(tensors.keys())
            rows, self._dimensions = _checked_shape(tensors.get_slice(self.tensor), self.tensor)
            # model2vec may share rows among tokens, and keeps each token's weight apart from its row.
            extras = {"mapping", "weights"} & set(tensors.keys()) if self.tensor in _STATIC_NAMES else set()
            self._rows = tensors.get_tensor("mapping") if "mapping" in extras else np.arange(rows)
            self._weights = tensors.get_tensor("weights") if "weights" in extras else np.ones(len(self._rows))
        self.tokens = len(self._rows)
        self._check_fit(rows)

    def _check_fit(self, rows: int) -> None:
        mapping = self._rows
        is_listed = mapping.ndim == 1 and mapping.dtype.kind in "iu" and mapping.shape == self._weights.shape
        if not is_listed or not np.all((mapping >= 0) & (mapping < rows)):
            message = f"The mapping and weights in {self.path} do not fit its table. Download it again."
            raise InputError("Damaged file", message)
        if self.tokens < (wanted := self.tokenizer.get_vocab_size(with_added_tokens=False)):
            message = f"{self.tensor} has rows for {self.tokens:,} tokens, but the tokenizer has {wanted:,} tokens."
            raise InputError("Tokenizer does not fit", f"{message} Check that both files come from one model.")

    def whole_words(self, progress: Progress) -> Iterator[Batch]:
        """Yield the rows of whole words in the order of their ids."""
        progress.stage("Keeping whole words", self.tokens)
        with self._open() as tensors:
            table = tensors.get_slice(self.tensor)
            for block in blocks(self.tokens, rows_per_batch(self._dimensions)):
                tokens = range(block.start, block.stop)
                words = {i: word for i in tokens if (word := whole_word(self.tokenizer, i, self._word_end))}
                kept, places = np.fromiter(words, np.intp), self._rows[block]
                first, end = int(places.min()), int(places.max()) + 1
                rows = table[first:end][self._rows[kept] - first].astype(np.float32) * self._weights[kept, None]
                progress.advance(block.stop - block.start)
                yield Batch(list(words.values()), rows.astype(np.float32))

    def rows(self, ids: Ints) -> Floats:
        found = np.empty((len(ids), self._dimensions), np.float32)
        with self._open() as tensors:
            table = tensors.get_slice(self.tensor)
            for place, row in enumerate(self._rows[ids].tolist()):
                found[place] = table[row : row + 1][0]
        return found * self._weights[ids, None].astype(np.float32)

    def ids(self, text: str, starts_word: bool) -> list[int]:
        """The tokens that spell a text after a space, or straight after another token."""
        for token in () if starts_word else (f"##{text}", f"##{text.lower()}", text):
            if (found := self.tokenizer.token_to_id(token)) is not None and text[:1] != "#":
                return [found] if found < self.tokens else []
        found = self.tokenizer.encode(" " * starts_word + text, add_special_tokens=False).ids
        return [token for token in found if token < self.tokens]

    def spelled(self, words: Sequence[str]) -> Floats:
        """For each word, the mean of its tokens' rows."""
        tokens = [self.ids(word, starts_word=True) for word in words]
        counts = np.array(list(map(len, tokens)), int)
        rows = self.rows(np.array([token for each in tokens for token in each], int))
        return np.array([part.sum(axis=0) / max(len(part), 1) for part in np.split(rows, counts.cumsum())[:-1]])

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with safe_open(self.path, framework="numpy") as tensors:
                yield tensors
        except SafetensorError as error:
            raise InputError("Damaged file", f"{self.path} cannot be read ({error}). Download it again.") from error


def whole_word(tokenizer: Any, token: int, word_end: str | None = None) -> str | None:
    """The word that a token stands for, unless it is a word piece, punctuation or a special or unused token."""
    if tokenizer.id_to_token(token) is None:
        return None
    # A piece joins what comes before it, so only a word decodes twice over as two equal words.
    text = tokenizer.decode([token, token])
    # CLIP marks the end of a word, with a suffix that its decoder leaves in.
    pair = (text.replace(word_end, " ") if word_end else text).split()
    if len(pair) != 2 or pair[0] != pair[1] or "\ufffd" in pair[0] or not any(map(str.isalnum, pair[0])):
        return None
    spellings = (tokenizer.encode(text, add_special_tokens=False).ids for text in (pair[0], f" {pair[0]}"))
    return pair[0] if any(list(ids) == [token] for ids in spellings) else None


def _load_tokenizer(find: FileFinder) -> tuple[Any, str | None]:
    """What encodes and decodes, and its mark for the end of a word."""
    path = find("tokenizer.json")
    if path is None:
        advice = "Give a text model that has one; transformers writes it with a fast tokenizer's save_pretrained."
        raise InputError("No tokenizer", f"There is no tokenizer.json. {advice} Activations need “contexts”.")
    try:
        description = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(description))
        # From version 1, a tokenizer must be compiled. transformers still asks for an earlier one, so both must work.
        ready = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        return ready, description["model"].get("end_of_word_suffix")
    except Exception as error:  # The library raises nothing narrower.
        raise InputError("Damaged file", f"{path} cannot be read ({error}). Download it again.") from error


def _weights_file(find: FileFinder) -> Path:
    """The one file that holds the table, which spares downloading the other shards."""
    path = find(_WEIGHTS, _INDEX)
    if path and path.name == _INDEX:
        try:
            shards = dict(json.loads(path.read_bytes())["weight_map"])
            shard = Path(shards[_table_name(shards)]).name
        except (ValueError, KeyError, TypeError) as error:
            raise InputError("Damaged file", f"{path} does not list the shards. Download it again.") from error
        if not (path := find(shard)):
            raise InputError("Missing shard", f"The token table is in {shard}, which is not there. Download it.")
    if path is None:
        advice = "PyTorch's .bin files are pickles and are not read; save the model as safetensors."
        raise InputError("No safetensors", f"The model has no {_WEIGHTS}. {advice}")
    return path


def _table_name(names: Collection[str]) -> str:
    for ending in _TABLE_NAMES:
        if matches := [name for name in names if f".{name}".endswith(f".{ending}")]:
            return min(matches, key=lambda name: ("decoder" in name, len(name), name))
    advice = "Save the table as .npy and import that with its word list."
    raise InputError("No token table", f"None of the model's tensors is named like a token table. {advice}")


def _checked_shape(table: Any, name: str) -> list[int]:
    shape: list[int] = table.get_shape()
    # model2vec's int8 tables have one scale for all values, which it does not keep or need.
    if table.get_dtype() not in _FLOAT_TYPES and (name, table.get_dtype()) != ("embeddings", "I8"):
        message = f"{name} has the type {table.get_dtype()}. Use a version of the model that is not quantised."
        raise InputError("Quantised model", message)
    if len(shape) != 2:
        raise InputError("No token table", f"{name} has the shape {shape}, so it is not a table of tokens.")
    return shape
