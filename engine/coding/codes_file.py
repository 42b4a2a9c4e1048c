"""Sparse codes that another program made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from engine.coding.settings import MAX_BASES
from engine.core.arrays import Sparse
from engine.core.blockwise import stack
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.core.threads import blocks
from engine.files.array_files import check_archive, map_matrix
from engine.files.source import open_source, zip_members
from engine.vectors.batches import BATCH_BYTES, MAX_WORDS, excerpt, first_rows
from engine.vectors.occurrence_index import MAX_ROWS
from engine.vectors.reading import read_vectors
from engine.vectors.recognition import recognise
from engine.vectors.word_list import read_word_list, word_list_needed

# Some words, and their rows as a float32 CSR array.
Part = tuple[Sequence[str], Sparse]

# SciPy loads a matrix whole.
MAX_NPZ_BYTES = 4 << 30

_ODDITIES = {
    "repeats": ("row", "Left out {} whose word came earlier in the file."),
    "escaped": ("row", "Read {} whose word is not UTF-8, with the bad bytes written as \\xNN."),
    "empty": ("word", "Kept {} with no active base."),
}


def read_codes(
    path: str | Path,
    words_path: str | Path | None,
    progress: Progress,
    columns: Sequence[str] = (),
    header: bool | None = None,
) -> tuple[list[str], Sparse, list[str]]:
    """Distinct words, their codes as CSR float32 with positive values only, and notes on what was changed."""
    counts: Counter[str] = Counter()
    words: dict[str, None] = {}
    notes: list[str] = []
    is_npz = any(member.endswith(".npy") for member in zip_members(path))
    parts = (
        _npz_parts(Path(path), words_path, columns, progress)
        if is_npz
        else _dense_parts(path, words_path, columns, header, counts, notes, progress)
    )
    codes = stack(_cleaned(part, words, counts) for part in parts)
    if not codes.nnz:
        raise InputError("No codes", f"{Path(path).name} holds nothing but zeros. Check that it is the right file.")
    counts["empty"] = int(np.count_nonzero(np.diff(codes.indptr) == 0))
    notes += [note.format(counted(counts[key], noun)) for key, (noun, note) in _ODDITIES.items() if counts[key]]
    codes, remarks = one_sign_a_base(codes)
    return list(words), codes, [*notes, *remarks]


def read_occurrence_codes(path: Path, progress: Progress) -> tuple[Sparse, list[str]]:
    """A code for every row of a sparse .npz or a dense .npy file, with positive values only, and notes on them."""
    progress.stage(f"Reading {path.name}")
    with np.errstate(over="ignore"):
        if zip_members(path):
            codes = sparse.csr_array(_load_npz(path), dtype=np.float32)
        else:
            with open_source(path, progress) as source:
                dense = map_matrix(source)
            parts = blocks(len(dense), max(1, BATCH_BYTES // max(1, dense.shape[1])))
            codes = stack((sparse.csr_array(dense[part].astype(np.float32)) for part in parts), dense.shape[1])
    _check_bases(codes.shape[1])
    codes.sum_duplicates()
    codes.eliminate_zeros()
    if not codes.nnz or not np.isfinite(codes.data).all():
        fault = "a value that is not a finite 32-bit number" if codes.nnz else "nothing but zeros"
        raise InputError("Unusable codes", f"{path.name} holds {fault}. Check that it is the right file.")
    return one_sign_a_base(codes)


def one_sign_a_base(codes: Sparse) -> tuple[Sparse, list[str]]:
    """The codes with positive values only, and notes on them. Of n columns, base n + i is the negative side of i."""
    rows, columns = codes.shape
    notes = []
    if (is_negative := codes.data < 0).any():
        indices = codes.indices + is_negative.astype(codes.indices.dtype) * columns
        codes = sparse.csr_array((np.abs(codes.data), indices, codes.indptr), shape=(rows, 2 * columns))
        codes.sort_indices()
        notes.append(
            f"The codes have both signs, so each sign is a base of its own: base i is the positive side of column i, "
            f"and base {columns} + i is its negative side."
        )
    if codes.nnz > 0.9 * rows * columns:
        notes.append("Hardly any coefficient is 0. If these are dense vectors, import them as vectors and build a run.")
    return codes, notes


def _dense_parts(
    path: str | Path,
    words_path: str | Path | None,
    columns: Sequence[str],
    header: bool | None,
    counts: Counter[str],
    notes: list[str],
    progress: Progress,
) -> Iterator[Part]:
    with open_source(path, progress) as source:
        if recognise(source) == "gensim":
            advice = "Give a file from scipy.sparse.save_npz, or text with a word and its coefficients on each line."
            raise InputError("Not sparse codes", f"{source.name} is a Python pickle. {advice}")
        reading = read_vectors(
            source, str(words_path) if words_path else None, progress, columns=columns, header=header
        )
        for batch in reading.batches:
            _check_bases(batch.rows.shape[1])
            counts["escaped"] += len(batch.escaped)
            with np.errstate(over="ignore"):
                rows = np.asarray(batch.rows, np.float32)
            yield batch.words, sparse.csr_array(rows)
        notes += reading.notes


def _npz_parts(path: Path, words_path: str | Path | None, columns: Sequence[str], progress: Progress) -> Iterator[Part]:
    if not words_path:
        raise word_list_needed(path.name)
    progress.stage(f"Reading {path.name}")
    codes = _load_npz(path)
    with open_source(words_path, progress) as word_list:
        words = read_word_list(word_list, codes.shape, columns)
    if len(words) not in codes.shape:
        message = "The codes are {:,} × {:,}, but the word list has {}.".format(
            *codes.shape, counted(len(words), "word")
        )
        raise InputError("Words and rows disagree", f"{message} List one word a line, with no header.")
    # SPAMS's own output has a word in each column.
    codes = codes if len(words) == codes.shape[0] else codes.T
    _check_bases(codes.shape[1])
    with np.errstate(over="ignore"):
        codes = sparse.csr_array(codes, dtype=np.float32)
        codes.sum_duplicates()
    for block in blocks(len(words), 16_384):
        yield words[block], codes[block]


def _load_npz(path: Path) -> Sparse:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_NPZ_BYTES:
            message = f"{path.name} unpacks to over {MAX_NPZ_BYTES >> 30} GB. Save fewer words, or use the text form."
            raise InputError("File too large", message)
    try:
        check_archive(path)
        codes = sparse.load_npz(path)
        # SciPy trusts the indices of a compressed matrix, and would read past its arrays.
        if hasattr(codes, "check_format"):
            codes.check_format(full_check=True)
    except (MemoryError, InputError):
        raise
    except Exception as error:  # Damage shows as any of ten kinds, from zipfile, zlib, NumPy or SciPy.
        message = f"{path.name} is damaged, or is not a sparse matrix. Save the codes with scipy.sparse.save_npz."
        raise InputError("Cannot read the codes", message) from error
    if codes.ndim != 2 or codes.dtype.kind not in "fiub":
        message = f"{path.name} holds {codes.dtype} in the shape {codes.shape}. Save a matrix of real numbers."
        raise InputError("Not a matrix", message)
    # A few bytes can declare any shape, and each row takes memory once the matrix is ordered by row.
    if max(codes.shape) > MAX_ROWS:
        raise InputError(
            "Too many rows", f"{path.name} has the shape {codes.shape}, and {MAX_ROWS:,} rows are allowed."
        )
    return codes


def _check_bases(bases: int) -> None:
    if bases > MAX_BASES:
        message = f"The codes have {bases:,} bases, and at most {MAX_BASES:,} are allowed."
        raise InputError("Too many bases", f"{message} Save the bases that you need by themselves.")


def _cleaned(part: Part, words: dict[str, None], counts: Counter[str]) -> Sparse:
    """The rows of the words that are new, which are added to `words`."""
    part_words, codes = part
    if not (is_finite := np.isfinite(codes.data)).all():
        word = part_words[codes.tocoo().row[is_finite.argmin()]]
        message = f"The code of {excerpt(word)} holds a value that is not a finite 32-bit number. Correct or remove it."
        raise InputError("NaN or infinity", message)
    new = first_rows(part_words, words)
    if len(words) > MAX_WORDS:
        raise InputError("Too many words", f"A run holds at most {MAX_WORDS:,} words. Keep the first ones.")
    codes = codes[new]
    counts["repeats"] += len(part_words) - len(new)
    codes.eliminate_zeros()
    return codes
