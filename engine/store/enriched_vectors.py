"""Enriched vectors, beside what they were made from."""

from functools import cached_property

from engine.core.errors import InputError
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.word_finder import WordFinder
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet


class Enriched:
    """Opening reads no vectors. `before` and `after` have the same words in the same order."""

    def __init__(self, workspace: Workspace, item: VectorItem) -> None:
        source, knowledge = workspace.input_of(item, VectorItem), workspace.input_of(item, KnowledgeItem)
        if source is None or knowledge is None:
            raise InputError("Not enriched", f"“{item.name}” was not made by “enrich”. Name vectors that were.")
        self.source = source
        self.before = VectorSet(source.folder)
        self.after = VectorSet(item.folder)
        self.knowledge = KnowledgeBase(knowledge.folder)
        self.language: str = item.settings["language"]

    @cached_property
    def finder(self) -> WordFinder:
        return WordFinder(self.after.words, self.language)
