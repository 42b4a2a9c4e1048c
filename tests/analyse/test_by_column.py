"""`contrast --by`, a base's firings by column, and the defaults for texts, on invented reviews."""

import csv
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import average_precision_score

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.evaluation import column_bases
from engine.evaluation.column_bases import Chooser, Cuts, fisher_p, holm
from engine.files.images import image
from engine.operations.analyse.column_texts import ColumnTexts
from engine.operations.analyse.settings import ContrastSettings
from engine.operations.explore.cached_run import open_run
from engine.operations.runs.learning import learn_again
from engine.rows.defaults import for_texts
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.text_columns import ColumnWriter, TextColumn, TextColumns
from tests import contexts
from tests.samples import DIMENSIONS, TOPICS, perform, topic_words

TEXTS, COPIES = 400, 3
KINDS = TOPICS[:4]


@pytest.fixture(scope="module")
def records():
    """Each text is about its `kind`, and stars are high for the first kind and low for the second."""
    rng, records = np.random.default_rng(0), []
    for number in range(TEXTS):
        kind = number % len(KINDS)
        text = f"{' '.join(rng.choice(topic_words(KINDS[kind]), 3))} {number}"
        stars = "" if number < 10 else (5, 1, 3, 3)[kind] + int(rng.integers(2))
        cells = {"kind": KINDS[kind], "stars": stars, "label": kind, "coin": "ab"[rng.integers(2)], "id": f"r{number}"}
        records.append({"text": text, **cells})
    return records + [{**each, "text": each["text"].upper()} for each in records[:50] * COPIES]


