"""A user's file as a stream of unpacked bytes, whatever it was packed with."""

import bz2
import hashlib
import io
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip
from isal.igzip_lib import IsalError

from engine.core.errors import InputError, NotFoundError
from engine.core.progress import Progress

MAX_LINE_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 64 << 30
# Real data never shrinks this much, so a file that does is refused as soon as it passes the allowance.
MAX_PACKING_RATIO = 500
UNPACKED_ALLOWANCE = 256 << 20

_BUFFER_BYTES = 1 << 20
_MAX_LAYERS = 2  # Browsers sometimes compress a compressed download again.
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE: tuple[Any, ...] = (EOFError, OSError, zlib.error, IsalError, lzma.LZMAError, zipfile.BadZipFile)
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html[ >]|head>|\?xml )", re.IGNORECASE)
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^/]+$|(readme|licen[cs]e)[^/]*$)|/$", re.IGNORECASE)
_REFUSED = {
    rb"\Z": "is empty. Check that it was saved or downloaded in full.",
    rb"version https://git-lfs": "is a Git LFS pointer, not the data. Fetch the real file with “git lfs pull”.",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "is packed with zstd, 7-Zip or RAR. Unpack it first.",
}


@dataclass(frozen=True)
class Source:
    """An open file. `stream.peek()` shows its first megabyte."""

    path: Path
    name: str
    stream: "io.BufferedReader[Any]"
    member: str | None
    is_packed: bool

    def sha256(self) -> str:
        return file_sha256(self.path)

    @contextmanager
    def seekable(self, folder: Path | None = None) -> Iterator[IO[bytes]]:
        """The content as a file to map or seek in. Call it before reading `stream`.

        A packed file is copied to one that the system deletes after its last use. We could not do that ourselves:
        Windows refuses while any array, even one held by a traceback, still maps it.
        """
        with tempfile.TemporaryFile(dir=folder) if self.is_packed else self.path.open("rb") as file:
            if self.is_packed:
                shutil.copyfileobj(self.stream, file, _BUFFER_BYTES)
                file.seek(0)
            yield file

    def unpacked_in(self, folder: Path, name: str = "unpacked") -> Path:
        """The content as a plain file, for libraries that need a path. It must not stay mapped."""
        if not self.is_packed:
            return self.path
        copy = folder / name
        with copy.open("wb") as file:
            shutil.copyfileobj(self.stream, file, _BUFFER_BYTES)
        return copy


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unpacked_limit(packed_bytes: int) -> int:
    return min(max(UNPACKED_ALLOWANCE, MAX_PACKING_RATIO * packed_bytes), MAX_UNPACKED_BYTES)


def too_large(path: Path, limit: int) -> InputError:
    rule = f"The limit is {MAX_PACKING_RATIO} times the packed size, and {MAX_UNPACKED_BYTES >> 30} GB in all"
    return InputError(
        "File too large", f"{path} unpacks to over {limit >> 20:,} MB. {rule}. Unpack or split it yourself."
    )


def is_web_page(start: bytes) -> bool:
    return bool(_WEB_PAGE.match(start))


def archive_holding(path: Path) -> Path | None:
    """The zip that a path such as data.zip/set1.csv leads into."""
    return next((parent for parent in path.parents if os.path.isfile(parent) and zipfile.is_zipfile(parent)), None)  # noqa: PTH113


