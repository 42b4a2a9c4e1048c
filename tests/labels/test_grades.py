"""A world wide enough for random directions to mix its topics, as they do in real vectors."""

import numpy as np
import pytest
from scipy import sparse

from engine.core.arrays import unit_rows
from engine.labels.random_bases import shuffled, shuffled_alike
from engine.operations.explore.stored_detail import stored_tables
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.samples import perform

TOPICS, SIZE = 100, 12


def write_edges(path, edges):
    path.write_text("".join(f"/r/{relation}\t/c/{start}\t/c/{end}\n" for relation, start, end in edges))
    return str(path)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Runs on the topics' own directions and on random ones, and a graph that gives each word a twin in xx."""
    folder, random = tmp_path_factory.mktemp("world"), np.random.default_rng(0)
    workspace, atoms = Workspace(folder / "workspace"), random.normal(size=(TOPICS, 64))
    topics = np.arange(TOPICS * SIZE) % TOPICS
    words = [f"w{number}" for number in random.permutation(len(topics))]
    vectors = atoms[topics] + random.normal(size=(len(topics), 64))
    lines = (" ".join([word, *map("{:.3f}".format, row)]) for word, row in zip(words, vectors, strict=True))
    (folder / "vectors.txt").write_text("\n".join(lines))
    perform(workspace, "vectors import", source=str(folder / "vectors.txt"), name="words")
    own = [("IsA", f"en/{word}", f"en/topic{topic}") for word, topic in zip(words, topics, strict=True)]
    perform(workspace, "kb import", source=write_edges(folder / "own.tsv", own), name="own")
    joined = [("IsA", f"en/twin_{word[3:]}", f"en/kind{topic[8:]}") for _, word, topic in own]
    joined += [("Synonym", f"xx/{word}", f"en/twin_{word}") for word in words[::3]]
    joined += [("Synonym", f"yy/{word}", f"en/twin_{word}") for word in words[1::3] + words[2::3]]
    perform(workspace, "kb import", source=write_edges(folder / "joined.tsv", joined), name="joined")
    for name, dictionary in {"true": atoms, "random": random.normal(size=(TOPICS, len(words))) @ vectors}.items():
        np.save(file := folder / f"{name}.npy", dictionary / np.linalg.norm(dictionary, axis=1, keepdims=True))
        perform(workspace, "build", vectors="words", kb="own", name=name, dictionary=str(file), nonzeros=4)
    return workspace


def test_real_directions_are_strong_and_random_ones_are_not(world):
    true, random = (perform(world, "bases", run=name)[0].rows for name in ("true", "random"))
    assert [row["concepts"][:1] for row in true] == [[f"topic{base}"] for base in range(TOPICS)]
    assert sum(row["grade"] == "strong" for row in true) >= 90
    # Some random directions do gather words of one topic, which words drawn at random would not.
    assert sum(row["grade"] == "weak" for row in random) >= 2
    assert sum(row["grade"] == "strong" for row in random) <= 8
    assert all(row["confident"] == (row["grade"] == "strong") for row in true + random)


def test_chance_and_the_baselines_are_what_random_directions_score(world):
    true, random = perform(world, "evaluate", runs="true,random")[0].rows
    assert true["chance_heldout_map"] == pytest.approx(random["heldout_map"], rel=0.5)
    assert true["heldout_map"] > 3 * true["chance_heldout_map"]
    assert random["labelled_map"] == pytest.approx(random["map"] * 100 / random["refitted"])
    rows = {row["codes"]: row for row in perform(world, "evaluate", runs="true", table="baselines")[0].rows}
    assert max(rows[kind]["confident_share"] for kind in ("random directions", "Gaussian directions")) <= 0.06


def test_the_untrained_baseline_is_what_a_dictionary_of_random_words_gets(world, tmp_path):
    vectors = Run(world, world.item(RunItem, "true")).rows.matrix
    np.save(tmp_path / "words.npy", unit_rows(vectors[np.random.default_rng(1).permutation(len(vectors))[:TOPICS]]))
    perform(world, "build", vectors="words", kb="own", name="untrained", dictionary=tmp_path / "words.npy", nonzeros=4)
    rows = {row["codes"]: row for row in perform(world, "evaluate", runs="untrained", table="baselines")[0].rows}
    assert rows["random words"]["confident_share"] == pytest.approx(rows["sparse"]["confident_share"], abs=0.12)
    assert rows["random words"]["confident_share"] > 0.3


def test_intruders_stand_out_in_real_bases(world):
    true, random = perform(world, "evaluate", runs="true,random", table="intrusion")[0].rows
    assert true["intrusion"] > 0.95
    assert random["intrusion"] == pytest.approx(true["random"], abs=0.1)


