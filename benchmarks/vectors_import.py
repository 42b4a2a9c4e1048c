"""Time the import of a vector file beside gensim, each in a fresh process, and check that both read the same.

    python benchmarks/vectors_import.py FILE [--threads N] [--no-peer]

gensim's reader has one thread and is given a word2vec header, without which it reads a GloVe file twice. Its time
ends with the matrix in memory; ours also covers the checksum and getting the files safely onto the disk.
"""

import argparse
import hashlib
import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from engine.core.progress import Progress
from engine.core.threads import limit_threads
from engine.files.source import open_source
from engine.store.items import VectorItem


def measured(start: float, words: list[str], matrix: Any) -> dict[str, Any]:
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    return {
        "seconds": seconds,
        "cpu": usage.ru_utime + usage.ru_stime,
        "peak": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        "shape": matrix.shape,
        "digest": hashlib.sha256(matrix).hexdigest() + hashlib.sha256("\n".join(words).encode()).hexdigest(),
    }


def ours(path: Path, folder: Path) -> dict[str, Any]:
    start = time.perf_counter()
    from engine.operations.vectors.importing import import_vectors
    from engine.operations.vectors.settings import VectorImportSettings
    from engine.store.workspace import Workspace
    from engine.vectors.vector_set import VectorSet

    workspace = Workspace(folder)
    import_vectors(workspace, VectorImportSettings(source=str(path), name="timed"), Progress())
    item = workspace.item(VectorItem, "timed")
    vectors = VectorSet(item.folder)
    return measured(start, vectors.words, vectors.matrix) | {"format": item.facts.format}


def gensim(path: Path, is_binary: bool) -> dict[str, Any]:
    from gensim.models import KeyedVectors

    start = time.perf_counter()
    vectors = KeyedVectors.load_word2vec_format(path, binary=is_binary)
    return measured(start, vectors.index_to_key, vectors.vectors)


def in_fresh_process(function: Any, *arguments: Any) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result: dict[str, Any] = pool.submit(function, *arguments).result()
    matrix_bytes = 4 * result["shape"][0] * result["shape"][1]
    memory = f"{result['peak'] / 1e6:,.0f} MB, {result['peak'] / matrix_bytes:.2f}× the matrix"
    print(f"{function.__name__:7} {result['seconds']:7.2f} s, {result['cpu']:.2f} s of CPU, {memory}")
    return result


def with_header(path: Path, shape: tuple[int, int], copy: Path) -> Path:
    with open_source(path, Progress()) as source, copy.open("wb") as file:
        file.write(b"%d %d\n" % shape)
        shutil.copyfileobj(source.stream, file)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="GloVe text, or word2vec text or binary")
    parser.add_argument("--threads", type=int, default=1, help="for our import (default 1, as gensim has)")
    parser.add_argument("--no-peer", action="store_true", help="leave gensim out")
    arguments = parser.parse_args()
    limit_threads(arguments.threads)
    with TemporaryDirectory() as scratch:
        mine = in_fresh_process(ours, arguments.file, Path(scratch, "workspace"))
        print(f"{mine['format']}, {mine['shape'][0]:,} × {mine['shape'][1]:,}")
        if arguments.no_peer:
            return
        path = arguments.file
        if mine["format"] == "GloVe text":
            path = with_header(path, mine["shape"], Path(scratch, "vectors.txt"))
        peer = in_fresh_process(gensim, path, mine["format"] == "word2vec binary")
    verdict = "identical" if mine["digest"] == peer["digest"] else "DIFFERENT"
    print(f"{peer['seconds'] / mine['seconds']:.1f}× as fast; words and values {verdict}")


if __name__ == "__main__":
    main()
