"""Text whose words are tagged with WordNet senses, in the XML and key files of Raganato et al. (2017)."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse

from engine.core.errors import InputError, NotFoundError
from engine.core.progress import Progress
from engine.files.lines import read_lines
from engine.files.source import open_source
from engine.knowledge.wordnet import WordNet
from engine.models.context import Context

PARTS_OF_SPEECH = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


class Instance(NamedTuple):
    """A tagged word. Any of its `keys` is a right answer."""

    id: str
    word: str
    lemma: str
    part_of_speech: str
    sentence: int
    keys: list[str]


@dataclass(frozen=True)
class SenseCorpus:
    # The spans of the contexts are the instances, in order.
    contexts: list[Context]
    instances: list[Instance]


def read_corpus(path: Path, wordnet: WordNet, progress: Progress) -> SenseCorpus:
    contexts: list[Context] = []
    instances: list[Instance] = []
    with open_source(path, progress, is_xml=True) as source:
        keys = _read_keys(_key_file(path), wordnet, progress)
        try:
            for _, sentence in iterparse(source.stream):
                if sentence.tag != "sentence":
                    continue
                tagged = [place for place, token in enumerate(sentence) if token.get("id") in keys]
                if tagged:
                    instances += [_instance(sentence[place], len(contexts), keys, path) for place in tagged]
                    contexts.append(Context.of_tokens([_text(token) for token in sentence], tagged))
                sentence.clear()
        except ParseError as error:
            raise InputError("Not XML", f"{path.name}: {error}. Give the file that ends in .data.xml.") from error
    if absent := keys.keys() - {instance.id for instance in instances}:
        message = f"The keys tag “{min(absent)}”, which is no instance of a sentence in {path.name}."
        raise InputError("Keys and text disagree", f"{message} Check that they belong together.")
    return SenseCorpus(contexts, instances)


def _text(token: Element) -> str:
    return (token.text or "").strip().replace("_", " ") or "_"


def _instance(token: Element, sentence: int, keys: dict[str, list[str]], path: Path) -> Instance:
    name, lemma, part = token.attrib["id"], token.get("lemma"), PARTS_OF_SPEECH.get(token.get("pos", "").upper())
    if not lemma or not part:
        message = f"“{name}” in {path.name} needs a lemma, and a pos among {', '.join(PARTS_OF_SPEECH)}."
        raise InputError("Bad instance", message)
    return Instance(name, _text(token), "_".join(lemma.lower().split()), part, sentence, keys[name])


def _key_file(path: Path) -> Path:
    name = re.sub(r"(?i)(\.data)?\.xml(\.\w+)?$", "", path.name) + ".gold.key.txt"
    if found := sorted(other for other in path.parent.iterdir() if other.name.lower().startswith(name.lower())):
        return found[0]
    raise NotFoundError("No keys", f"The senses of {path.name} belong beside it, in {name}.")


def _read_keys(path: Path, wordnet: WordNet, progress: Progress) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    with open_source(path, progress) as source:
        for number, line in read_lines(source.stream):
            if not (cells := line.split()):
                continue
            # Some corpora write an adjective satellite as a plain adjective.
            senses = [key if key in wordnet.synset_of else key.lower().replace("%3", "%5") for key in cells[1:]]
            if not senses or not all(key in wordnet.synset_of for key in senses):
                message = f"Line {number:,} of {path.name} is not an instance's id and sense keys of this WordNet."
                raise InputError("Unknown sense", f"{message} The usual data sets need WordNet 3.0.")
            keys.setdefault(cells[0], []).extend(senses)
    if not keys:
        raise InputError("No keys", f"{path.name} is empty.")
    return keys
