"""The local search for a rule's lists."""

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.kernels import inner_kernel, kernel

# A gain is weighed against its characters and so many more, or the shortest words would always come first.
LEAST_STEP = 8
# A bound for the arrays. No readable rule comes near it.
_MOST_CHOSEN = 32

# An option puts a column into a list. Each has its column, its list, that list's weight, its own characters, those
# that its list takes besides, and those that several lists share. They come list by list.
Options = tuple[Ints, Ints, Floats, Floats, Floats, Floats]


@kernel()
def best_options(gram: Floats, products: Floats, options: Options, room: int, price: float) -> Ints:
    """Add or move the option that gains most for its length, until none does. Then try dropping and swapping.

    `gram` and `products` are those of the columns with each other and with a target of length 1.
    """
    chosen, trial, best = np.zeros((3, _MOST_CHOSEN + 1), np.int64)
    count, worth, length, is_swapping = 0, 0.0, 0.0, False
    while True:
        best_rate, best_count, best_worth, best_length = 0.0, 0, 0.0, 0.0
        for dropped in range(-1, count if is_swapping else 0):
            for added in range(-1, len(options[0]) if count < _MOST_CHOSEN else 0):
                size = _changed(chosen[:count], dropped, added, options[0], trial)
                fit, characters = _measure(trial[:size], gram, products, options)
                gain = fit - price * characters - worth
                rate = gain / (max(characters - length, 0) + LEAST_STEP)
                if characters <= room and gain > 1e-6 and rate > best_rate:
                    best_rate, best_count, best_worth, best_length = rate, size, worth + gain, characters
                    for place in range(size):
                        best[place] = trial[place]
        if best_rate == 0 and is_swapping:
            return chosen[:count]
        is_swapping = best_rate == 0
        if not is_swapping:
            chosen, best, count, worth, length = best, chosen, best_count, best_worth, best_length


@inner_kernel()
def _changed(chosen: Ints, dropped: int, added: int, columns: Ints, changed: Ints) -> int:
    """Write the ascending options without one and with another, which takes its column from any list that had it."""
    size, pending = 0, added
    for place in range(len(chosen)):
        if 0 <= pending < chosen[place]:
            changed[size], size, pending = pending, size + 1, -1
        if place != dropped and (added < 0 or columns[chosen[place]] != columns[added]):
            changed[size], size = chosen[place], size + 1
    changed[size] = pending
    return size + (pending >= 0)


@inner_kernel(fastmath=True)
def _measure(chosen: Ints, gram: Floats, products: Floats, options: Options) -> tuple[float, float]:
    """The correlation that these options give, and their characters."""
    columns, lists, weights, lengths, overheads, shared = options
    product = square = characters = paid_once = 0.0
    for place in range(len(chosen)):
        option = chosen[place]
        column, weight = columns[option], weights[option]
        opens_list = place == 0 or lists[option] != lists[chosen[place - 1]]
        characters += lengths[option] + opens_list * overheads[option]
        paid_once = max(paid_once, shared[option])
        product += weight * products[column]
        square += weight * weight * gram[column, column]
        for other in range(place):
            square += 2 * weight * weights[chosen[other]] * gram[column, columns[chosen[other]]]
    return product / np.sqrt(square) if square > 0 else 0.0, characters + paid_once
