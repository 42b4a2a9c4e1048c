import numpy as np
from scipy.spatial.distance import cosine

from engine.vectors.neighbours import nearest


def test_it_equals_sorting_by_scipys_cosine():
    random = np.random.default_rng(0)
    matrix, query = random.standard_normal((200, 8), np.float32), random.standard_normal(8)
    expected = np.array([1 - cosine(row, query) for row in matrix])
    rows, cosines = nearest(matrix, query, 10, np.linalg.norm(matrix, axis=1))
    assert rows.tolist() == np.argsort(-expected)[:10].tolist()
    np.testing.assert_allclose(cosines, expected[rows], atol=1e-6)


def test_ties_go_to_the_earlier_row_and_zeros_to_nobody():
    matrix = np.float32([[0, 0], [-1, 0], [2, 0], [1, 0], [4, 0]])
    norms = np.linalg.norm(matrix, axis=1)
    assert nearest(matrix, matrix[3], 2, norms)[0].tolist() == [2, 3]
    assert nearest(matrix, matrix[3], 9, norms)[0].tolist() == [2, 3, 4, 1]
    assert nearest(matrix, matrix[0], 9, norms)[0].tolist() == []