def zip_members(path: str | Path) -> list[str]:
    """The data files in a zip archive; none for any other file."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            return _data_files(archive)
    except (*_DAMAGE, ValueError, NotImplementedError):
        return []


@contextmanager
def open_source(
    path: str | Path, progress: Progress, member: str | None = None, is_xml: bool = False
) -> Iterator[Source]:
    """Open a plain, gzip, bzip2 or xz file or a member of a zip, as a stage that advances by bytes read from disk."""
    path = Path(path).expanduser()
    if not member and (archive := archive_holding(path)):
        path, member = archive, path.relative_to(archive).as_posix()
    with ExitStack() as stack:
        disk = stack.enter_context(_open_file(path))
        name, start, size = path.name, 0, path.stat().st_size
        layer: Any = disk
        if disk.peek().startswith(_ZIP):
            entry, layer = _open_member(stack, disk, path, member)
            member, name = entry.filename, PurePosixPath(entry.filename).name
            start, size = disk.tell(), entry.compress_size
        elif member:
            raise InputError("Not an archive", f"{path} is not a zip archive, so leave “member” empty.")
        progress.stage(f"Reading {name}", size)
        with _reporting_damage(path):
            for _ in range(_MAX_LAYERS):
                for magic, unpack in _COMPRESSIONS.items():
                    if re.match(magic, layer.peek(16)):
                        layer = stack.enter_context(unpack(layer))
                        name = re.sub(r"\.(gz|bz2|xz)$", "", name, flags=re.IGNORECASE)
                        break

        def report() -> None:
            progress.done = min(disk.tell() - start, size)

        stream = stack.enter_context(
            io.BufferedReader(_Guard(layer, path, unpacked_limit(size), report), _BUFFER_BYTES)
        )
        if not is_xml:
            _check_content(stream.peek(), path)
        yield Source(path, name, stream, member, layer is not disk)


class _Guard(io.RawIOBase):
    """Passes bytes on, while it reports progress and watches for damage and excess."""

    def __init__(self, inner: io.BufferedIOBase, path: Path, limit: int, report: Callable[[], None]) -> None:
        self._inner, self._path, self._limit, self._report = inner, path, limit, report
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._path):
            count = self._inner.readinto(buffer)
        self._count += count
        if self._count > self._limit:
            raise too_large(self._path, self._limit)
        self._report()
        return count


@contextmanager
def _reporting_damage(path: Path, *also: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *also) as error:
        fault = "is cut short" if isinstance(error, EOFError) else f"is damaged or cut short ({error})"
        advice = "Copy it again, or delete it and download it again."
        raise InputError("Damaged file", f"{path} {fault}. {advice}") from error


def _open_file(path: Path) -> io.BufferedReader:
    try:
        if not path.exists():
            raise NotFoundError("No such file", f"There is no file at {path}. Check the path.")
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or device"
            raise InputError("Not a file", f"{path} is {kind}. Give the path of a file.")
        return path.open("rb")
    except OSError as error:
        raise InputError("Cannot read the file", f"{path}: {error.strerror}.") from error


def _data_files(archive: zipfile.ZipFile) -> list[str]:
    names = [name for name in archive.namelist() if not _CLUTTER.search(name)]
    # What PyTorch saves is one thing, whose parts are nothing to choose from.
    return [name for name in names if is_pytorch_zip([name]) and f"{name[:-8]}data/0" in names] or names


def is_pytorch_zip(members: list[str]) -> bool:
    return any(member.endswith("/data.pkl") for member in members)


def _open_member(
    stack: ExitStack, disk: io.BufferedReader, path: Path, wanted: str | None
) -> tuple[zipfile.ZipInfo, Any]:
    with _reporting_damage(path, ValueError, NotImplementedError):
        archive = stack.enter_context(zipfile.ZipFile(disk))
    entry = archive.getinfo(_choose_member(archive, path, wanted))
    try:
        with _reporting_damage(path, ValueError):
            return entry, stack.enter_context(archive.open(entry))
    except RuntimeError as error:
        message = f"{path} is encrypted or packed in an unusual way. Unpack it first."
        raise InputError("Cannot open the archive", message) from error


def _choose_member(archive: zipfile.ZipFile, path: Path, wanted: str | None) -> str:
    if wanted is not None and wanted in archive.namelist():
        return wanted
    names = _data_files(archive)
    if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(names):
        raise InputError("Office file", f"{path} is a spreadsheet or document. Save it as CSV or plain text.")
    if is_pytorch_zip(names) and len(names) == 1:
        advice = "Activations need “contexts”. Save anything else as .npy, CSV or plain text."
        raise InputError("PyTorch file", f"{path} holds PyTorch's tensors. {advice}")
    if not names:
        raise InputError("Empty archive", f"{path} holds no data file. Check that it is the right archive.")
    matches = [name for name in names if wanted in (None, PurePosixPath(name).name)]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
    if matches:
        raise InputError("Choose a member", f"{path} holds {listed}. Name one as “member”, or as {path}/NAME.")
    raise NotFoundError("No such member", f"{path} does not hold “{wanted}”. It holds {listed}.")


def _check_content(start: bytes, path: Path) -> None:
    if is_web_page(start):
        advice = "A failed download often leaves one: download the file again."
        raise InputError("Web page, not data", f"{path} is an HTML or XML page. {advice}")
    for pattern, complaint in _REFUSED.items():
        if re.match(pattern, start):
            raise InputError("Cannot use the file", f"{path} {complaint}")
