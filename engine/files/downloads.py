"""Downloads that resume, check their size and checksum, and appear only when whole."""

import re
from http import HTTPStatus
from pathlib import Path

import httpx2
from filelock import FileLock

from engine.core.errors import InputError, UserError
from engine.core.progress import Progress
from engine.files.official_downloads import DOWNLOADS, Download
from engine.files.source import file_sha256, is_web_page

_TIMEOUT = httpx2.Timeout(30, connect=10)


def fetch(source: str, folder: Path, progress: Progress) -> Path:
    """The file of a known download, fetched once into `folder`; any other source is a path."""
    if re.match(r"(https?|ftp)://", source):
        message = f"Download {source} yourself and give its path, or choose one of {', '.join(DOWNLOADS)}."
        raise InputError("Not a known download", message)
    download = DOWNLOADS.get(source.lower())
    if download is None:
        return Path(source).expanduser()
    target = folder / download.file_name
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        progress.stage(f"Waiting for another download of {target.name}")
        with FileLock(target.with_name(f"{target.name}.lock")):
            if not target.exists():
                _download(download, target, progress)
    return target


def _download(download: Download, target: Path, progress: Progress) -> None:
    sources = [download, download.fallback] if download.fallback else [download]
    # Each source has a part of its own, since their bytes may differ. The one that has come furthest goes on.
    transfers = [_Transfer(source, target, ".fallback" * place, progress) for place, source in enumerate(sources)]
    failures = []
    for transfer in sorted(transfers, key=lambda transfer: -transfer.received):
        try:
            transfer.run()
        except UserError as failure:
            failures.append(failure)
        else:
            for finished in transfers:
                finished.discard()
            return
    raise UserError(failures[0].title, " ".join(failure.message for failure in failures)) from failures[0]


class _Transfer:
    """One attempt to finish a download. What arrived stays in a `.part` file for the next attempt."""

    def __init__(self, download: Download, target: Path, tag: str, progress: Progress) -> None:
        self.download, self.target, self.progress = download, target, progress
        self.part = target.with_name(f"{target.name}{tag}.part")
        # The server's name for the version in the part, so that two versions are never joined.
        self.version = target.with_name(f"{target.name}{tag}.version")

    @property
    def received(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def run(self) -> None:
        self.progress.stage(f"Downloading {self.target.name}", self.download.size or 0)
        try:
            if not self._request():
                self.discard()
                self._request()
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise self._failure("No network", f"could not be reached ({error})") from error
        except httpx2.HTTPError as error:
            raise self._cut_off() from error
        self._verify()
        self.part.replace(self.target)

    def _verify(self) -> None:
        if not (expected := self.download.sha256):
            return
        self.progress.stage(f"Checking {self.target.name}")
        if (found := file_sha256(self.part)) != expected:
            self.discard()
            raise self._failure("Wrong checksum", f"should have the SHA-256 {expected} but has {found}")

    def _request(self) -> bool:
        """Fetch what is missing. False means that the server cannot go on from where the part ends."""
        start = self.received
        headers = {"Accept-Encoding": "identity"}
        if start:
            headers["Range"] = f"bytes={start}-"
            if self.version.exists() and (version := self.version.read_text("utf-8")):
                headers["If-Range"] = version
        with httpx2.stream("GET", self.download.url, headers=headers, timeout=_TIMEOUT, follow_redirects=True) as reply:
            resumes = reply.status_code == HTTPStatus.PARTIAL_CONTENT
            misplaced = resumes and not reply.headers.get("Content-Range", "").startswith(f"bytes {start}-")
            if start and (misplaced or reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
                return False
            if misplaced or not reply.is_success:
                raise self._failure("Download failed", f"answered {reply.status_code} {reply.reason_phrase}")
            self._receive(reply, start if resumes else 0)
        return True

    def _receive(self, reply: httpx2.Response, start: int) -> None:
        if "html" in reply.headers.get("Content-Type", ""):
            raise self._web_page()
        length = reply.headers.get("Content-Length")
        offered = start + int(length) if length else None
        size = self.download.size or offered
        if offered not in (None, size):
            raise self._wrong_size(f"{offered:,}")
        self.progress.stage(self.progress.name, size or 0)
        self.progress.advance(start)
        with self.part.open("ab" if start else "wb") as file:
            self.version.write_text(reply.headers.get("ETag") or reply.headers.get("Last-Modified", ""), "utf-8")
            for chunk in reply.iter_raw():
                if not file.tell() and is_web_page(chunk):
                    raise self._web_page()
                if size and file.tell() + len(chunk) > size:
                    raise self._wrong_size("more")
                self.progress.advance(file.write(chunk))
        if size and self.received < size:
            raise self._cut_off()

    def discard(self) -> None:
        self.part.unlink(missing_ok=True)
        self.version.unlink(missing_ok=True)

    def _cut_off(self) -> UserError:
        message = f"{self.download.url} stopped after {self.received:,} bytes. Try again: it goes on from there."
        return UserError("Download cut off", message)

    def _web_page(self) -> UserError:
        return self._failure("Web page, not data", "sent a web page, such as an error or a login form")

    def _wrong_size(self, found: str) -> UserError:
        return self._failure("Wrong size", f"should have {self.download.size:,} bytes but has {found}")

    def _failure(self, title: str, cause: str) -> UserError:
        return UserError(title, f"{self.download.url} {cause}. Try again later, or give the path of your own copy.")
