"""Tokens such as [SEP] and <|endoftext|>, which a text may hold, but which are not words."""

import re
from collections.abc import Iterable

USUAL_SPECIAL_TOKENS = re.compile(
    r"\[(?:CLS|SEP|PAD|MASK|UNK|BOS|EOS|/?INST)\]"
    r"|</?(?:s|pad|unk|mask|bos|eos|cls|sep|extra_id_\d+|(?:start|end)_of_turn)>"
    r"|<[|｜][^\s|｜<>]+[|｜]>"
)


def special_tokens(own: Iterable[str]) -> re.Pattern[str]:
    """A model's own, and the usual ones, which its text may have from elsewhere."""
    spelled = sorted((token for token in own if re.search(r"\w", token)), key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, spelled), USUAL_SPECIAL_TOKENS.pattern]))


def blanked(text: str, special: re.Pattern[str] = USUAL_SPECIAL_TOKENS) -> str:
    """With spaces in place of the special tokens, so that everything else keeps its place."""
    return special.sub(lambda token: " " * len(token[0]), text)
