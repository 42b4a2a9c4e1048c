"""Which format a file of vectors has, judged by its content alone."""

import re

from engine.core.errors import InputError
from engine.files.cells import is_number
from engine.files.json_values import is_json
from engine.files.signatures import ARROW, FASTTEXT, NUMPY, PARQUET, PICKLE, SAFETENSORS, signed_format
from engine.files.source import Source

# The number of words and of dimensions, with which word2vec's files begin.
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")

_READ = {NUMPY: "NumPy", PARQUET: "Parquet", ARROW: "Arrow", FASTTEXT: "fastText model", PICKLE: "gensim"}
_MISTAKES = {
    rb"/a/\[|/r/\w+[\t,]": "holds ConceptNet's assertions. Import it with “kb import”.",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Save it as UTF-8.",
    rb".*\x00": "is binary, in none of the formats that are read. Use a text version of these vectors.",
    rb"[^\r\n]*\r[^\r\n]": "has old Mac line ends. Save it with Unix or Windows ones.",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SAMPLE_BYTES = 4096


def recognise(source: Source) -> str:
    start = source.stream.peek()
    if (found := signed_format(start)) in _READ:
        return _READ[found]
    if header := HEADER.match(start):
        return "word2vec text" if _is_text(start[header.end() :], int(header[2])) else "word2vec binary"
    if found:
        advice = "Save vectors as text, .npy or Parquet."
        advice = "Give its model's folder, or “contexts” for activations." if found == SAFETENSORS else advice
        raise InputError("Cannot read this format", f"{source.name} is {found}. {advice}")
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
