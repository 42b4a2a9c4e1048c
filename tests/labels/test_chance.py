"""Runs whose features are random, for every coder and kind of row. About 3% of their labels may be strong."""

import json
from statistics import mean

import numpy as np
import pytest
from scipy import sparse

from benchmarks.chance import CODERS, grade_random_features
from engine.coding.pursuit import Pursuit
from engine.coding.transform import Transform
from engine.labels.calibration import Calibration, Step, share_as_good
from engine.labels.random_bases import COVARIANCE, RandomBases, random_coders, shuffled_alike
from engine.store.workspace import Workspace
from tests.coding.data import gaussian
from tests.samples import perform

TOPICS, SIZE, DIMENSIONS, FEATURES = 60, 10, 48, 400
WORDS = np.array([f"w{number}x" for number in range(TOPICS * SIZE)])
# Three standard errors over 3%, counting the luck of both the features and the directions that set the bar.
MOST_STRONG = 0.03 + 3 * (2 * 0.03 * 0.97 / FEATURES) ** 0.5


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Words in topics that the graph names, as four kinds of row."""
    folder, random = tmp_path_factory.mktemp("chance"), np.random.default_rng(0)
    workspace, topics = Workspace(folder / "workspace"), np.arange(len(WORDS)) % TOPICS
    vectors = 1.3 * random.normal(size=(TOPICS, DIMENSIONS))[topics] + random.normal(size=(len(WORDS), DIMENSIONS))
    (folder / "graph.tsv").write_text("".join(f"IsA\t{w}\ttopic{t}\n" for w, t in zip(WORDS, topics, strict=True)))
    perform(workspace, "kb import", source=str(folder / "graph.tsv"), name="graph")

    lines = random.integers(SIZE, size=(1_200, 2)) * TOPICS + random.integers(TOPICS, size=(1_200, 1))
    pieces = [[piece for word in line for piece in (word[:-1], "##x")] for line in WORDS[lines[:600]]]
    kinds = {
        "words": (vectors, "words", WORDS),
        "occurrences": (vectors[lines.ravel()], "contexts", [json.dumps({"tokens": [*x]}) for x in WORDS[lines]]),
        "pieces": (vectors[lines[:600].repeat(2)], "contexts", [json.dumps({"tokens": each}) for each in pieces]),
        "sentences": (vectors[lines].mean(axis=1), "contexts", [" ".join(line) for line in WORDS[lines]]),
    }
    for name, (rows, flag, names) in kinds.items():
        np.save(folder / f"{name}.npy", rows + random.normal(0, 0.3, rows.shape))
        (folder / name).write_text("\n".join(names))
        perform(workspace, "vectors import", source=str(folder / f"{name}.npy"), name=name, **{flag: folder / name})
    return workspace


@pytest.mark.parametrize("rows", ["words", "occurrences", "pieces", "sentences"])
@pytest.mark.parametrize("coder", CODERS)
def test_few_random_features_are_strong_however_many_are_dead(world, rows, coder):
    records = grade_random_features(world, rows, "graph", coder, FEATURES, 8, 2_000)
    assert len(records) > 0.9 * FEATURES
    # They do get labels, so it is the bar that stops them. A pursuit's top words are too mixed to get many.
    assert coder in ("pursuit", "selective") or mean(bool(record["concepts"]) for record in records) > MOST_STRONG
    assert mean(record["confident"] for record in records) <= MOST_STRONG


@pytest.mark.parametrize("labeller", ["ranked", "nppmi"])
def test_dead_features_change_no_label_of_the_others(world, labeller):
    alone, among_dead = (
        [
            (record["label"], record["p"])
            for record in grade_random_features(world, "words", "graph", "relu", FEATURES, 8, dead, labeller=labeller)
        ]
        for dead in (0, 3_000)
    )
    assert alone == among_dead


def test_dead_columns_of_imported_codes_are_not_among_the_shuffled_ones():
    codes, alike = sparse.random_array((90, 50), density=0.3, format="csr", rng=0), np.zeros(90)
    alone, among_dead = (
        shuffled_alike(each, alike, alike, np.random.default_rng(0)).toarray()
        for each in (codes, sparse.hstack([sparse.csr_array((90, 3_000)), codes], format="csr"))
    )
    assert np.array_equal(alone, among_dead)


def test_a_small_pursuit_is_imitated_by_codes_with_no_more_active_bases():
    rows, random = gaussian(300, 64), np.random.default_rng(0)
    coders = random_coders(COVARIANCE, Pursuit(rows[:10], Transform(), 2), np.full(10, 0.2), rows, 300, random)
    assert {coder.encode(rows).nnz / 300 for coder in coders} == {2}


def test_p_is_the_share_of_the_harder_kind_that_does_as_well():
    kinds = [[7, 0, 1, 2, 3, 4, 5, 6, 0], [0] * 8 + [9]]
    assert share_as_good(kinds, [0, 5, 8, 10]) == pytest.approx([1, 0.4, 0.2, 0.1])


def test_a_base_meets_the_random_ones_with_the_next_number_of_words():
    steps = [Step(words=8, strengths=[[0] * 9], spellings=[]), Step(words=32, strengths=[[2] * 9], spellings=[])]
    p = Calibration(steps, 0, 0, False).p("strengths", [1] * 4, np.array([3, 8, 9, 500]))
    assert p == pytest.approx([0.1, 0.1, 1, 1])


def test_random_bases_are_cut_down_to_their_strongest_words():
    codes = np.random.default_rng(0).random((50, 300)).astype(np.float32)
    codes[5:, 250:] = 0
    bases, able = RandomBases(sparse.csr_array(codes)), codes[:, :250]
    assert np.array_equal(bases.on(12).toarray(), np.where(able >= np.sort(able, axis=0)[-12], able, 0))
    counts = (bases.like(np.array([0, 30, 7])).toarray() > 0).sum(axis=0)
    assert sorted(counts) == [0] * 100 + [7] * 100 + [30] * 100
