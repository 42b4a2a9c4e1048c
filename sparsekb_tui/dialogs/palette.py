"""Every action in one list, found by the words that people use for it."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from engine.core.tables import Column, Table
from sparsekb_tui.dialogs.search import Finder

# An action that mentions one word of a line is found by the others too.
_SYNONYMS = [
    line.split()
    for line in (
        "remove delete drop erase discard",
        "compare comparison versus vs difference differ",
        "import load add open upload",
        "export write save download",
        "base feature latent atom dimension neuron",
        "find search lookup",
        "graph kb knowledge ontology conceptnet wordnet",
        "vector embedding",
        "score evaluate evaluation measure metric benchmark",
        "cancel stop abort kill",
        "star favourite favorite bookmark",
        "note annotate comment",
        "quit exit leave",
        "theme colour color dark light",
        "figure plot chart",
        "change switch choose select",
        "sentence text context",
    )
]
# What people come to a command for, where its summary does not say it.
PURPOSES = {
    "quickstart": "demo example tutorial start",
    "vectors extract": "activations hidden states layer transformer bert gpt model llm",
    "build": "new run learn train make create dictionary sae autoencoder saelens",
    "autoencoders": "sae saelens catalogue release published pretrained scope transcoder",
    "study": "compare sweep seeds layers depth best significant",
    "relabel": "grade language rename",
    "export": "save",
    "evaluate": "compare best latex",
    "report": "share send colleague html browser",
    "read": "sentence highlight activations fire ablate ablation knockout",
    "match": "rule pattern score try",
    "diff": "compare models runs difference unique missing",
    "contrast": "compare bias gender probe weat",
    "edit": "remove debias scale erase bias gender",
    "steer": "generate generation clamp amplify intervene write",
    "attribute": "attribution ablate ablation cause predict prediction circuit logit",
    "base": "promotes logit lens",
    "why": "explain similar similarity close cosine",
    "senses": "wsd disambiguation meaning polysemy",
    "similarity": "simlex men ratings",
    "enrich": "improve retrofit specialise",
    "neighbours": "neighbors nearest similar",
    "scene": "3d 3-d plot visualise visualize",
    "projector": "visualise visualize tensorboard",
    "delete": "remove run vectors graph",
    "jobs": "progress queue log error",
}
_FILLERS = frozenset(("a", "an", "the", "to", "of", "my", "how", "do", "i", "two", "some", "this", "these", "for"))
_COLUMNS = [Column("title", "Action"), Column("shortcut", "Key or command")]


class Action(NamedTuple):
    title: str
    # Its key, or its command.
    shortcut: str
    run: Callable[[], object]
    purposes: str = ""


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") or word for word in re.findall(r"[\w-]+", text.lower())]


@cache
def _weights(shortcut: str, *texts: str) -> dict[str, int]:
    """The words that find an action. Its command counts most, and a synonym least."""
    title, purposes = map(_words, texts)
    alike = [word for group in _SYNONYMS if {*group} & {*title, *purposes} for word in group]
    ranked = (alike, title, title[:1], purposes, _words(shortcut))
    return {word: weight for weight, words in enumerate(ranked, 1) for word in words}


class Palette(Finder):
    """Answers with a row whose `run` does the action."""

    def __init__(self, actions: Sequence[Action]) -> None:
        super().__init__("What do you want to do?", "Such as compare, remove, export or a command's name")
        self._actions = [(action, _weights(action.shortcut, action.title, action.purposes)) for action in actions]
        self._known = {word for _, weights in self._actions for word in weights}

    def look_for(self, text: str) -> None:
        typed = _words(" ".join(word for word in text.lower().split() if word not in _FILLERS) or text)
        meanings = [
            [known for known in self._known if known.startswith(word)] or get_close_matches(word, self._known, 2, 0.8)
            for word in typed
        ]
        ranked = []
        for action, weights in self._actions:
            found = [max((weights.get(word, 0) for word in words), default=0) for words in meanings]
            if any(found) or not text:
                ranked.append(((bool(text) and action.shortcut == text, sum(map(bool, found)), sum(found)), action))
        ranked.sort(key=lambda pair: pair[0], reverse=True)
        rows = [action._asdict() for rank, action in ranked if rank[1] == ranked[0][0][1]]
        self.offer(text, [Table("actions", "", _COLUMNS, rows, [] if rows else [f"No action matches “{text}”."])])
