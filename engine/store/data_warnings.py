"""What must be said beside a run's figures because of the data that it was made from."""

from engine.store.items import Item, KnowledgeItem, VectorItem
from engine.store.workspace import Workspace

NUMBERBATCH_NOTE = "These vectors were made from ConceptNet (Numberbatch), so scores against ConceptNet are circular."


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


def run_caveats(workspace: Workspace, *runs: Item) -> list[str]:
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
    }
    return [f"{caveat}: {', '.join(run.name for run in those)}." for caveat, those in affected.items() if those]
