"""A small network that learns what the edges do to a word's vector, so that words with no edges can follow."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.progress import Progress

# Half as many units lose 0.02 on disjoint SimVerb.
HIDDEN = 768
# Pairs in a batch. With 128 of each, every development score slips by up to 0.004.
ALIKE, OPPOSED = 320, 128
# AdamW's step size and weight decay. The decay moves the vectors, but no development score.
RATE, DECAY = 0.005, 1.0
# How sharply a softmax favours the nearest cosines. The contrast that it serves buys 0.02 on disjoint SimVerb.
TEMPERATURE = 0.1
# Opposites are pushed until their cosine falls to this. To push without end costs 0.02 on MEN.
APART = -0.1
# Of two more losses beside that contrast. On disjoint SimVerb, that on opposites buys 0.03 and that on targets 0.02.
SIDE_WEIGHT = 4.0


class Examples(NamedTuple):
    """Pairs of rows, each to be drawn in proportion to its weight."""

    first: Ints
    second: Ints
    weights: Floats

    def draw(self, steps: int, count: int, random: np.random.Generator) -> Ints:
        """Steps × 2 × count rows, or steps × 2 × 0 if there are no pairs."""
        total = self.weights.sum(dtype=np.float64)
        if not total > 0:
            return np.zeros((steps, 2, 0), np.int64)
        chosen = random.choice(len(self.weights), (steps, count), p=self.weights.astype(np.float64) / total)
        return np.stack([self.first[chosen], self.second[chosen]], axis=1)


@dataclass(frozen=True)
class Network:
    """y = x + max(0, x `inward`) `outward`, scaled to length 1. Rows x have length 1."""

    inward: Floats
    outward: Floats

    @classmethod
    def untrained(cls, dimensions: int, random: np.random.Generator) -> Self:
        inward = random.standard_normal((dimensions, HIDDEN), np.float32) / math.sqrt(dimensions)
        return cls(inward, np.zeros((HIDDEN, dimensions), np.float32))

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows(self._layers(rows)[2])

    def _layers(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        # Entries of about 1 let one learning rate serve any number of dimensions.
        inputs = rows * math.sqrt(rows.shape[1])
        hidden = inputs @ self.inward
        np.maximum(hidden, 0, out=hidden)
        return inputs, hidden, inputs + hidden @ self.outward

    def gradients(self, rows: Floats, targets: Floats, alike: int) -> list[Floats]:
        """Of `_loss_slopes`'s loss, for each weight."""
        inputs, hidden, raw = self._layers(rows)
        lengths = np.sqrt(np.vecdot(raw, raw)).clip(1e-6)[:, None]
        outputs = raw / lengths
        slopes = _loss_slopes(outputs, targets, alike)
        slopes = (slopes - outputs * np.vecdot(slopes, outputs)[:, None]) / lengths
        inner = slopes @ self.outward.T
        inner *= hidden > 0
        return [inputs.T @ inner, hidden.T @ slopes]


def train(
    rows: Floats, targets: Floats, alike: Examples, opposed: Examples, steps: int, seed: list[int], progress: Progress
) -> Network:
    """By AdamW, with decays of 0.9 and 0.99."""
    random = np.random.default_rng(seed)
    network = Network.untrained(rows.shape[1], random)
    weights = [network.inward, network.outward]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    batches = zip(alike.draw(steps, ALIKE, random), opposed.draw(steps, OPPOSED, random), strict=True)
    for step, (near, far) in enumerate(batches, 1):
        batch = np.concatenate([*near, *far])
        # The fall to zero over the second half moves the vectors, but no development score.
        rate = RATE * min(1, 2 * (steps + 1 - step) / steps)
        gradients = network.gradients(rows[batch], targets[batch], near.shape[1])
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weight *= 1 - rate * DECAY
            weight -= rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-8)
        progress.advance()
    return network


def _loss_slopes(outputs: Floats, targets: Floats, alike: int) -> Floats:
    """The loss's gradient at the outputs: both ends of the `alike` pairs, and then both ends of the opposed ones.

    It sums three means: the cross-entropy of picking each alike word's partner from the batch, a hinge on opposites'
    cosines, and minus each output's cosine with its target.
    """
    cuts = (alike, 2 * alike, alike + len(outputs) // 2)
    slopes: Floats = -SIDE_WEIGHT / len(outputs) * targets
    (a, b, c, d), (to_a, to_b, to_c, to_d) = np.split(outputs, cuts), np.split(slopes, cuts)
    if alike:
        scores = a @ b.T / TEMPERATURE
        errors = (softmax(scores, axis=0) + softmax(scores, axis=1)) / 2 - np.eye(alike, dtype=scores.dtype)
        errors /= alike * TEMPERATURE
        to_a += errors @ b
        to_b += errors.T @ a
    close = (np.vecdot(c, d) > APART)[:, None] * np.float32(SIDE_WEIGHT / max(len(c), 1))
    to_c += close * d
    to_d += close * c
    return slopes
