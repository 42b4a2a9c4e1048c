import json

import numpy as np
import pytest

from engine.core.progress import Progress
from engine.operations.runs.learning import learn_again
from engine.operations.runs.seeds import recipe
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.coding.data import gaussian, same_codes, unit
from tests.samples import perform

WORDS, DIMENSIONS, ROWS = 150, 48, 8_000
RANDOM = np.random.default_rng(0)
TOKENS = RANDOM.choice(WORDS, ROWS, p=(shares := 1 / np.arange(5, WORDS + 5)) / shares.sum())


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """On pieces that are their word's direction plus a context, which lies in a few directions that all share."""
    workspace = Workspace((folder := tmp_path_factory.mktemp("pieces")) / "workspace")
    context = gaussian(ROWS, DIMENSIONS, seed=1) / np.arange(1, DIMENSIONS + 1) ** 0.5
    np.save(folder / "rows.npy", unit(gaussian(WORDS, DIMENSIONS))[TOKENS] + 0.4 * context)
    lines = [[f"w{token}x" for token in line] for line in TOKENS.reshape(-1, 10)]
    (folder / "lines").write_text("\n".join(json.dumps({"tokens": line}) for line in lines))
    (folder / "graph.tsv").write_text("".join(f"IsA\tw{word}x\ttopic{word % 5}\n" for word in range(WORDS)))
    perform(workspace, "kb import", source=str(folder / "graph.tsv"), name="graph")
    perform(workspace, "vectors import", source=str(folder / "rows.npy"), contexts=folder / "lines", name="pieces")
    (vectors := workspace.item(VectorItem, "pieces")).facts.unit = "piece"
    with workspace.transaction():
        workspace.update(vectors)
    settings = {"usual": {}, "plain": {"method": "pursuit"}}
    for name, each in settings.items():
        perform(workspace, "build", vectors="pieces", kb="graph", name=name, **each)
    return [Run(workspace, workspace.item(RunItem, name)) for name in settings]


def test_pieces_are_learned_as_they_occur_and_again_with_the_same_result(runs):
    usual = runs[0]
    assert usual.item.facts.choices.startswith("Chose selective, 160 bases, 8 active a piece.")
    again = learn_again(usual, Progress())
    assert np.array_equal(again.learned_rows, np.arange(ROWS))
    assert np.array_equal(again.coder.dictionary, usual.coder.dictionary)
    assert same_codes(usual.coder.encode(usual.rows.matrix), usual.row_codes)


def test_selective_bases_follow_the_token_more_closely_than_those_of_plain_pursuit(runs):
    def explained_by_token(run):
        codes = run.row_codes.toarray()
        means = np.array([codes[token == TOKENS].mean(axis=0) for token in range(WORDS)])
        return np.nanmean(means[TOKENS].var(axis=0) / codes.var(axis=0))

    selective, plain = map(explained_by_token, runs)
    assert selective > plain + 0.05


def test_a_run_that_recorded_no_choices_is_learned_again_from_a_few_rows_of_each_word(runs):
    older = Run(runs[0].workspace, runs[0].workspace.item(RunItem, "usual"))
    older.item.facts.choices = None
    again = learn_again(older, Progress())
    assert again.method == "pursuit" and recipe(older.item) != recipe(runs[0].item)
    assert len(again.learned_rows) == older.rows.contexts.counts.clip(max=12).sum() < ROWS / 2