@pytest.fixture(scope="module")
def reviews(tmp_path_factory, filled_folder, records):
    folder, rng = tmp_path_factory.mktemp("reviews"), np.random.default_rng(0)
    workspace = Workspace(shutil.copytree(filled_folder, folder / "workspace"))
    rows = 4 * np.eye(DIMENSIONS)[[each["label"] for each in records]] + rng.normal(0, 0.4, (len(records), DIMENSIONS))
    np.save(folder / "rows.npy", rows)
    with (folder / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([records[0].keys(), *(each.values() for each in records)])
    perform(workspace, "vectors import", source=str(folder / "rows.npy"), contexts=str(folder / "texts.csv"), name="r")
    perform(workspace, "build", vectors="r", kb="graph", name="r", method="kmeans", bases=4, penalty=0.4)
    return workspace


def tables_of(workspace, command, run="r", **values):
    return {table.key: table for table in perform(workspace, command, run=run, **values)}


def test_each_class_gets_its_base_and_a_coin_gets_none(reviews):
    tables = tables_of(reviews, "contrast", by="KIND")
    first = {row["class"]: row for row in reversed(tables["contrast"].rows)}
    assert set(first) == set(KINDS) and len({row["base"] for row in first.values()}) == len(KINDS)
    for kind, row in first.items():
        assert row["p"] < 1e-20 and row["difference"] > 0.3 and row["example"].lower().startswith(kind)
        shares = next(each for each in tables["classes"].rows if each["base"] == row["base"])
        assert [shares[f"kind={other}"] for other in KINDS] == [other == kind for other in KINDS]
    scores = {row["predictor"]: row["score"] for row in tables["explained"].rows}
    assert scores["bases"] == scores["dense"] == 1 > scores["words"] > scores["chance"] == pytest.approx(0.25)
    assert f"Left out {50 * COPIES} texts that repeated another." in tables["contrast"].notes
    assert KINDS[0].encode() in image([tables["classes"]], "svg")
    coin = tables_of(reviews, "contrast", by="coin")
    assert not any(row["significant"] for row in coin["contrast"].rows)
    assert max(row["score"] for row in coin["explained"].rows) < 0.62


def test_numbers_are_amounts_unless_their_heading_or_the_user_says_otherwise(reviews, records):
    tables = tables_of(reviews, "contrast", by="stars")
    found = {row["example"].lower().split()[0].rstrip("0123456789"): row for row in tables["contrast"].rows[::-1]}
    assert (found[KINDS[0]]["class"], found[KINDS[1]]["class"]) == ("higher", "lower")
    assert [found[kind]["difference"] for kind in KINDS[:2]] == pytest.approx([8 / 3, -8 / 3], abs=0.3)
    assert tables["explained"].rows[0]["score"] > 0.85
    assert [column.title for column in tables["classes"].columns[2:]] == list("123456")
    for values, classes in (({"by": "label"}, set("0123")), ({"by": "stars", "numeric": False}, set("123456"))):
        assert {row["class"] for row in tables_of(reviews, "contrast", **values)["scores"].rows} == classes


@pytest.mark.parametrize(
    ("values", "numbers"),
    [("2,500 1,25 n/a", [2.5, 1.25, np.nan]), ("1e3 -2 1e999", [1000, -2, np.nan]), ("2,500 900", None), ("$3", None)],
)
def test_only_numbers_that_are_beyond_doubt_are_amounts(values, numbers):
    np.testing.assert_equal(TextColumn("x", values.split(), np.arange(len(values.split()))).numbers, numbers)


def test_copies_with_different_values_stay_in_one_part(reviews, records):
    run = open_run(reviews, reviews.item(RunItem, "r"))
    texts = ColumnTexts.of(run, np.arange(len(records), dtype=float), seed=3)
    choosing, reported = ({text.lower() for text in texts.strings[part]} for part in texts.parts)
    assert len(texts.strings) == len(records) and choosing.isdisjoint(reported)
    assert len(reported) == pytest.approx(TEXTS / 3, rel=0.2)


def test_token_rows_are_pooled_by_text_though_each_has_a_row_of_the_table(in_context, tmp_path):
    entries = [
        {"tokens": tokens, "position": place, "serial": place, "topic": TOPICS[number % len(TOPICS)]}
        for number, tokens in enumerate(contexts.invent()[0])
        for place in range(len(tokens))
    ]
    (tmp_path / "words.json").write_text(json.dumps(entries))
    np.save(tmp_path / "rows.npy", contexts.invent()[1])
    files = {"source": str(tmp_path / "rows.npy"), "contexts": str(tmp_path / "words.json")}
    perform(in_context, "vectors import", name="w", **files)
    perform(in_context, "build", vectors="w", kb="graph", name="w", method="kmeans", bases=9, penalty=0.3)
    run = open_run(in_context, in_context.item(RunItem, "w"))
    texts, sentences = ColumnTexts.of(run, run.columns.named("topic").cells * 1.0, 0), run.rows.contexts.places[0]
    owners = sentences[run.columns.bounds[texts.numbers]]
    codes, dense = run.row_codes.toarray(), run.transform.apply(run.rows.matrix)
    np.testing.assert_array_equal(texts.codes().toarray(), [codes[sentences == n].max(axis=0) for n in owners])
    np.testing.assert_allclose(texts.dense(), [dense[sentences == n].mean(axis=0) for n in owners], atol=1e-5)


@pytest.mark.parametrize(
    ("command", "values", "message"),
    [
        ("contrast", {"by": "knid"}, "Did you mean kind"),
        ("contrast", {"by": "id"}, "needs two classes"),
        ("contrast", {"by": "kind", "numeric": True}, f"holds “{KINDS[0]}”"),
        ("contrast", {"by": "kind", "words": "a"}, "Leave it out"),
        ("contrast", {"by": "kind", "run": "greedy"}, "No columns were kept"),
        ("base", {"base": 0, "only": "1"}, "could be stars=1, label=1"),
        ("base", {"base": 0, "only": f"kind={KINDS[0]}x"}, f"Did you mean kind={KINDS[0]}"),
        ("base", {"base": 0, "only": "a", "run": "greedy"}, "No columns were kept"),
    ],
)
def test_a_mistake_is_named(reviews, command, values, message):
    with pytest.raises(UserError, match=message):
        tables_of(reviews, command, **values)


def test_a_base_divides_its_firings_and_narrows_its_sentences(reviews, records):
    strengths = open_run(reviews, reviews.item(RunItem, "r")).row_codes.toarray()[:, 0]
    tables = tables_of(reviews, "base", base=0, only="B")
    assert {row["column"] for row in tables["values"].rows} == {"kind", "stars", "label", "coin"}
    for row in tables["values"].rows:
        has = np.array([(str(each[row["column"]]) or "(blank)") == row["value"] for each in records])
        assert (row["share"], row["expected"]) == pytest.approx((has[strengths > 0].mean(), has.mean()))
    wanted = sorted((each for each, record in zip(strengths, records, strict=True) if record["coin"] == "b"))[::-1]
    assert [row["activation"] for row in tables["sentences"].rows] == wanted[:20]
    assert {records[row["row"]]["coin"] for row in tables["bands"].rows} == {"b"}
    assert len(tables_of(reviews, "base", base=0, by="id")["values"].rows) == TEXTS


def test_a_build_says_what_it_chose_and_an_older_run_is_learned_again_as_it_was(reviews):
    note = perform(reviews, "build", vectors="r", kb="graph", name="usual")[0].notes[0]
    assert note.startswith("Chose dlsc, 47 bases, 4 active a sentence.") and "550 texts" in note
    run = open_run(reviews, reviews.item(RunItem, "usual"))
    run.item.facts.choices = None
    assert learn_again(run, Progress()).method == "pursuit"
    assert [(each.method, each.bases) for each in map(for_texts, (10_000, 10**8))] == [
        ("kmeans", 200),
        ("kmeans", 2000),
    ]


def test_sets_of_sentences_work_on_word_vectors(filled, tmp_path):
    boats, fruits = ([f"Well, {word} is {word}." for word in topic_words(topic)[:6]] for topic in ("boat", "fruit"))
    (tmp_path / "fruits.txt").write_text("\n".join([*fruits, "No known word here."]))
    table = tables_of(filled, "contrast", "greedy", words=", ".join(boats), against=str(tmp_path / "fruits.txt"))
    plain = tables_of(filled, "contrast", "greedy", words=topic_words("boat")[:6], against=topic_words("fruit")[:6])
    assert table["contrast"].rows == plain["contrast"].rows and "6 sentences from 6" in table["contrast"].title
    assert "“No known word here.”" in table["contrast"].notes[-1]
    typed = ContrastSettings.from_values({"run": "r", "words": "she, her, mrs.", "against": "New York,St. Paul"})
    assert (typed.words, typed.against) == (("she", "her", "mrs."), ("New York", "St. Paul"))


@given(st.integers(0, 1000), st.booleans())
def test_the_choice_is_that_of_plain_forward_selection(seed, may_fall):
    rng = np.random.default_rng(seed)
    features, target = rng.random((60, 8)) * (rng.random((60, 8)) < 0.4), rng.random(60)
    target += features[:, :3] @ rng.normal(size=3)
    is_telling = np.abs(np.corrcoef(target, features.T)[0, 1:]) > 2 / np.sqrt(60)
    signs, chosen = np.sign((target - target.mean()) @ features), []

    def fit(columns):
        weights, error, *_ = np.linalg.lstsq(np.c_[features[:, columns], np.ones(60)], target, rcond=None)
        return error[0], weights[:-1]

    for _ in range(3):
        allowed = (n for n in range(8) if n not in chosen and (may_fall or signs[n] > 0))
        allowed = (n for n in allowed if is_telling[n] or not chosen)
        chosen += sorted(
            (n for n in allowed if fit([*chosen, n])[1][-1] * signs[n] > 0), key=lambda n: fit([*chosen, n])[0]
        )[:1]
    choice = Chooser(sparse.csr_array(features)).choose(target, 3, may_fall)
    assert choice.features == chosen and choice.weights == pytest.approx(fit(chosen)[1])


def test_bases_that_repeat_each_other_count_once():
    rng = np.random.default_rng(0)
    first, second = (rng.random((2, 3000)) < 0.1) * 1.0
    features = np.c_[first * rng.uniform(0.5, 1, 3000), first * rng.uniform(0.6, 1, 3000), second, np.ones(3000)]
    choice = Chooser(sparse.csr_array(features)).choose(3 * first + second, 4, may_fall=True)
    assert (choice.features, choice.repeats) == ([1, 2], [[0], []])


def test_shuffled_columns_are_seldom_significant():
    """Rare, skewed features and a skewed target, on which a normal approximation fails."""
    rng, found, found_in_sample = np.random.default_rng(0), 0, 0
    features = rng.exponential(size=(300, 200)) * (rng.random((300, 200)) < 0.05)
    chooser = Chooser(sparse.csr_array(features[:200]))
    for _ in range(200):
        target = (rng.random(300) < 0.15) * rng.integers(1, 4, 300).astype(float)
        choice = chooser.choose(target[:200], 5, may_fall=True)
        pairs = zip(features.T[choice.features], choice.signs, strict=True)
        cuts = [(each, Cuts.best(each[:200], target[:200], sign)) for each, sign in pairs]
        unseen, seen = (
            holm(np.array([fisher_p(*cut.sides(each[part], target[part])) for each, cut in cuts])).min() <= 0.05
            for part in (slice(200, None), slice(200))
        )
        found, found_in_sample = found + unseen, found_in_sample + seen
    assert found <= 10 and found_in_sample > 100


@given(st.integers(0, 1000))
def test_the_figures_agree_with_scipy_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, is_member = rng.integers(5, size=50) * 1.0, np.r_[True, False, rng.random(48) < 0.3]
    table = stats.contingency.crosstab(scores > 2, is_member).count
    assert fisher_p(scores > 2, is_member) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    assert column_bases.average_precision(scores, is_member) == pytest.approx(
        average_precision_score(is_member, scores)
    )
    assert column_bases.rank_correlation(scores, is_member * 1.0) == pytest.approx(
        stats.spearmanr(scores, is_member)[0]
    )
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_dense_probe_is_linear_discriminant_analysis():
    rng = np.random.default_rng(0)
    classes = rng.choice(3, 20_000, p=[0.2, 0.3, 0.5])
    rows = (rng.normal(size=(20_000, 4)) + np.eye(4)[classes]) @ (np.eye(4) + 0.3)
    odds = np.array(list(column_bases.class_probe(rows, classes, rows[:50]))).T
    expected = LinearDiscriminantAnalysis().fit(rows, classes).predict_proba(rows[:50])
    np.testing.assert_allclose(1 / (1 + np.exp(-odds)), expected, atol=0.003)


def test_the_cut_of_an_amount_leaves_enough_texts_to_test():
    amounts = np.arange(200.0)
    feature = (amounts == 199).astype(float)
    assert Cuts.best(feature, amounts, 1).sides(feature, amounts)[1].sum() >= 20


def test_classes_that_differ_only_in_case_are_one(tmp_path):
    writer = ColumnWriter()
    for kind, mark in zip(["Spam", "spam", "ham", "SPAM "], "AaAb", strict=True):
        writer.add({"kind": kind, "mark": mark}, 1)
    writer.save(tmp_path)
    kind, mark = TextColumns(tmp_path).all
    assert (kind.values, kind.cells.tolist(), mark.values) == (["Spam", "ham"], [0, 0, 1, 0], ["A", "a", "b"])


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        ("Hi, my card is gone,Someone stole my card", ("Hi, my card is gone", "Someone stole my card")),
        ("united states of america, france", ("united states of america", "france")),
    ],
)
def test_a_typed_sentence_keeps_its_own_comma(typed, entries):
    assert ContrastSettings.from_values({"run": "r", "words": typed, "against": "a"}).words == entries
