"""How a spelling becomes a term, and a term a URI such as `/c/en/new_york`."""

import re
import unicodedata
from collections.abc import Mapping

import regex

_DOTLESS_I = frozenset({"tr", "az", "kk"})
_CEDILLAS, _COMMAS = str.maketrans("șț", "şţ"), str.maketrans("şţ", "șț")
_SERBIAN = [*"abvgdđežzijklmnoprstćufhcčš", "lj", "nj", "dž"]
_LATIN = str.maketrans(dict(zip("абвгдђежзијклмнопрстћуфхцчшљњџ", _SERBIAN, strict=True)))
_LETTER_CHANGES: dict[str, Mapping[int, int | str]] = {
    **dict.fromkeys(_DOTLESS_I, _CEDILLAS),
    "ro": _COMMAS,
    "sh": _LATIN,
    "sr": _LATIN,
}

_FLAGS = regex.V1 | regex.WORD  # Words end where Unicode's annex 29 says, so `u.s` and `won't` stay whole.
_UNSPACED = r"\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Thai}\p{Khmer}\p{Lao}\p{Myanmar}ー々〻"
_TOKEN = regex.compile(rf"[{_UNSPACED}]+|(?=[\w\p{{So}}])\X+?\b", _FLAGS)
_ELISION = regex.compile(r"(?<=(?<![\w'])\w\w?)'(?=[aeiouyháéíóúàèìòùâêîôûåïöœ])")
_ABJAD_MARKS = regex.compile(r"(?<=[\p{Arabic}\p{Hebrew}ـ])[\p{Mn}ـ]+")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}--\p{Greek}--\p{Cyrillic}--\p{Common}]", _FLAGS)
# Most words need nothing but lower case, which is ten times as quick.
_PLAIN = re.compile(r"[a-z0-9à-öø-ÿа-яё]++(?:[-_][a-z0-9à-öø-ÿа-яё]++)*+")
_ARTICLES = frozenset({"the", "a", "an"})
# Words with nothing but joining punctuation, unlike `c++`, `#nlp`, `-ing`, `a-bomb` and `vitamin a`.
_ORDINARY = regex.compile(r"(?!(?:an?|the|to)[-'’.])\w++(?:(?:[-'’.]|[.,]_)\w++)*+[.!?]?(?<![_-]a)")


def split_uri(uri: str) -> tuple[str, str]:
    """The language and bare term of `/c/en/dog/n`, each empty if it is missing."""
    parts = [*uri.split("/", 4), "", "", ""]
    return parts[2], parts[3]


def language_prefix(language: str) -> str:
    return f"/c/{language.lower()}/"


def short_form(uri: str, language: str) -> str:
    """A term as a user of `language` would type it: bare in that language, else the URI."""
    return uri.removeprefix(language_prefix(language))


def language_and_text(word: str, language: str) -> tuple[str, str]:
    """A word that is written as a URI has its own language."""
    word = word.strip()
    if word.startswith("/c/"):
        language, word = split_uri(word)
    return language.lower(), word


def lowered(text: str, language: str) -> str:
    """Lower case, with underscores for spaces and slashes. It is how a table's words are stored, symbols and all."""
    if language in _DOTLESS_I:
        text = _composed(text).replace("I", "ı")
    return _joined(_composed(text).replace("İ", "i").lower())


def term_of(text: str, language: str) -> str:
    """The term that ConceptNet makes of a text, which is empty if the text is all punctuation.

    Case is folded, punctuation between words goes, and English loses its articles and a leading "to".
    """
    if language not in _LETTER_CHANGES and _PLAIN.fullmatch(lower := text.lower()):
        return _without_stop_words(lower.replace("-", "_").split("_"), language)
    text = _composed(text)
    if language in ("ja", "ko", "zh") or _OTHER_SCRIPT.search(text):
        text = _ABJAD_MARKS.sub("", unicodedata.normalize("NFKC", text))
    if language in _DOTLESS_I:
        text = text.replace("I", "ı").replace("İ", "i")
    text = _composed(text.casefold().translate(_LETTER_CHANGES.get(language, {})))
    text = _ELISION.sub(" ", text.replace("_", " "))
    return _without_stop_words([token.strip("'").casefold() for token in _TOKEN.findall(text)], language)


def _without_stop_words(tokens: list[str], language: str) -> str:
    kept = [token for token in tokens if token not in _ARTICLES] if language == "en" else tokens
    while language == "en" and kept and kept[0] == "to":
        del kept[0]
    return "_".join(kept or tokens)


def synonymous_term(text: str, language: str) -> str:
    """`term_of` where that loses nothing that tells two words apart, and otherwise the lowered text."""
    plain = lowered(text, language)
    if plain.isascii() and plain.isalnum():
        return plain
    return (_ORDINARY.fullmatch(plain) and term_of(plain, language)) or plain


def synonymous_uri(word: str, language: str) -> str:
    language, text = language_and_text(word, language)
    return f"/c/{language}/{synonymous_term(text, language)}"


def candidate_uris(word: str, language: str) -> list[str]:
    """The URIs that a graph may keep a word under, closest to its spelling first."""
    language, text = language_and_text(word, language)
    text = _composed(text)
    # Typeset apostrophes are not ConceptNet's.
    typed = term_of(text.replace("’", "'"), language) if "’" in text else ""
    terms = dict.fromkeys([lowered(text, language), term_of(text, language), typed])
    return [f"/c/{language}/{term}" for term in terms if term]


def has_one_form(word: str, language: str) -> bool:
    """Whether the word in lower case is its only candidate, and its own synonym."""
    return word.isalnum() and language not in _LETTER_CHANGES and bool(word.isascii() or _PLAIN.fullmatch(word.lower()))


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def _joined(text: str) -> str:
    return "_".join(text.replace("/", " ").replace("\0", " ").split())


def uri_of(word: str, language: str) -> str | None:
    """The URI that a table's word is stored under, or None for a blank one."""
    language, text = language_and_text(word, language)
    code, term = lowered(language, ""), lowered(text, language)
    return f"/c/{code}/{term}" if code and term else None
