"""What a run's rules may know besides their own text: the graph, and the model's token table."""

from collections.abc import Iterable
from pathlib import Path

from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.core.text import did_you_mean
from engine.labels.rules.meanings import Sources
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.rule import LOOSELY, Rule
from engine.labels.rules.token_space import TokenSpace
from engine.models.model_files import model_finder, model_here
from engine.models.tap import HUB_PREFIX
from engine.store.run import Run
from engine.vectors.token_table import TokenTable

# At most one, by its model's name and the times at which a folder's files were written.
_kept: dict[tuple[object, ...], TokenSpace] = {}


def sources_of(run: Run, space: TokenSpace | None) -> Sources:
    return Sources(run.knowledge, run.rows.language, run.item.label_language, space, run.rows.unit == "piece")


def token_space(run: Run, progress: Progress) -> TokenSpace | None:
    """That of the run's model, if it names one. This needs no PyTorch."""
    origin = run.rows.origin
    if not (model := origin.tap.model if origin else run.item.facts.model):
        return None
    # A model of the hub is named with its commit, but a folder may have been written over.
    files = None if model.startswith(HUB_PREFIX) else model_here(model)
    if files and origin and origin.sha256 not in (None, files.sha256):
        message = f"{model} no longer holds the model that “{run.rows.name}” was extracted with. Put that back."
        raise InputError("The model changed", message)
    changes = [] if model.startswith(HUB_PREFIX) else [each.stat().st_mtime_ns for each in Path(model).glob("*.*")]
    if not (space := _kept.get(key := (model, *sorted(changes)))):
        space = TokenSpace(TokenTable(model_finder(model, progress)))
        _kept.clear()
        _kept[key] = space
    return space


def space_for(run: Run, rules: Iterable[Rule], progress: Progress) -> TokenSpace | None:
    """The same, but if it cannot be had, only rules that need it fail."""
    try:
        return token_space(run, progress)
    except UserError:
        if any(rule.is_loose for rule in rules):
            raise
        return None


def typed_rule(run: Run, text: str) -> Rule:
    """A user's rule, which must mean something for this run."""
    rule, language = parse_rule(text), run.item.label_language
    for concept in (item.text for item in rule.items if item.kind == "concept"):
        if run.knowledge.find_words([concept], language)[0] < 0:
            name, hint = concept.replace("_", " "), did_you_mean(run.knowledge.suggest(concept, language, 3))
            message = f"The graph has no concept “{name}”.{hint} A word that stands for itself goes in quotes."
            raise NotFoundError("Not a rule", message)
    if rule.is_loose and not (run.rows.origin or run.item.facts.model):
        raise InputError("No token table", f"“{LOOSELY}” needs a model's token table, and the run names no model.")
    return rule
