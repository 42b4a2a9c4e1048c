import gzip
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import InputError, NotFoundError
from engine.core.progress import Progress
from engine.evaluation.sense_evidence import default_scores
from engine.evaluation.senses import Candidates, Tagged, dense_scores, f1, score_methods, sparse_scores
from engine.knowledge.sense_corpus import Instance, read_corpus
from engine.knowledge.wordnet import WordNet
from engine.operations.senses import scoring
from tests.samples import perform

TOPICS, LEMMAS = 4, 40
DEBIAN_WORDNET = Path("/usr/share/wordnet")


def key(lemma, topic):
    return f"w{lemma}%1:05:0{topic}::"


@pytest.fixture(scope="module")
def wordnet_folder(tmp_path_factory):
    """Each lemma has a synset in each topic, which points to the next lemma's."""
    folder, pairs = tmp_path_factory.mktemp("wordnet"), list(np.ndindex(LEMMAS, TOPICS))
    index = (f"{key(lemma, topic)} {lemma:04}{topic:04} {topic + 1} 0\n" for lemma, topic in reversed(pairs))
    data = (
        f"{lemma:04}{topic:04} 05 n 01 w{lemma} 0 002 @ {(lemma + 1) % LEMMAS:04}{topic:04} n 0000 "
        f"! {lemma:04}{(topic + 1) % TOPICS:04} n 0101 | a thing  \n"
        for lemma, topic in pairs
    )
    (folder / "index.sense").write_text("".join(index))
    (folder / "data.noun").write_text("  1 The licence.\n" + "".join(data))
    return folder


