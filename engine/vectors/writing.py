"""Vectors as a file for other programs, in the format that its name ends in."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
from isal import igzip

from engine.core.arrays import Floats
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.files.output import new_file, new_files
from engine.vectors.batches import Batch, excerpt, in_batches
from engine.vectors.word_list import word_lines

# With no name or time in gzip's header, the same vectors give the same bytes.
_PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: igzip.IGzipFile("", "wb", fileobj=file, mtime=0),  # type: ignore[no-untyped-call]
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
# Any other ending gets word2vec text, which goes by many. These would promise something else.
_NOT_WRITTEN = re.compile(
    r"\.(npz|jsonl?|p(t|th|kl|ickle)|h5|hdf5|xlsx?|kv|model|zip|zst|tar|safetensors|arrow|feather|mat)"
)
# What readers of word2vec's formats split on. Other white space, such as U+00A0, is part of the word.
_BREAK = re.compile(r"\s|\A\Z", re.ASCII)
_FORMULA = re.compile(r"'*[-+=@]")


def write_vectors(
    path: Path, words: list[str], matrix: Floats, overwrite: bool, progress: Progress
) -> tuple[str, list[str]]:
    """Give the format's name, and notes on what a reader of the file must know."""
    pack = _PACKERS.get(path.suffix.lower())
    ending = Path(path.stem if pack else path).suffix.lower()
    if _NOT_WRITTEN.fullmatch(ending) or (pack and ending in (".npy", ".parquet")):
        advice = "End the name in .npy or .parquet, or in .txt, .bin, .csv or .tsv, to which you may add .gz."
        raise SettingError("Unknown format", f"Vectors cannot be written as {path.name}. {advice}")
    progress.stage("Writing vectors", len(words))
    if ending == ".npy":
        word_list = path.with_suffix(".words.txt")
        with new_files([word_list, path], overwrite) as (words_file, matrix_file), matrix_file.open("wb") as file:
            words_file.write_text(word_lines(words), encoding="utf-8", newline="")
            np.save(file, matrix)
        return "NumPy", [f"Each row's word is in {word_list}."]
    if ending == ".parquet":
        from engine.vectors.parquet_format import save_parquet

        with new_file(path, overwrite) as temporary:
            save_parquet(temporary, in_batches(words, matrix))
        return "Parquet", []
    separator = _SEPARATORS.get(ending, " ")
    if ending in _SEPARATORS:
        name, header = ending[1:].upper(), separator.join(["word", *map(str, range(matrix.shape[1]))])
        written, notes = _as_cells(words)
    else:
        name, header = "word2vec binary" if ending == ".bin" else "word2vec text", "{} {}".format(*matrix.shape)
        written, notes = _unbroken(words)
    with new_file(path, overwrite) as temporary, temporary.open("wb") as plain, (pack or nullcontext)(plain) as file:
        file.write(f"{header}\n".encode())
        for batch in in_batches(written, matrix):
            file.write(
                b"".join(_binary_rows(batch)) if ending == ".bin" else format_rows(batch.rows, separator, batch.words)
            )
            progress.advance(len(batch.words))
    return name, notes


def format_rows(rows: Floats, separator: str, words: Sequence[str] | None = None) -> bytes:
    """UTF-8 lines of the shortest decimals that read back as the same float32, after each row's word if given."""
    if not len(rows):
        return b""
    nested = orjson.dumps(np.ascontiguousarray(rows, np.float32), option=orjson.OPT_SERIALIZE_NUMPY)
    mark = separator.encode()
    lines = nested[2:-2].replace(b",", mark).split(b"]" + mark + b"[")
    if words is not None:
        lines = [word.encode() + mark + line for word, line in zip(words, lines, strict=True)]
    return b"\n".join([*lines, b""])


def _binary_rows(batch: Batch) -> Iterator[bytes]:
    for word, row in zip(batch.words, batch.rows.astype("<f4"), strict=True):
        yield b"%b %b\n" % (word.encode(), row.tobytes())


def _unbroken(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Write _ for each break in a word, and add more at the end until no other word is the same."""
    taken, result = set(words), []
    for word in words:
        if _BREAK.search(word):
            word = _BREAK.sub("_", word)
            while word in taken:
                word += "_"
            taken.add(word)
        result.append(word)
    changed = [(old, new) for old, new in zip(words, result, strict=True) if old != new]
    example = " as ".join(map(excerpt, changed[0])) if changed else ""
    note = f"Wrote {counted(len(changed), 'word')} with _ for spaces, tabs or line ends, such as {example}."
    return result, [note] if changed else []


def _as_cells(words: Sequence[str]) -> tuple[list[str], list[str]]:
    cells = ["'" + word if _FORMULA.match(word) else word for word in word_lines(words).split("\n")[:-1]]
    guarded = sum(bool(_FORMULA.match(word)) for word in words)
    note = f"Put ' before {counted(guarded, 'word')} that a spreadsheet would take for a formula. Parquet needs none."
    quoted = ['"{}"'.format(cell.replace('"', '""')) if re.search(r"""[\s,;"']""", cell) else cell for cell in cells]
    return quoted, [note] if guarded else []
