"""Time `examples import` on a stand-in for a Neuronpedia dump or for delphi's cache, cut from a text.

    python -m benchmarks.examples WORKSPACE KB TEXT neuronpedia --features 24576 --examples 45 --tokens 128
    python -m benchmarks.examples WORKSPACE KB TEXT delphi --features 32768 --examples 39063 --tokens 256

For delphi, `--examples` counts the texts, and 32 features are active at each token.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import orjson
from isal import igzip
from safetensors.numpy import save_file

from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.models.model_files import model_finder
from engine.vectors.token_table import TokenTable

MODEL, SPLITS, ACTIVE = "hf:openai-community/gpt2", 5, 32
# In a process of its own, so that its peak of memory is not that of making the stand-in.
IMPORT = """
import sys, time
from pathlib import Path
from engine.core.progress import Progress
from engine.operations.registry import OPERATIONS
from engine.store.workspace import Workspace

class Timed(Progress):
    def stage(self, name, total=0):
        if name[:13] != self.name[:13]:
            peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
            print(f"{time.process_time():6.1f} CPU s {peak / 2**20:4.1f} GB  {name}", flush=True)
        super().stage(name, total)

operation, values = OPERATIONS["examples import"], dict(zip(("source", "model", "kb", "name"), sys.argv[2:]))
[table] = operation.run(Workspace(Path(sys.argv[1])), operation.settings.from_values(values), progress := Timed())
progress.stage("Done")
print(*table.notes, sep="\\n")
"""


def write_dump(folder, ids, tokenizer, features, examples, length):
    random, words = np.random.default_rng(0), [tokenizer.decode([each]) for each in ids.tolist()]
    (folder / "activations").mkdir()
    for number, block in enumerate(blocks(features, 1_024)):
        with igzip.open(folder / "activations" / f"batch-{number}.jsonl.gz", "wb", compresslevel=1) as file:
            for feature in np.repeat(range(block.start, block.stop), examples).tolist():
                start, values = random.integers(len(ids) - length), np.zeros(length)
                values[random.integers(length, size=3)] = random.random(3).round(3)
                record = {
                    "modelId": "gpt2-small",
                    "layer": "6-res-jb",
                    "index": str(feature),
                    "values": values.tolist(),
                }
                file.write(orjson.dumps(record | {"tokens": words[start : start + length]}) + b"\n")


def write_cache(folder, ids, features, texts, length):
    random, width = np.random.default_rng(0), features // SPLITS
    tokens = ids[random.integers(len(ids) - length, size=(texts, 1)) + np.arange(length)]
    for start in range(0, SPLITS * width, width):
        rows = np.sort(random.integers(tokens.size, size=tokens.size * ACTIVE // SPLITS, dtype=np.uint32))
        own = (tokens.ravel()[rows] * 31 + random.integers(64, size=len(rows))) % width
        locations = np.column_stack([each.astype(np.uint16) for each in (rows // length, rows % length, own)])
        tensors = {"locations": locations, "activations": random.random(len(rows), np.float32).astype(np.float16)}
        save_file(tensors | {"tokens": tokens}, folder / f"{start}_{start + width - 1}.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "kb", "text"):
        parser.add_argument(name)
    parser.add_argument("tool", choices=("neuronpedia", "delphi"))
    for name in ("--features", "--examples", "--tokens"):
        parser.add_argument(name, type=int, required=True)
    given = parser.parse_args()
    tokenizer = TokenTable(model_finder(MODEL, Progress())).tokenizer
    ids = np.array(tokenizer.encode(Path(given.text).read_text("utf-8")).ids)
    sizes = given.features, given.examples, given.tokens
    with tempfile.TemporaryDirectory() as folder:
        if given.tool == "delphi":
            write_cache(Path(folder), ids, *sizes)
        else:
            write_dump(Path(folder), ids, tokenizer, *sizes)
        name = f"{given.tool}-{given.features}"
        subprocess.run([sys.executable, "-c", IMPORT, given.workspace, folder, MODEL, given.kb, name], check=True)


if __name__ == "__main__":
    main()
