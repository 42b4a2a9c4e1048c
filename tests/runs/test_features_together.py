"""What one operation made or changed, as another sees it."""

import shutil
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import InputError
from engine.evaluation.qvec import alignment, canonical_correlation
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from tests import contexts
from tests.samples import perform


def stability(workspace, runs):
    return perform(workspace, "evaluate", runs=runs, table="stability")[0].rows[0]


def test_matches_follow_the_other_run_when_it_is_relabelled(filled, tmp_path):
    def matches(workspace):
        return stability(workspace, "clusters,greedy"), perform(workspace, "base", run="clusters", base=0)[-1].rows

    fresh, before = Workspace(shutil.copytree(filled.folder, tmp_path / "fresh")), matches(filled)
    for workspace in (filled, fresh):
        perform(workspace, "relabel", run="greedy", vocabulary=60)
    assert matches(filled) == matches(fresh) != before


def test_the_seed_floor_of_a_relabelled_run_learns_on_the_words_that_it_was_built_on(filled, monkeypatch):
    monkeypatch.setattr("engine.operations.labels.shown_words.MIN_SHOWN_WORDS", 0)
    perform(filled, "build", vectors="words", kb="graph", name="twin", method="kmeans", bases=8, penalty=0.5, seed=1)
    perform(filled, "relabel", run="clusters", vocabulary=60)
    # Their label settings differ, so the floor is learned afresh, and should be the twin's dictionary.
    row = stability(filled, "clusters,greedy")
    assert row["floor"] == pytest.approx(stability(filled, "clusters,twin")["mean"], abs=1e-3)


def test_a_renamed_run_goes_by_its_new_name(filled):
    perform(filled, "profile", run="greedy", words="boat1")
    perform(filled, "rename", kind="run", name="greedy", new_name="other")
    assert perform(filled, "profile", run="other", words="boat1")[0].title.endswith("other")


def test_editing_enriched_vectors_keeps_their_caveats(filled, tmp_path):
    perform(filled, "enrich", vectors="words", kb="graph", name="rich", method="published")
    (rich := filled.item(VectorItem, "rich")).facts.notes.append("Take care.")
    filled.update(rich)
    perform(filled, "build", vectors="rich", kb="graph", name="run", method="kmeans", bases=8, penalty=0.1)
    perform(filled, "edit", run="run", remove="0", name="edited")
    (pairs := tmp_path / "pairs").write_text(
        "".join(f"boat{n}\t{'boat' if n % 2 else 'game'}\t{n}\n" for n in range(9))
    )
    rich, edited = (perform(filled, "similarity", vectors=name, pairs=str(pairs))[0] for name in ("rich", "edited"))
    assert "Take care." in edited.notes
    assert [(row["subset"], row["original"]) for row in edited.rows] == [
        (row["subset"], row["original"]) for row in rich.rows
    ]
    assert edited.rows[-1]["subset"] == "no edge"


def test_a_model_of_another_width_is_refused(filled, tiny_model, tmp_path):
    contexts.write_files(tmp_path)
    files = {"source": str(tmp_path / "activations.npy"), "contexts": str(tmp_path / "contexts.jsonl")}
    perform(filled, "vectors import", name="uses", model=str(tiny_model("bert")), layers="1", **files)
    perform(filled, "build", vectors="uses", kb="graph", name="run", method="kmeans", bases=9, penalty=0.3)
    for command, values in {
        "read": {"sentence": "the bank"},
        "why": {"first": "bank of boat1", "second": "bank"},
    }.items():
        with pytest.raises(InputError, match="naming their own model"):
            perform(filled, command, run="run", **values)


def test_qvec_never_holds_wide_codes_dense():
    random = np.random.default_rng(0)
    codes, features = (
        sparse.random_array((100, 20_000), density=0.01, format="csr", rng=random),
        random.random((100, 3)),
    )
    tracemalloc.start()
    total, peak = alignment(codes, features), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < codes.toarray().nbytes / 2
    assert total == pytest.approx(alignment(codes.toarray(), features))
    assert canonical_correlation(codes, features) is None
