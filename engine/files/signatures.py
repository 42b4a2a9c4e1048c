"""The formats that a file's first bytes give away. Each is named as a message would name it."""

import re

NUMPY, PARQUET, ARROW, FASTTEXT = "a NumPy array", "Parquet", "Arrow", "a fastText model"
OLD_PYTORCH, PICKLE, SAFETENSORS = "a PyTorch file", "a Python pickle", "a safetensors file"

# None may match a text, such as one about the gene FEA1.
_SIGNATURES = {
    NUMPY: rb"\x93NUMPY",
    PARQUET: rb"PAR1[\x00-\x08\x0e-\x1f]",
    ARROW: rb"ARROW1\x00|\xff{4}",
    FASTTEXT: rb"\xba\x16\x4f\x2f",
    SAFETENSORS: rb".{4}\x00{4}\{",
    OLD_PYTORCH: rb"\x80\x02\x8a\x0a",
    PICKLE: rb"\x80[\x02-\x05]",
    "an old Excel or Word file": rb"\xd0\xcf\x11\xe0",
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an SQLite database": rb"SQLite format 3\x00",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \S+ MAT-file",
    "a GGUF model": rb"GGUF.\x00",
    "a Feather file of version 1": rb"FEA1\x00",
    "one of R's own files": rb"RD[XA]\d\n[XA]\n|X\n\x00\x00",
    "a Stata or SPSS file": rb"<stata_dta>|\$FL[23]@",
    "a tar archive": rb".{257}ustar(  )?\x00",
}


def signed_format(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)
