"""Making a run from examples of features, with no weights of their autoencoder."""

from functools import partial
from pathlib import Path

import numpy as np

from engine.coding.features.delphi import read_cache
from engine.coding.features.examples import read_examples
from engine.coding.features.explanations import Explanations
from engine.coding.features.features import Features
from engine.coding.features.files import CACHE, example_files, explanation_files
from engine.coding.features.layers import LayerChoice
from engine.coding.features.pieces import Pieces
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.files.checksums import joint_sha256, source_sha256
from engine.files.folders import ending
from engine.models.context import Context
from engine.models.model_files import lasting_name, model_finder
from engine.operations.labels.labelling import label_run
from engine.operations.labels.shown_words import choose_words
from engine.operations.runs.building import store_codes
from engine.operations.runs.listing import runs_table
from engine.operations.runs.settings import ExamplesImportSettings
from engine.operations.search.indexing import add_index
from engine.operations.vectors.occurrence_writing import fold
from engine.store.items import KnowledgeItem, RunItem
from engine.store.labels import EXPLANATIONS_KEY, StoredLabels
from engine.store.run import EXAMPLE_BASES_FILE, Run, rows_of_codes
from engine.store.workspace import Workspace
from engine.vectors.occurrence_index import save_contexts
from engine.vectors.token_table import TokenTable
from engine.vectors.vector_set import save_words

# Shares of tokens that the model would cut otherwise. Of a model's own it is under 0.1%, and of another's 4% or more.
# From the second on, the text itself is garbled, as by lost spaces or another tokenizer's marks.
DOUBTFUL, WRONG = 0.02, 0.35


def import_examples(workspace: Workspace, settings: ExamplesImportSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    with workspace.create(RunItem, settings.name, "examples import", settings, {"kb": knowledge}) as draft:
        table = TokenTable(find := model_finder(settings.model, progress))
        draft.facts.model, pieces = lasting_name(settings.model, find), Pieces(table.tokenizer, table.tokens)
        features = _read_features(workspace, draft, pieces, settings, progress)
        _store_texts(draft, features, pieces, progress)
        store_codes(draft, rows := rows_of_codes(draft), features.codes, progress)
        del features
        choose_words(draft, rows, knowledge, settings, 0, progress)
        StoredLabels(workspace, draft).replace(label_run(run := Run(workspace, draft, rows), settings, progress))
    add_index(run, progress)
    return [runs_table(workspace, [draft])]


def _read_features(
    workspace: Workspace, draft: RunItem, pieces: Pieces, settings: ExamplesImportSettings, progress: Progress
) -> Features:
    """Their explanations, and the facts about the files, are stored."""
    source, layer, explanations, facts = Path(settings.source), LayerChoice(settings.layer), Explanations(), draft.facts
    paths, check = example_files(source, layer), partial(_check_fit, pieces, settings)
    explained = explanation_files(source, paths, settings.explanations)
    if ending(paths[0].name) == CACHE:
        features = read_cache(paths, pieces, check, progress)
    else:
        features = read_examples(paths, pieces, layer, explanations, check, progress)
    if not features.codes.nnz:
        raise InputError("No activations", "No token of any example has a value above 0. Check the file.")
    facts.notes = features.notes + explanations.read(explained, LayerChoice(layer.name or settings.layer), progress)
    facts.method, facts.layer, facts.features = "examples", layer.name or None, len(features.numbers)
    facts.source, facts.sha256 = source.absolute().name, joint_sha256(map(source_sha256, paths))
    workspace.save_results(draft, {EXPLANATIONS_KEY: [(each, explanations[each]) for each in features.numbers]}, 1)
    return features


def _store_texts(draft: RunItem, features: Features, pieces: Pieces, progress: Progress) -> None:
    def watched(text: list[int]) -> Context:
        progress.advance(len(text))
        return pieces.context(text)

    progress.stage("Storing the examples", features.codes.shape[0])
    index = save_contexts(draft.folder, map(watched, features.texts), fold, "piece")
    save_words(draft.folder, index.save(draft.folder))
    draft.facts.rows, draft.facts.unit = index.row_count, index.unit
    if features.example_bases is not None:
        np.save(draft.folder / EXAMPLE_BASES_FILE, features.example_bases)
        draft.facts.own_examples_only = True


def _check_fit(pieces: Pieces, settings: ExamplesImportSettings, examples: list[list[int]], named: str) -> list[str]:
    share, is_other = pieces.misfit(examples), Path(named).name.lower() not in settings.model.lower()
    found = f"{settings.model} would cut {share:.0%} of the first examples' tokens otherwise"
    if settings.check_fit and share > (DOUBTFUL if is_other else WRONG):
        wanted = f"{named}, which the cache names" if is_other else "their own model, and tokens with their spaces"
        raise InputError("Wrong model", f"{found}. Give {wanted}, or else turn “check-fit” off.", blames="model")
    return [f"{found}, so it may not be their model."] if share > DOUBTFUL else []
