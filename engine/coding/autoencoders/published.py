"""An autoencoder of SAELens's catalogue, as SAELens itself reads it."""

import logging
import posixpath
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from unittest.mock import patch

import numpy as np
from huggingface_hub.errors import EntryNotFoundError

from engine.coding.autoencoders.assembly import assemble
from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.autoencoders.catalogue import FOREIGN_LOADERS, Listed
from engine.coding.autoencoders.formats import Description, describe_saelens, model_named, unsupported
from engine.coding.autoencoders.repository import Repository
from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.memory import is_out_of_memory
from engine.core.progress import Progress
from engine.files.tensor_files import read_tensors

# Our codes must be SAELens's on rows of these sizes. The decoder's bias shows how large a layer's states are.
_TRIAL_SCALES = np.logspace(-0.5, 2.5, 32, dtype=np.float32)
# Of the largest value. Rounding may tip the odd feature over its threshold, so a few may differ by more.
_TOLERANCE, _TIPPED_SHARE = 1e-3, 0.005


class Published:
    """`describe` fetches small files only, and `load` the weights."""

    def __init__(self, listed: Listed, progress: Progress) -> None:
        if kind := FOREIGN_LOADERS.get(listed.release.loader):
            raise unsupported(kind)
        self._listed, self._progress = listed, progress
        self._repository = Repository(f"{listed.release.repository}@{listed.revision}", progress)
        self._fetched: list[Path] = []

    @property
    def weights_file(self) -> Path:
        return max(self._fetched, key=lambda path: (path.suffix not in (".json", ".yaml"), path.stat().st_size))

    def describe(self) -> Description:
        release = self._listed.release
        with self._library() as loaders:
            config = loaders.load_sae_config_from_huggingface(release.name, self._listed.id)
            found = describe_saelens(config)
        # A loader may drop the model's organisation, or name the model that a distilled one started from.
        model = model_named(release.model) if "/" in release.model or not found.model else found.model
        # Its atoms are sums over all later layers, and lie at no one place.
        is_across_layers = "clt" in release.loader
        return replace(found, model=model, output_hook=None if is_across_layers else found.output_hook)

    def load(self) -> tuple[Autoencoder, list[str]]:
        """Our own coder, which is refused unless it gives SAELens's codes and output, and notes."""
        with self._library():
            import torch
            from sae_lens import SAE

            theirs: Any = SAE.from_pretrained(self._listed.release.name, self._listed.id)
            self._progress.stage("Reading the autoencoder")
            theirs.turn_off_forward_pass_hook_z_reshaping()
            rows = np.random.default_rng(0).standard_normal((len(_TRIAL_SCALES), theirs.cfg.d_in), np.float32)
            rows *= _TRIAL_SCALES[:, None] * max(1, float(theirs.b_dec.detach().std()))
            with torch.no_grad():
                codes, output = theirs.encode(torch.tensor(rows)).numpy(), theirs(torch.tensor(rows)).numpy()
            config, tensors = theirs.cfg.to_dict(), {name: each.numpy() for name, each in theirs.state_dict().items()}
            del theirs  # So that each matrix leaves memory once it has been turned.
        coder = assemble(tensors, description := describe_saelens(config))
        if not _agrees(coder, rows, codes, output):
            raise unsupported(f"a form of {description.kind} whose codes are not those of that kind")
        notes = [f"SAELens read it as {self._listed}."]
        if description.normalisation == "expected_average_only_in":
            notes.append("It was trained on scaled rows, but SAELens lists no factor for it, and none is applied.")
        return coder, notes

    @contextmanager
    def _library(self) -> Iterator[Any]:
        """SAELens's loaders, fetching through our own client: with progress, at one commit, and offline if cached."""
        self._progress.stage("Loading SAELens")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # It warns of the very settings that are heeded here.
            from sae_lens.loading import pretrained_sae_loaders as loaders

            logging.getLogger("sae_lens").setLevel(logging.ERROR)
            ours: dict[str, Any] = {"hf_hub_download": self._fetch, "get_safetensors_tensor_shapes": self._shapes}
            try:
                with patch.multiple(loaders, **ours):
                    yield loaders
            except EntryNotFoundError as error:
                message = f"{self._repository.model} has no {error}, which SAELens needs for {self._listed}."
                raise NotFoundError("No autoencoder there", message) from error
            except UnpicklingError as error:
                message = f"{self._listed} holds more than tensors, and opening it could run any code."
                raise InputError("Unsafe file", message) from error
            except Exception as error:  # Each loader fails in ways of its own.
                if isinstance(error, UserError) or is_out_of_memory(error) or getattr(error, "errno", None):
                    raise
                message = f"SAELens cannot read {self._listed} ({type(error).__name__}: {error})."
                raise InputError("Unreadable autoencoder", message) from error

    def _fetch(self, repo_id: str, filename: str, subfolder: str = "", **_: Any) -> str:
        name = posixpath.join(subfolder, filename)
        if not (path := self._repository.optional(name) if self._fetched else self._repository(name)):
            raise EntryNotFoundError(name)
        self._fetched.append(path)
        return str(path)

    def _shapes(self, repo_id: str, filename: str) -> dict[str, list[int]]:
        if path := self._repository.cached(filename):
            return {name: list(each.shape) for name, each in read_tensors(path).tensors.items()}
        return self._repository.shapes(filename)


def _agrees(coder: Autoencoder, rows: Floats, codes: Floats, output: Floats) -> bool:
    ours = coder.encode(rows).toarray()
    differs = np.abs(ours - codes) > _TOLERANCE * np.abs(codes).max(axis=1, keepdims=True)
    errors = row_lengths(coder.reconstruct(rows) - output) / row_lengths(output).clip(min=1e-30)
    return bool(differs.sum() <= _TIPPED_SHARE * np.count_nonzero(codes) and np.median(errors) < _TOLERANCE)
