import csv
import gzip
import hashlib
import io
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.files.source import MAX_LINE_BYTES
from engine.knowledge import checks, dump, writing
from engine.knowledge.assertions import LOOP, NOT_A_TERM, OTHER_LANGUAGE, REPEAT
from engine.knowledge.interner import Interner
from engine.knowledge.numbering import PlainNumbering
from engine.store.workspace import Workspace
from tests.knowledge.helpers import dump_line, import_text, stored_edges

DUMP = "".join(
    [
        dump_line("IsA", "/c/en/dog/n/wn/animal", "/c/en/pet/n", 2.828),
        dump_line("IsA", "/c/en/dog", "/c/en/pet", 1.0),
        dump_line("ExternalURL", "/c/en/dog", "http://dbpedia.org/c/en/Dog"),
        dump_line("dbpedia/genre", "/c/en/queen", "/c/en/rock", 0.5),
        dump_line("Synonym", "/c/fr/chien/n", "/c/en/dog", surfaceText='[[a]] "weight": 9, "unclosed'),
        dump_line("FormOf", "/c/en/run/n", "/c/en/run/v"),
        dump_line("RelatedTo", '/c/en/"quoted', "/c/ja/犬"),
    ]
)
EDGES = {
    ("IsA", "/c/en/dog", "/c/en/pet"): 2.828,
    ("dbpedia/genre", "/c/en/queen", "/c/en/rock"): 0.5,
    ("Synonym", "/c/fr/chien", "/c/en/dog"): 1.0,
    ("RelatedTo", '/c/en/"quoted', "/c/ja/犬"): 1.0,
}


def plain_read(text):
    weights = {}
    for line in text.split("\n")[:-1]:
        _, relation, *ends, info = line.split("\t")
        if all(end.startswith("/c/") for end in ends):
            start, end = ("/".join(end.split("/")[:4]) for end in ends)
            if start != end:
                key = (relation[3:], start, end)
                weights[key] = max(json.loads(info)["weight"], weights.get(key, 0))
    return weights


def saved_by_a_spreadsheet(text):
    saved = io.StringIO()
    csv.writer(saved).writerows(line.split("\t") for line in text.splitlines())
    return saved.getvalue()


def test_facts_account_for_every_row(workspace):
    item = import_text(workspace, DUMP)
    assert stored_edges(item) == EDGES
    assert item.facts.dropped == {NOT_A_TERM: 1, LOOP: 1, REPEAT: 1}
    assert "dropped 3 rows" in item.facts.notes[1]
    assert (item.facts.terms, item.facts.edges, item.facts.starter) == (7, 4, False)
    assert item.facts.languages == {"en": 5, "fr": 1, "ja": 1}
    assert item.facts.relations == ["IsA", "RelatedTo", "Synonym", "dbpedia/genre"]
    assert item.facts.sha256 == hashlib.sha256(DUMP.encode()).hexdigest()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(DUMP.encode(), mtime=0),
        DUMP.replace("\n", "\r\n"),
        DUMP.replace("\n", "\n\n"),
        DUMP.replace("\n", "\n# a comment\n"),
        DUMP + "\t\t\t\t\n",
        DUMP.replace("\n", "\t\n"),
        DUMP.rstrip(),
        "\ufeff" + DUMP,
        "uri\trelation\tstart\tend\tinfo\n" + DUMP,
        saved_by_a_spreadsheet(DUMP),
    ],
    ids=range(10),
)
def test_ways_of_saving_give_the_same_edges(workspace, content):
    assert stored_edges(import_text(workspace, content)) == EDGES


def test_picked_languages_hold_both_ends(workspace):
    item = import_text(workspace, DUMP, languages=("EN", "fr", "xx"))
    assert item.facts.languages == {"en": 4, "fr": 1}
    assert item.facts.dropped[OTHER_LANGUAGE] == 1
    assert "no terms in xx" in item.facts.notes[-1]
    with pytest.raises(InputError, match="codes such as"):
        import_text(workspace, DUMP, languages=("english",))


