"""The concept that stands before a rule, where one fairly names its words."""

from collections.abc import Sequence

from engine.labels.lexicon import STEM
from engine.labels.rules.meanings import Meanings, Sources
from engine.labels.rules.offered import can_name
from engine.labels.rules.parsing import named_item
from engine.labels.rules.places import Piece
from engine.labels.rules.rule import Item, Rule
from engine.labels.wording import plain_name

# A name is true of at least half of so many leading words, and of no fewer different ones than this.
LEADING, FEWEST = 6, 2


def concept_beside(rule: Rule, concepts: Sequence[str], meanings: Meanings) -> str:
    """For a rule of phrases: the first of these concepts, unless it makes no name or the rule says it already."""
    concept = plain_name(concepts[0]) if concepts and can_name(concepts[0]) else ""
    said = {meanings.lemma(word.text)[:STEM] for item in rule.items for word in meanings.parts(item)}
    return concept * said.isdisjoint(meanings.lemma(word)[:STEM] for word in concept.split())


def fair_names(rules: Sequence[Rule], concepts: Sequence[Sequence[str]], sources: Sources) -> list[str]:
    """For each rule, the first of its base's concepts that names its words, unless the rule says it already, or ""."""
    leading = [[item for clause in rule.clauses for item in clause.targets][:LEADING] for rule in rules]
    words = {word: number for number, word in enumerate({item.text for items in leading for item in items})}
    meanings = Meanings(list(map(Piece, words)), sources)
    meant = {concept: named_item(plain_name(concept)) for each in concepts for concept in each}
    rows = {concept: row for row, concept in enumerate(meant)}
    members = meanings.literal(list(meant.values())).tolil().rows

    def name(rule: Rule, items: list[Item], own: Sequence[str]) -> str:
        said = {meanings.lemma(item.text) for item in rule.items}
        for concept in filter(can_name, own):
            if meanings.lemma(concept) in said or meant[concept] in rule.items:
                break
            # Graphs know numbers by obscure names, such as cardinal.
            spelled = (item.text for item in items if not item.text.isdecimal())
            named = [meanings.lemma(word) for word in spelled if words[word] in members[rows[concept]]]
            if len(set(named)) >= FEWEST and 2 * len(named) >= len(items):
                return plain_name(concept)
        return ""

    return list(map(name, rules, leading, concepts))
