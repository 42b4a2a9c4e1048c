"""What the headings of a table of edges say about its columns."""

import re
from collections.abc import Sequence

from engine.core.errors import SettingError
from engine.files.cells import heading_key

START, RELATION, END, WEIGHT, SKIP = "start", "relation", "end", "weight", "skip"

# The surest first: `source` may also say where an edge came from, and `type` whether it is directed.
_ENDS = re.findall(
    r"(\w+):(\w+)",
    "start:end subject:object subj:obj sub:obj head:tail 1:2 a:b from:to src:dst src:tgt src:dest src:trg s:o h:t u:v "
    "x:y child:parent hyponym:hypernym cue:response source:target origin:destination word:synonym term:antonym "
    "lemma:related word:neighbor word:neighbour word:translation",
)
_NAMES = {
    START: [start for start, _ in _ENDS],
    END: [end for _, end in _ENDS],
    RELATION: [
        *("relation", "rel", "predicate", "pred", "relationship", "relationtype", "reltype", "edgetype", "edgelabel"),
        *("interaction", "metaedge", "property", "r", "p", "type", "label", "edge", "link", "kind"),
    ],
    WEIGHT: ["weight", "score", "strength", "confidence", "similarity", "count", "frequency", "freq", "value", "w"],
}
# What may stand beside a name, as in head_event, Node 1, word_a and :START_ID.
_PADDING = "node|vertex|entity|event|word|term|concept|lemma|item|phrase|name|label|text|uri|id|arg|edge"
_PADDED = re.compile(rf"(?:{_PADDING}|[ewc](?=[12]$))*(.+?)(?:{_PADDING})*")
_UNUSED = re.compile(
    r"|unnamed\d+|(edge)?id|key|index|source|dataset|notes?|comments?|lang(uage)?|year|date|time(stamp|set)?|type|label"
    # These grow as a tie gets weaker, so they are no weights.
    r"|dist(ance)?|cost|length|rank|[pq](val(ue)?)?"
)


def columns_for(role: str, header: Sequence[str]) -> list[int]:
    """The columns whose headings suit a role, likeliest first. A name beats an id, as in source_name and source_id."""
    ranks = {}
    for column, heading in enumerate(map(heading_key, header)):
        padded = _PADDED.fullmatch(heading)
        name = heading if heading in _NAMES[role] or not padded else padded[1]
        if name in _NAMES[role] and not heading.isdigit():
            ranks[column] = (_NAMES[role].index(name), heading.endswith("id"), name != heading)
    return sorted(ranks, key=ranks.__getitem__)


def end_columns(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the start and the end, if the header names both."""
    starts, ends = columns_for(START, header), columns_for(END, header)
    return (starts[0], ends[0]) if starts and ends else None


def is_unused(heading: str) -> bool:
    """Whether a column with this heading may be left out without asking."""
    return bool(_UNUSED.fullmatch(heading_key(heading)))


def roles_named(columns: Sequence[str]) -> list[str]:
    """The roles that a user's list of columns stands for. Headings such as head and tail will do."""
    roles = [
        next((role for role in _NAMES if columns_for(role, [name])), SKIP if heading_key(name) in ("", SKIP) else name)
        for name in columns
    ]
    counts = [roles.count(role) for role in (START, END, RELATION, WEIGHT)]
    if counts[:2] != [1, 1] or max(counts) > 1 or sum(counts) + roles.count(SKIP) < len(roles):
        rule = "It needs start and end, and may have relation, weight and any number of skip"
        raise SettingError.about("columns", f"cannot be {','.join(columns)}. {rule}, in the file's order.")
    return roles
