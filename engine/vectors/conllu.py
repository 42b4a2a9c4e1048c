"""The sentences of a treebank in CoNLL-U, or in the older CoNLL-X."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from engine.core.errors import InputError

# Ten fields: an id, which may be a range or a decimal, the form, and as the seventh the id of the head.
_TOKEN = re.compile(r"(\d+)(?:-(\d+)|(\.\d+))?\t([^\t]*)(?:\t[^\t]*){4}\t(?:\d+|_)(?:\t[^\t]*){2}\t([^\t]*)")
_TEXT = re.compile(r"#\s*text\s*=(.*)")


def is_conllu(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    return bool((token := _TOKEN.fullmatch(first)) and token[1] in ("0", "1"))


def conllu_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Each sentence as its comment gives it, or else as its tokens spell it."""
    stated, spelled, covered = "", "", 0
    for number, line in enumerate(chain(lines, [""]), 1):
        if not line.strip():
            if spelled:
                yield stated or spelled.rstrip()
            stated, spelled, covered = "", "", 0
        elif line.startswith("#"):
            stated = text[1].strip() if (text := _TEXT.match(line)) else stated
        elif not (token := _TOKEN.fullmatch(line)):
            raise InputError("Bad CoNLL-U", f"Line {number:,} does not have ten fields with tabs between them.")
        elif not token[3] and int(token[1]) > covered:  # A range such as “du” stands for the words that follow it.
            covered = int(token[2] or 0)
            spelled += token[4] + " " * ("SpaceAfter=No" not in token[5])
