"""The ways in which a file can be packed."""

import bz2
import gzip
import io
import lzma
import zipfile

from engine.files.source import Source


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip in parts": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]),
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: zipped({"data/": "", "data/inner": data, "__MACOSX/._inner": "x", "README.txt": "x"}),
    "gzip in zip": lambda data: zipped({"inner.gz": gzip.compress(data)}),
}


def source_of(data):
    data = data if isinstance(data, bytes) else data.encode()
    return Source(None, "t.csv", io.BufferedReader(io.BytesIO(data), 1 << 20), None, is_packed=True)
