"""A build's settings, with the automatic ones worked out."""

from dataclasses import dataclass
from typing import Self

from engine.coding.dictionary_file import Loaded
from engine.coding.penalty import EXPLICIT_FLOOR, Sparsity
from engine.coding.settings import GREEDY_METHODS, MAX_LASSO_BASES, CodingSettings
from engine.core.errors import SettingError
from engine.core.text import counted
from engine.rows.defaults import BuildDefaults


@dataclass(frozen=True)
class Recipe:
    method: str
    bases: int
    sparsity: Sparsity
    centre: bool
    whiten: bool
    unit_length: bool
    seed: int

    @classmethod
    def of(
        cls, settings: CodingSettings, defaults: BuildDefaults, shape: tuple[int, int], loaded: Loaded | None = None
    ) -> Self:
        """For so many training rows and dimensions, and any dictionary that is not to be learned."""
        # λ belongs to the lasso, and a file's atoms are coded alike whatever the rows are.
        method = settings.method or (BuildDefaults.method if loaded or settings.penalty else defaults.method)
        bases = _count_in_file(settings.bases, loaded) if loaded else _count(settings.bases, defaults, shape[0])
        if bases > MAX_LASSO_BASES and method not in GREEDY_METHODS:
            limit = f"can be at most {MAX_LASSO_BASES:,} for the lasso, not {bases:,}."
            advice = "Set “method” to pursuit, or give an autoencoder's checkpoint as “autoencoder”."
            raise SettingError.about("bases", f"{limit} {advice}", "Too many bases")
        sparsity = _sparsity(settings, BuildDefaults.nonzeros if loaded else defaults.nonzeros, bases, shape[1])
        # A decoder with a bias was made for the rows as they are.
        has_bias = loaded is not None and loaded.bias is not None
        centre = defaults.centre if settings.centre is None else settings.centre
        unit_length = defaults.unit_length and not has_bias if settings.unit_length is None else settings.unit_length
        return cls(method, bases, sparsity, centre, settings.whiten, unit_length, settings.seed)

    def explained(self, settings: CodingSettings, defaults: BuildDefaults, rows: int, unit: str) -> str:
        """What was chosen of the settings that were left automatic, for so many training rows, and why."""
        is_sparsity_given = settings.nonzeros or settings.penalty
        chosen = {
            "method": not settings.method and self.method,
            "bases": not settings.bases and counted(self.bases, "base"),
            "nonzeros": not is_sparsity_given and f"{self.sparsity.nonzeros:g} active a {unit}",
        }
        if not (chosen := {flag: value for flag, value in chosen.items() if value}):
            return ""
        why = defaults.basis and f" That many bases is {defaults.basis}."
        if self.bases < defaults.bases:
            why = f" A base needs {defaults.rows_per_base} {unit}s to learn from, and there are {rows:,}."
        flags = ", ".join(f"“{flag}”" for flag in chosen)
        return f"Chose {', '.join(map(str, chosen.values()))}.{why * ('bases' in chosen)} You can set {flags}."


def _count_in_file(asked: int | None, loaded: Loaded) -> int:
    if asked not in (None, count := len(loaded.dictionary)):
        message = f"The dictionary has {counted(count, 'atom')}, not {asked:,}. Leave “bases” empty."
        raise SettingError("Bases disagree", message)
    return count


def _count(asked: int | None, defaults: BuildDefaults, rows: int) -> int:
    if asked is not None and asked > rows:
        raise SettingError(
            "More bases than words",
            f"{asked:,} bases cannot be made from {counted(rows, 'training word')}. "
            "Lower “bases”, or leave it empty to have it follow the data.",
        )
    return asked or min(defaults.bases, max(1, rows // defaults.rows_per_base))


def _sparsity(settings: CodingSettings, usual: int, bases: int, dimensions: int) -> Sparsity:
    if settings.nonzeros is None:
        return Sparsity(settings.penalty, max(1, round(min(usual, dimensions / 6, bases / 10))))
    if settings.nonzeros > min(bases, dimensions):
        raise SettingError(
            "Too many nonzeros",
            f"With {bases:,} bases in {dimensions:,} dimensions, a word uses at most {min(bases, dimensions):,}. "
            f"Set “nonzeros” well below that, not to {settings.nonzeros:,}.",
        )
    return Sparsity(None, settings.nonzeros, EXPLICIT_FLOOR)
