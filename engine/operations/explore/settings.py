"""What to look up in a run."""

from dataclasses import dataclass

from engine.core.settings import setting
from engine.operations.runs.settings import RunSettings


@dataclass(frozen=True, kw_only=True)
class BaseSettings(RunSettings):
    base: int = setting("The base's number.", positional=True, low=0)
    words: int | None = setting("How many of its words to list. Automatic is 30.", None, low=1, automatic=True)
    against: tuple[str, ...] = setting(
        "Runs to find its best match in. Automatic is four, like data first.",
        (),
        item="run",
        automatic=True,
    )
    only: str | None = setting("Show sentences with this value of a column: VALUE or COLUMN=VALUE.", None)
    by: str | None = setting("Divide its firings among every value of this column.", None)
    promotes: bool = setting("Run the model, if what the base promotes was not stored in full.", False)
    misses: bool = setting("Run its rule, to list what that misses and where it is wrong.", True, advanced=True)


@dataclass(frozen=True, kw_only=True)
class WordSettings(RunSettings):
    word: str = setting("A word or phrase of the run's vectors.", positional=True)


@dataclass(frozen=True, kw_only=True)
class ReadSettings(RunSettings):
    sentence: str = setting("The text to read. A shell needs it in quotes.", positional=True)
    top: int | None = setting("List only this many bases for each word.", None, low=1)
    next: bool = setting("Also give what a language model expects after each word.", False)
    off: tuple[int, ...] = setting("Bases to switch off, to see how that changes what it expects.", (), low=0)


@dataclass(frozen=True, kw_only=True)
class ConceptSettings(RunSettings):
    concept: str = setting("A term of the run's knowledge base.", positional=True)
