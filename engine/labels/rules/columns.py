"""Items as columns over a base's sample of rows, and choosing lists from among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.labels.rules.candidates import Sample
from engine.labels.rules.rule import Item, Items, Slot
from engine.labels.rules.search import best_options

# Each item counts as if it stood in so many more places, where the base is silent. Rare ones would win by luck.
PRIOR = 2.0


@dataclass(frozen=True, eq=False)
class Columns:
    slot: Slot
    items: list[Item]
    # In characters.
    lengths: Ints
    # Items × rows.
    values: Floats
    is_conditional: bool

    def times(self, factors: Floats) -> "Columns":
        return replace(self, values=self.values * factors)


class Offer(NamedTuple):
    """A list that the rule could have, with the characters that it would take besides those of its items."""

    columns: Columns
    weight: float
    overhead: int
    # Characters that it shares with other lists, and that are paid once if any of them is used.
    shared: int = 0


class Chosen(NamedTuple):
    items: Items
    # Among the columns.
    places: Ints

    def summed(self, columns: Columns) -> Floats:
        return np.asarray(columns.values[self.places].sum(axis=0))


def choose(sample: Sample, offers: Sequence[Offer], room: int, price: float) -> list[Chosen]:
    """For each offer, the items that together correlate best with the activations, less `price` for each character."""
    distinct = list(dict.fromkeys(offer.columns for offer in offers))
    sizes = [len(each.items) for each in distinct]
    starts = dict(zip(distinct, np.cumsum([0, *sizes]).tolist(), strict=False))
    values = np.concatenate([each.values for each in distinct])
    values *= np.sqrt(sample.weights)
    # The rows that have activations each stand for themselves alone, so they are as they were.
    gram, known = (values @ values.T).astype(float), values[:, : len(sample.activations)]
    # Like columns share their silent places, or saying a thing twice would seem safer than saying it once.
    norms, heights = np.sqrt(gram.diagonal().clip(min=1e-9)), known.max(axis=1).clip(min=1)
    gram += PRIOR * np.outer(heights, heights) * (gram / np.outer(norms, norms)) ** 2
    explained = known * sample.activations
    # A condition loses its best row, so that it takes more than one firing to earn its place.
    luck = explained.max(axis=1) * np.repeat([each.is_conditional for each in distinct], sizes)
    products = (explained.sum(axis=1) - luck) / np.linalg.norm(sample.activations)

    # In a list, those that explain most come first.
    gains = np.split(products / norms, np.cumsum(sizes))
    orders = {
        each: starts[each] + np.argsort(-gain, kind="stable") for each, gain in zip(distinct, gains, strict=False)
    }
    columns = np.concatenate([orders[offer.columns] for offer in offers])
    lists = np.repeat(np.arange(len(offers)), [len(offer.columns.items) for offer in offers])
    weights, overheads, shared = np.array([offer[1:] for offer in offers], float)[lists].T.copy()
    lengths = np.concatenate([each.lengths for each in distinct])[columns].astype(float)
    options = best_options(gram, products, (columns, lists, weights, lengths, overheads, shared), room, float(price))
    places = (columns[options[lists[options] == number]] - starts[each.columns] for number, each in enumerate(offers))
    return [
        Chosen(tuple(map(each.columns.items.__getitem__, own)), own) for each, own in zip(offers, places, strict=True)
    ]
