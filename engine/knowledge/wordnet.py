"""WordNet's senses, and what it says about their synsets, from its `dict` folder."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from engine.core.errors import InputError, NotFoundError

SENSE_INDEX = "index.sense"
# By the digit after % in a sense key. 5 is an adjective satellite.
_PARTS_OF_SPEECH = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_DATA_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_POINTER = re.compile(r" (\S{1,2}) (\d{8}) ([nvasr]) [0-9a-f]{4}")
_ANTONYM = "!"


@dataclass
class Synset:
    # The lexicographer's file, such as that of animals or of verbs of motion.
    category: int
    relatives: list[int] = field(default_factory=list)
    # Its words, definition and examples.
    text: str = ""


class WordNet:
    """Synsets are numbered from 0. A sense is one lemma's use of a synset, and is named by its key."""

    def __init__(self, folder: Path) -> None:
        index = next((path for path in (folder / SENSE_INDEX, folder / "dict" / SENSE_INDEX) if path.is_file()), None)
        if index is None:
            advice = "Give WordNet 3.0's dict folder. On Debian, install wordnet-base and wordnet-sense-index."
            raise NotFoundError("No sense index", f"{folder} has no {SENSE_INDEX}. {advice}")
        self.synsets: list[Synset] = []
        self.synset_of: dict[str, int] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self._senses: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        path = index
        try:
            self._read_index(index)
            for part, name in _DATA_FILES.items():
                if (path := index.with_name(name)).is_file():
                    self._read_data(part, path)
        except (ValueError, KeyError, IndexError) as error:
            raise InputError("Not WordNet", f"{path} is damaged, or is not from this version of WordNet.") from error

    def senses(self, lemma: str, part_of_speech: str) -> list[str]:
        """The keys of a lemma's senses as n, v, a or r, in WordNet's order."""
        return [key for _, key in sorted(self._senses.get((lemma, part_of_speech), ()))]

    def _read_index(self, path: Path) -> None:
        for key, offset, rank, _ in filter(None, map(str.split, path.read_text("utf-8").splitlines())):
            lemma, _, code = key.partition("%")
            part = _PARTS_OF_SPEECH[code[0]]
            self.synset_of[key] = self._numbers.setdefault((part, offset), len(self.synsets))
            if self.synset_of[key] == len(self.synsets):
                self.synsets.append(Synset(category=int(code.split(":")[1])))
            self._senses[lemma, part].append((int(rank), key))

    def _read_data(self, part: str, path: Path) -> None:
        for line in path.read_text("utf-8").splitlines():
            if not line[:1].isdigit():  # The licence.
                continue
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            synset = self.synsets[self._numbers[part, fields[0]]]
            synset.text = " ".join([*fields[4 : 4 + 2 * int(fields[3], 16) : 2], gloss])
            synset.relatives = [
                self._numbers["a" if other_part == "s" else other_part, offset]
                for symbol, offset, other_part in _POINTER.findall(head)
                if symbol != _ANTONYM
            ]
