"""Train vector sets on a user's text."""

from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.core.progress import Progress
from engine.core.tables import Table
from engine.core.text import counted
from engine.core.threads import parallel_map, thread_count
from engine.operations.texts.settings import TrainSettings
from engine.operations.vectors.saving import save_vectors, summary
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.corpus import Corpus, split_corpus, words_in
from engine.vectors.texts import Texts
from engine.vectors.word2vec_training import fit_word2vec

_SMALL_CORPUS_TOKENS = 1_000_000


def train_vectors(workspace: Workspace, settings: TrainSettings, progress: Progress) -> list[Table]:
    """Make a vector set for each size. Sizes train side by side, each on its own thread unless `parallel` is set."""
    plans = [
        replace(settings, size=(size,), name=f"{settings.name}-{size}" if len(settings.size) > 1 else settings.name)
        for size in settings.size
    ]
    with ExitStack() as stack:
        drafts = [stack.enter_context(workspace.create(VectorItem, plan.name, "vectors train", plan)) for plan in plans]
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=drafts[0].folder)))
        texts = Texts(Path(settings.corpus), settings.column, settings.layout)
        split = str.split if settings.pretokenised else words_in
        tokenise = split if settings.keep_case else lambda line: split(line.lower())
        corpus = split_corpus(texts.read(progress), tokenise, scratch / "tokens.txt", progress)
        progress.stage("Training Word2Vec", corpus.counts.total() * settings.epochs * len(plans))
        run_each = map if settings.parallel else parallel_map
        for draft in run_each(lambda task: _train(corpus, *task), zip(drafts, plans, strict=True)):
            facts = draft.facts
            facts.source, facts.sha256, facts.read_as = settings.corpus, texts.sha256, texts.read_as
            facts.notes, facts.gensim = [*texts.notes, *facts.notes], version("gensim")
    return [summary("Trained vectors", drafts)]


def _train(corpus: Corpus, draft: VectorItem, settings: TrainSettings) -> VectorItem:
    workers = thread_count() if settings.parallel else 1
    chosen = {name: getattr(settings, name) for name in ("window", "min_count", "negative", "epochs", "seed")}
    is_skip_gram = settings.model == "skip-gram"
    words, matrix = fit_word2vec(corpus, size=settings.size[0], is_skip_gram=is_skip_gram, workers=workers, **chosen)
    tokens, rare = corpus.counts.total(), len(corpus.counts) - len(words)
    notes = []
    if tokens < _SMALL_CORPUS_TOKENS:
        notes.append(f"Trained on only {counted(tokens, 'token')}; Word2Vec needs millions for reliable vectors.")
    if workers > 1:
        notes.append(f"Trained on {workers} threads at once, so the same seed will not give these vectors again.")
    draft.facts.format = f"Word2Vec {settings.model}"
    draft.facts.tokens = tokens
    draft.facts.rare_words = rare
    draft.facts.notes = notes
    save_vectors(draft, words, matrix)
    return draft
