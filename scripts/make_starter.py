"""Make the starter knowledge base from ConceptNet 4 and WordNet 3.0. The same inputs give the same bytes.

GRAPH is divisi2/data/graphs/conceptnet_en.graph.gz from the source archive of Divisi2 2.2.5.
WORDNET is the folder that Debian's wordnet-base installs, /usr/share/wordnet.
"""

import argparse
import gzip
import lzma
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, product
from pathlib import Path
from typing import NamedTuple

from engine.knowledge.relations import SYMMETRIC
from engine.knowledge.terms import lowered
from engine.operations.knowledge.importing import STARTER_FILE

# Relation, start, end and weight.
Edge = tuple[str, str, str, float]

ASSERTION = re.compile(r"(.*)\t(.*)\t\{'freq': (-?\d+), 'score': (\d+), 'rel': u'(\w+)'\}")
RENAMED = {"ConceptuallyRelatedTo": "RelatedTo", "InheritsFrom": "IsA"}
CLEAN_TERM = re.compile(r"\w[\w'.-]*")
# Whether each end of a relation is a thing (n), an action (v), or either.
ROLES = {
    negation + relation: roles
    for roles, relations in {
        "nn": ("AtLocation", "IsA", "PartOf", "HasA", "MadeOf", "LocatedNear", "SimilarSize", "SymbolOf", "DefinedAs"),
        "nv": ("CapableOf", "UsedFor", "ReceivesAction", "Desires", "HasProperty", "CreatedBy"),
        "vv": ("HasSubevent", "HasFirstSubevent", "HasLastSubevent", "HasPrerequisite", "MotivatedByGoal"),
        "?v": ("CausesDesire",),
    }.items()
    for relation in relations
    for negation in ("", "Not")
}
DROPPED_WORDS = {"a", "an", "the", "of"}
RARER = 6

