"""What others have said that features mean."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.coding.features.layers import LayerChoice
from engine.coding.features.records import at_fault, feature_of, layer_of, read_records
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import listed
from engine.files.json_values import parse_json
from engine.files.lines import read_lines

_DELPHI = re.compile(r"(.+)_latent(\d+)\.txt")
# Display sizes. Neuronpedia may hold those of several models for one feature.
_MOST, _LONGEST = 3, 1_000


class Explanations:
    def __init__(self) -> None:
        self._texts: dict[int, dict[str, None]] = {}

    def add(self, feature: int, text: Any) -> None:
        if isinstance(text, str) and (line := " ".join(text.split())[:_LONGEST]):
            self._texts.setdefault(feature, {})[line.encode(errors="replace").decode()] = None

    def read(self, paths: Iterable[Path], layer: LayerChoice, progress: Progress) -> list[str]:
        """Gives a note if all were of other layers."""
        for path in paths:
            if not (found := _DELPHI.fullmatch(path.name)):
                self._read_records(path, layer, progress)
            elif layer.admits(found[1]):
                try:
                    with path.open("rb") as file:
                        text = "\n".join(line for _, line in read_lines(file)).strip()
                except InputError as error:
                    raise InputError(error.title, f"{path.name}: {error.message}") from None
                self.add(int(found[2]), parse_json(text, path.name) if text.startswith('"') else text)
        is_amiss = layer.others and not layer.name
        return [f"Left out the explanations, which are of {listed(list(layer.others), 3)}."] if is_amiss else []

    def _read_records(self, path: Path, layer: LayerChoice, progress: Progress) -> None:
        for place, record in read_records(path, progress):
            if "explanation" in record and layer.admits(layer_of(record)):
                with at_fault(place):
                    self.add(feature_of(record), record["explanation"])

    def __getitem__(self, feature: int) -> str:
        return " | ".join(list(self._texts.get(feature, ()))[:_MOST])
