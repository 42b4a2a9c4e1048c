"""Graphs as people publish them."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from engine.core.errors import InputError, SettingError
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.assertions import COMMENT, NOT_A_TERM, WEIGHTLESS
from engine.knowledge.base import DATABASE_FILE, KnowledgeBase
from engine.knowledge.edges import Edges
from engine.knowledge.vocabulary import meet_terms
from engine.store.items import KnowledgeItem
from tests.knowledge.helpers import dump_line, import_text, stored_edges
from tests.samples import perform


def sentences(item):
    return {
        f"{start.removeprefix('/c/en/')} {relation} {end.removeprefix('/c/en/')} {weight:g}".removesuffix(" 1")
        for (relation, start, end), weight in stored_edges(item).items()
    }


PAIRS = "dog RelatedTo cat / hot RelatedTo cold"
RECORDS = [
    {"head": "dog", "relation": "eats", "tail": "meat", "weight": 2},
    {"tail": "b", "head": "a", "relation": "r"},
]
NODE_LINK = {"nodes": [{"id": 0, "name": "dog"}, {"id": 1, "name": "cat"}], "links": [{"source": 0, "target": 1}]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("node1→relation→node2→source / dog→IsA→animal→CN", "dog IsA animal"),
        ("id→node1→label→node2→node1;label / e1→dog→eats→meat→Dog", "dog eats meat"),
        ("dog→_hypernym→animal / cat→_hypernym→animal", "dog _hypernym animal / cat _hypernym animal"),
        ("dog→animal→_hypernym / cat→animal→_hypernym", "dog _hypernym animal / cat _hypernym animal"),
        ("dog,IsA,pet / cat,IsA,pet", "dog IsA pet / cat IsA pet"),
        ("a,eat,b / b,eat,c / c,fear,a / b,fear,a", "a eat b / b eat c / c fear a / b fear a"),
        ("0260→_hypernym→0261 / 0262→_also_see→0263", "0260 _hypernym 0261 / 0262 _also_see 0263"),
        ("/m/07p→/film/film/genre→/m/02l", "m_07p film/film/genre m_02l"),
        ("Source,Target,Type,Id,Label,Weight / hot,cold,Undirected,1,Antonym,2", "hot Antonym cold 2"),
        ("Source,Target,Type,Id,Label,Weight / hot,cold,Directed,1,,2", "hot RelatedTo cold 2"),
        ("head_event,relation,tail_event / X eats,xWant,to rest", "x_eats xWant to_rest"),
        ("src,rel,dst / dog,eats,meat", "dog eats meat"),
        ("h,r,t / dog,eats,meat", "dog eats meat"),
        (":START_ID,:END_ID,:TYPE / dog,meat,EATS", "dog EATS meat"),
        ("relation,x_id,x_name,y_id,y_name / eats,7,dog,9,meat", "dog eats meat"),
        ("drug,relation,illness / aspirin,treats,pain", "aspirin treats pain"),
        ("head,relation,tail,label / dog,IsA,pet,1 / dog,IsA,car,0", "dog IsA pet"),
        ("0,1,2 / dog,IsA,animal", "dog IsA animal"),
        (",0,1,2 / 0,dog,IsA,animal / 1,cat,IsA,animal", "dog IsA animal / cat IsA animal"),
        (",head,relation,tail / 0,dog,IsA,animal", "dog IsA animal"),
        ("V1,V2,V3 / dog,IsA,animal", "dog IsA animal"),
        ("#source,target / dog,cat / hot,cold", PAIRS),
        ("dog,IsA,pet / #nlp,RelatedTo,language", "dog IsA pet / #nlp RelatedTo language"),
        ("1 2 3 / 2 4 0.5", "1 RelatedTo 2 3 / 2 RelatedTo 4 0.5"),
        ("% sym unweighted / 0 1 / 1 2", "0 RelatedTo 1 / 1 RelatedTo 2"),
        ("dog cat {} / hot cold {}", PAIRS),
        ("dog cat {'weight': 2, 'label': 'chases'} / a b {'label': 'r'}", "dog chases cat 2 / a r b"),
        ("source,target,weight / dog,cat,2", "dog RelatedTo cat 2"),
        ("animal,other,rating / dog,cat,2 / hot,cold,3", "dog RelatedTo cat 2 / hot RelatedTo cold 3"),
        ("dog,cat,6.5 / hot,cold", "dog RelatedTo cat 6.5 / hot RelatedTo cold"),
        ("dog cat / hot cold", PAIRS),
        ("x1 x2 / x2 x3", "x1 RelatedTo x2 / x2 RelatedTo x3"),
        ("word,antonym / hot,cold", "hot Antonym cold"),
        ("left,right / up,down", "left RelatedTo right / up RelatedTo down"),
        ("head→_has_part→tail / dog→_has_part→tail", "head _has_part tail / dog _has_part tail"),
        ("1984,IsA,book", "1984 IsA book"),
        ("IsA,1984,book / IsA,7,number", "1984 IsA book / 7 IsA number"),
        ("Synonym,seven,7,2", "seven Synonym 7 2"),
        ("0,IsA,number / 1,IsA,number", "0 IsA number / 1 IsA number"),
        ("Table 1: words, from the study /  / dog,IsA,pet / cat,IsA,pet", "dog IsA pet / cat IsA pet"),
        ("head,relation,tail,directed / dog,eats,meat,False", "dog eats meat"),
        ("Table 1: words, from the study / head,tail / dog,cat / hot,cold", PAIRS),
        ("Pairs that I like /  / dog cat / hot cold", PAIRS),
        ("Term,Category / dog,cat / hot,cold", PAIRS),
        ('"from" "to" / "1" "dog" "cat" / "2" "hot" "cold"', PAIRS),
        ("CUE,TARGET,#G,#P,FSG / dog,cat,156,104,.6 / hot,cold,148,100,.7", PAIRS),
        ("source,target,r / dog,cat,0.5", "dog RelatedTo cat 0.5"),
        ("s,p,o / 7,1,9 / 8,2,9", "7 1 9 / 8 2 9"),
        ("source,target,distance / dog,cat,0 / hot,cold,9", PAIRS),
        ("word1,word2,label / dog,cat,True / cow,car,False / hot,cold,True", PAIRS),
        ('"big / dog",IsA,pet / cat,IsA,pet', "big_dog IsA pet / cat IsA pet"),
        ("('dog', 'IsA', 'pet, tame'), / (cat, IsA, pet)", "dog IsA pet,_tame / cat IsA pet"),
        ("IsA(dog, pet).", "dog IsA pet"),
        ("<dog>→<isA>→<pet>", "dog IsA pet"),
        ('/r/IsA→/c/en/dog→/c/en/pet→{"weight": 2}', "dog IsA pet 2"),
        (json.dumps(RECORDS[0]), "dog eats meat 2"),
        ("dog -> cat / hot -> cold", PAIRS),
        ("word1;word2 / dog;cat / hot;cold", PAIRS),
        ("| head | relation | tail | / |---|---|---| / | dog | eats | meat |", "dog eats meat"),
        ("http://a.org/Hot_dog→http://a.org/p#feedsOn→http://a.org/Caf%C3%A9", "hot_dog feedsOn café"),
        (" / ".join(map(json.dumps, RECORDS)), "dog eats meat 2 / a r b"),
        (json.dumps(RECORDS, indent=1), "dog eats meat 2 / a r b"),
        (json.dumps([["dog", "IsA", "pet"]]), "dog IsA pet"),
        (json.dumps(NODE_LINK), "dog RelatedTo cat"),
        (json.dumps({"dog": ["cat"], "hot": ["cold"]}), PAIRS),
    ],
)
def test_layouts_are_recognised(workspace, text, expected):
    item = import_text(workspace, text.replace("→", "\t").replace(" / ", "\n") + "\n")
    assert sentences(item) == set(expected.split(" / "))


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("red,green,blue,x\n", {"columns": ("tail", "rel", "head")}, "blue green red"),
        ("src,rel,dst\nred,green,blue\n", {"columns": ("start", "-", "end"), "relation": "is a"}, "red IsA blue"),
        ("drug,effect,illness\na,IsA,b\n", {"header": True}, "a IsA b"),
        ("English,French\ndog,chien\n", {"header": True}, "dog RelatedTo chien"),
        ("My small graph\ndog IsA animal\n", {"header": True}, "dog IsA animal"),
        ("My graph\ndog eats meat\n", {"header": True, "columns": ("start", "relation", "end")}, "dog eats meat"),
        ("start,end\n", {"header": False, "relation": "Antonym"}, "start Antonym end"),
        (
            "big large huge\nsolo\nsmall tiny\n",
            {"lexicon": True, "relation": "r"},
            "big r large / big r huge / small r tiny",
        ),
        ("big: large, very big\n", {"lexicon": True, "relation": "r"}, "big r large / big r very_big"),
        ("dog.n.01\t_hypernym\tcanine.n.02\n", {"merge_senses": True}, "dog _hypernym canine"),
    ],
)
def test_flags_settle_a_layout(workspace, text, settings, expected):
    assert sentences(import_text(workspace, text, **settings)) == set(expected.split(" / "))


@pytest.mark.parametrize("columns", ["start,relation", "start,end,end", "start,end,colour"])
def test_columns_must_make_sense(workspace, columns):
    with pytest.raises(SettingError, match="needs start and end"):
        import_text(workspace, "a,b,c\n", columns=tuple(columns.split(",")))


@pytest.mark.parametrize(("text", "flag"), [("word,count\ndog,9\ncat,8", "--columns"), ("c1 c2\nc2 c3", "--header")])
def test_a_doubtful_pair_of_headings_is_asked_about(workspace, text, flag):
    with pytest.raises(InputError, match=flag):
        import_text(workspace, text)


def test_n_triples(workspace):
    text = r"""# Two kinds of name.
