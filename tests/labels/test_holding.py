import numpy as np
import pytest

from engine.labels.holding import holds_from


@pytest.mark.parametrize(
    ("activations", "is_true", "expected"),
    [
        ([1, 5, 3, 4, 2], [0, 1, 1, 1, 0], 3),
        # True of most firings from 1 up, but not of those around 1.
        ([8, 7, 6, 5, 4, 3, 2, 1], [1, 1, 1, 1, 1, 0, 0, 1], 4),
        ([6, 5, 4, 3, 2, 1], [0, 1, 1, 1, 0, 0], 3),
        ([3, 2, 2, 2], [1, 1, 0, 0], 3),
        ([3, 2, 1], [0.9, 0.6, 0.4], 2),
        ([3, 2, 1], [0, 0, 1], None),
        ([], [], None),
    ],
)
def test_a_label_holds_down_to_where_it_is_true_of_half(activations, is_true, expected):
    assert holds_from(np.array(activations, np.float32), np.array(is_true, float)) == expected
