import math

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.progress import Progress
from engine.enrich.projection import Movement
from engine.enrich.turning import turn
from engine.operations.enrich import scene as scene_module
from engine.operations.enrich.neighbours import compare_neighbours
from engine.operations.enrich.scene import Scene, scene_table
from engine.operations.enrich.settings import SPACES, NeighbourSettings, SceneSettings
from engine.store.items import RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from tests.enrich.helpers import enriched, random_world
from tests.samples import perform


@pytest.fixture
def world(workspace):
    words, before, _ = random_world(workspace)
    return words, before, enriched(workspace)[1]


@pytest.fixture
def scene(workspace, world):
    return Scene(workspace, workspace.item(VectorItem, "rich"), None)


def points(scene, space):
    return np.array([[row[axis] for axis in "xyz"] for row in scene.table(space).rows]).reshape(-1, 3)


def test_neighbours_agree_with_gensim(workspace, world):
    words, *matrices = world
    (table,) = compare_neighbours(workspace, NeighbourSettings(vectors="rich", word="W7", count=8), Progress())
    for side, matrix in zip(("before", "after"), matrices, strict=True):
        peer = pytest.importorskip("gensim.models").KeyedVectors(matrix.shape[1])
        peer.add_vectors(words, matrix)
        expected = dict(peer.most_similar("w7", topn=8))
        assert [row[side] for row in table.rows] == list(expected)
        assert [row[f"{side}_cosine"] for row in table.rows] == pytest.approx(list(expected.values()), abs=1e-5)
    before = [row["before"] for row in table.rows]
    assert [row["new"] for row in table.rows] == [row["after"] not in before for row in table.rows]


def test_neighbours_need_a_known_word_and_enriched_vectors(workspace, world):
    with pytest.raises(NotFoundError, match="Did you mean"):
        compare_neighbours(workspace, NeighbourSettings(vectors="rich", word="w12x"), Progress())
    with pytest.raises(InputError, match="Not enriched"):
        compare_neighbours(workspace, NeighbourSettings(vectors="plain", word="w1"), Progress())


def test_points_are_principal_components_aligned_in_the_unit_ball(scene, world):
    words, before, after = world
    scene.show([*words[:10], "W0", "nonsense"])
    assert (scene.words, list(scene.unknown)) == (words[:10], ["nonsense"])
    for space, matrix in (("original", before), ("enriched", after)):
        expected = (peer := PCA(3)).fit_transform(normalize(matrix[:10]))
        assert scene.table(space).rows[0]["variance"] == pytest.approx(peer.explained_variance_ratio_.sum(), abs=1e-4)
        expected /= np.linalg.norm(expected, axis=1).max()
        np.testing.assert_allclose(pdist(points(scene, space)), pdist(expected), atol=1e-4)
    for space in SPACES:
        best_turn, _ = orthogonal_procrustes(points(scene, space), points(scene, "original"))
        np.testing.assert_allclose(best_turn, np.eye(3), atol=1e-4)


def test_a_sentence_draws_its_words_together_without_turning_the_view(scene, world):
    scene.show(world[0][:10])
    before = {space: np.array(points(scene, space)) for space in SPACES}
    scene.add_sentence("W1, w2!")
    np.testing.assert_allclose(points(scene, "original"), before["original"], atol=1e-5)
    for space in ("conceptnet", "enriched"):
        after = np.array(points(scene, space))
        assert math.dist(after[1], after[2]) < 0.7 * math.dist(before[space][1], before[space][2])
        np.testing.assert_allclose(orthogonal_procrustes(after, before[space])[0], np.eye(3), atol=1e-4)


def test_a_scene_grows_from_nothing(scene):
    for sentence, count in (("Nonsense.", 0), ("w1", 1), ("w1 w2", 2), ("w3 w59 w4", 5)):
        scene.add_sentence(sentence)
        for space in SPACES:
            assert [math.hypot(*point) < 1.000001 for point in points(scene, space)] == [True] * count
    assert scene.table("conceptnet").notes[-1].endswith("related words: w59.")


def test_a_sentence_past_the_limit_changes_nothing(scene, monkeypatch):
    monkeypatch.setattr(scene_module, "MAX_SCENE_WORDS", 3)
    scene.show(["w1", "w2"])
    with pytest.raises(SettingError, match="at most 3"):
        scene.add_sentence("w3 w4")
    assert (scene.words, scene.sentences) == (["w1", "w2"], [])


def test_turn_agrees_with_scipy():
    points = np.random.default_rng(0).normal(size=(5, 3))
    np.testing.assert_allclose(turn(points.tolist(), 0.7, -0.4), Rotation.from_euler("yx", [0.7, -0.4]).apply(points))


def test_the_command_projects_once_however_many_sentences(workspace, scene, monkeypatch):
    sentences = ["w1 w2 huh.", "w3 w1 w4?", "w5 w6 w2"]
    for sentence in sentences:
        scene.add_sentence(sentence)
        expected = pdist(points(scene, "enriched"))
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: calls.append(1) or eigh(matrix))
    (table,) = scene_table(workspace, SceneSettings(vectors="rich", sentences="。".join(sentences * 50)), Progress())
    found = pdist([[row[axis] for axis in "xyz"] for row in table.rows])
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-4)
    assert (len(calls), table.notes[0]) == (2, "No vector for huh.")
    with pytest.raises(NotFoundError):
        scene_table(workspace, SceneSettings(vectors="rich", words=("huh",)), Progress())


def test_a_turn_of_the_whole_space_is_no_move():
    before = np.random.default_rng(0).normal(size=(500, 3))
    before[:2] = [1, 0, 0], [0, 0, 0]
    after = before.copy()
    after[0] = 0, 5, 0
    angles = Movement(before, Rotation.from_euler("xy", [1, 2]).apply(after)).degrees(np.arange(4))
    np.testing.assert_allclose(angles, [90, 0, 0, 0], atol=0.5)


def test_any_vectors_are_coloured_by_the_strongest_base(filled):
    item = filled.item(RunItem, "clusters")
    run, top = Run(filled, item), [each["word"] for each in StoredLabels(filled, item).detail(2)["words"]]
    (table,) = perform(filled, "scene", run="clusters", base=2)
    assert [row["word"] for row in table.rows] == top
    assert [row["base"] for row in table.rows] == [run.codes[[run.words.index(word)]].argmax() for word in top]
    assert "moved" not in table.rows[0]
    (table,) = perform(filled, "scene", vectors="words", words="boat1", neighbours=3)
    assert [row["word"][:4] for row in table.rows] == ["boat"] * 4
    assert table.rows[0]["run"] == "greedy"
    assert len(perform(filled, "scene", vectors="words")[0].rows) == 10
    with pytest.raises(InputError, match="only the original space"):
        perform(filled, "scene", vectors="words", space="enriched")
