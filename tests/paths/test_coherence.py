import gzip
import json
import random
from itertools import combinations
from statistics import fmean, median

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import CancelledError, InputError, SettingError
from engine.core.progress import Progress
from engine.core.settings import InLanguage
from engine.core.threads import THREADS_VARIABLE
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import choose_vocabulary
from engine.operations.paths import coherence as study
from engine.operations.paths.query import open_graph
from engine.operations.paths.settings import CoherenceSettings
from engine.operations.paths.summary import stored_coherence, summarise
from engine.operations.runs.plans import study as plan_study
from engine.operations.runs.settings import StudySettings
from engine.paths.groups import measure_pairs
from engine.paths.settings import SpreadSettings
from engine.store.items import RunItem
from engine.store.run_writing import save_codes
from engine.vectors.vector_set import save_words
from tests.knowledge.helpers import import_edges, import_text
from tests.paths.plain import neighbours_in, plain_path
from tests.samples import perform

WORDS = [f"w{number}" for number in range(60)]
RNG = random.Random(0)
EDGES = [("IsA", f"/c/en/{word}", f"/c/en/{RNG.choice([w for w in WORDS if w != word])}") for word in WORDS + WORDS[:9]]
BASES = 9
# The first word is outside the vocabulary. Base 0 is dead, and base 1 is active everywhere.
CODES = np.random.default_rng(0).uniform(-2, 1, (61, BASES)).clip(0).astype(np.float32)
CODES[:, 0], CODES[:, 1], CODES[0, 2:] = 0, 1, 9


@pytest.fixture
def run(workspace, monkeypatch):
    monkeypatch.setattr(study, "BASES_PER_SAVE", 2)
    kb = import_edges(workspace, EDGES, "k")
    with workspace.create(RunItem, "r", "codes import", InLanguage(), {"kb": kb}) as draft:
        save_words(draft.folder, ["unknown", *WORDS])
        save_codes(draft.folder, [sparse.csr_array(CODES)])
        choose_vocabulary(["unknown", *WORDS], KnowledgeBase(kb.folder), "en", 100).save(draft.folder)
        draft.facts.words = len(CODES)
        draft.facts.bases = BASES
    return draft


def measure(workspace, progress=None, **settings):
    return study.coherence(workspace, CoherenceSettings(group_size=5, **settings), progress or Progress())


class After(Progress):
    """Acts once a number of bases are done."""

    def __init__(self, bases, action):
        super().__init__()
        self.bases, self.action = bases, action

    def advance(self, amount=1):
        super().advance(amount)
        if self.done == self.bases:
            self.action()


def cancel():
    raise CancelledError


def test_every_figure_matches_the_plain_version(workspace, run):
    table, summary = measure(workspace, run="r")
    assert [row["base"] for row in table.rows] == list(range(BASES))
    assert stored_coherence(workspace, run) == table.rows
    for row in table.rows:
        strength = dict(zip(WORDS, CODES[1:, row["base"]], strict=True))
        assert row["top"] == sorted(filter(strength.get, WORDS), key=lambda word: -strength[word])[:5]
        assert not any(strength[word] for word in row["bottom"])
        assert len(set(row["bottom"])) == (0 if row["base"] == 1 else 5)
        for group in ("top", "bottom"):
            pairs = list(combinations([f"/c/en/{word}" for word in row[group]], 2))
            results = [plain_path(neighbours_in(EDGES), *pair, SpreadSettings()) for pair in pairs]
            found = [(len(path) - 1, raised) for path, _, raised, _ in results if path]
            assert row[f"no_path_{group}"] == len(pairs) - len(found)
            assert row[f"apl_{group}"] == (fmean(length for length, _ in found) if found else None)
            for name, statistic in {"min": min, "median": median, "mean": fmean, "max": max}.items():
                assert row[f"raised_{group}_{name}"] == (statistic(raised for _, raised in found) if found else None)
    assert "with no path" in summary.notes[0]


def test_an_interrupted_study_resumes(workspace, run, monkeypatch):
    with pytest.raises(CancelledError):
        measure(workspace, After(5, cancel), run="r")
    progress = After(1, cancel)  # It would pass through 1 if it started again.
    resumed = measure(workspace, progress, run="r")[0].rows
    assert not workspace.results(run, "coherence-unfinished", 1)

    monkeypatch.setenv(THREADS_VARIABLE, "1")
    workspace.save_results(run, {}, version=1, replacing="coherence")
    assert measure(workspace, run="r")[0].rows == resumed


