"""The bases that some examples share, against how active each base usually is."""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse


def surprises(highest: Sparse, sizes: Ints, usual: Sparse) -> Floats:
    """For each base, a mean over the examples of −log the chance that so many usual rows reach its activation there.

    `highest` is examples × bases, over `sizes` rows of each, and `usual` a sample of rows × bases. The mean is that of
    square roots, squared, so that a base of all examples beats one that is rare in a few.
    """
    active = np.unique(highest.indices)
    sample, roots = usual[:, active].tocoo(), np.zeros(highest.shape[1])
    for activations, size in zip(highest[:, active].toarray(), sizes.tolist(), strict=True):
        reached = np.bincount(sample.col[sample.data >= activations[sample.col]], minlength=len(active))
        chances = 1 - (1 - (reached + 1) / (usual.shape[0] + 1)) ** size
        roots[active] += np.sqrt(-np.log(chances)) * (activations > 0)
    return (roots / len(sizes)) ** 2
