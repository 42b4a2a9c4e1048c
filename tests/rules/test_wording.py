import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.labels.rules.classes import CLASS_NAMES
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.places import POSITIONS
from engine.labels.rules.rule import EMPHASES, TIERS, Clause, Item, Rule

WORDS = [
    "cat",
    "Cat",
    "-ly",
    "un*",
    "after",
    "or",
    "etc",
    "also",
    ",",
    ";",
    '"',
    "”",
    "“",
    "'s",
    "1,000",
    "[/b]",
    "漢字",
]
ITEMS = st.sampled_from(
    [
        *(Item("word", each) for each in WORDS),
        *(Item("class", each) for each in CLASS_NAMES),
        *(Item("concept", each) for each in ("boat", "musical_instrument", "like")),
    ]
)
LISTS = st.lists(ITEMS, min_size=1, max_size=4).map(tuple)
PLACES = st.lists(st.sampled_from(POSITIONS).map(lambda text: Item("position", text)), min_size=1, max_size=2)
PARTS = st.tuples(st.sampled_from(["after", "soon after", "before", "near"]), LISTS)
CONDITIONS = st.tuples(st.lists(PARTS, max_size=2), PLACES).map(lambda each: (*each[0], ("position", tuple(each[1]))))
CONDITIONS |= st.lists(PARTS, min_size=1, max_size=2).map(tuple)
ADDING = st.builds(Clause, st.sampled_from(list(TIERS)), LISTS, CONDITIONS | st.just(()))
FURTHER = ADDING | st.builds(Clause, st.sampled_from([*TIERS, *EMPHASES]), st.just(()), CONDITIONS)


@given(ADDING, st.lists(FURTHER, max_size=3), st.booleans())
def test_a_rule_reads_back_from_its_text(first, others, is_loose):
    rule = Rule((first, *others))
    rule = Rule(rule.clauses, is_loose and any(item.kind == "word" for item in rule.items))
    assert parse_rule(str(rule)) == rule


@pytest.mark.parametrize(
    "typed",
    [
        "“cat, dog” etc.; weakly a first name, boat words; mostly after “the” or in quotes",
        "pet: “cat, dog” etc.; weakly a first name, boat words; mostly after “the” or in quotes",
        '"cat", "dog" etc; weakly first name, boat; mostly after "the" or in quotes',
        "  'cat' or 'dog' and the like;Weakly any First Name and a boat ;\nMOSTLY AFTER ‘the’ OR IN QUOTES.",
        '"cat,dog", etc.; weakly a first name, any boat; mostly after "the" or in quotes;',
    ],
)
def test_a_rule_may_be_typed_in_many_ways(typed):
    assert str(parse_rule(typed)) == "“cat, dog” etc.; weakly a first name, boat words; mostly after “the” or in quotes"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "names nothing"),
        ("anything", "names nothing"),
        ('mostly after "the"', "names nothing"),
        ('"cat', "no partner"),
        ('"cat" after', "must have a word"),
        ('"cat" in quotes "the"', "must have nothing"),
        ('"cat"; mostly "dog"', "followed by a condition"),
        ('"cat" after "the" before "sat"', "need “or”"),
        ('big "cat"', "no comma"),
        ('"cat", ' * 400, "longer than"),
    ],
)
def test_what_is_no_rule_is_refused_with_its_cause(typed, cause):
    with pytest.raises(InputError, match=cause):
        parse_rule(typed)
