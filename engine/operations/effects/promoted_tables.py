"""The part of a base's page that says what the base does."""

from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.operations.effects.obstacles import obstacle
from engine.operations.effects.token_names import TOKEN, TOKEN_ID, token_name
from engine.store.items import VectorItem
from engine.store.labels import CLEAR, NO_CLEAR_EFFECT
from engine.store.promoted import CONTEXTS, LOWERED, stored_promoted
from engine.store.run import Run

_EFFECT = Column("effect", "Effect", "bar", "The rise of the token's logit when the base is added.", "+.2f")
_HOW = "“--promotes”, or P in the app,"


def verdict(row: Row) -> str:
    """How a base's effect, and any name of it, stand against those of random directions."""
    said = f"At most {max(row['effect_p'], 0.01):.0%} of random directions raise tokens as far."
    if row["leads_to"] == NO_CLEAR_EFFECT:
        is_large = row["effect_p"] <= CLEAR
        cause = (
            "it raises tokens that the model never says" if is_large else "most random directions raise tokens further"
        )
        said = f"No clear effect: {cause}."
    if row["leads_name"]:
        chance = f"{row['leads_p']:.1%} of random directions get as good a one"
        said += f" The name “{row['leads_name']}” is {row['leads_grade']}: "
        said += f"{chance if row['leads_p'] < 1 else 'too few of the tokens bear it out'}."
    return said


def promoted_tables(run: Run, row: Row, runs_model: bool, progress: Progress) -> list[Table]:
    """For a row of the bases table. Unless it `runs_model`, they hold what is stored, or say how to get them."""
    base, promoted = row["base"], stored_promoted(run.item.folder)
    if runs_model:
        from engine.operations.effects.promoting import promoted_by  # Slow to load, and seldom needed.

        promoted, base = promoted_by(run, base, progress)
    elif obstacle(run.item, run.workspace.input_of(run.item, VectorItem)):
        return []
    elif not promoted:
        return [Table("promotes", "Promotes", [], [], [f"Not measured yet. {_HOW} runs the model to find out."])]
    assert promoted
    pairs = zip(promoted.ids[base].tolist(), promoted.rises[base].tolist(), strict=True)
    rows = [
        {"token": promoted.tokens[token], "name": token_name(promoted.tokens[token]), "token_id": token, "effect": rise}
        for token, rise in pairs
    ]
    rough = [f"From only {promoted.contexts} contexts. {_HOW} takes {CONTEXTS}."] * promoted.is_rough
    columns = [*TOKEN, TOKEN_ID, _EFFECT]
    return [
        Table("promotes", "Promotes", columns, rows[:LOWERED], ([verdict(row)] if row["leads_to"] else []) + rough),
        Table("lowers", "Lowers", columns, rows[-LOWERED:]),
    ]
