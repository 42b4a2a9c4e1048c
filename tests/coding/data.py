"""Small seeded problems, and plain measures of a solution."""

import json
from types import SimpleNamespace

import numpy as np
from safetensors.numpy import save_file

from engine.coding.dictionary_file import load_dictionary
from engine.coding.fitting import TrainingRows, make_coder
from engine.coding.recipe import Recipe
from engine.coding.settings import CodingSettings
from engine.core.progress import Progress
from engine.rows.defaults import BuildDefaults


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def gaussian(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)


def planted(words=1500, dimensions=24, bases=32, nonzeros=3):
    """Words that are noisy positive mixtures of a few known atoms, and those atoms."""
    random = np.random.default_rng(1)
    atoms = unit(random.normal(size=(bases, dimensions)))
    codes = np.zeros((words, bases))
    for code in codes:
        code[random.choice(bases, nonzeros, replace=False)] = random.uniform(1, 3, nonzeros)
    return (codes @ atoms + random.normal(0, 0.02, (words, dimensions))).astype(np.float32), atoms


def code(matrix, rows=None, progress=None, **settings):
    every, progress = TrainingRows.all_of(matrix), progress or Progress()
    loaded = load_dictionary(settings["dictionary"], matrix.shape[1], progress) if "dictionary" in settings else None
    chosen = every if rows is None else every._replace(training=rows)
    recipe = Recipe.of(CodingSettings(**settings), BuildDefaults(), (len(chosen.training), matrix.shape[1]), loaded)
    fitted = make_coder(chosen, recipe, progress, loaded)
    return SimpleNamespace(**vars(fitted), **vars(fitted.coder), codes=fitted.coder.encode(matrix))


def save_autoencoder(folder, atoms, offset, **config):
    """A ReLU autoencoder whose encoder is its decoder, laid out as SAELens does."""
    folder.mkdir(exist_ok=True)
    tensors = {"W_enc": atoms.T, "W_dec": atoms, "b_enc": np.zeros(len(atoms)), "b_dec": offset}
    arrays = {name: np.ascontiguousarray(each, np.float32) for name, each in tensors.items()}
    save_file(arrays, folder / "sae_weights.safetensors")
    shape = {"d_in": atoms.shape[1], "d_sae": len(atoms), "hook_name": "blocks.1.hook_resid_pre"}
    (folder / "cfg.json").write_text(json.dumps(shape | config))
    return folder


def objectives(words, codes, dictionary, penalty):
    codes = np.asarray(codes, float)
    return 0.5 * ((words - codes @ dictionary) ** 2).sum(axis=1) + penalty * codes.sum(axis=1)


def violations(words, codes, dictionary, penalty):
    """How far each word is from the optimality conditions."""
    codes = np.asarray(codes, float)
    slopes = (words - codes @ dictionary) @ dictionary.T - penalty
    return np.where(codes > 0, np.abs(slopes), slopes).max(axis=1)


def same_codes(first, second):
    return first.shape == second.shape and (first != second).nnz == 0


WORDS = gaussian(40, 30, seed=1)
RANDOM = unit(gaussian(100, 30))
DICTIONARIES = {
    "overcomplete": RANDOM,
    "undercomplete": RANDOM[:7],
    "one atom": RANDOM[:1],
    "strongly correlated": unit(RANDOM + 10 * unit(WORDS.sum(axis=0, keepdims=True))),
    "duplicates": np.tile(RANDOM[:20], (5, 1)),
    "one atom a hundred times": np.tile(RANDOM[:1], (100, 1)),
    "near duplicates": unit(np.tile(RANDOM[:50], (2, 1)) + 1e-3 * gaussian(100, 30, seed=2)),
    "opposites": np.vstack([RANDOM[:40], -RANDOM[:40]]),
    "zero atoms": RANDOM * (np.arange(100) % 3 > 0)[:, None],
    "low rank": unit(gaussian(100, 3) @ gaussian(3, 30, seed=3)),
    "uneven lengths": RANDOM * np.logspace(-3, 0, 100, dtype=np.float32)[:, None],
}
