"""A tiny model that needs no PyTorch, and examples of features that each fire on the words of one topic."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers.pre_tokenizers import ByteLevel

from tests.samples import TOPICS, perform

END = "<|endoftext|>"
VOCABULARY = [END, *sorted(ByteLevel.alphabet()), *(f"Ġ{word}" for word in (*TOPICS, "the", "cat", "saw")), "Ã©"]
FEATURES = {3: "boat", 7: "fruit", 40: "game"}
SAID = "[b]ships[/b] <i>and vessels"
_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def save_model(folder):
    folder.mkdir(exist_ok=True)
    vocabulary = {token: number for number, token in enumerate(VOCABULARY)}
    model = {"type": "BPE", "ignore_merges": True, "vocab": vocabulary, "merges": []}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [{"id": 0, "content": END, "special": True, **flags}]
    tokenizer = {"version": "1.0", "added_tokens": added, "pre_tokenizer": _BYTES, "decoder": _BYTES, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), "utf-8")
    table = np.random.default_rng(0).standard_normal((len(VOCABULARY), 32), np.float32)
    save_file({"wte.weight": table}, folder / "model.safetensors")
    return folder


def examples():
    """The feature fires on the digit of “boat0” to “boat9”, the more strongly the higher it is."""
    return [
        {"feature": feature, "tokens": [" the", " cat", " saw", f" {topic}", str(n)], "values": [0, 0, 0, 0, n + 1]}
        for feature, topic in FEATURES.items()
        for n in range(10)
    ]


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def import_examples(workspace, source, name="sae", **settings):
    model = save_model(workspace.folder.parent / "model")
    return perform(
        workspace, "examples import", source=str(source), model=str(model), kb="graph", name=name, **settings
    )


def fill(workspace):
    """With the run `sae`, whose feature 3 has an explanation."""
    records = examples()
    records[1]["explanation"] = SAID
    return import_examples(workspace, write_lines(workspace.folder.parent / "examples.jsonl", records))
