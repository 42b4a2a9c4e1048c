"""Tiny models with random weights, saved as the hub's are, and `transformers` called plainly on them."""

import json
import os
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save, save_file

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers  # noqa: E402

SENTENCES = [
    "They fished from the bank of the river.",
    "The bank approved the loan, unsurprisingly!",
    "Hi",
    "A naïve café’s well-known 漢字 owner sold 3 boats 🙂 to the Bank.",
]
DEPTH, WIDTH, POSITIONS = 3, 16, 80
LANGUAGE_MODELS = {
    "gpt2": {},
    "llama": {"num_key_value_heads": 1},
    "gpt_neox": {"vocab_size": 320},  # Its output layer is padded, as Pythia's is.
    "gemma2": {"num_key_value_heads": 1, "head_dim": 8, "final_logit_softcapping": 2.0, "pad_token_id": 1},
    "bloom": {},
    "mamba": {"state_size": 4},
    # With a tower for images, which has as many blocks.
    "gemma3": {"num_key_value_heads": 1, "head_dim": 8, "pad_token_id": 1},
    # Those below are for benchmarks/architectures.py.
    **{kind: {"num_key_value_heads": 1, "head_dim": 8} for kind in ("gemma", "gemma3_text", "mistral", "qwen3")},
    **{kind: {"num_key_value_heads": 2} for kind in ("qwen2", "olmo", "olmo2", "phi", "mixtral", "stablelm", "cohere")},
    "phi3": {"num_key_value_heads": 2, "pad_token_id": 1},
    "granite": {"num_key_value_heads": 2, "residual_multiplier": 0.5, "embedding_multiplier": 3.0},
    "gpt_oss": {"num_key_value_heads": 1, "head_dim": 8, "num_local_experts": 4},
    "qwen3_moe": {"num_key_value_heads": 1, "num_experts": 8, "moe_intermediate_size": 8},
    "gpt_neo": {"num_layers": DEPTH, "attention_types": [[["global"], DEPTH]]},
    "gptj": {"rotary_dim": 4},
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": WIDTH},
    "falcon": {},
    "mpt": {},
    "mamba2": {"state_size": 4, "num_heads": 4, "head_dim": 8, "n_groups": 1, "chunk_size": 8},
    "rwkv": {},
}


def _word_piece(text):
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    # Training breaks ties at random, so the vocabulary is spelled out: short words whole, the rest by letter.
    words = {word for line in text for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(line) if len(word) < 6}
    letters = sorted(set("".join(text)) - {" "})
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{x}" for x in letters), *sorted(words)])
    tokenizer.model = models.WordPiece({piece: number for number, piece in enumerate(pieces)}, unk_token="[UNK]")
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer, {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def _byte_pairs(text, is_closed):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    options = {"initial_alphabet": pre_tokenizers.ByteLevel.alphabet(), "show_progress": False}
    tokenizer.train_from_iterator(
        text, trainers.BpeTrainer(vocab_size=310, special_tokens=["<s>", "<pad>", "</s>"], **options)
    )
    closed = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer.post_processor = closed if is_closed else processors.ByteLevel(trim_offsets=False)
    return tokenizer, {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}


def save_model(folder, kind, text=SENTENCES):
    """`kind` is a type of model, masked for BERT with its head, or sentence for an encoder that pools by [CLS]."""
    is_bytes = kind in ("roberta", *LANGUAGE_MODELS)
    tokenizer, specials = _byte_pairs(text, kind == "roberta") if is_bytes else _word_piece(text)
    if kind == "masked":
        tokenizer.add_special_tokens(["[MASK]"])
        specials |= {"mask_token": "[MASK]"}
    tokenizer.decoder = decoders.ByteLevel() if is_bytes else decoders.WordPiece()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials).save_pretrained(folder)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": DEPTH, "num_attention_heads": 2, "initializer_range": 0.2}
    if kind in ("t5", "t5 encoder"):
        sizes |= {"d_ff": 32, "d_kv": 8}
    elif "mamba" not in kind:
        sizes |= {"intermediate_size": 32, "max_position_embeddings": POSITIONS}
    sizes |= {"vocab_size": tokenizer.get_vocab_size(), "bos_token_id": 0, "eos_token_id": 2}
    sizes |= LANGUAGE_MODELS.get(kind, {})
    if kind == "gemma3":
        tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": DEPTH, "num_attention_heads": 1}
        sizes = {"text_config": sizes, "vision_config": tower | {"image_size": 32}, "mm_tokens_per_image": 4}
    family = {"sentence": "bert", "masked": "bert", "t5 encoder": "t5"}.get(kind, kind)
    config = transformers.AutoConfig.for_model(family, **sizes)
    torch.manual_seed(0)
    heads = {"masked": "ForMaskedLM", "t5 encoder": "ForTextEncoding", **dict.fromkeys(LANGUAGE_MODELS, "ForCausalLM")}
    maker = getattr(transformers, f"AutoModel{heads.get(kind, '')}")
    maker.from_config(config).save_pretrained(folder)
    if kind == "sentence":
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    return folder