<http://a.org/Hot_dog> <http://a.org/p#is_a> <http://a.org/Q2095> .
<http://a.org/Q2095> <http://www.w3.org/2000/01/rdf-schema#label> "Food"@en-GB <http://a.org/graph> .
<http://a.org/Q2095> <http://www.w3.org/2000/01/rdf-schema#label> "m\u00E9ts \"fin\""@fr . # Translated.
<http://conceptnet.io/c/fr/chien/n> <http://conceptnet.io/r/Synonym> <http://conceptnet.io/c/en/dog>.
<http://a.org/Hot_dog> <http://a.org/p#price> "2"^^<http://www.w3.org/2001/XMLSchema#integer> .
_:b1 <http://a.org/p#is_a> <http://a.org/Q2095> .
"""
    item = import_text(workspace, text)
    assert sentences(item) == {"hot_dog IsA food", 'food label /c/fr/méts_"fin"', "/c/fr/chien Synonym dog"}
    assert item.facts.dropped[NOT_A_TERM] == 2


def test_the_import_shows_how_it_read_the_file(workspace):
    item = import_text(workspace, "# Made up.\nnode1\trelation\tnode2\tsource\ndog\tIsA\tanimal\tCN\n", name="k")
    expected = "Read k.csv as start (node1), relation, end (node2), skip (source). Sample edge: dog IsA animal."
    assert (item.facts.notes[0], item.facts.dropped[COMMENT]) == (expected, 1)


def test_weight_0_joins_nothing(workspace):
    item = import_text(workspace, "IsA\tdog\tvehicle\t0\nIsA\tdog\tpet\t1\nIsA\tcat\tpet\t0\nIsA\tcat\tpet\t2\n")
    assert (sentences(item), item.facts.dropped) == ({"dog IsA pet", "cat IsA pet 2"}, {WEIGHTLESS: 2})
    assert perform(workspace, "path", first="dog", second="vehicle", kb=item.name)[0].rows[0]["length"] is None


@pytest.mark.parametrize("is_cached", [True, False])
def test_nor_does_it_in_a_graph_of_the_first_release(workspace, is_cached):
    item = import_text(workspace, "IsA,car,vehicle\nIsA,dog,pet\nIsA,dog,vehicle\nIsA,ox,pet\n")
    with closing(sqlite3.connect(item.folder / DATABASE_FILE)) as connection:
        connection.executescript(
            "DROP TABLE aliases; PRAGMA user_version = 1;UPDATE edges SET weight = 0 WHERE start = 2 OR start + end = 5"
        )
        edges = Edges(*map(np.array, zip(*connection.execute("SELECT * FROM edges"), strict=True)))
    Adjacency.build(edges, 5).save(item.folder)
    if not is_cached:
        (item.folder / "adjacency-kinds.npy").unlink()
    knowledge = KnowledgeBase(item.folder)
    assert knowledge.degrees(range(5)).tolist() == [1, 1, 0, 1, 1]
    assert knowledge.uris(knowledge.edges_within("en").end) == ["/c/en/vehicle", "/c/en/pet"]
    assert meet_terms(["ox", "dog", "yak"], knowledge, "en").terms == ["dog"]


def test_conceptnets_spelling_meets_a_tables_term(workspace):
    knowledge = KnowledgeBase(import_text(workspace, "IsA,Straße,to run\nIsA,U.S.,c++\nIsA,a-bomb,x\n").folder)
    found = knowledge.uris(knowledge.find_words(["STRASSE", "run", "/c/en/u.s", "c", "bomb"], "en"))
    assert found == ["/c/en/straße", "/c/en/to_run", "/c/en/u.s.", None, None]


def test_sources_join_into_one_graph(workspace, tmp_path):
    texts = {
        "mine.csv": "head,relation,tail,weight\ne-mail,IsA,message,3\nC++,IsA,language,1\n",
        "dump.csv": dump_line("IsA", "/c/en/e_mail", "/c/en/message") + dump_line("IsA", "/c/en/c", "/c/en/letter"),
        "pairs,1.txt": "message letter\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    first, *others = (str(tmp_path / name) for name in texts)
    [row] = perform(workspace, "kb import", source=first, join=others, name="k", relation="Synonym")[0].rows
    expected = {"e_mail IsA message 3", "c++ IsA language", "c IsA letter", "message Synonym letter"}
    assert sentences(workspace.item(KnowledgeItem, "k")) == expected
    assert row["sample"] == ["e_mail IsA message", "e_mail IsA message", "message Synonym letter"]
    (tmp_path / "mine.csv").write_text("IsA,dog,pet\nIsA,cat\n")
    with pytest.raises(InputError, match=r"In mine\.csv: Line 2"):
        perform(workspace, "kb import", source=others[0], join=[first], name="bad")


@pytest.mark.parametrize(("name", "relations"), [("umls", 36), ("wn18rr", 11), ("fb15k237", 178), ("antonyms", 1)])
def test_published_graphs(workspace, real_data, name, relations):
    """Three more of Freebase's relations occur only on loops."""
    text = (real_data / f"graphs/{name}.txt").read_text()
    item, rows = import_text(workspace, text), {tuple(line.split()) for line in text.lower().splitlines()}
    assert (len(item.facts.relations), item.facts.edges) == (relations, sum(row[0] != row[-1] for row in rows))


def test_a_published_lexicon(workspace, real_data):
    text = (real_data / "graphs/ppdb-lexicon.txt").read_text()
    with pytest.raises(InputError, match="--lexicon"):
        import_text(workspace, text)
    rows = [line.split() for line in text.lower().replace("/", "_").splitlines()]
    pairs = {(word, other) for word, *others in rows for other in others if word != other}
    assert import_text(workspace, text, lexicon=True).facts.edges == len(pairs)