WORDNET_WEIGHT = 2.0  # As in ConceptNet 5.
PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# WordNet's pointers, less those that only mirror another.
POINTERS = {
    **dict.fromkeys(("@", "@i"), "IsA"),
    **dict.fromkeys(("#m", "#p"), "PartOf"),
    **dict.fromkeys((";c", ";r", ";u"), "HasContext"),
    **dict.fromkeys(("+", "\\"), "DerivedFrom"),
    **dict.fromkeys(("=", "^"), "RelatedTo"),
    **dict.fromkeys(("&", "$"), "SimilarTo"),
    "%s": "MadeOf",
    "!": "Antonym",
    "*": "Entails",
    ">": "Causes",
    "<": "FormOf",
}
# Regular endings and what they replace, in the order in which they are tried: "hoped" is from "hope", not "hop".
ENDINGS = {
    "n": (("ies", "y"), ("s", ""), ("es", ""), ("men", "man")),
    "v": (("ies", "y"), ("s", ""), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    "a": (("est", "e"), ("est", ""), ("er", "e"), ("er", "")),
}


class Synset(NamedTuple):
    lemmas: list[str]
    # Symbol, the target's offset and part of speech, and in hexadecimal the lemmas joined, or 0000 for all.
    pointers: list[list[str]]
    gloss: str


Synsets = dict[tuple[str, str], Synset]


def conceptnet_edges(graph: Path) -> Iterator[Edge]:
    with gzip.open(graph, "rt", encoding="utf-8") as lines:
        for line in lines:
            start, end, frequency, score, relation = ASSERTION.fullmatch(line.rstrip("\n")).groups()
            relation = ("Not" if int(frequency) < 0 else "") + RENAMED.get(relation, relation)
            yield relation, bare(start), bare(end), round(math.sqrt(int(score)), 2)


class SurfaceForms:
    """Undoes ConceptNet 4's stemming, which left "build" for building and "live room" for living room.

    The graph keeps no original text, so a form comes back only where WordNet has it as a lemma.
    """

    def __init__(self, folder: Path, synsets: Synsets, edges: list[Edge]) -> None:
        self._lemmas = {(lemma, part) for (_, part), synset in synsets.items() for lemma in synset.lemmas}
        self._words = {lemma for lemma, _ in self._lemmas}
        self._irregular = {part: irregular_forms(folder, part) for part in "nv"}
        self._tagged = Counter[tuple[str, str]]()
        for key, _, count in map(str.split, (folder / "cntlist.rev").read_text(encoding="utf-8").splitlines()):
            lemma, _, sense = key.partition("%")
            self._tagged[lemma, "nvara"[int(sense[0]) - 1]] += int(count)
        self._nouns = defaultdict[str, list[str]](list)
        for noun in sorted(lemma for lemma, part in self._lemmas if part == "n"):
            words = [word for word in noun.split("_") if word not in DROPPED_WORDS]
            for stems in product(*({word, *self._stems(word)} for word in words)):
                if (stemmed := "_".join(stems)) != noun and (len(stems) > 1) == ("_" in noun):
                    self._nouns[stemmed].append(noun)
        self._uses = Counter(use for edge in edges for use in zip(edge[1:3], ROLES.get(edge[0], "??"), strict=True))

    def restore(self, edge: Edge) -> Edge:
        relation, start, end, weight = edge
        roles = ROLES.get(relation, "??")
        return relation, self._term(start, roles[0]), self._term(end, roles[1]), weight

    def _term(self, term: str, role: str) -> str:
        *before, last = term.split("_")
        if not before:
            return self._noun(term) if role == "n" or (role == "?" and self._is_thing(term)) else term
        if term in self._words:
            return term
        # "spend money" is an action, and "swim pool" a thing.
        if term in self._nouns and self._is_thing(term):
            return self._commonest(term)
        return "_".join([*before, self._noun(last)]) if self._is_thing(last) else term

    def _noun(self, word: str) -> str:
        """The inflected noun, if the stem is no noun or a much rarer one."""
        noun = self._commonest(word) if word in self._nouns else word
        count = self._tagged[noun, "n"]
        is_past = word in self._irregular["v"].get(noun, ()) and not noun.endswith("ing")
        if is_past or self._tagged[word, "a"] > count:
            return word
        if (word, "n") in self._lemmas:
            is_rarer = count > RARER * (self._tagged[word, "n"] + 1) and noun != f"{word}s"
            return noun if is_rarer and self._uses[word, "n"] > self._uses[word, "v"] else word
        return noun if self._is_thing(word) or (noun.endswith("ing") and count) else word

    def _is_thing(self, term: str) -> bool:
        return self._uses[term, "n"] > 2 * self._uses[term, "v"]

    def _commonest(self, stemmed: str) -> str:
        return max(self._nouns[stemmed], key=lambda noun: self._tagged[noun, "n"])

    def _stems(self, word: str) -> Iterator[str]:
        for part in "nv":
            yield from self._irregular[part].get(word) or regular_roots(word, part, self._lemmas)[:1]


def irregular_forms(folder: Path, part: str) -> dict[str, list[str]]:
    lines = (folder / f"{PARTS_OF_SPEECH[part]}.exc").read_text(encoding="utf-8").splitlines()
    return {form: roots for form, *roots in map(str.split, lines)}


def regular_roots(word: str, part: str, lemmas: set[tuple[str, str]]) -> list[str]:
    roots = [word.removesuffix(end) + stem for end, stem in ENDINGS.get(part, ()) if word.endswith(end)]
    return [root for root in roots if len(root) > 2 and (root, part) in lemmas and not word.endswith("ss")]


def read_synsets(folder: Path) -> Synsets:
    synsets = {}
    for part, name in PARTS_OF_SPEECH.items():
        for line in (folder / f"data.{name}").read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):  # The licence.
                continue
            head, _, gloss = line.partition(" | ")
            offset, _, _, count, *rest = head.split()
            split = 2 * int(count, 16)
            # An adjective may carry its position, as in "galore(ip)".
            lemmas = [bare(lemma.partition("(")[0]) for lemma in rest[:split:2]]
            pointers = [rest[at : at + 4] for at in range(split + 1, split + 1 + 4 * int(rest[split]), 4)]
            synsets[offset, part] = Synset(lemmas, pointers, gloss)
    return synsets


