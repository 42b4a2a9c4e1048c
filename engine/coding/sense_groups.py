"""The uses of one word, grouped by how alike their codes are."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.vectors.neighbours import highest

# Groups merge while their uses' mean cosine is above this share of that of a use and its nearest neighbour.
MERGE_SHARE = 0.5
MOST_SENSES = 8
LEAST_SHARE = 0.02
NAMING_BASES = 3


@dataclass(frozen=True)
class SenseGroup:
    # Places among the codes, the most typical first.
    members: Ints
    # Those that are strong here and weak in the word's other uses, best first.
    bases: list[int]


def group_by_sense(codes: Sparse) -> list[SenseGroup]:
    """Largest first. Stray uses, and those with no active base, are in no group."""
    places, bases = np.flatnonzero(np.diff(codes.indptr)), np.unique(codes.indices)
    if not len(places):
        return []
    uses = unit_rows(codes[places][:, bases].toarray())
    labels = cluster(uses)
    sizes = np.bincount(labels)
    least = min(sizes.max(), max(LEAST_SHARE * len(uses), 1 if len(uses) <= MOST_SENSES else 2))
    groups = []
    for label in highest(np.where(sizes >= least, sizes, 0), MOST_SENSES):
        is_member = labels == label
        middle = uses[is_member].mean(axis=0)
        elsewhere = uses[~is_member].sum(axis=0) / max(1, (~is_member).sum())
        naming = highest(middle - elsewhere, NAMING_BASES) or highest(middle, 1)
        members = places[is_member][np.argsort(-uses[is_member] @ middle, kind="stable")]
        groups.append(SenseGroup(members, bases[naming].tolist()))
    return groups


def cluster(uses: Floats, merge_share: float = MERGE_SHARE) -> Ints:
    """Average linkage of rows of length 1. The cut follows the data, since sparser codes overlap less."""
    if len(uses) == 1:
        return np.zeros(1, int)
    cosines = (uses @ uses.T).clip(max=1)
    np.fill_diagonal(cosines, 0)
    tree = linkage(squareform(1 - cosines, checks=False), "average")
    return np.asarray(fcluster(tree, 1 - merge_share * np.median(cosines.max(axis=1)), "distance"))
