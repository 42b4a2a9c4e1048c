"""What must be said beside a run's figures because of the data that it was made from."""

from engine.core.errors import InputError
from engine.store.items import Item, KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace

NUMBERBATCH_NOTE = "These vectors were made from ConceptNet (Numberbatch), so scores against ConceptNet are circular."
UNTESTED = "Examples come with no vectors, so there are no random directions to beat, and no label is graded strong"
PARTLY_KNOWN = "A base is known only in its own examples, so it may also be active on words that are not counted"


def is_circular(items: list[Item], run: Item) -> bool:
    """Whether the run's vectors were made from the knowledge base that labels and scores it."""
    knowledge, vectors = run.input_among(items, KnowledgeItem), run.input_among(items, VectorItem)
    while knowledge and vectors:
        teacher = vectors.input_among(items, KnowledgeItem)
        if vectors.facts.from_conceptnet or (teacher and _sources(teacher) & _sources(knowledge)):
            return True
        vectors = vectors.input_among(items, VectorItem)
    return False


def _sources(knowledge: KnowledgeItem) -> set[str | None]:
    return {knowledge.facts.sha256, *knowledge.facts.source_hashes}


def example_caveats(run: RunItem) -> list[str]:
    return [f"{PARTLY_KNOWN}."] if run.facts.own_examples_only else []


def require_all_activations(*runs: RunItem) -> None:
    """For a figure that counts where a base is not active."""
    if name := next((run.name for run in runs if run.facts.own_examples_only), None):
        message = f"This needs to know where bases are not active, and “{name}” has only each base's own examples."
        raise InputError("Only examples", f"{message} Use delphi's cache, or “build” with the autoencoder.")


def run_caveats(workspace: Workspace, *runs: RunItem) -> list[str]:
    """What a reader must know before trusting the runs' labels and scores."""
    items = workspace.everything()
    starters = {item.id for item in items if isinstance(item, KnowledgeItem) and item.facts.starter}
    affected = {
        "Uses the starter knowledge base, not the full ConceptNet": [
            run for run in runs if run.inputs["kb"] in starters
        ],
        "Circular scores, as the vectors were made from the graph that scores them, or from ConceptNet": [
            run for run in runs if is_circular(items, run)
        ],
        UNTESTED: [run for run in runs if run.is_from_examples],
        PARTLY_KNOWN: [run for run in runs if run.facts.own_examples_only],
    }
    return [f"{caveat}: {', '.join(run.name for run in those)}." for caveat, those in affected.items() if those]
