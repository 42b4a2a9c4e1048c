"""The `why` operation."""

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.evaluation.decomposition import split_cosine
from engine.operations.analyse.base_rows import briefly
from engine.operations.analyse.settings import WhySettings
from engine.operations.analyse.texts import of_text
from engine.operations.explore.cached_run import base_columns, open_run
from engine.store.items import RunItem
from engine.store.workspace import Workspace

_COLUMNS = base_columns(
    Column("contribution", "Adds", "bar", "The part of the cosine that is due to the base.", "+.3f"),
    Column("used_by", "In", help="Which of the two the base is active in: both, the first or the second."),
    *(Column(key, key, "float", hidden=True) for key in ("first", "second")),
)


def why(workspace: Workspace, settings: WhySettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    (first, first_notes), (second, second_notes) = (
        of_text(run, text, progress) for text in (settings.first, settings.second)
    )
    codes = np.vstack([first.codes.toarray(), second.codes.toarray()])
    bases = np.flatnonzero(codes.any(axis=0))
    directions: Floats | Sparse
    caveats = first_notes + second_notes
    if not run.item.rebuilds_rows:
        cause = (
            "A transcoder does not rebuild its vectors" if run.item.is_transcoder else "The run has no dense vectors"
        )
        caveats.insert(0, f"{cause}, so this is the cosine of the two codes.")
        vectors = weights = codes[:, bases]
        directions, origins = sparse.eye_array(len(bases), format="csr"), np.zeros_like(vectors)
    else:
        vectors, directions = np.vstack([first.vectors, second.vectors]), run.directions(bases)
        weights = np.vstack([first.weights.toarray(), second.weights.toarray()])[:, bases]
        origins = run.transform.undo(np.zeros_like(vectors), vectors)
    if not vectors.any(axis=1).all():
        raise InputError("No cosine", "One of the two has a vector of nothing but zeros.")
    split = split_cosine(vectors, weights, directions, origins)

    largest = np.argsort(-np.abs(split.by_base), kind="stable")
    shown, labelled = largest[: settings.top], run.bases()
    rows: list[Row] = []
    for place in shown[np.argsort(-split.by_base[shown], kind="stable")]:
        ours, theirs = codes[:, bases[place]].tolist()
        use = {"first": ours, "second": theirs, "used_by": "both" if ours and theirs else "1st" if ours else "2nd"}
        rows.append({**briefly(labelled[bases[place]]), **use, "contribution": float(split.by_base[place])})
    rest = largest[settings.top :]
    remainder = {
        counted(len(rest), "smaller base"): float(split.by_base[rest].sum()),
        "the mean that all vectors share": split.by_mean,
        "what the dictionary does not rebuild": split.by_residual,
    }
    last = {"base": None, "label": "remainder", "shown_label": "remainder", "contribution": sum(remainder.values())}
    rows.append({**dict.fromkeys(column.key for column in _COLUMNS), **last, "words": [], "linked": [], "concepts": []})
    parts = [f"{value:+.3f} from {source}" for source, value in remainder.items() if abs(value) > 1e-6]
    notes = [f"The remainder is {', '.join(parts)}."] if parts else []
    title = f"Why “{settings.first}” and “{settings.second}” have a cosine of {split.cosine:.3f}"
    return [Table("why", title, _COLUMNS, rows, [*notes, *dict.fromkeys(caveats)])]