def save_encoder(folder, network, pooling="mean", modules=("Normalize",), prompt=None, include_prompt=True, **reading):
    """A sentence encoder round a saved `network`, laid out as those on the hub are."""

    def write(name, value):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(value))

    shutil.copytree(network, folder)
    kinds = ["Transformer", "Pooling", *modules]
    paths = ["", *(f"{number}_{kind}" for number, kind in enumerate(kinds) if number)]
    listing = [(path, f"sentence_transformers.models.{kind}") for path, kind in zip(paths, kinds, strict=True)]
    write(
        "modules.json", [{"idx": n, "name": str(n), "path": at, "type": kind} for n, (at, kind) in enumerate(listing)]
    )
    write(
        "1_Pooling/config.json",
        {"embedding_dimension": WIDTH, "pooling_mode": pooling, "include_prompt": include_prompt},
    )
    write("sentence_bert_config.json", {"max_seq_length": 40, **reading})
    write("config_sentence_transformers.json", {"prompts": {"q": prompt or ""}, "default_prompt_name": prompt and "q"})
    if "Dense" in modules:
        write("2_Dense/config.json", {"in_features": WIDTH, "out_features": 12, "activation_function": "torch.nn.Tanh"})
        random = np.random.default_rng(0)
        weights = {"linear.weight": random.normal(0, 0.3, (12, WIDTH)), "linear.bias": random.normal(0, 0.3, 12)}
        save_file(
            {name: each.astype(np.float32) for name, each in weights.items()}, folder / "2_Dense/model.safetensors"
        )
    return folder


def encode(folder, sentences):
    """What sentence-transformers itself gives."""
    encoder = pytest.importorskip("sentence_transformers").SentenceTransformer(str(folder), local_files_only=True)
    return encoder.encode(sentences)


def retrain(folder):
    """Overwrite the weights with others of the same size, and leave the file's date as it was."""
    path = folder / "model.safetensors"
    before, random = path.stat(), np.random.default_rng(0)
    changed = {
        name: each + random.normal(0, 0.1, each.shape).astype(np.float32) for name, each in load_file(path).items()
    }
    path.write_bytes(save(changed, {"format": "pt"}))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


class Plain:
    """One sentence at a time, through every layer."""

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        whole = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager").eval()
        self.network = whole.encoder if whole.config.model_type == "t5" else whole
        self.start = [self.tokenizer.bos_token_id] if whole.config.model_type == "gpt2" else []

    def states(self, sentence, layers):
        """The mean of the layers at each position, and each position's characters."""
        encoded = self.tokenizer(sentence, return_offsets_mapping=True)
        with torch.no_grad():
            hidden = self.network(torch.tensor([self.start + encoded["input_ids"]]), output_hidden_states=True)
        states = np.mean([hidden.hidden_states[layer][0].numpy() for layer in layers], axis=0)
        return states[len(self.start) :], encoded["offset_mapping"]

    def row(self, sentence, start, end, layers):
        states, offsets = self.states(sentence, layers)
        return states[[first < end and last > start for first, last in offsets]].mean(axis=0)
