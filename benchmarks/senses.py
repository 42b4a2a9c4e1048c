"""Scores a run with `senses` on documents held out from a tagged corpus."""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, ElementTree, parse

from engine.core.progress import Progress
from engine.files.source import open_source
from sparsekb_tui import Workspace


def write_part(stem: Path, documents: list[Element], keys: list[str]) -> Path:
    corpus = Element("corpus")
    corpus.extend(documents)
    ids = {instance.get("id") for instance in corpus.iter("instance")}
    stem.with_suffix(".gold.key.txt").write_text("".join(f"{line}\n" for line in keys if line.split()[0] in ids))
    ElementTree(corpus).write(path := stem.with_suffix(".data.xml"), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "run", "xml", "keys", "wordnet"):
        parser.add_argument(name)
    parser.add_argument("--train", type=int, default=176, help="documents to learn from")
    parser.add_argument("--test", type=int, default=22, help="documents to score")
    arguments = parser.parse_args()
    with (
        open_source(arguments.xml, Progress(), is_xml=True) as xml,
        open_source(arguments.keys, Progress()) as key_file,
    ):
        documents, keys = list(parse(xml.stream).getroot()), key_file.stream.read().decode().splitlines()
    random.Random(0).shuffle(documents)
    with TemporaryDirectory() as folder:
        train = write_part(Path(folder, "train"), documents[: arguments.train], keys)
        test = write_part(Path(folder, "held-out"), documents[arguments.train :][: arguments.test], keys)
        print(Workspace(arguments.workspace).senses(arguments.run, train=train, test=test, wordnet=arguments.wordnet))


if __name__ == "__main__":
    main()
