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
from engine.labels.wording import plain_name
from engine.models.model_files import model_finder, model_here
from engine.models.tap import HUB_PREFIX
from engine.store.run import Run
from engine.vectors.token_table import TokenTable

# At most one, by its model's name and the times at which a folder's files were written.
_kept: dict[tuple[object, ...], TokenSpace] = {}


def sources_of(run: Run, space: TokenSpace | None) -> Sources:
    languages, unit = (run.rows.language, run.item.label_language), run.rows.unit
    return Sources(run.knowledge, *languages, space, unit == "piece", unit == "sentence")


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
    is_needed = any(rule.is_loose for rule in rules)
    if run.rows.unit == "sentence" and not is_needed:
        return None
    try:
        return token_space(run, progress)
    except UserError:
        if is_needed:
            raise
        return None


def typed_rule(run: Run, text: str) -> Rule:
    """A user's rule, which must mean something for this run."""
    rule, sources = parse_rule(text), sources_of(run, None)
    phrase = next((item.text.split() for item in rule.items if item.has_several_words), None)
    if phrase and not sources.are_texts:
        message = f"On this run, a rule fires on one word at a time. Write “{phrase[-1]}” after “{phrase[-2]}”."
        raise InputError("Not a rule", message)
    for concept in (item.text for item in rule.items if item.kind == "concept"):
        if sources.term(concept) < 0:
            hint = did_you_mean(run.knowledge.suggest(concept, sources.label_language, 3))
            message = (
                f"The graph has no concept “{plain_name(concept)}”.{hint} A word that stands for itself goes in quotes."
            )
            raise NotFoundError("Not a rule", message)
    if rule.is_loose and not (run.rows.origin or run.item.facts.model):
        raise InputError("No token table", f"“{LOOSELY}” needs a model's token table, and the run names no model.")
    return rule
