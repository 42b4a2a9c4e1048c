"""One dataclass for each operation gives its flags, its form, its checks and its stored record."""

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from functools import cache
from numbers import Integral
from pathlib import Path
from textwrap import shorten
from typing import Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from engine.core.errors import SettingError

ItemKind = Literal["kb", "vectors", "run"]


def user_path(typed: str) -> str:
    """Expand `~`. A name that merely starts with one, which `Path.expanduser` would refuse, is made absolute."""
    return str(Path(os.path.expanduser(typed)).absolute()) if typed.startswith("~") else typed  # noqa: PTH111


def _whole_number(value: Any) -> int:
    if isinstance(value, bool) or (not isinstance(value, str) and int(value) != value):
        raise ValueError
    return int(value)


def _text(value: Any) -> str:
    return str(value) if isinstance(value, Integral) and not isinstance(value, bool) else os.fsdecode(value)


_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    bool: lambda value: _TRUTHS[str(value).strip().lower()],
    int: _whole_number,
    float: lambda value: float(str(value)),
    str: _text,
}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number, with a point for decimals", str: "text"}


@dataclass(frozen=True)
class Hints:
    """What a setting means and which values it takes."""

    help: str
    flag: str = ""
    positional: bool = False
    choices: Collection[str] = ()
    low: float | None = None
    high: float | None = None
    advanced: bool = False
    item: ItemKind | None = None
    is_path: bool = False
    # Of a path: that it will be written, so need not exist.
    is_output: bool = False
    # Whether an empty field means empty text, not the default.
    may_be_empty: bool = False
    # Whether a value is worked out when none is given, as against doing without.
    automatic: bool = False
    # Of a list: that its entries may be sentences, which keep their own commas.
    takes_sentences: bool = False
    # Of a list: what stands between its entries where they are typed as one text.
    separator: str = ","


def setting(help: str, default: Any = MISSING, **hints: Any) -> Any:
    """Declare a field of a `Settings` class. One with no default is required."""
    return field(default=default, metadata={"hints": Hints(help, **hints)})


@dataclass(frozen=True)
class Option:
    """A field as commands and forms see it."""

    name: str
    type: type
    is_list: bool
    default: Any
    hints: Hints

    @property
    def flag(self) -> str:
        return self.hints.flag or self.name.replace("_", "-")

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    def convert(self, value: Any) -> Any:
        """Turn typed text or a stored value into the field's type."""
        if value is None:
            return None
        if not self.is_list:
            return self._convert_one(value)
        parts = self._split(value) if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
        trimmed = (part.strip() if isinstance(part, str) else part for part in parts)
        return tuple(self._convert_one(part) for part in trimmed if part != "")

    def _split(self, text: str) -> list[str]:
        """Among sentences, a comma with a space after it is a sentence's own, unless that has just ended."""
        parts = text.split(self.hints.separator)
        # A name such as “united states of america” may have four words, but its list has a space after every comma.
        spaces = 3 if re.search(r",\S", text) else 4
        has_sentence = any(re.search(rf"\w \S+ \S+[.?!]$|(\S+ ){{{spaces}}}\S", part.strip()) for part in parts)
        return re.split(r"(?<=[.?!]),|,(?! |\d{3}\b)", text) if self.hints.takes_sentences and has_sentence else parts

    def text(self, value: Any) -> str:
        """A value as one would type it."""
        if value is None or value is MISSING:
            return ""
        return self.hints.separator.join(map(str, value)) if self.is_list else str(value)

    def _convert_one(self, value: Any) -> Any:
        try:
            converted = _CONVERTERS[self.type](value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise self._error(f"takes {_WANTED[self.type]}, not “{shorten(str(value), 60)}”") from None
        if self.hints.is_path:
            return user_path(converted)
        if self.type is str and any(0xD800 <= ord(character) < 0xE000 for character in converted):
            raise self._error("holds bytes that are not text")
        if self.hints.choices:
            return {choice.lower(): choice for choice in self.hints.choices}.get(str(value).lower(), converted)
        return converted

    def check(self, value: Any) -> None:
        if self.is_required and value in (None, "", ()):
            raise self._error("needs a value")
        hints = self.hints
        for one in () if value is None else value if self.is_list else (value,):
            if hints.choices and one not in hints.choices:
                raise self._error(f"must be one of {', '.join(hints.choices)}, not “{one}”")
            if isinstance(one, float) and not math.isfinite(one):
                raise self._error("must be a finite number")
            if hints.low is not None and one < hints.low:
                raise self._error(f"must be at least {hints.low:,}, not {one}")
            if hints.high is not None and one > hints.high:
                raise self._error(f"must be at most {hints.high:,}, not {one}")

    def _error(self, complaint: str) -> SettingError:
        return SettingError.about(self.flag, f"{complaint}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Fields are str, int, float or bool, a tuple of one of those, or one of those or None."""

    # Values that a field named `preset` stands for.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    # Inherited fields that this operation does not let the user set.
    fixed: ClassVar[Collection[str]] = ()

    def __post_init__(self) -> None:
        for option in self.options():
            option.check(getattr(self, option.name))
        self.check()

    def check(self) -> None:
        """Raise `SettingError` where fields contradict each other. Overrides call `super().check()`."""

    @classmethod
    @cache
    def options(cls) -> tuple[Option, ...]:
        annotations = get_type_hints(cls)
        return tuple(
            Option(
                each.name,
                type=next(iter(get_args(annotations[each.name])), annotations[each.name]),
                is_list=get_origin(annotations[each.name]) is tuple,
                default=each.default,
                hints=each.metadata["hints"],
            )
            for each in fields(cls)
            if each.name not in cls.fixed
        )

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Build from text or a record. Given values beat the preset's; keys of other settings are ignored."""
        merged = {**cls.presets.get(str(values.get("preset")).lower(), {}), **values}
        wanted = (option for option in cls.options() if option.name in merged or option.is_required)
        return cls(**{option.name: option.convert(merged.get(option.name)) for option in wanted})

    def record(self) -> dict[str, Any]:
        """The settings as they read back from JSON, so that a stored record compares equal to a fresh one."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    def changes(self) -> list[str]:
        """Each setting that is not at its default, as its flag and value."""
        shown = ((option, option.text(getattr(self, option.name))) for option in self.options())
        return [f"{option.flag} {text}" for option, text in shown if text != option.text(option.default)]

    def named_items(self) -> list[tuple[ItemKind, str]]:
        """The existing items that these settings refer to."""
        values = ((option, getattr(self, option.name)) for option in self.options())
        return [
            (option.hints.item, name)
            for option, value in values
            if option.hints.item and value
            for name in (value if option.is_list else [value])
        ]

    def without_items(self, missing: Collection[tuple[ItemKind, str]]) -> Self | None:
        """These settings with the missing items left out of their lists, or None if they cannot do without."""
        lists = {
            option.name: tuple(name for name in getattr(self, option.name) if (option.hints.item, name) not in missing)
            for option in self.options()
            if option.is_list and option.hints.item
        }
        with suppress(SettingError):
            rest = replace(self, **lists)
            return None if set(rest.named_items()).intersection(missing) else rest
        return None


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    seed: int = setting("The same seed gives the same result.", 0, low=0, high=2**32 - 1, advanced=True)


@dataclass(frozen=True, kw_only=True)
class InLanguage(Settings):
    language: str = setting("ConceptNet's code for the language of the words.", "en", advanced=True)


@dataclass(frozen=True, kw_only=True)
class Writing(Settings):
    overwrite: bool = setting("Replace files that are already there.", False)
