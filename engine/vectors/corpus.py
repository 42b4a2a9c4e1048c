"""A user's text as sentences of tokens, split once and then streamed from disk for every pass."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.models.special_tokens import USUAL_SPECIAL_TOKENS, blanked
from engine.vectors.batches import MAX_WORDS

# gensim ignores the words of a sentence beyond this many, without saying so.
MAX_SENTENCE_WORDS = 10_000

# Python's \w leaves out combining marks and joiners, without which Hindi or Persian words fall apart.
_MARKS = "".join(mark for mark in map(chr, range(0x10000)) if unicodedata.category(mark)[0] == "M") + "\u200c\u200d"
_WORD = re.compile(rf"\w[\w{_MARKS}]*(?:['-]\w[\w{_MARKS}]*)*")


@dataclass(frozen=True)
class Corpus:
    """Sentences that can be read again and again, each advancing `progress` by its number of tokens."""

    path: Path
    counts: Counter[str]
    sentences: int
    progress: Progress

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8") as file:
            for line in file:
                tokens = line.split()
                self.progress.advance(len(tokens))
                yield tokens


def words_in(line: str) -> list[str]:
    """Runs of letters and digits, with the hyphens and apostrophes inside them. A special token is not one."""
    return _WORD.findall(unicodedata.normalize("NFC", blanked(line)).replace("’", "'"))


def word_spans(line: str, special: re.Pattern[str] = USUAL_SPECIAL_TOKENS) -> list[tuple[int, int]]:
    """Where the words of `words_in` start and end."""
    return [match.span() for match in _WORD.finditer(blanked(line, special).replace("’", "'"))]


def split_corpus(texts: Iterable[str], tokenise: Callable[[str], list[str]], path: Path, progress: Progress) -> Corpus:
    """Write the tokens of `texts` to `path`, a sentence a line, and count them."""
    counts: Counter[str] = Counter()
    sentences = 0
    with path.open("w", encoding="utf-8") as file:
        for line in texts:
            tokens = tokenise(blanked(line))  # Before any lower-casing hides them.
            counts.update(tokens)
            for part in blocks(len(tokens), MAX_SENTENCE_WORDS):
                file.write(" ".join(tokens[part]) + "\n")
                sentences += 1
            if len(counts) > MAX_WORDS:
                raise InputError("Too many words", f"The text has over {MAX_WORDS:,} distinct words. Use part of it.")
    return Corpus(path, counts, sentences, progress)
