"""Time extraction against a plain batched `transformers` loop in float32, and compare their rows.

    python -m benchmarks.extraction TEXT [--model hf:google-bert/bert-base-cased] [--layers 9-12] [--lines 512]

The lines are whole batches from all over the text, since the padding in a batch depends on where it is.
Both sides keep every word of the same lines and use the same threads. Loading the model is not timed.
"""

import argparse
import time

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from engine.core.arrays import Floats, unit_rows
from engine.core.progress import Progress
from engine.core.threads import blocks, thread_count
from engine.files.source import open_source
from engine.models.context import Context
from engine.models.extra import load_model
from engine.models.tap import HUB_PREFIX, Tap
from engine.vectors.passages import passages, whole_words
from engine.vectors.texts import text_lines


class PlainLoop:
    """Batches in the text's order, each padded to its longest line, through every layer."""

    def __init__(self, tap: Tap, batch: int) -> None:
        name, self.layers, self.batch = tap.model.removeprefix(HUB_PREFIX), tap.layers, batch
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.network = AutoModel.from_pretrained(name, dtype=torch.float32).eval()

    def rows(self, contexts: list[Context]) -> Floats:
        rows = []
        for first in range(0, len(contexts), self.batch):
            batch = contexts[first : first + self.batch]
            texts = [each.sentence for each in batch]
            inputs = self.tokenizer(texts, padding=True, return_offsets_mapping=True, return_tensors="pt")
            offsets = inputs.pop("offset_mapping").numpy()
            with torch.inference_mode():
                hidden = self.network(**inputs, output_hidden_states=True).hidden_states
            states = torch.stack([hidden[layer] for layer in self.layers]).mean(dim=0).numpy()
            for context, own, spans in zip(batch, states, offsets, strict=True):
                if context.pieces is not None:
                    rows += list(own[(spans[:, 1] > 0).argmax() :][context.pieces])
                    continue
                rows += [own[(spans[:, 0] < end) & (spans[:, 1] > start)].mean(axis=0) for start, end in context.spans]
        return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text")
    parser.add_argument("--model", default="hf:google-bert/bert-base-cased")
    parser.add_argument("--layers", default="9-12")
    parser.add_argument("--lines", type=int, default=512)
    parser.add_argument("--batch", type=int, default=32, help="of the plain loop")
    parser.add_argument("--pieces", action="store_true", help="a row for each piece, not each word")
    arguments = parser.parse_args()
    torch.set_num_threads(thread_count())
    with open_source(arguments.text, Progress()) as source:
        lines = list(passages(text_lines(source.stream)))
    runs = blocks(len(lines), arguments.batch)[:: max(1, len(lines) // arguments.lines)]
    tap = Tap.of(arguments.model, arguments.layers, start_token=False)
    model = load_model(tap, Progress())
    split = model.splitter.pieces if arguments.pieces else whole_words
    contexts = [split(line) for run in runs for line in lines[run]][: arguments.lines]
    is_half = model.speed_up([each.sentence for each in contexts[:16]])
    print(f"{len(contexts):,} lines, {thread_count()} threads, ours in {'bfloat16' if is_half else 'float32'}")
    seconds, rows = {}, {}
    for name, side in (("plain", PlainLoop(tap, arguments.batch)), ("ours", model)):
        side.rows(contexts[:2])
        started = np.array([time.perf_counter(), time.process_time()])
        rows[name] = side.rows(contexts)
        seconds[name] = wall, cpu = [time.perf_counter(), time.process_time()] - started
        print(f"{name:6} {wall:6.1f} s, {cpu:6.1f} CPU s, {1e3 * cpu / len(rows[name]):.3f} CPU ms a row", flush=True)
    cosines = (unit_rows(rows["plain"]) * unit_rows(rows["ours"])).sum(axis=1)
    wall, cpu = seconds["plain"] / seconds["ours"]
    print(f"{wall:.2f}× as fast, {cpu:.2f}× by CPU time; lowest cosine {cosines.min():.6f}")


if __name__ == "__main__":
    main()
