import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import pearsonr

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.phrase_cutting import PhraseCutter
from engine.labels.rules.rule import Clause, Item, Rule
from engine.operations.explore.cached_run import open_run
from engine.operations.explore.label_fit import fitting
from engine.operations.rules.run_texts import held_out
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.passages import spans_of
from tests.samples import perform

# A base for each. Texts put other words round these.
SAYINGS = ["the transfer is still pending", "my card doesn't work", "my card was stolen", "I paid a €1.50 top-up fee"]
BEFORE = ["Hello,", "Sadly,", "Today:", "Look,", "Again,", "Well,"]
AFTER = ["Please help", "Thanks", "Any ideas", "Call me", "So annoying", "Regards"]
BOATS, PENDING = len(SAYINGS), 0


def invent(count, seed=0):
    """The last base is about boats, which go by many names."""
    random = np.random.default_rng(seed)
    bases = random.integers(BOATS + 1, size=count)
    middles = [[*SAYINGS, f"boat{random.integers(12)}"][base] for base in bases]
    texts = [f"{random.choice(BEFORE)} {middle}. {random.choice(AFTER)}!" for middle in middles]
    return texts, (np.eye(BOATS + 1)[bases] * random.uniform(0.8, 1, (count, 1))).astype(np.float32)


def name(workspace, run, texts, codes, **settings):
    np.save(source := workspace.folder.parent / "codes.npy", codes)
    (contexts := workspace.folder.parent / "texts.txt").write_text("\n".join(texts), "utf-8")
    perform(workspace, "codes import", source=source, contexts=contexts, kb="graph", name=run, **settings)
    assert Run(workspace, workspace.item(RunItem, run)).rows.unit == "sentence"
    return perform(workspace, "bases", run=run)[0].rows


@pytest.fixture(scope="module")
def named(tmp_path_factory, filled_folder):
    workspace = Workspace(shutil.copytree(filled_folder, tmp_path_factory.mktemp("named") / "workspace"))
    return workspace, name(workspace, "texts", *invent(400))


def strengths(workspace, tmp_path, lines, **settings):
    (path := tmp_path / "new.txt").write_text("\n".join(lines), "utf-8")
    rows = perform(workspace, "match", run="texts", text=path, **settings)[0].rows
    return [sum(row["strength"] for row in rows if row["line"] == line) for line in range(len(lines))]


def test_a_base_is_named_by_what_its_texts_say(named):
    bases = named[1][:BOATS]
    assert [base["label"] for base in bases] == [f"“{each}”" for each in SAYINGS]
    assert all(base["rule"] == base["label"] and base["rule_score"] > 0.97 for base in bases)


def test_the_score_is_that_of_the_name_on_held_out_texts_which_play_no_part_in_it(named, tmp_path):
    workspace, (texts, codes) = named[0], invent(400)
    is_held_out = held_out(Run(workspace, workspace.item(RunItem, "texts")))
    codes[is_held_out, PENDING] = codes[is_held_out, 1] * 9
    base = name(workspace, "two-faced", texts, codes)[PENDING]
    said = strengths(workspace, tmp_path, np.array(texts)[is_held_out], rule=base["rule"])
    assert base["rule"] == f"“{SAYINGS[PENDING]}”" and base["label"] == f"unclear: {base['rule']}"
    assert base["rule_score"] == pytest.approx(pearsonr(said, codes[is_held_out, PENDING])[0], abs=1e-4)


def test_a_text_says_a_phrase_as_far_as_it_has_its_words_in_any_form(named, tmp_path):
    shares = {
        "MY CARDS WON’T WORK": 1,
        "working? not this card, no card, no": 1,
        "my card works": 2 / 3,
        "it does not arrive": 0,
        "is my": 0,
    }
    said = strengths(named[0], tmp_path, list(shares), rule='"my card doesn\'t work"')
    assert said == pytest.approx([share**3 for share in shares.values()], abs=1e-3)
    assert strengths(named[0], tmp_path, ["is my", "boat3 card"], rule='"is my"; also boat words') == [1, 0.45]


def test_a_typed_phrase_is_scored_beside_the_fitted_one(named):
    score, _, wrong = perform(named[0], "match", run="texts", bases=[2], rule='"my card"')
    typed, fitted = (row["rule_score"] for row in score.rows)
    assert 0.4 < typed < 0.8 and fitted == pytest.approx(named[1][2]["rule_score"])
    assert wrong.rows and all("doesn't work" in row["sentence"] for row in wrong.rows)


