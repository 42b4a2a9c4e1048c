"""Settings of the questions that can be put to runs."""

import math
from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Seeded, Settings, setting
from engine.operations.runs.settings import RunSettings

MAX_CLASS_BASES = 100


@dataclass(frozen=True, kw_only=True)
class DiffSettings(Settings):
    first: str = setting("A run on one model.", positional=True, item="run")
    second: str = setting("A run on the other.", positional=True, item="run")

    def check(self) -> None:
        super().check()
        if self.first == self.second:
            raise SettingError("Bad setting", f"Name two different runs, not “{self.first}” twice.")


@dataclass(frozen=True, kw_only=True)
class ContrastSettings(Seeded, RunSettings):
    by: str | None = setting("A column that was kept with the texts: their class, or a number.", None)
    words: tuple[str, ...] = setting(
        "Or else one set of words or sentences, as she,her,woman, or a file.", (), takes_sentences=True
    )
    against: tuple[str, ...] = setting("The other set, or a file.", (), takes_sentences=True)
    show: tuple[str, ...] = setting(
        "More words, or a file, to show across the bases that are found.", (), takes_sentences=True
    )
    top: int | None = setting(
        "Bases to list, for each class. Automatic is 3 or more, or 12 for sets.",
        None,
        low=1,
        advanced=True,
        automatic=True,
    )
    numeric: bool | None = setting("Whether the column's numbers are amounts, not classes.", None, advanced=True)
    permutations: int = setting(
        "How often the words are dealt into the two sets at random.", 20_000, low=100, high=1_000_000, advanced=True
    )

    def check(self) -> None:
        super().check()
        if self.by and (self.words or self.against):
            raise SettingError.about("by", "compares the run's own texts. Leave it out, or else “words” and “against”.")
        if not (self.by or self.words):
            raise SettingError.about("words", "needs a value, unless you give a column in “by”.")
        if not (self.by or self.against):
            raise SettingError.about("against", "needs a value.")
        if self.by and (self.top or 0) > MAX_CLASS_BASES:
            raise SettingError.about("top", f"must be at most {MAX_CLASS_BASES} with “by”, not {self.top:,}.")
        if self.numeric is not None and not self.by:
            raise SettingError.about("numeric", "is used only with “by”.")


@dataclass(frozen=True, kw_only=True)
class ProfileSettings(RunSettings):
    words: tuple[str, ...] = setting("The words, such as nurse,pilot,judge, or a file of them.", takes_sentences=True)
    bases: tuple[int, ...] = setting(
        "The bases' numbers. Automatic is those that the words use most.", (), low=0, automatic=True
    )


@dataclass(frozen=True, kw_only=True)
class EditSettings(Seeded, RunSettings):
    remove: tuple[int, ...] = setting("The numbers of the bases to take out.", (), low=0)
    scale: tuple[str, ...] = setting("Bases to weaken or strengthen, each with its factor, as in 12:0.5,40:2.", ())
    name: str = setting("What to call the new vectors.")
    words: tuple[str, ...] = setting("One of two sets of words whose association is measured, or a file.", ())
    against: tuple[str, ...] = setting("The other set, or a file.", ())
    targets: tuple[str, ...] = setting("For WEAT: words that may lean towards “words”, or a file.", ())
    other_targets: tuple[str, ...] = setting("For WEAT: words that may lean towards “against”, or a file.", ())
    pairs: tuple[str, ...] = setting("Files of rated word pairs, or simlex-999, to score.", (), is_path=True)
    draws: int = setting("How many sets of random bases are tried.", 100, low=2, high=10_000, advanced=True)

    def check(self) -> None:
        super().check()
        if not self.factors():
            raise SettingError("Nothing to edit", "Give the numbers of some bases in “remove” or “scale”.")
        if bool(self.words) != bool(self.against):
            raise SettingError.about("words", "and “against” are two sets to compare. Give both or neither.")
        if (self.targets or self.other_targets) and not (self.targets and self.other_targets and self.words):
            raise SettingError("Bad setting", "WEAT needs all of “targets”, “other-targets”, “words” and “against”.")

    def factors(self) -> dict[int, float]:
        """What the coefficients of each edited base are multiplied by."""
        factors = dict.fromkeys(self.remove, 0.0)
        for text in self.scale:
            try:
                number, amount = text.replace("=", ":").split(":")
                base, factor = int(number), float(amount)
                if base < 0 or not math.isfinite(factor):
                    raise ValueError
            except ValueError:
                message = f"takes a base's number and its factor, as in 12:0.5, not “{text}”."
                raise SettingError.about("scale", message) from None
            if factors.setdefault(base, factor) != factor:
                raise SettingError("Bad setting", f"Base {base} is to be changed in two ways. Name it once.")
        return factors


@dataclass(frozen=True, kw_only=True)
class WhySettings(RunSettings):
    first: str = setting("A word or a sentence.", positional=True)
    second: str = setting("Another.", positional=True)
    top: int = setting("How many bases to list. The others join the remainder.", 12, low=1)
