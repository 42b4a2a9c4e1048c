import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from engine.enrich import network
from engine.enrich.network import Examples, Network


def plain_loss(weights, rows, targets, alike):
    inward, outward = weights
    inputs = rows * rows.shape[1] ** 0.5
    outputs = normalize(inputs + np.maximum(inputs @ inward, 0) @ outward)
    (a, b), (c, d) = np.split(outputs[: 2 * alike], 2), np.split(outputs[2 * alike :], 2)
    loss = -network.SIDE_WEIGHT * (outputs * targets).sum(axis=1).mean()
    if alike:
        scores = a @ b.T / network.TEMPERATURE
        loss -= np.mean([np.diag(log_softmax(scores, axis=axis)) for axis in (0, 1)])
    if len(c):
        loss += network.SIDE_WEIGHT * np.maximum((c * d).sum(axis=1) - network.APART, 0).mean()
    return loss


@pytest.mark.parametrize("alike", [0, 4, 10])
def test_gradients_are_the_slopes_of_the_loss(alike):
    random = np.random.default_rng(0)
    weights = [random.normal(0, 0.3, shape) for shape in ((6, 9), (9, 6))]
    rows, targets = (normalize(random.normal(size=(20, 6))) for _ in range(2))
    for number, gradient in enumerate(Network(*weights).gradients(rows, targets, alike)):
        nudge = random.normal(0, 1e-7, gradient.shape)
        nudged = [weight + nudge if place == number else weight for place, weight in enumerate(weights)]
        change = plain_loss(nudged, rows, targets, alike) - plain_loss(weights, rows, targets, alike)
        assert (gradient * nudge).sum() == pytest.approx(change, rel=1e-3)


def test_pairs_are_drawn_by_their_weights():
    examples = Examples(np.array([0, 1, 2]), np.array([3, 4, 5]), np.array([3, 0, 1], np.float32))
    drawn = examples.draw(40, 100, np.random.default_rng(0))
    np.testing.assert_array_equal(drawn[:, 1], drawn[:, 0] + 3)
    np.testing.assert_allclose(np.bincount(drawn[:, 0].ravel()) / 4000, [0.75, 0, 0.25], atol=0.03)