@pytest.mark.parametrize("change", [{"seed": 1}, {"rounds": 1}])
def test_other_settings_replace_a_result_only_when_they_finish(workspace, run, change):
    before = measure(workspace, run="r")[0].rows
    with pytest.raises(CancelledError):
        measure(workspace, After(5, cancel), run="r", **change)
    assert stored_coherence(workspace, run) == before
    assert before != measure(workspace, run="r", **change)[0].rows == stored_coherence(workspace, run)


def test_two_studies_never_mix_their_rows(workspace, run):
    alone = measure(workspace, run="r", seed=2)[0].rows
    measure(workspace, run="r")
    measure(workspace, After(3, lambda: measure(workspace, run="r", seed=1)), run="r", seed=2)
    assert stored_coherence(workspace, run) == alone


def test_a_study_run_again_keeps_a_result_of_other_settings(filled):
    settings = StudySettings(vectors="words", kb="graph", name="s", methods=("gmpo",), bases=8, coherence=True)
    build, *rest = plan_study(filled, settings)
    perform(filled, "build", **build.settings.record())
    own = perform(filled, "coherence", run=build.settings.name, group_size=3)[0].rows
    [step] = [step for step in rest if step.command == "coherence"]
    perform(filled, "coherence", **step.settings.record())
    assert stored_coherence(filled, filled.item(RunItem, build.settings.name)) == own


def test_summary_counts_each_measure():
    def row(top, bottom):
        names = ["apl_{}", *(f"raised_{{}}_{name}" for name in ("min", "median", "mean", "max"))]
        figures = {name.format("top"): top for name in names} | {name.format("bottom"): bottom for name in names}
        return figures | {"no_path_top": 0, "no_path_bottom": 0, "raised_top_max": 9}

    rows = summarise([row(1, 2), row(1, 3), row(3, 2), row(2, 2), row(2, None)]).rows
    assert [(each["outcome"], each["apl"], each["raised_min"], each["raised_max"]) for each in rows] == [
        ("top smaller", 2, 2, 0),
        ("bottom smaller", 1, 1, 4),
        ("ties", 1, 1, 0),
        ("n/a", 1, 1, 1),
    ]


def test_groups_from_a_file(workspace, tmp_path):
    import_edges(workspace, [("IsA", "oak", "tree"), ("IsA", "elm", "tree")], "k")
    path = tmp_path / "groups.jsonl"
    path.write_text('\n{"base": 7, "top": ["Oak", "elm", "tree"], "bottom": ["oak", "tax"]}\n')
    table, _ = measure(workspace, groups=str(path), kb="k")
    assert [(r["base"], r["apl_top"], r["apl_bottom"], r["no_path_bottom"]) for r in table.rows] == [
        (7, 4 / 3, None, 1)
    ]
    assert "such as tax" in table.notes[0]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("oak,elm", "is not valid JSON"),
        ('{"top": [], "bottom": []}', "has no whole number"),
        ('{"base": 1, "top": "oak elm", "bottom": []}', "has no list .* “top”"),
        ('{"base": 0, "top": [], "bottom": []}', "repeats base 0"),
    ],
)
def test_a_bad_line_of_groups_is_named(workspace, run, tmp_path, line, complaint):
    path = tmp_path / "groups.jsonl"
    path.write_text('{"base": 0, "top": [], "bottom": []}\n' + line)
    with pytest.raises(InputError, match=f"Line 2 {complaint}"):
        measure(workspace, groups=str(path), kb="k")


@pytest.mark.parametrize("given", [{}, {"groups": "g"}, {"run": "r", "groups": "g"}, {"run": "r", "kb": "other"}])
def test_contradictory_settings(workspace, run, given):
    import_edges(workspace, EDGES, "other")
    with pytest.raises(SettingError):
        measure(workspace, **given)


def test_the_published_lengths_and_table(workspace, real_data):
    folder = real_data / "paths"
    import_text(workspace, (folder / "edges.csv.gz").read_bytes(), "k")
    with gzip.open(folder / "lengths.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = [line.split("\t") for line in lines][1:]
    published = [(int(base), group, sorted(words), int(length)) for base, group, *words, length, _ in rows]

    graph, settings, found = open_graph(workspace, "k"), SpreadSettings(), []
    for record in map(json.loads, (folder / "groups.jsonl").read_bytes().splitlines()):
        for group in ("top", "bottom"):
            words = record[group]
            terms = graph.knowledge.find_words(words, "en").tolist()
            for (i, j), result in measure_pairs(graph, graph.limited_by(settings), terms, settings, Progress()).items():
                found.append((record["base"], group, sorted((words[i], words[j])), result.length))
    assert len(found) == 88_200
    assert sorted(found) == sorted(published)
    _, summary = measure(workspace, groups=str(folder / "groups.jsonl"), kb="k")
    assert [row["apl"] for row in summary.rows] == [657, 300, 23, 0]
