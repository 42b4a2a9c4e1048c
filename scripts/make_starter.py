"""Make the starter knowledge base from ConceptNet 4 and WordNet 3.0. The same inputs give the same bytes.

GRAPH is divisi2/data/graphs/conceptnet_en.graph.gz from the source archive of Divisi2 2.2.5.
WORDNET is the folder that Debian's wordnet-base installs, /usr/share/wordnet.
"""

import argparse
import gzip
import lzma
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations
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
    for part, name in PARTS_OF_SPEECH.items():
        lines = (folder / f"{name}.exc").read_text(encoding="utf-8").splitlines()
        irregular = {form: roots for form, *roots in map(str.split, lines)}
        for form, roots in irregular.items():
            yield from (("FormOf", bare(form), bare(root), 1.0) for root in roots if (root, part) in lemmas)
        for word in used - irregular.keys():
            # "news" is no plural, and "owner" is no comparative.
            if (word, part) in lemmas or (part == "a" and (word, "n") in lemmas) or word.endswith("ss"):
                continue
            roots = [word.removesuffix(end) + stem for end, stem in ENDINGS.get(part, ()) if word.endswith(end)]
            root = next((root for root in roots if len(root) > 2 and (root, part) in lemmas), None)
            if root:
                yield "FormOf", word, root, 1.0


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
    sources = (conceptnet_edges(arguments.graph), wordnet_edges(synsets), word_forms(arguments.wordnet, synsets))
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
