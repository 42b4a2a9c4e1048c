"""Tables that need no knowledge base: whether names pick out their bases, and whether bases show an intruder."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.progress import Progress
from engine.core.tables import Column, Row
from engine.labels.judge import GROUP_WORDS, JUDGED_WORDS, Judge
from engine.labels.records import LABELS_VERSION
from engine.labels.top_words import TopWords, entries
from engine.labels.wording import SEPARATOR, plain_name
from engine.models.extra import load_model, require_models
from engine.models.model_files import find_model, model_here
from engine.models.tap import Tap
from engine.operations.evaluate.comparison import RUN, Comparison, Content, NotStoredError
from engine.operations.labels.controls import random_bases
from engine.operations.labels.labelling import directions_for
from engine.operations.runs.provenance import lineage
from engine.store.items import VectorItem
from engine.store.labels import LABELS_PREFIX, StoredLabels
from engine.store.run import Run

# The second judges runs that were made from the first.
ENCODERS = ("hf:sentence-transformers/all-mpnet-base-v2", "hf:sentence-transformers/all-MiniLM-L12-v2")
# A name competes with every other base, so wider runs are sampled down to this, and can be compared.
MOST_BASES = 1000


def _chosen_bases(top: TopWords, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(top.counts))[:MOST_BASES])


def _embedder(encoder: str, progress: Progress) -> Callable[[list[str]], Floats]:
    model = load_model(Tap.of(encoder, None), progress, for_sentences=True)

    def embed(texts: list[str]) -> Floats:
        progress.stage("Embedding words and labels", len(texts))
        return model.sentence_rows(texts, progress)

    return embed


def _spellings(run: Run, words: Ints) -> list[str]:
    return [plain_name(run.words[row]) for row in run.shown_rows[words].tolist()]


def _identify(encoder: str, progress: Progress, run: Run) -> Row:
    embed, top = _embedder(encoder, progress), TopWords(run.codes[run.shown_rows])
    bases, records = _chosen_bases(top, run.item.settings["seed"]), StoredLabels(run.workspace, run.item).bases()
    leading, chosen = top.leading(JUDGED_WORDS)[bases], [records[base] for base in bases]
    judge = Judge(leading, lambda words: embed(_spellings(run, words)))
    names = {
        "identification": [each["label"] for each in chosen],
        "concepts_only": [SEPARATOR.join(map(plain_name, each["concepts"])) or each["pattern"] for each in chosen],
        "top_word": _spellings(run, leading[:, 0]),
    }
    spellings = _spellings(run, judge.words)
    # An encoder may refuse an empty text.
    vectors = {key: embed([each or "?" for each in texts]) for key, texts in names.items()}
    found = {key: judge.identifies(texts, vectors[key], spellings) for key, texts in names.items()}
    strong = found["identification"][[each["confident"] for each in chosen]]
    shares = {key: float(is_found.mean()) for key, is_found in found.items()}
    return {**shares, "strong": float(strong.mean()) if len(strong) else None, "bases": len(bases)}


def _identity(comparison: Comparison, encoder: str) -> str:
    """What results are kept under, since a name may come to stand for other weights."""
    model = Tap.of(encoder, None).model
    if not (files := model_here(model)):
        if not comparison.may_compute:
            raise NotStoredError
        require_models()
        files = find_model(model, comparison.progress)
    return files.sha256


def _encoder_for(comparison: Comparison) -> str:
    """One that played no part in any of the runs."""
    made_from = lineage(comparison.workspace, comparison.items)
    sources = " ".join(str(each.facts.record()) for each in made_from if isinstance(each, VectorItem))
    return comparison.settings.encoder or ENCODERS[ENCODERS[0].rpartition("/")[2] in sources]


def identification(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("identification", "Labels", "float", "Share of labels nearest to their own base.", is_score=True),
        Column("top_word", "Top word", "float", "The same if each base is named by its top word."),
        Column("strong", "Strong only", "float", "The same over the bases with a strong label."),
        Column(
            "concepts_only", "Concepts", "float", "The same for concepts alone, or else a spelling. Neither is a miss."
        ),
        Column("bases", "Bases", "int", "How many bases each label had to choose from."),
    ]
    encoder, rows = _encoder_for(comparison), []
    judge = _identity(comparison, encoder)
    for item in comparison.items:
        key, measure = f"{LABELS_PREFIX}identification/{judge}", partial(_identify, encoder, comparison.progress)
        rows.append({"run": item.name, **comparison.stored(item, key, LABELS_VERSION, "Judging the labels", measure)})
    return columns, rows, [f"Judged by {encoder}, without the words that start like a word of the name."]


def _intrude(encoder: str | None, progress: Progress, run: Run) -> Row:
    seed = run.item.settings["seed"]
    embed = _embedder(encoder, progress) if encoder else None
    directions = directions_for(run)

    def score(codes: Sparse) -> float | None:
        top, codes = TopWords(codes), codes.tocsr()
        bases = _chosen_bases(top, seed)
        leading = top.leading(GROUP_WORDS)[bases]
        judge = Judge(leading, lambda words: embed(_spellings(run, words)) if embed else directions[words])
        return judge.finds_intruders(lambda words, places: entries(codes, words, bases[places]) > 0, seed)

    hardest = next(iter(random_bases(run, seed).values()))
    return {"intrusion": score(run.codes[run.shown_rows]), "random": score(hardest), "guessing": 1 / (GROUP_WORDS + 1)}


def intrusion(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("intrusion", "Found", "float", "Share of intruders told from a base's top five words.", is_score=True),
        Column("random", "Random", "float", "The same for random directions, encoded like the run."),
        Column("guessing", "Guessing", "float", "One word in six."),
    ]
    encoder, rows = comparison.settings.encoder, []
    judge = encoder and _identity(comparison, encoder)
    for item in comparison.items:
        key, measure = f"{LABELS_PREFIX}intrusion/{judge}", partial(_intrude, encoder, comparison.progress)
        rows.append({"run": item.name, **comparison.stored(item, key, LABELS_VERSION, "Finding intruders", measure)})
    own = "each run's own vectors, which flatters it. Set “encoder” for an outside judge"
    return columns, rows, [f"Judged by {encoder or own}."]
