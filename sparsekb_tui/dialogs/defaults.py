"""What a form starts from."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from engine.operations.registry import OPERATIONS
from engine.store.items import ITEM_TYPES, Item, RunItem, VectorItem
from sparsekb_tui.session import Session

# The fields that a name is taken from, best first.
_NAMESAKES = ("source", "corpus", "text", "vectors", "run", "autoencoder")
_FILE_ENDINGS = re.compile(r"(\.[a-z]\w{1,3})+$")
# Their vectors are optional only because a text can take their place.
_BUILDERS = ("build", "study")


def starting_values(session: Session, command: str) -> dict[str, Any]:
    """What was typed last time if that failed; or else the current run, its data and its siblings."""
    last = session.jobs[-1] if session.jobs else None
    if last and last.command == command and last.state == "failed" and not last.was_cancelled:
        return last.settings
    # A second field for a run gets another run.
    runs = list(dict.fromkeys(filter(None, [session.run, *session.siblings, *reversed(session.of_kind(RunItem))])))
    values: dict[str, Any] = {}
    for option in OPERATIONS[command].settings.options():
        if not (kind := option.hints.item) or not (option.is_required or option.name == "run" or command in _BUILDERS):
            continue
        if kind == "run" and option.is_list:
            values[option.name] = [run.name for run in session.siblings]
        elif item := (runs.pop(0) if runs else None) if kind == "run" else _data(session, ITEM_TYPES[kind]):
            values[option.name] = [item.name] if option.is_list else item.name
    return values


def _data(session: Session, item_type: type[Item]) -> Item | None:
    """The current run's, unless the user has just imported some and made nothing of it yet."""
    used = {source for item in session.items for source in item.inputs.values()} | session.ids_at_start
    waiting = [item for item in session.of_kind(item_type) if item.id not in used and not item.inputs]
    return waiting[-1] if waiting else session.input_of(session.run, item_type)


def suggest_name(session: Session, fields: Mapping[str, str]) -> str:
    """A free name made from a form's source and method, such as `glove-dlsc`."""
    source = next((fields[name] for name in _NAMESAKES if fields.get(name)), "")
    method = fields.get("method", "study" if "methods" in fields else "edited" if "remove" in fields else "")
    if fields.keys() & {"method", "autoencoder"} and not method and "methods" not in fields:
        unit = "piece" if fields.get("text") else (vectors := session.named(VectorItem, source)) and vectors.facts.unit
        usual = {"sentence": "texts", "piece": "selective", "word": "pursuit"}.get(unit or "", "dlsc")
        method = "sae" if fields.get("autoencoder", "") or "method" not in fields else usual
    stem = re.sub(r"[^\w.]+", "-", f"{_FILE_ENDINGS.sub('', Path(source).name)}-{method}").strip("-.")[:60]
    taken = {item.name for item in session.items} | {job.settings.get("name") for job in session.active_jobs}
    if "methods" in fields:  # A study's name starts those of its runs.
        taken |= {name[:end] for name in taken if name for end, character in enumerate(name) if character == "-"}
    return next(name for number in count(1) if (name := stem if number == 1 else f"{stem}-{number}") not in taken)
