"""Give a copy of a workspace a run of many bases, by repeating the labels of one run, or else of its last.

    python -m benchmarks.many_bases WORKSPACE COPY [BASES [RUN]]   # 131,072 bases by default
    python -m benchmarks.app COPY --only move,page,sort,filter,star,find

Only the labels and the strongest rows are repeated, which is all that listing and searching read.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from engine.core.progress import Progress
from engine.labels.records import BaseDetail, Labelling
from engine.operations.search.indexing import add_index
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace


def main(source, copy, count=131_072, name=None) -> None:
    workspace = Workspace(Path(shutil.copytree(source, copy)))
    run, count = workspace.item(RunItem, name) if name else workspace.items(RunItem)[-1], int(count)
    labels = StoredLabels(workspace, run)
    records, leads = labels.bases(), labels.leads()
    repeated = [{**records[base % len(records)], "base": base} for base in range(count)]
    details = [labels.detail(base) for base in range(len(records))]
    details += [BaseDetail(words=details[0]["words"][:1], concepts=[], runners_up=[])] * (count - len(details))
    labels.replace(Labelling(repeated, details, labels.scores))
    labels.replace_leads([{**leads[base % len(leads)], "base": base} for base in range(count) if leads])
    for path in run.folder.glob("examples-*.npy"):
        np.save(path, np.load(path)[np.arange(count) % len(records)])
    run.facts.bases = count
    workspace.update(run)
    add_index(Run(workspace, run), Progress())


if __name__ == "__main__":
    main(*sys.argv[1:])