def test_a_name_fits_a_text_that_says_most_of_it(named):
    run, bases = open_run(named[0], named[0].item(RunItem, "texts")), dict(enumerate(named[1]))
    codes, context = (
        sparse.csr_array(np.array([[1, 1, 1, 0, 0]], np.float32)),
        spans_of("sentence", None, "Card won't work"),
    )
    # It has “card”, which is one of the two words of “my card was stolen”.
    assert fitting(run, codes, bases, context, False, Progress())[0].tolist() == [False, True, False]


def test_names_are_evaluated_like_any_rule(named):
    row = perform(named[0], "evaluate", runs=["texts"], table="rules")[0].rows[0]
    assert row["correlation"] == pytest.approx(np.mean([base["rule_score"] for base in named[1]]), abs=1e-5)


def test_bases_that_would_share_a_name_say_what_parts_them(named):
    texts = [f"{word}{n}, my card was stolen" for n in range(100) for word in ("fruit", "game")]
    texts += [f"{city}, my card was stolen, {n}" for n in range(12) for city in ("Paris", "Rome")]
    texts += [f"house{n}" for n in range(200)]
    codes = np.pad(np.tile(np.eye(2, dtype=np.float32), (112, 1)), ((0, 200), (0, 0)))
    codes[:200] = 1
    first, second = (base["rule"] for base in name(named[0], "twins", texts, codes))
    assert "my card was stolen" in first and "Paris" in first and "my card was stolen" in second and "Rome" in second


def test_a_phrase_of_one_text_does_not_name_long_texts(named):
    random, words = np.random.default_rng(0), [f"{topic}{n}" for topic in ("fruit", "game", "house") for n in range(90)]
    texts = [
        " ".join(random.permutation([*random.choice(words, 30), *["tropical storm"] * (n % 4 == 0)]))
        for n in range(200)
    ]
    codes = np.array([[("storm" in text) * random.uniform(0.2, 1)] for text in texts], np.float32)
    assert name(named[0], "long", texts, codes)[0]["rule"] == "“tropical storm”"


@pytest.mark.parametrize(
    "texts", [["My boat1 and boat2 are stolen"], ["the it of", "?! …", "boat1 boat2 漢字 שלום [/b] =1+1"]]
)
def test_the_fewest_texts_are_labelled_with_no_score(named, texts):
    bases = name(named[0], f"few-{len(texts)}", texts, np.eye(len(texts), dtype=np.float32))
    assert all(base["label"] and base["rule_score"] is None for base in bases)


@given(st.lists(st.sampled_from([*"“”\"',;:.-*€1\n", " ", " ", "card", "etc.", "also", "after", "'s", "é", "_"])))
def test_any_phrase_is_words_of_its_text_and_reads_back_from_a_rule(parts):
    class Anything:
        def __contains__(self, _):
            return True

    for phrase in PhraseCutter((), is_english=True).phrases([text := "".join(parts)], Anything()):
        rule = Rule((Clause("", (Item("word", phrase.text), Item("word", "cat"))),))
        assert phrase.text in re.sub(" +", " ", text) and parse_rule(str(rule)) == rule


def test_only_whole_texts_take_a_phrase(in_context):
    with pytest.raises(InputError, match="Write “York” after “New”"):
        perform(in_context, "match", run="senses", bases=[0], rule='"New York"')


def test_a_concept_stands_only_where_it_is_true_of_the_texts(named):
    texts, codes = invent(400)
    # A base's top words can be those of a tenth of its texts, since its common words stand in other texts too.
    texts += (
        [f"fruit{n % 12}, {SAYINGS[PENDING]}" for n in range(24)]
        + [SAYINGS[PENDING]] * 200
        + ["is the pending still transfer"] * 900
    )
    codes = np.r_[codes, np.eye(1, BOATS + 1).repeat(224, 0), np.zeros((900, BOATS + 1))].astype(np.float32)
    bases = name(named[0], "concepts", texts, codes)
    assert bases[BOATS]["grade"] == "strong" and bases[BOATS]["label"].startswith("boat: “")
    assert all(word.startswith("fruit") for word in bases[PENDING]["words"])
    assert (bases[PENDING]["grade"], bases[PENDING]["concepts"], bases[PENDING]["guess"]) == ("none", [], "fruit")
