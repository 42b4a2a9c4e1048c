"""A model's files, from a folder or the Hugging Face hub."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm

from engine.core.errors import NotFoundError, UserError
from engine.core.progress import Progress
from engine.files.array_files import check_room

# Gives the first of the named files that the model has.
FileFinder = Callable[..., Path | None]

_PATIENCE_SECONDS = 8


def files_in(folder: Path) -> FileFinder:
    return lambda *names: next((folder / name for name in names if (folder / name).is_file()), None)


class HubFiles:
    """Finds files of one revision in the hub's cache, and downloads those that are not there."""

    # For messages: what the repository holds, and what to do without it.
    noun, other_way = "model", "import a file of your own with “vectors import FILE”"

    def __init__(self, model: str, progress: Progress, may_download: bool = True) -> None:
        self.model, _, revision = model.partition("@")
        self.revision = revision or "main"
        self.progress = progress
        self._ways = (self.cached, self._download) if may_download else (self.cached,)
        # The commit's folder in the cache, once a file has been found.
        self._snapshot: Path | None = None
        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)

    def __call__(self, *names: str) -> Path | None:
        with self.explaining():
            for find, name in product(self._ways, names):
                if path := find(name):
                    # The cache keeps a file under its commit, which the model's other files must share.
                    self._snapshot = path.parents[name.count("/")]
                    self.revision = self._snapshot.name
                    return path
        return None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns the client's errors into the user's."""
        try:
            yield
        except errors.GatedRepoError as error:
            message = f"{self.model} is gated. Accept its terms on the hub, then set HF_TOKEN."
            raise UserError(f"No access to the {self.noun}", message) from error
        except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            message = f"The hub has no {self.noun} “{self.model}” at “{self.revision}”. Write hf:ORG/MODEL"
            raise NotFoundError(f"No such {self.noun}", f"{message}, and set HF_TOKEN if it is private.") from error
        except errors.HfHubHTTPError as error:
            message = f"The hub answered {error.response.status_code} for {self.model}. Check the name, try later"
            raise UserError("Download failed", f"{message}, or {self.other_way}.") from error
        except Exception as error:
            # The client's transport, and so its errors, differ by release and by storage back end.
            if isinstance(error, MemoryError | UserError) or (isinstance(error, OSError) and error.errno):
                raise
            message = f"{self.model} could not be fetched from the Hugging Face hub ({error})."
            raise UserError("No network", f"{message} Try again when you are online, or {self.other_way}.") from error

    def optional(self, name: str) -> Path | None:
        """After another file has been found. The cache notes an absence as the hub's client does, for use offline."""
        assert self._snapshot
        absence = self._snapshot.parents[1] / ".no_exist" / self.revision / name
        if absence.is_file():
            return self.cached(name)
        if not (path := self(name)) and self._download in self._ways:
            with suppress(OSError):
                absence.parent.mkdir(parents=True, exist_ok=True)
                absence.touch()
        return path

    def cached(self, name: str) -> Path | None:
        found = try_to_load_from_cache(self.model, name, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def _download(self, name: str) -> Path | None:
        self.progress.stage("Asking the Hugging Face hub")
        try:
            # Asked first because, with no network, the download itself retries for half a minute.
            url = hf_hub_url(self.model, name, revision=self.revision)
            size = get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS).size
        except errors.EntryNotFoundError:
            return None
        except errors.HfHubHTTPError as error:
            if self._snapshot and error.response.status_code == 404:  # A mirror may not say what it lacks.
                return None
            raise
        cache = Path(constants.HF_HUB_CACHE).absolute()
        folder = next(each for each in (cache, *cache.parents) if each.exists())
        check_room(folder, size or 0, "Set HF_HOME to a folder on a larger disk.", "the disk of the hub's cache")
        self.progress.stage(f"Downloading {name}", size or 0)
        return Path(hf_hub_download(self.model, name, revision=self.revision, tqdm_class=_silent_bar(self.progress)))


def _silent_bar(progress: Progress) -> Any:
    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: Any = 1) -> None:
            self.n += n
            progress.done = max(progress.done, self.n)

    return Bar