def test_imported_codes_say_that_their_test_is_weaker(world, tmp_path):
    perform(world, "export", run="random", folder=str(tmp_path))
    assert ",grade," in (tmp_path / "labels.csv").read_text().splitlines()[0]
    files = {"source": str(tmp_path / "codes.npz"), "words": str(tmp_path / "words.txt")}
    assert "weaker" in " ".join(perform(world, "codes import", kb="own", name="imported", **files)[0].notes)
    assert "weaker" in " ".join(perform(world, "bases", run="imported")[0].notes)


def test_relabelling_changes_the_graph_and_the_language_and_keeps_marks(world):
    file = str(world.folder.parent / "true.npy")
    perform(world, "build", vectors="words", kb="own", name="moved", dictionary=file, nonzeros=4)
    perform(world, "note", run="moved", base=3, note="mine")
    assert perform(world, "concept", run="moved", concept="topic3")[0].rows

    with pytest.raises(Exception, match="has no terms"):
        perform(world, "relabel", run="moved", kb="joined", languages="xx,zz")
    assert world.item(RunItem, "moved").inputs == world.item(RunItem, "true").inputs

    perform(world, "relabel", run="moved", kb="joined", language="yy")
    rows = perform(world, "bases", run="moved")[0].rows
    assert sum(row["concepts"][:1] == [f"kind{row['base']}"] for row in rows) >= 95
    assert (rows[3]["note"], rows[3]["languages"]) == ("mine", [])
    carriers, _, _, held, _ = perform(world, "concept", run="moved", concept="kind3")
    assert (carriers.rows[0]["base"], len(held.rows)) == (3, 8)

    perform(world, "relabel", run="moved", languages="xx,yy", label_language="en")
    assert StoredLabels(world, world.item(RunItem, "moved")).base(3)["languages"] == ["yy", "xx"]
    perform(world, "export", run="moved", folder=str(folder := world.folder.parent / "moved"))
    steps = (folder / "provenance.json").read_text()
    assert "--kb own --name moved" in steps
    assert "relabel moved --kb joined" in steps
    with pytest.raises(Exception, match="moved"):
        perform(world, "delete", kind="kb", name="joined")


def test_a_label_has_one_p_wherever_it_is_shown(world):
    # The paper's labeller keeps labels that the top words do not bear out.
    file = world.folder.parent / "random.npy"
    perform(world, "build", vectors="words", kb="own", name="thin", dictionary=file, nonzeros=4, labeller="nppmi")
    labelled = [row for row in perform(world, "bases", run="thin")[0].rows if row["concepts"]]
    assert min(row["p"] for row in labelled) < max(row["p"] for row in labelled) == 1
    for row in labelled:
        concepts = stored_tables(world, world.item(RunItem, "thin"), row)[1].rows
        assert {each["p"] for each in concepts} - {None} == {row["p"]}


def test_the_null_for_imported_codes_keeps_frequency_and_degree():
    random, rows = np.random.default_rng(0), np.arange(3000)
    degrees = random.permutation(rows)
    codes = sparse.csr_array(np.column_stack([rows < 300, degrees < 300, rows % 10 == 0]).astype(np.float32))
    frequent, sparse_in_graph, topical = shuffled_alike(codes, rows, degrees, random).toarray().T[:3] > 0
    assert (frequent == (rows < 300)).all()
    assert np.median(degrees[sparse_in_graph]) < 300
    assert (rows[topical] % 10 == 0).mean() < 0.2
    assert sorted(shuffled(codes, 0).toarray().tolist()) == sorted(codes.toarray().tolist())


def test_concept_and_search_find_a_word_class(tmp_path):
    names, random = ["anna", "boris", "carl", "dave", "emil", "erica"], np.random.default_rng(0)
    words, workspace = [*names, *(f"w{number}" for number in range(200))], Workspace(tmp_path / "workspace")
    vectors = random.normal(size=(len(words), 32)) + 12 * np.outer(np.isin(words, names), np.eye(32)[0])
    lines = (" ".join([word, *map("{:.3f}".format, row)]) for word, row in zip(words, vectors, strict=True))
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    np.save(tmp_path / "atoms.npy", np.eye(32)[:4])
    edges = write_edges(tmp_path / "edges.tsv", [("IsA", f"en/{word}", "en/thing") for word in words[6:]])
    perform(workspace, "vectors import", source=str(tmp_path / "vectors.txt"), name="words")
    perform(workspace, "kb import", source=edges, name="graph")
    perform(workspace, "build", vectors="words", kb="graph", name="run", dictionary=tmp_path / "atoms.npy", penalty=3)

    carriers, _, _, held, _ = perform(workspace, "concept", run="run", concept="First name")
    assert ([row["base"] for row in carriers.rows], sorted(row["word"] for row in held.rows)) == ([0], names)
    hits = [(row["kind"], row["match"]) for row in perform(workspace, "search", run="run", text="first name")[0].rows]
    assert hits == [("concept", "first_name"), ("base", "0")]
    assert perform(workspace, "concept", run="run", concept="ing verb")[0].notes == ["No base has this label."]
