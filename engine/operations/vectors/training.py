"""Word2Vec, fitted by gensim to a user's text."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from gensim.models import Word2Vec

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.core.text import counted
from engine.core.threads import parallel_map, thread_count
from engine.files.source import open_source
from engine.operations.vectors.settings import TrainSettings
from engine.store.items import VectorItem
from engine.store.vector_writing import save_vectors, summary
from engine.store.workspace import Workspace
from engine.vectors.corpus import Corpus, split_corpus, words_in

_SMALL_CORPUS_TOKENS = 1_000_000


def train_vectors(workspace: Workspace, settings: TrainSettings, progress: Progress) -> list[Table]:
    """Make a vector set for each size. Sizes train side by side, each on its own thread unless `parallel` is set."""
    logging.getLogger("gensim").setLevel(logging.ERROR)
    plans = [
        replace(settings, size=(size,), name=f"{settings.name}-{size}" if len(settings.size) > 1 else settings.name)
        for size in settings.size
    ]
    with ExitStack() as stack:
        drafts = [stack.enter_context(workspace.create(VectorItem, plan.name, "vectors train", plan)) for plan in plans]
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=drafts[0].folder)))
        with open_source(settings.corpus, progress) as source:
            split = str.split if settings.pretokenised else words_in
            tokenise = split if settings.keep_case else lambda line: split(line.lower())
            corpus = split_corpus(source.stream, tokenise, scratch / "tokens.txt", progress)
        _check_size(corpus, settings.min_count)
        sha256 = source.sha256()
        progress.stage("Training Word2Vec", corpus.counts.total() * settings.epochs * len(plans))
        run_each = map if settings.parallel else parallel_map
        for draft in run_each(lambda task: _train(corpus, *task), zip(drafts, plans, strict=True)):
            draft.facts.source, draft.facts.sha256, draft.facts.gensim = settings.corpus, sha256, version("gensim")
    return [summary("Trained vectors", drafts)]


def _check_size(corpus: Corpus, min_count: int) -> None:
    if len(corpus.counts) < 2:
        raise InputError("Too little text", "The corpus has fewer than two distinct words. Check that it is the text.")
    second_count = corpus.counts.most_common(2)[1][1]
    if second_count < min_count:
        message = (
            f"Fewer than two words occur {min_count:,} times in the corpus's {counted(corpus.counts.total(), 'token')}."
            f" Give more text, or lower “min-count” to {second_count} or less."
        )
        raise InputError("Too little text", message)
    if corpus.sentences == corpus.counts.total():
        message = "Each line holds one word, so no word has a context. Give running text, with spaces between words."
        raise InputError("No sentences", message)


def _train(corpus: Corpus, draft: VectorItem, settings: TrainSettings) -> VectorItem:
    workers = thread_count() if settings.parallel else 1
    model = Word2Vec(
        vector_size=settings.size[0],
        sg=int(settings.model == "skip-gram"),
        window=settings.window,
        min_count=settings.min_count,
        negative=settings.negative,
        seed=settings.seed,
        workers=workers,
    )
    model.build_vocab_from_freq({word: count for word, count in corpus.counts.items() if count >= settings.min_count})
    model.train(corpus, total_examples=corpus.sentences, epochs=settings.epochs)
    tokens, rare = corpus.counts.total(), len(corpus.counts) - len(model.wv)
    notes = []
    if tokens < _SMALL_CORPUS_TOKENS:
        notes.append(f"Trained on only {counted(tokens, 'token')}; Word2Vec needs millions for reliable vectors.")
    if workers > 1:
        notes.append(f"Trained on {workers} threads at once, so the same seed will not give these vectors again.")
    draft.facts.format = f"Word2Vec {settings.model}"
    draft.facts.tokens = tokens
    draft.facts.rare_words = rare
    draft.facts.notes = notes
    save_vectors(draft, model.wv.index_to_key, model.wv.vectors)
    return draft
