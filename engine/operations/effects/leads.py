"""What each base leads to: its promoted words named from the graph, and graded against random directions'."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from engine.core.arrays import Ints, Sparse
from engine.core.progress import Progress
from engine.labels.calibration import share_as_good
from engine.labels.describing import describe
from engine.labels.languages import languages_of, vocabulary_in
from engine.labels.lexicon import Words, directions_of
from engine.labels.random_bases import COVARIANCE, RandomBases
from engine.labels.records import LISTED_WORDS, BaseRecord
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.models.extra import drop_model
from engine.operations.effects.live_run import LiveRun, excuse
from engine.operations.effects.obstacles import obstacle
from engine.operations.effects.promoting import measure_all
from engine.operations.effects.token_names import token_name
from engine.operations.labels.labelling import scorer_on
from engine.store.items import VectorItem
from engine.store.labels import CLEAR, NO_CLEAR_EFFECT, Lead, StoredLabels
from engine.store.promoted import RAISED, Promoted, stored_promoted
from engine.store.run import Run

_NAMED_TOKENS = 4


def add_leads(run: Run, progress: Progress) -> list[str]:
    """For a saved run, since loading a whole model may get the process killed. Gives a note if that fails."""
    wanted, workspace, item = run.item.settings.get("promotes"), run.workspace, run.item
    promoted = stored_promoted(item.folder)
    if obstacle(item, workspace.input_of(item, VectorItem)) or (wanted is False and not promoted):
        return []
    try:
        if not promoted or (wanted and promoted.is_rough):
            if not (promoted := measure_all(LiveRun(run, progress), not wanted, progress)):
                return ["Measuring what every base promotes would take long. “relabel --promotes” does it."]
            promoted.save(item.folder)
        drop_model()
        progress.stage("Naming what bases promote")
        leads = _leads(promoted, item.facts.bases, _names(run, promoted))
    except Exception as error:
        return [f"What the bases promote was not measured. {excuse(error)}"]
    with workspace.transaction():
        if not workspace.has_changed(item):
            StoredLabels(workspace, item).replace_leads(leads)
    return []


def _word_codes(promoted: Promoted) -> tuple[Ints, Sparse]:
    """The promoted tokens that are words, and those × directions. A direction that mostly raises others has none."""
    words = np.array(sorted(token for token, text in promoted.tokens.items() if text[0] == " " and text[1:].isalnum()))
    ids, rises = promoted.ids[:, :RAISED], promoted.rises[:, :RAISED]
    is_kept = np.isin(ids, words) & (rises > 0)
    is_kept &= is_kept[:, :LISTED_WORDS].mean(axis=1, keepdims=True) >= 0.5
    places = words.searchsorted(ids[is_kept]), is_kept.nonzero()[0]
    return words, sparse.csr_array((rises[is_kept], places), shape=(len(words), len(ids)))


def _names(run: Run, promoted: Promoted) -> list[BaseRecord]:
    """A label for each base as if its promoted words were its top words, or none at all if the graph knows too few."""
    from engine.models.model_files import model_finder  # Slow to load, and few runs need them.
    from engine.vectors.token_table import TokenTable

    assert run.rows.origin
    (ids, codes), bases = _word_codes(promoted), run.item.facts.bases
    spellings = [promoted.tokens[each][1:] for each in ids.tolist()]
    languages = sorted(set(languages_of(run.knowledge, run.vocabulary.ids)))
    if not any((run.knowledge.find_words(spellings, each) >= 0).sum() > 1 for each in languages) or not codes.nnz:
        return []
    settings = replace(LabelSettings.from_values(run.item.settings), labeller="ranked", concept_size=None)
    vocabulary = vocabulary_in(spellings, run.knowledge, languages, settings.vocabulary)
    vectors = TokenTable(model_finder(run.rows.origin.tap.model, Progress())).rows(ids)
    words = Words(spellings, directions_of(vectors.__getitem__, len(ids)), vocabulary.rows, vocabulary.ids)
    scorer, top = scorer_on(run, settings, words), TopWords(codes[:, :bases])
    calibration = scorer.calibrate({COVARIANCE: RandomBases(codes[:, bases:])}, top)
    return describe(scorer, scorer.assess(top, calibration), Progress()).bases


def _quoted(tokens: list[str]) -> str:
    """Words share their quotation marks, as in a rule."""
    are_words = all(token.removeprefix("-").isalnum() for token in tokens)
    return "“" + (", " if are_words else "” “").join(tokens) + "”"


def _leads(promoted: Promoted, bases: int, names: list[BaseRecord]) -> list[Lead]:
    leads, size = [], promoted.rises[:, :LISTED_WORDS].mean(axis=1)
    is_noise = np.isin(promoted.ids[:, :LISTED_WORDS], promoted.unsaid).mean(axis=1) >= 0.5
    for base, p in enumerate(share_as_good([size[bases:].tolist()], size[:bases]).tolist()):
        tokens = [token_name(promoted.tokens[token]) for token in promoted.ids[base, :LISTED_WORDS].tolist()]
        said = _quoted(tokens[:_NAMED_TOKENS]) if p <= CLEAR and not is_noise[base] else NO_CLEAR_EFFECT
        lead = Lead(base=base, leads_to=said, leads_name="", leads_grade="none", leads_p=1, effect_p=p, promotes=tokens)
        if names and (name := names[base])["concepts"]:
            lead |= {"leads_name": name["label"], "leads_grade": name["grade"], "leads_p": name["p"]}
            lead["leads_to"] = name["label"] if name["grade"] == "strong" else said
        leads.append(lead)
    return leads
