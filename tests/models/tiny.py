"""Tiny models with random weights, saved as the hub's are, and `transformers` called plainly on them."""

import json

import numpy as np
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers  # noqa: E402

SENTENCES = [
    "They fished from the bank of the river.",
    "The bank approved the loan, unsurprisingly!",
    "Hi",
    "A naïve café’s well-known 漢字 owner sold 3 boats 🙂 to the Bank.",
]
DEPTH, WIDTH, POSITIONS = 3, 16, 80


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
    """`kind` is bert, roberta, gpt2, albert, t5, or sentence for a sentence encoder that pools by [CLS]."""
    is_bytes = kind in ("roberta", "gpt2")
    tokenizer, specials = _byte_pairs(text, kind == "roberta") if is_bytes else _word_piece(text)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials).save_pretrained(folder)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": DEPTH, "num_attention_heads": 2, "initializer_range": 0.2}
    if kind == "t5":
        sizes |= {"d_ff": 32, "d_kv": 8}
    else:
        sizes |= {"intermediate_size": 32, "max_position_embeddings": POSITIONS}
    sizes |= {"vocab_size": tokenizer.get_vocab_size(), "bos_token_id": 0, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model("bert" if kind == "sentence" else kind, **sizes)
    torch.manual_seed(0)
    maker = transformers.AutoModelForCausalLM if kind == "gpt2" else transformers.AutoModel
    maker.from_config(config).save_pretrained(folder)
    if kind == "sentence":
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    return folder


class Plain:
    """One sentence at a time, through every layer."""

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        whole = transformers.AutoModel.from_pretrained(folder).eval()
        self.network = whole.encoder if whole.config.is_encoder_decoder else whole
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
