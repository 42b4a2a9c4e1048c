"""Files from gensim's `save`. They are pickles, so the caller must have the user's consent."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from gensim.utils import SaveLoad

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.source import Source, open_source, zip_members
from engine.vectors.batches import Batch, in_batches


def read_gensim(source: Source, scratch: Path | None, progress: Progress) -> Iterator[Batch]:
    """Read KeyedVectors, or the word vectors of a Word2Vec, FastText or Doc2Vec model."""
    with TemporaryDirectory(dir=scratch) as folder:
        path = _with_its_arrays(source, Path(folder), progress)
        progress.stage(f"Loading {source.name}")
        words, matrix = _load(path, source)
    return in_batches(words, matrix)


def _load(path: Path, source: Source) -> tuple[list[str], Floats]:
    logging.getLogger("gensim").setLevel(logging.ERROR)
    try:
        # Unpacked copies are about to be deleted, which Windows refuses for a mapped file.
        model = SaveLoad.load(str(path), mmap=None if source.is_packed else "r")
        vectors = getattr(model, "wv", model)
        return [str(key) for key in vectors.index_to_key], vectors.vectors
    except FileNotFoundError as error:
        message = f"gensim saved part of this model as {Path(error.filename).name}. Put that file beside it."
        raise InputError("Missing file", message) from error
    except MemoryError:
        raise
    except Exception as error:  # A pickle can raise anything.
        advice = "Load it with the gensim that saved it, and write it with save_word2vec_format."
        raise InputError("Not gensim's word vectors", f"{source.name} did not load ({error}). {advice}") from error


def _with_its_arrays(source: Source, scratch: Path, progress: Progress) -> Path:
    """A path that gensim can load: it keeps large arrays beside the pickle, in files that extend its name."""
    if source.member is None:
        return source.path if source.path.suffix in (".gz", ".bz2") else source.unpacked_in(scratch)
    copy = source.unpacked_in(scratch)
    for member in zip_members(source.path):
        ending = member.removeprefix(source.member)
        if ending != member and ending.endswith(".npy") and ending == Path(ending).name:
            with open_source(source.path, progress, member) as array:
                array.unpacked_in(scratch, copy.name + ending)
    return copy
