"""Which format a file of vectors has, judged by its content alone."""

import re
from typing import Literal

from engine.core.errors import InputError
from engine.files.cells import is_number
from engine.files.json_values import is_json
from engine.files.source import Source
from engine.files.table_reader import ARROW, check_format

Format = Literal[
    "GloVe text", "word2vec text", "word2vec binary", "fastText model", "gensim", "NumPy", "Parquet", "Arrow", "JSON"
]

# The number of words and of dimensions, with which word2vec's files begin.
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")

_MAGIC: dict[bytes, Format] = {
    rb"\x93NUMPY": "NumPy",
    rb"PAR1[\x00-\x1f]": "Parquet",
    ARROW.pattern: "Arrow",
    rb"\xba\x16\x4f\x2f": "fastText model",
    rb"\x80[\x02-\x05]": "gensim",
}
_MISTAKES = {
    rb"/a/\[|/r/\w+[\t,]": "holds ConceptNet's assertions. Import it with “kb import”.",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Save it as UTF-8.",
    rb'.{4}\x00{4}\{"': "is a safetensors file. Give the model's folder, which also has its tokenizer.json.",
    rb".*\x00": "is binary, in none of the formats that are read. Use a text version of these vectors.",
    rb"[^\r\n]*\r[^\r\n]": "has old Mac line ends. Save it with Unix or Windows ones.",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SAMPLE_BYTES = 4096


def recognise(source: Source) -> Format:
    start = source.stream.peek()
    for magic, found in _MAGIC.items():
        if re.match(magic, start):
            return found
    if header := HEADER.match(start):
        return "word2vec text" if _is_text(start[header.end() :], int(header[2])) else "word2vec binary"
    check_format(source)
    for pattern, complaint in _MISTAKES.items():
        if re.match(pattern, start[:_SAMPLE_BYTES], re.DOTALL):
            raise InputError("Not word vectors", f"{source.name} {complaint}")
    return "JSON" if is_json(start) else "GloVe text"


def _is_text(body: bytes, dimensions: int) -> bool:
    """A sound first row settles it. A faulty one still counts as text where nothing looks like raw floats."""
    values = body.lstrip().partition(b"\n")[0].decode(errors="replace").split()[1:][-dimensions:]
    if len(values) == dimensions and all(map(is_number, values)):
        return True
    sample = body[:_SAMPLE_BYTES]
    return not _CONTROL.search(sample) and sample.decode("utf-8", "replace").count("\ufffd") <= len(sample) // 100
