"""Word2Vec, fitted by gensim to a user's text."""

import logging

from gensim.models import Word2Vec

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.text import counted
from engine.vectors.corpus import Corpus


def fit_word2vec(
    corpus: Corpus,
    *,
    size: int,
    is_skip_gram: bool,
    window: int,
    min_count: int,
    negative: int,
    epochs: int,
    seed: int,
    workers: int,
) -> tuple[list[str], Floats]:
    """The words that occur often enough, most frequent first, and their vectors."""
    _check_size(corpus, min_count)
    logging.getLogger("gensim").setLevel(logging.ERROR)
    model = Word2Vec(
        vector_size=size,
        sg=int(is_skip_gram),
        window=window,
        min_count=min_count,
        negative=negative,
        seed=seed,
        workers=workers,
    )
    model.build_vocab_from_freq({word: count for word, count in corpus.counts.items() if count >= min_count})
    model.train(corpus, total_examples=corpus.sentences, epochs=epochs)
    return model.wv.index_to_key, model.wv.vectors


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
