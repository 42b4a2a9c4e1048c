"""Making a run from examples of features, with no weights of their autoencoder."""

from collections.abc import Iterator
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
from engine.operations.vectors.occurrence_writing import fold
from engine.store.items import KnowledgeItem, RunItem
from engine.store.labels import EXPLANATIONS_KEY, StoredLabels
from engine.store.run import EXAMPLE_BASES_FILE, Run, rows_of_codes
from engine.store.workspace import Workspace
from engine.vectors.occurrence_index import save_contexts
from engine.vectors.token_table import TokenTable
from engine.vectors.vector_set import save_words

# Shares of tokens that the model would cut otherwise.
DOUBTFUL, WRONG = 0.03, 0.2


def import_examples(workspace: Workspace, settings: ExamplesImportSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    with workspace.create(RunItem, settings.name, "examples import", settings, {"kb": knowledge}) as draft:
        _store_features(workspace, draft, settings, progress)
        rows = rows_of_codes(draft)
        choose_words(draft, rows, knowledge, settings, 0, progress)
        StoredLabels(workspace, draft).replace(label_run(Run(workspace, draft, rows), settings, progress))
    return [runs_table(workspace, [draft])]


def _store_features(workspace: Workspace, draft: RunItem, settings: ExamplesImportSettings, progress: Progress) -> None:
    layer, explanations, facts = LayerChoice(settings.layer), Explanations(), draft.facts
    paths = example_files(Path(settings.source), layer)
    table = TokenTable(find := model_finder(settings.model, progress))
    facts.model = lasting_name(settings.model, find)
    pieces = Pieces(table.tokenizer, table.tokens)
    check = partial(_check_fit, pieces, settings)
    if ending(paths[0].name) == CACHE:
        features: Features = read_cache(paths, pieces, check, progress)
    else:
        features = read_examples(paths, pieces, layer, explanations, check, progress)
    if not features.codes.nnz:
        raise InputError("No activations", "No token of any example has a value above 0. Check the file.")
    explanations.read(
        explanation_files(paths, settings.explanations), LayerChoice(layer.name or settings.layer), progress
    )

    def contexts() -> Iterator[Context]:
        for text in features.texts:
            progress.advance(len(text))
            yield pieces.context(text)

    progress.stage("Storing the examples", features.codes.shape[0])
    index = save_contexts(draft.folder, contexts(), fold, "piece")
    save_words(draft.folder, index.save(draft.folder))
    facts.method, facts.rows, facts.unit, facts.notes = "examples", index.row_count, index.unit, features.notes
    facts.source, facts.sha256 = Path(settings.source).name, joint_sha256(map(source_sha256, paths))
    facts.layer, facts.features = layer.name or None, len(features.numbers)
    del index
    said = [(feature, explanations[feature]) for feature in features.numbers]
    workspace.save_results(draft, {EXPLANATIONS_KEY: said}, version=1)
    if features.example_bases is not None:
        np.save(draft.folder / EXAMPLE_BASES_FILE, features.example_bases)
        facts.own_examples_only = True
    store_codes(draft, rows_of_codes(draft), [features.codes], progress)


def _check_fit(pieces: Pieces, settings: ExamplesImportSettings, examples: list[list[int]]) -> list[str]:
    share = pieces.misfit(examples)
    found = f"{settings.model} would cut {share:.0%} of the first examples' tokens otherwise"
    if share > WRONG and settings.check_fit:
        advice = "Give the model that they came from, and tokens with their spaces, or else turn “check-fit” off."
        raise InputError("Wrong model", f"{found}. {advice}", blames="model")
    return [f"{found}, so it may not be their model."] if share > DOUBTFUL else []
