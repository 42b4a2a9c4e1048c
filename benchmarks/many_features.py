"""Write a stand-in for delphi's cache: 32,768 features on a million of GPT-2's tokens, 32 active on each.

python -m benchmarks.many_features FOLDER TEXT [TEXT …]

The tokens are real, and repeat if the texts are short. Each feature fires on the tokens that lie near a random one in
the model's table, now and then just after them, and weakly at random.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.models.model_files import model_finder
from engine.vectors.token_table import TokenTable

FEATURES, TEXTS, LENGTH = 32_768, 7_813, 128
OWN, AFTER, STRAY = 20, 4, 8


def main(folder, *texts):
    table, random = TokenTable(model_finder("hf:openai-community/gpt2", Progress())), np.random.default_rng(0)
    lines = [line for text in texts for line in Path(text).read_text().splitlines()]
    ids = np.resize([token for line in lines for token in table.tokenizer.encode(f" {line}").ids], TEXTS * LENGTH)
    tokens, places = np.unique(ids, return_inverse=True)
    rows = table.rows(tokens)
    rows = unit_rows(rows - rows.mean(axis=0))
    # Common tokens have more features, as in a real autoencoder.
    chances = np.bincount(places) ** 0.5
    atoms = rows[random.choice(len(rows), FEATURES, p=chances / chances.sum())]
    nearest, cosines = np.empty((len(rows), OWN), int), np.empty((len(rows), OWN))
    for block in blocks(len(rows), 1_024):
        products = rows[block] @ atoms.T
        nearest[block] = np.argpartition(-products, OWN)[:, :OWN]
        cosines[block] = np.take_along_axis(products, nearest[block], axis=1)
    earlier = np.roll(places, 1)
    features = np.c_[nearest[places], nearest[earlier, :AFTER], random.integers(FEATURES, size=(len(ids), STRAY))]
    values = np.c_[cosines[places], cosines[earlier, :AFTER] / 2, np.full((len(ids), STRAY), 0.1)].ravel()
    keys, kept = np.unique(np.arange(len(ids))[:, None] * FEATURES + features, return_index=True)
    locations = np.c_[*np.divmod(keys // FEATURES, LENGTH), keys % FEATURES].astype(np.uint16)
    activations = (values[kept] ** 2 * random.lognormal(0, 0.4, len(kept))).astype(np.float16)
    (folder := Path(folder)).mkdir(parents=True)
    cache = {"locations": locations, "activations": activations, "tokens": ids.reshape(TEXTS, LENGTH)}
    save_file(cache, folder / f"0_{FEATURES - 1}.safetensors")
    print(f"{len(lines):,} lines, {len(tokens):,} different tokens")


if __name__ == "__main__":
    main(*sys.argv[1:])
