"""A word's neighbours before and after enriching."""

from itertools import zip_longest

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.text import did_you_mean
from engine.operations.enrich.settings import NeighbourSettings
from engine.store.enriched_vectors import Enriched
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import nearest
from engine.vectors.vector_set import VectorSet

_COLUMNS = [
    Column("rank", "#", "int"),
    Column("before", "Before", help="Nearest words in the original vectors."),
    Column("before_cosine", "Cosine", "float"),
    Column("after", "After", help="Nearest words in the enriched vectors."),
    Column("after_cosine", "Cosine", "float"),
    Column("new", "New", "bool", "Whether the word under After is missing from Before."),
]


def compare_neighbours(workspace: Workspace, settings: NeighbourSettings, progress: Progress) -> list[Table]:
    enriched = Enriched(workspace, workspace.item(VectorItem, settings.vectors))
    words = enriched.after.words
    row = enriched.finder.row(settings.word.strip())
    if row < 0:
        likely = [term for term in enriched.knowledge.suggest(settings.word, enriched.language, 10) if term in words]
        raise NotFoundError(
            "Unknown word", f"“{settings.vectors}” has no vector for “{settings.word}”.{did_you_mean(likely)}"
        )

    def neighbours(vectors: VectorSet) -> list[tuple[str, float]]:
        found = zip(*nearest(vectors.matrix, vectors.matrix[row], settings.count + 1, vectors.norms), strict=True)
        return [(words[other], float(cosine)) for other, cosine in found if other != row][: settings.count]

    before, after = neighbours(enriched.before), neighbours(enriched.after)
    known = dict(before)
    rows = [
        dict(zip((column.key for column in _COLUMNS), (rank, *old, *new, new[0] and new[0] not in known), strict=True))
        for rank, (old, new) in enumerate(zip_longest(before, after, fillvalue=(None, None)), 1)
    ]
    title = f"Neighbours of {words[row]} in {enriched.source.name} and {settings.vectors}"
    return [Table("neighbours", title, _COLUMNS, rows, [] if rows else ["The word's vector is all zeros."])]
