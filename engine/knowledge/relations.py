"""ConceptNet's relations."""

import re
import unicodedata

SYMMETRIC = frozenset(
    {"RelatedTo", "Synonym", "Antonym", "DistinctFrom", "LocatedNear", "SimilarTo", "EtymologicallyRelatedTo"}
)

STANDARD = SYMMETRIC | {
    *("AtLocation", "CapableOf", "Causes", "CausesDesire", "CreatedBy", "DefinedAs", "DerivedFrom", "Desires"),
    *("Entails", "EtymologicallyDerivedFrom", "ExternalURL", "FormOf", "HasA", "HasContext", "HasFirstSubevent"),
    *("HasLastSubevent", "HasPrerequisite", "HasProperty", "HasSubevent", "InstanceOf", "IsA", "MadeOf", "MannerOf"),
    *("MotivatedByGoal", "NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor", "ObstructedBy", "PartOf"),
    *("ReceivesAction", "SymbolOf", "UsedFor"),
}

_BY_LETTERS = {name.lower(): name for name in STANDARD}


def is_denial(relation: str) -> bool:
    """Whether an edge says that its ends do not go together."""
    return relation in ("Antonym", "DistinctFrom", "ObstructedBy") or bool(re.match("Not[A-Z]|(?i:not[_ ])", relation))


def relation_of(text: str) -> str:
    """The bare name of a relation. `/r/IsA`, `is_a` and `is a` are all IsA; a user's own stays as it is."""
    name = unicodedata.normalize("NFKC", text).removeprefix("/r/").strip("/")
    return _BY_LETTERS.get("".join(filter(str.isalnum, name.lower())), name)