def test_weight_may_be_anywhere_or_absent(workspace):
    text = DUMP + '/a/[]\t/r/IsA\t/c/en/a\t/c/en/b\t{"weight":3,"z":1}\n/a/[]\t/r/IsA\t/c/en/b\t/c/en/a\t{}\n'
    edges = stored_edges(import_text(workspace, text))
    assert (edges["IsA", "/c/en/a", "/c/en/b"], edges["IsA", "/c/en/b", "/c/en/a"]) == (3, 1)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"/a/[]\t/r/IsA\t/c/en/dog\t{}\n", "line 8 has 4"),
        (dump_line("IsA", "/c/en/a", "/c/en/b\textra").encode(), "line 8 has 7"),
        (dump_line("IsA", "/c/en/a", "/c/en/b").encode()[:-9], "line 8 does not end in a whole JSON"),
        (dump_line("IsA", "/c/en/a", "/c/en/b", float("nan")).encode(), "Line 8 has the weight “NaN”"),
        (dump_line("IsA", "/c/en/a", "/c/en/b", -1).encode(), "Line 8 has the weight “-1”"),
        (dump_line("IsA", "/c/en/é", "/c/en/b").encode("latin-1"), "Line 8 is not UTF-8"),
        (dump_line("IsA", "/c/en/" + "a" * 3000, "/c/en/b").encode(), "Line 8 has a field of over"),
        (b"/a/[]\t/r/IsA\t/c/en/d\0g\t/c/en/cat\t{}\n", "Line 8 is not UTF-8"),
        (b"x" * 2 * MAX_LINE_BYTES, "Line 8 is over the limit"),
        (b"/a/[]\t\t/c/en/dog\t/c/en/cat\t{}\n", "Line 8 has no relation"),
    ],
    ids=range(10),
)
def test_a_bad_line_is_named_and_nothing_is_left(workspace, monkeypatch, line, complaint):
    monkeypatch.setattr(dump, "BLOCK_BYTES", 300)
    with pytest.raises(InputError, match=complaint):
        import_text(workspace, DUMP.encode() + line)
    assert workspace.everything(drafts=True) == []
    assert not any((workspace.folder / "items").iterdir())


def test_truncated_gzip(workspace):
    with pytest.raises(InputError, match="cut short"):
        import_text(workspace, gzip.compress(DUMP.encode() * 5000)[:-200])


@pytest.mark.parametrize("limit", ["MAX_EDGES", "MAX_TERMS", "MAX_RELATIONS"])
def test_limits(workspace, monkeypatch, limit):
    monkeypatch.setattr(checks, limit, 3)
    with pytest.raises(InputError, match=r"(over|is|and) 3 "):
        import_text(workspace, DUMP)


terms = st.builds(
    "/c/{}/{}{}".format,
    st.sampled_from(["en", "en-gb", "e", "zh"]),
    st.text('ab_"\\{}é犬\x85\u2028', min_size=1, max_size=2),
    st.sampled_from(["", "/", "/n", "/v/wikt/en_1"]),
)
rows = st.tuples(
    st.sampled_from(["IsA", "dbpedia/genre"]), terms, terms | st.just("http://a/c/en/b"), st.floats(0.01, 100)
)


@given(st.lists(rows, max_size=60), st.integers(1, 2000))
def test_any_dump_reads_as_the_plain_reader_does(tmp_path_factory, rows, block_bytes):
    text = DUMP + "".join(dump_line(*row) for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dump, "BLOCK_BYTES", block_bytes)
        item = import_text(Workspace(tmp_path_factory.mktemp("workspace")), text)
    expected = plain_read(text)
    assert stored_edges(item) == expected
    assert item.facts.edges + sum(item.facts.dropped.values()) == text.count("\n")
    assert item.facts.languages == Counter(uri.split("/")[2] for uri in {u for key in expected for u in key[1:]})


@given(st.lists(st.builds("".join, st.lists(st.sampled_from(["/c/en/", "a" * 9, "b", "é", "\x01"]), max_size=6))))
def test_texts_with_long_shared_beginnings_are_numbered_and_sorted_as_python_does(texts):
    ours, plain = Interner(), PlainNumbering()
    assert ours.add_texts(texts * 3).tolist() == plain.add_texts(texts * 3).tolist()
    assert ours.texts(ours.alphabetical(np.arange(len(ours), dtype=np.int32))) == sorted(set(texts))


def test_terms_keep_their_ids_and_odd_characters_across_batches(workspace, monkeypatch):
    monkeypatch.setattr(writing, "_TERMS_PER_BATCH", 2)
    odd = ["/c/en/\\u0041", "/c/en/a\x01\x7f", "/c/en/😀"]
    text = DUMP + "".join(dump_line("IsA", term, "/c/en/dog") for term in odd)
    assert stored_edges(import_text(workspace, text)) == plain_read(text)


def test_official_sample(workspace, real_data):
    content = (real_data / "knowledge/official-sample.csv").read_bytes()
    assert stored_edges(import_text(workspace, content)) == plain_read(content.decode())
