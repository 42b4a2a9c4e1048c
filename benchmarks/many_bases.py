"""Give a copy of a workspace a run of 131,072 bases, by repeating the labels of its last run.

    python -m benchmarks.many_bases WORKSPACE COPY
    python -m benchmarks.app COPY --only move,page,sort,filter,star,find

Only the labels are repeated, which is all that listing and searching read.
"""

import shutil
import sys
from pathlib import Path

from engine.labels.records import BaseDetail, Labelling
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace

BASES = 131_072


def main() -> None:
    workspace = Workspace(Path(shutil.copytree(sys.argv[1], sys.argv[2])))
    run = workspace.items(RunItem)[-1]
    labels = StoredLabels(workspace, run)
    records = labels.bases()
    repeated = [{**records[base % len(records)], "base": base} for base in range(BASES)]
    details = [labels.detail(base) for base in range(len(records))]
    details += [BaseDetail(words=details[0]["words"][:1], concepts=[], runners_up=[])] * (BASES - len(details))
    labels.replace(Labelling(repeated, details, labels.scores))
    run.facts.bases = BASES
    workspace.update(run)


if __name__ == "__main__":
    main()
