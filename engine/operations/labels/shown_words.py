"""The words that a run is labelled with, and the language of its labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Ints
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.overlap import check_overlap
from engine.labels.languages import choose_label_language, vocabulary_in
from engine.labels.settings import ALL_LANGUAGES, LabelSettings
from engine.labels.spelling_patterns import script_of
from engine.rows.base import Rows
from engine.rows.defaults import FEWEST_ROWS_PER_BASE
from engine.store.items import KnowledgeItem, RunItem
from engine.store.run import SHOWN_ROWS_FILE

# A small graph knows too few words to learn a dictionary from, or to show what a base holds.
MIN_SHOWN_WORDS = 10_000
# “all” is so many of the graph's largest languages. Each takes a look-up of every word.
MOST_LANGUAGES = 30
LEAST_SCRIPT_SHARE = 0.01


def choose_words(
    run: RunItem, rows: Rows, knowledge: KnowledgeItem, settings: LabelSettings, bases: int, progress: Progress
) -> Ints:
    """Save the vocabulary, and the words that top words come from, which are also returned."""
    words, usable = rows.words, rows.usable_words
    progress.stage("Choosing the vocabulary")
    graph, languages = KnowledgeBase(knowledge.folder), _languages(knowledge, settings)
    target = settings.label_language or (
        settings.language if len(languages) > 1 else choose_label_language(graph, languages[0])
    )
    target = target.lower()
    if target not in languages:
        _require_languages(knowledge, "label-language", [target])
    checked = target if target in languages else languages[0]
    run.facts.label_notes = check_overlap(words, graph, checked, [target], settings.vocabulary)
    run.facts.label_language = target
    spellings = np.full(len(words), "", object)  # No term is spelled so.
    spellings[usable] = np.array(words, object)[usable]
    vocabulary = vocabulary_in(spellings.tolist(), graph, languages, settings.vocabulary)
    run.words_folder.mkdir(exist_ok=True)
    vocabulary.save(run.words_folder)
    missing = max(0 if is_narrowed(run) else MIN_SHOWN_WORDS, FEWEST_ROWS_PER_BASE * bases) - len(vocabulary.rows)
    added = _top_up(words, vocabulary.rows, usable, missing)
    np.save(run.words_folder / SHOWN_ROWS_FILE, shown := np.union1d(vocabulary.rows, added))
    return shown


def is_narrowed(run: RunItem) -> bool:
    """Whether it keeps to the words that the graph knows, since the others may well be of other languages."""
    return bool(run.settings.get("languages")) or run.label_language != run.settings["language"].lower()


def _languages(knowledge: KnowledgeItem, settings: LabelSettings) -> list[str]:
    given = list(dict.fromkeys(name.lower() for name in settings.languages))
    if ALL_LANGUAGES in given:
        return [name for name, _ in Counter(knowledge.facts.languages).most_common(MOST_LANGUAGES)]
    _require_languages(knowledge, "languages", given)
    return given or [settings.language.lower()]


def _require_languages(knowledge: KnowledgeItem, flag: str, languages: Sequence[str]) -> None:
    if missing := [name for name in languages if name not in knowledge.facts.languages]:
        largest = ", ".join(name for name, _ in Counter(knowledge.facts.languages).most_common(8))
        message = f"“{flag}” names “{missing[0]}”, in which “{knowledge.name}” has no terms. Its largest are {largest}."
        raise SettingError("No such language", message)


def _top_up(words: list[str], known: Ints, usable: Ints, count: int) -> Ints:
    """The first `count` other usable rows, taking those in the vocabulary's own scripts before any other."""
    if count <= 0:
        return known[:0]
    scripts = Counter(script_of(words[row][:1]) for row in known.tolist())
    usual = {"", *(script for script, size in scripts.items() if size >= LEAST_SCRIPT_SHARE * len(known))}
    others = np.setdiff1d(usable, known)
    is_foreign = [script_of(words[row][:1]) not in usual for row in others.tolist()]
    return others[np.argsort(is_foreign, kind="stable")[:count]]