def invent(wordnet, lemmas, count, seed):
    random = np.random.default_rng(seed)
    chosen, topics = random.choice(lemmas, count), random.integers(TOPICS, size=count)
    rows = (np.eye(12)[topics] + random.normal(0, 0.3, (count, 12))).astype(np.float32)
    instances = [
        Instance(f"t{place}", f"w{lemma}", f"w{lemma}", "n", place // 2, [key(lemma, topic)])
        for place, (lemma, topic) in enumerate(zip(chosen, topics, strict=True))
    ]
    return Tagged(wordnet, instances, rows, sparse.csr_array(np.maximum(rows - 0.3, 0)))


def plain_answers(train, test):
    """The published method and the dense baseline, by loops."""
    table, means = defaultdict(lambda: np.zeros(12)), defaultdict(lambda: np.zeros(12))
    for each, row, code in zip(train.instances, train.rows, train.codes.toarray(), strict=True):
        table[each.keys[0]] += code / (code.sum() or 1)
        means[each.keys[0]] += row / np.linalg.norm(row)
    by_base = sum(table.values())

    def association(sense, base):
        joint = table[sense][base] / by_base.sum()
        chance = table[sense].sum() * by_base[base] / by_base.sum() ** 2
        return max(0, math.log(joint / chance) / -math.log(joint)) if joint else 0

    def cosine(sense, row):
        return row @ means[sense] / np.linalg.norm(means[sense]) if sense in means else -math.inf

    for each, row, code in zip(test.instances, test.rows, test.codes.toarray(), strict=True):
        senses = [key(each.lemma[1:], topic) for topic in range(TOPICS)]
        published = max(senses, key=lambda sense: sum(association(sense, base) * code[base] for base in range(12)))
        yield published, max(senses, key=lambda sense: cosine(sense, row))


def test_the_published_method_and_the_dense_baseline_match_plain_versions(wordnet_folder):
    wordnet = WordNet(wordnet_folder)
    train, test = invent(wordnet, range(30), 150, 0), invent(wordnet, range(LEMMAS), 200, 1)
    candidates = Candidates(test)
    ours = [
        [candidates.keys[pair] for pair in candidates.best(f(train, candidates))] for f in (sparse_scores, dense_scores)
    ]
    assert list(zip(*ours, strict=True)) == list(plain_answers(train, test))


def test_the_graph_speaks_for_senses_that_were_never_seen(wordnet_folder):
    wordnet = WordNet(wordnet_folder)
    train = invent(wordnet, range(0, LEMMAS, 2), 400, 0)
    # Training must itself meet rare senses, to learn what the graph is worth.
    rare = invent(wordnet, range(1, 20, 2), 40, 2)
    order = np.random.default_rng(0).permutation(440)
    rows, codes = np.vstack([train.rows, rare.rows]), sparse.vstack([train.codes, rare.codes], format="csr")
    train = Tagged(wordnet, train.instances + rare.instances, rows, codes).part(order)
    candidates = Candidates(invent(wordnet, range(21, LEMMAS, 2), 300, 1))
    methods = {"published": sparse_scores, "default": lambda *given: default_scores(*given)[1]}
    answers = {name: candidates.best(method(train, candidates)) for name, method in methods.items()}
    scores = score_methods(candidates, answers, "published", 0)
    assert scores["published"].low < 100 / TOPICS < scores["published"].high
    assert scores["default"].f1 > 70
    assert scores["default"].gain_low > 0 == scores["published"].gain_high


def test_a_word_with_no_answer_lowers_recall_only(wordnet_folder):
    test = invent(WordNet(wordnet_folder), range(LEMMAS), 4, 0)
    test.instances[1] = test.instances[1]._replace(lemma="absent")
    candidates = Candidates(test)
    answers = candidates.best(candidates.is_right * 1.0)
    expected = pytest.approx(100 * 2 * 1 * 0.75 / (1 + 0.75))
    assert f1(candidates, answers, np.ones(4, bool)) == expected
    assert score_methods(candidates, {"right": answers}, "right", 0)["right"].f1 == expected


def write_corpus(folder, name, count):
    """The word before each instance gives its sense away."""
    topics = np.random.default_rng(count).integers(TOPICS, size=count)
    sentences = (
        f'<sentence id="s{at}"><wf>{"bank river loan Hi".split()[topic]}</wf>'  # noqa: SIM905
        f'<instance id="s{at}.t0" lemma="W{at % 3}" pos="NOUN">the_bank</instance></sentence>'
        for at, topic in enumerate(topics)
    )
    (folder / f"{name}.data.xml").write_text(f"<corpus><text>{''.join(sentences)}</text></corpus>")
    keys = "".join(f"s{at}.t0 {key(at % 3, topic)}\r\n" for at, topic in enumerate(topics))
    (folder / f"{name}.gold.key.txt.gz").write_bytes(gzip.compress(f"{keys}\r\n".encode()))
    return folder / f"{name}.data.xml", dict(map(str.split, keys.splitlines()))


def test_a_run_is_scored_through_its_model_and_its_predictions_agree(
    filled, tiny_model, wordnet_folder, tmp_path, monkeypatch
):
    (tmp_path / "text.txt").write_text("".join(f"boat{n} the bank of the river, loan Hi\n" for n in range(30)))
    model = {"model": str(tiny_model("bert")), "layers": "3"}
    perform(filled, "vectors extract", text=str(tmp_path / "text.txt"), name="uses", **model)
    perform(filled, "build", vectors="uses", kb="graph", name="r", bases=8, method="kmeans", nonzeros=3)
    (train, _), (test, gold) = write_corpus(tmp_path, "train", 120), write_corpus(tmp_path, "test", 40)
    values = {"run": "r", "train": train, "test": test, "wordnet": wordnet_folder}
    (table,) = perform(filled, "senses", **values, predictions=tmp_path / "answers.key")
    scores = {row["method"]: row["f1"] for row in table.rows}
    answers = dict(map(str.split, (tmp_path / "answers.key").read_text().splitlines()))
    assert scores["default"] == pytest.approx(100 * np.mean([answers[name] == gold[name] for name in gold]))
    assert scores["first sense"] == pytest.approx(100 * np.mean([sense.endswith("00::") for sense in gold.values()]))
    assert min(scores["default"], scores["default without order"], scores["dense"]) > 90
    assert "flatters" in table.notes[-1]
    monkeypatch.delattr(scoring, "source_model")
    assert perform(filled, "senses", **values) == [table]
    with pytest.raises(InputError, match="vectors extract"):
        perform(filled, "senses", **{**values, "run": "greedy"})


@pytest.mark.parametrize(
    ("keys", "complaint"), [("s0.t0 dog%1:05:00::", "Line 1"), (f"s9.t0 {key(0, 0)}", "s9.t0"), (None, "beside it")]
)
def test_bad_keys_are_named(wordnet_folder, tmp_path, keys, complaint):
    path, _ = write_corpus(tmp_path, "test", 2)
    (tmp_path / "test.gold.key.txt.gz").unlink()
    if keys:
        (tmp_path / "test.gold.key.txt").write_text(keys)
    with pytest.raises((InputError, NotFoundError), match=complaint):
        read_corpus(path, WordNet(wordnet_folder), Progress())


@pytest.mark.skipif(not (DEBIAN_WORDNET / "index.sense").exists(), reason="Needs Debian's wordnet-sense-index")
def test_first_sense_gives_the_published_figure(real_data):
    wordnet = WordNet(DEBIAN_WORDNET)
    corpus = read_corpus(real_data / "context" / "semeval2007.data.xml", wordnet, Progress())
    candidates = Candidates(Tagged(wordnet, corpus.instances, None, None))
    # Raganato et al. (2017) give 55.2.
    assert f1(candidates, candidates.best(-candidates.ranks), np.ones(455, bool)) == pytest.approx(55.2, abs=0.05)
