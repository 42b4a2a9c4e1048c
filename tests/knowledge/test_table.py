import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.knowledge.assertions import NOT_A_TERM, OTHER_LANGUAGE
from engine.store.workspace import Workspace
from tests.knowledge.helpers import import_text, stored_edges

EDGES = {("IsA", "/c/en/new_york", "/c/en/city"): 2.5, ("likes", "/c/en/cat", "/c/en/fish"): 1.0}


@pytest.mark.parametrize(
    "text",
    [
        "IsA,New York,city,2.5\nlikes,cat,fish\n",
        "/r/IsA\t/c/en/new_york/n\t/c/en/city\t2.5\n/r/likes\t/c/en/cat\t/c/en/fish\t\n",
        "is_a New_York city 2.5\nlikes cat fish 1\n",
        "\ufeffRelation;Start;End;Weight\r\nIsA;New York;city;2,5\r\n;;;\r\nlikes;cat;fish;1\r\n",
        'My graph\n\nweight,object,note,subject,predicate\n2.5,city,"a, b",New York,is a\n,fish,,cat,likes\n',
        "My graph,,,\nIsA,New York,city,2.5,\nlikes,cat,fish,,\n",
        "source,start,end,relation,weight\nwiki,New York,city,IsA,2.5\nme,cat,fish,likes,1\n",
        "start,end,relation,weight\nNew York,city,IsA,2.5\nstart,end,relation,weight\ncat,fish,likes,1\n",
    ],
)
def test_ways_of_writing_give_the_same_edges(workspace, text):
    assert stored_edges(import_text(workspace, text)) == EDGES


def test_an_edge_between_heading_words_is_no_header(workspace):
    edges = stored_edges(import_text(workspace, "Antonym,start,end\nIsA,head,tail\n"))
    assert set(edges) == {("Antonym", "/c/en/start", "/c/en/end"), ("IsA", "/c/en/head", "/c/en/tail")}


def test_nodes_may_be_numbers(workspace):
    assert stored_edges(import_text(workspace, "cites\t1\t2\n")) == {("cites", "/c/en/1", "/c/en/2"): 1}


def test_languages_and_addresses(workspace):
    text = "IsA,chien,animal\nSynonym,chien,/c/en/dog\nExternalURL,chien,https://example.org/chien\n"
    item = import_text(workspace, text, language="fr", languages=("fr",))
    assert stored_edges(item) == {("IsA", "/c/fr/chien", "/c/fr/animal"): 1}
    assert item.facts.dropped == {NOT_A_TERM: 1, OTHER_LANGUAGE: 1}


def test_a_member_of_a_zip(workspace):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("other.csv", "IsA,oak,tree\n")
        archive.writestr("edges.csv", "IsA,New York,city,2.5\nlikes,cat,fish\n")
    assert stored_edges(import_text(workspace, packed.getvalue(), member="edges.csv")) == EDGES


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("IsA,dog,pet\nIsA,cat\n", "Line 2 has 2 fields"),
        ("IsA,dog,pet\n\nIsA,cat,pet,1,more\n", "Line 3 has 5 fields"),
        ("IsA,dog,pet\nIsA,,pet\n", "Line 2 has no start or end"),
        ("IsA,dog,pet\n,cat,pet\n", "Line 2 has no relation"),
        ("IsA,dog,pet,1\nIsA,cat,pet,heavy\n", "Line 2 has the weight “heavy”"),
        ("IsA,cat,pet,1\nIsA,dog,pet,inf\n", "Line 2 has the weight “inf”"),
        ("IsA;dog;pet;1,500\n", "Line 1 has the weight “1,500”"),
        (f"IsA,dog,{'x' * 3000}\n", "Line 1 has a field of over"),
        ("IsA,pet,1\nIsA,tree,2\n", "--columns relation,start,end or --columns start,end,weight"),
        ("paris,capital,france\nlyon,city,france\nnice,port,france\nlille,town,france\n", "lyon . city.*--columns"),
        ("aspirin treats pain\ninsulin treats diabetes\n", "--columns start,relation,end"),
        ("English,French\ndog,chien\n", "--header or --no-header"),
        ("drug,effect,illness\n" + "".join(f"w{n},r{n % 2},w{n + 1}\n" for n in range(30)), "--header or"),
        ("german,french\nHund,chien\n", "--header or --no-header"),
        ("My small graph\ndog IsA animal\n", "--header or --no-header"),
        ("new york city,the big apple\n\ndog,cat\nhot,cold\n", "--header or --no-header"),
        ("from,to,verb\ndog,cat,chase\n", "“verb” may hold the relations.* --columns start,end,relation"),
        ("dog,IsA,pet,wiki\ncat,IsA,pet,me\n", "--columns start,relation,end,skip"),
        ("big large huge\nsmall tiny\nhot warm boiling torrid\n", "--lexicon"),
        ("drug,effect,illness\n" + "".join(f"a{n},Causes,b{n}\n" for n in range(30)), "--header or --no-header"),
        ("".join(f"{n * 7},{n % 2},{n * 3}\n" for n in range(30)), "--columns start,relation,end"),
        ("the 0.1 0.2 0.3 0.4 0.5\nof 0.1 0.2 0.3 0.4 0.5\n", "look like vectors"),
        ("@prefix ex: <http://example.org/> .\nex:dog ex:isA ex:pet .\n", "Turtle"),
        ("digraph G {\ndog -> pet;\n}\n", "DOT"),
        ("<a:b> <a:c> <a:d> .\n<a:b> <a:c>\n", "Line 2 is not a subject"),
        ("dog cat {}\ndog pet {'weight'}\n", "Line 2 is not two nodes"),
        ('{"head": "a", "tail": "b"}\n{"head"\n', "Line 2 is not valid JSON"),
        ('{"nodes": [], "links": []}', "No line has"),
        (",dog,cat\ndog,0,1\ncat,1,0\n", "adjacency matrix"),
        ("2\n0 1 2\n1 2 0\n", "--columns start,end,relation"),
        ("dog,cat,n/a\nhot,cold,2\n", "Line 1 has the weight"),
        ("IsA,dog,pet,0\n", "a weight of 0 joins nothing"),
        ("dog\ncat\n", "No line has more than one field"),
        ("relation,start,end\n", "gave no edges"),
        ("IsA,dog,dog\n", "both ends are the same term"),
        (b"\x93NUMPY\x01\x00", "NumPy array"),
        ("<!DOCTYPE html><p>Not found", "HTML"),
        ("".join(f"has_{number},a,b\n" for number in range(2001)), "Too many relations"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(workspace, content, complaint):
    with pytest.raises(InputError, match=complaint):
        import_text(workspace, content)


words = st.text("abé犬,;'\"%[=", min_size=1, max_size=4)


@given(
    st.dictionaries(st.tuples(st.sampled_from(["IsA", "own"]), words, words), st.floats(1e-6, 1e6), max_size=20),
    st.permutations(["relation", "start", "end", "weight"]),
    st.sampled_from(",;\t|"),
)
def test_any_table_comes_back(tmp_path_factory, edges, order, separator):
    edges = {("IsA", "oak", "tree"): 1, **edges}
    text = io.StringIO()
    writer = csv.DictWriter(text, order, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({"relation": r, "start": s, "end": e, "weight": weight} for (r, s, e), weight in edges.items())
    item = import_text(Workspace(tmp_path_factory.mktemp("workspace")), text.getvalue())
    assert stored_edges(item) == {(r, f"/c/en/{s}", f"/c/en/{e}"): w for (r, s, e), w in edges.items() if s != e}