def wordnet_edges(synsets: Synsets) -> Iterator[Edge]:
    """Every lemma of a synset points at the first lemma of the target, which is its usual name."""
    for (_, part), synset in synsets.items():
        for first, second in combinations(synset.lemmas, 2):
            yield "Synonym", first, second, WORDNET_WEIGHT
        for symbol, offset, target_part, joined in synset.pointers:
            if symbol not in POINTERS:
                continue
            relation = "MannerOf" if (symbol, part) == ("@", "v") else POINTERS[symbol]
            own, other = int(joined[:2], 16), int(joined[2:], 16)
            end = synsets[offset, target_part.replace("s", "a")].lemmas[max(other - 1, 0)]
            for start in [synset.lemmas[own - 1]] if own else synset.lemmas:
                # "+" runs both ways, and the longer word is nearly always the derived one.
                if symbol != "+" or (len(start), start) > (len(end), end):
                    yield relation, start, end, WORDNET_WEIGHT


def word_forms(folder: Path, synsets: Synsets) -> Iterator[Edge]:
    """Irregular forms from the exception lists, and the regular ones that WordNet's own glosses use."""
    lemmas = {(lemma, part) for (_, part), synset in synsets.items() for lemma in synset.lemmas}
    used = {word for synset in synsets.values() for word in re.findall(r"[a-z]+", synset.gloss.lower())}
    for part in PARTS_OF_SPEECH:
        irregular = irregular_forms(folder, part)
        for form, roots in irregular.items():
            yield from (("FormOf", bare(form), bare(root), 1.0) for root in roots if (root, part) in lemmas)
        for word in used - irregular.keys():
            # "news" is no plural, and "owner" is no comparative.
            if (word, part) in lemmas or (part == "a" and (word, "n") in lemmas):
                continue
            yield from (("FormOf", word, root, 1.0) for root in regular_roots(word, part, lemmas)[:1])


def bare(word: str) -> str:
    return lowered(word, "en")


def merge(edges: Iterator[Edge]) -> dict[tuple[str, str, str], float]:
    """The highest weight of each edge between two clean terms."""
    weights: dict[tuple[str, str, str], float] = {}
    for relation, start, end, weight in edges:
        if start != end and CLEAN_TERM.fullmatch(start) and CLEAN_TERM.fullmatch(end):
            key = (relation, *sorted((start, end))) if relation in SYMMETRIC else (relation, start, end)
            weights[key] = max(weight, weights.get(key, 0))
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graph", type=Path, metavar="GRAPH")
    parser.add_argument("wordnet", type=Path, metavar="WORDNET")
    parser.add_argument("--output", type=Path, default=STARTER_FILE)
    arguments = parser.parse_args()

    synsets = read_synsets(arguments.wordnet)
    stemmed = list(conceptnet_edges(arguments.graph))
    restored = map(SurfaceForms(arguments.wordnet, synsets, stemmed).restore, stemmed)
    sources = (restored, wordnet_edges(synsets), word_forms(arguments.wordnet, synsets))
    weights = merge(chain(*sources))
    # A phrase that one contributor typed once can neither label a base nor lie between two words.
    uses = Counter(term for _, *ends in weights for term in ends)
    lemmas = {lemma for synset in synsets.values() for lemma in synset.lemmas}
    one_offs = {term for term, count in uses.items() if count == 1 and "_" in term and term not in lemmas}
    rows = sorted((start, relation, end) for relation, start, end in weights if one_offs.isdisjoint((start, end)))
    text = "".join(f"{relation}\t{start}\t{end}\t{weights[relation, start, end]:g}\n" for start, relation, end in rows)
    arguments.output.write_bytes(lzma.compress(text.encode()))
    print(f"{len(rows):,} edges, {arguments.output.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
