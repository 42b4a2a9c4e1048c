import dataclasses
import zipfile

import numpy as np
import pytest
from scipy import sparse, stats

from engine.core.errors import InputError, NotFoundError
from engine.core.progress import Progress
from engine.core.settings import InLanguage
from engine.evaluation.similarity_scores import bootstrap_interval
from engine.files.official_downloads import DOWNLOADS
from engine.operations.evaluate.settings import SimilaritySettings
from engine.operations.evaluate.similarity import similarity
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.run_writing import save_codes
from engine.vectors.pair_scores import spearman
from tests.enrich.helpers import add_vectors, cosine, enriched, random_world
from tests.files.server import serving


def score(workspace, name, path):
    return similarity(workspace, SimilaritySettings(vectors=name, pairs=str(path)), Progress())[0]


def rate(path, words, count=80):
    """Write random ratings, with ties, and return them."""
    random = np.random.default_rng(1)
    rows = [(*random.choice(words, 2, replace=False).tolist(), int(random.integers(10))) for _ in range(count)]
    path.write_text("".join(f"{a}\t{b}\t{rating}\t{'NV'[n % 2]}\n" for n, (a, b, rating) in enumerate(rows)))
    return rows


def plain_score(rows, words, matrix):
    cosines = [cosine(matrix[words.index(a)], matrix[words.index(b)]) for a, b, _ in rows]
    return pytest.approx(stats.spearmanr(cosines, [row[2] for row in rows]).statistic, abs=1e-3)


def test_spearman_and_its_interval_agree_with_plain_resampling():
    random = np.random.default_rng(0)
    ratings = random.integers(6, size=150)
    cosines = (ratings + random.normal(0, 3, 150)).round()
    assert spearman(cosines, ratings) == pytest.approx(stats.spearmanr(cosines, ratings).statistic)
    plain = [stats.spearmanr(cosines[each], ratings[each]).statistic for each in random.integers(150, size=(800, 150))]
    assert bootstrap_interval(cosines, ratings, 0) == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.025)
    assert bootstrap_interval(np.arange(12), np.arange(12) // 11, 0)[0] > 0
    assert spearman(np.ones(5), np.arange(5)) is None


def test_rows_cover_all_pairs_then_parts_of_speech(workspace, tmp_path):
    words, matrix, _ = random_world(workspace)
    rows = rate(tmp_path / "pairs", [*words, "missing"], 200)
    table = score(workspace, "plain", tmp_path / "pairs")
    assert [row["subset"] for row in table.rows] == ["all", "nouns", "verbs"]
    for found, subset in zip(table.rows, (rows, rows[::2], rows[1::2]), strict=True):
        covered = [row for row in subset if "missing" not in row]
        assert (found["pairs"], found["covered"]) == (len(subset), len(covered))
        assert found["spearman"] == plain_score(covered, words, matrix)
    assert "have no vector: missing" in table.notes[-1]


def test_a_run_on_enriched_vectors_shows_unjoined_pairs_and_the_original(workspace, tmp_path):
    words, matrix, edges = random_world(workspace)
    _, rich = enriched(workspace)
    codes = np.maximum(rich + 0.2, 0)
    inputs = {"vectors": workspace.item(VectorItem, "rich"), "kb": workspace.item(KnowledgeItem, "graph")}
    with workspace.create(RunItem, "rich", "codes import", InLanguage(), inputs) as draft:
        draft.facts.words = len(words)
        draft.facts.bases = codes.shape[1]
        save_codes(draft.folder, [sparse.csr_array(codes)])
    rows = rate(tmp_path / "pairs", words)
    unjoined = [row for row in rows if not any({start, end} == set(row[:2]) for _, start, end, _ in edges)]
    for name, scored in (("rich", rich), ("run:rich", codes)):
        overall, *_, apart = score(workspace, name, tmp_path / "pairs").rows
        assert (apart["subset"], apart["pairs"]) == ("no edge", len(unjoined))
        for found, subset in ((overall, rows), (apart, unjoined)):
            assert found["spearman"] == plain_score(subset, words, scored)
            assert found["original"] == plain_score(subset, words, matrix)


def test_words_meet_conceptnet_keys_and_the_scores_are_called_circular(workspace, tmp_path):
    words = ["/c/fr/b", "/c/en/b", "/c/en/new_york", "/c/en/c", "/c/en/d"]
    add_vectors(workspace, words, [[-1, 0], [1, 0], [1, 1], [0, 1], [-1, 1]], from_conceptnet=True)
    (tmp_path / "pairs").write_text("B,New York,3\nb,c,2\nb,d,1\n")
    table = score(workspace, "plain", tmp_path / "pairs")
    assert (table.rows[0]["spearman"], table.rows[0]["low"]) == (1, None)
    assert "circular" in table.notes[-1]
    assert sum("circular" in note for note in table.notes) == 1


def test_unknown_names_and_words_are_refused(workspace, tmp_path):
    random_world(workspace)
    rate(tmp_path / "pairs", ["eins", "zwei"])
    with pytest.raises(NotFoundError, match="has: plain"):
        score(workspace, "other", tmp_path / "pairs")
    with pytest.raises(InputError, match="0 pairs with vectors"):
        score(workspace, "plain", tmp_path / "pairs")


def test_simlex_is_downloaded_by_name_and_read_from_its_zip(workspace, tmp_path, monkeypatch):
    words, matrix, _ = random_world(workspace)
    rows = rate(tmp_path / "pairs", words)
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("SimLex-999/README.txt", "About these ratings")
        archive.write(tmp_path / "pairs", "SimLex-999/SimLex-999.txt")
    with serving() as server:
        server.files["SimLex-999.zip"] = (tmp_path / "zip").read_bytes()
        local = dataclasses.replace(DOWNLOADS["simlex-999"], url=f"{server.url}/SimLex-999.zip", size=None)
        monkeypatch.setitem(DOWNLOADS, "simlex-999", local)
        assert score(workspace, "plain", "simlex-999").rows[0]["spearman"] == plain_score(rows, words, matrix)


def test_glove_scores_as_it_does_in_gensim(workspace, real_data, tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    peer = keyed.load_word2vec_format(real_data / "vectors" / "glove-300d.bin.gz", binary=True)
    add_vectors(workspace, peer.index_to_key, peer.vectors)
    simlex = real_data / "benchmarks" / "SimLex-999.txt"
    cells = (line.split("\t") for line in simlex.read_text().splitlines()[1:])
    (tmp_path / "three-columns").write_text("".join(f"{row[0]}\t{row[1]}\t{row[3]}\n" for row in cells))
    overall = score(workspace, "plain", simlex).rows[0]
    assert overall["spearman"] == pytest.approx(peer.evaluate_word_pairs(tmp_path / "three-columns")[1][0], abs=1e-5)
    assert (round(overall["spearman"], 3), overall["pairs"]) == (0.408, 999)
    for name, count in (("wordsim353.csv", 353), ("MEN_dataset_lemma_form.test", 1000)):
        assert score(workspace, "plain", real_data / "benchmarks" / name).rows[0]["pairs"] == count
