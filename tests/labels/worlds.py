"""Small runs made from given edges and codes."""

import numpy as np
from scipy import sparse

from engine.coding.transform import Transform
from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import choose_vocabulary
from engine.labels.settings import LabelSettings
from engine.operations.knowledge.importing import import_knowledge
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.operations.labels.labelling import label_run
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.run import SHOWN_ROWS_FILE, Run, save_codes
from engine.vectors.vector_set import MATRIX_FILE, save_words

RELATIONS = ["IsA", "RelatedTo", "Synonym", "Antonym", "PartOf", "FormOf", "UsedFor", "NotDesires"]


def make_run(workspace, edges, words, codes, vectors=None):
    """`edges` are (relation, start, end). Every word is shown, whether or not the graph knows it."""
    name, settings = f"n{len(workspace.everything())}", LabelSettings()
    source = workspace.folder / f"{name}.tsv"
    source.write_text("".join(f"/r/{relation}\t/c/en/{start}\t/c/en/{end}\n" for relation, start, end in edges))
    import_knowledge(workspace, KnowledgeImportSettings(source=str(source), name=name), Progress())
    inputs = {"kb": workspace.item(KnowledgeItem, name)}
    if vectors is not None:
        with workspace.create(VectorItem, name, "vectors import", settings) as inputs["vectors"]:
            save_words(inputs["vectors"].folder, words)
            np.save(inputs["vectors"].folder / MATRIX_FILE, np.asarray(vectors, np.float32))
    with workspace.create(RunItem, name, "codes import", settings, inputs) as draft:
        choose_vocabulary(words, KnowledgeBase(inputs["kb"].folder), "en", len(words)).save(draft.folder)
        save_words(draft.folder, words)
        save_codes(draft.folder, sparse.csr_array(np.asarray(codes, np.float32)))
        np.save(draft.folder / SHOWN_ROWS_FILE, np.arange(len(words)))
        Transform().save(draft.folder)
        draft.facts.words = len(words)
        draft.facts.bases = np.shape(codes)[1]
        draft.facts.has_dictionary = False
    return Run(workspace, draft)


def label(run, **settings):
    return label_run(run, LabelSettings(**settings), Progress())


def codes_ranking(words, *rankings):
    """A base for each list of words, with coefficients that fall in its order."""
    codes = np.zeros((len(words), len(rankings)))
    for base, ranking in enumerate(rankings):
        codes[[words.index(word) for word in ranking], base] = np.linspace(2, 1, len(ranking))
    return codes


def topics(seed, count=8, size=25, bases=12):
    """Edges, words and codes in which base b leans to topic b, and each topic's first words are its concepts."""
    random = np.random.default_rng(seed)
    words = [f"{row}w" for row in range(count * size)]
    edges = {("UsedFor", word, "anything") for word in words}
    for row, word in enumerate(words):
        first = row - row % size
        ends = [first + each for each in range(3) if random.random() < 0.7]
        ends += [first + random.integers(size), random.integers(len(words))]
        edges |= {(random.choice(RELATIONS), word, words[end]) for end in ends if end != row}
    is_topical = np.arange(len(words))[:, None] // size == np.arange(bases)
    is_active = random.random(is_topical.shape) < np.where(is_topical, 0.8, random.uniform(0.02, 0.45, bases))
    # Rounded, so that there are ties.
    return sorted(edges), words, is_active * (random.uniform(0.1, 1, is_active.shape) + is_topical).round(1)
