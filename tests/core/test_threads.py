"""Work that another thread does ahead."""

import pytest

from engine.core import threads


@pytest.fixture(params=[1, 2], autouse=True)
def thread_count(request, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: request.param)


def test_items_come_in_order_and_then_the_error_that_ended_them():
    taken = []
    with pytest.raises(ZeroDivisionError), threads.made_ahead(60 // (6 - step) for step in range(9)) as items:
        taken.extend(items)
    assert taken == [10, 12, 15, 20, 30, 60]


def test_a_block_that_ends_early_leaves_the_rest_unmade():
    source = iter(range(100))
    with threads.made_ahead(source, 3) as items:
        assert [next(items), next(items)] == [0, 1]
    assert next(source) <= 5
