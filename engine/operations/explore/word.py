"""Everything about one word."""

from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.knowledge.terms import short_form
from engine.operations.explore.cached_run import CachedRun, base_columns, open_run
from engine.operations.explore.sentences import word_senses
from engine.operations.explore.settings import WordSettings
from engine.rows.occurrences import OccurrenceRows
from engine.store.data_warnings import example_caveats
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import cosines_with, highest

EDGES = 100
USUAL_BASES = 20
GROUPED_USES = 300


def explore_word(workspace: Workspace, settings: WordSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    row = run.row(settings.word)
    code, bases = run.codes[[row]].toarray()[0], run.bases()
    usual, count, senses = code, len(code), []
    if isinstance(run.rows, OccurrenceRows) and not run.item.facts.own_examples_only:
        # A word has hundreds of bases between its uses, so those that are strongest on average are listed.
        uses = run.rows.uses(row, GROUPED_USES)
        usual, count = run.row_codes[uses].mean(axis=0), USUAL_BASES
        senses = word_senses(run, run.rows.contexts, row, uses)
    share = Column("share", "Share", "bar", "The base's part of the sum of the word's coefficients.", ".0%")
    rows = [
        {**bases[base], "share": float(usual[base] / usual.sum()), "coefficient": float(usual[base])}
        for base in highest(usual, count)
    ]
    columns = base_columns(share, Column("coefficient", "Coefficient", "float", hidden=True))
    tables = [Table("bases", f"Bases of “{run.words[row]}”", columns, rows, example_caveats(run.item)), *senses]
    tables += run.dense_neighbours(run.dense(slice(row, row + 1))[0], ("dense", "Dense neighbours", 1), skipped_row=row)
    nearness = cosines_with(run.shown_codes, code, run.word_lengths)
    # In a run on several languages, only the vocabulary knows which one a word is of.
    term = next(iter(run.knowledge.uris(run.vocabulary.ids[run.vocabulary.rows == row])), run.words[row])
    return [*tables, run.nearest_words("sparse", "Sparse neighbours", nearness, row), edges_table(run, term)]


def edges_table(run: CachedRun, word: str) -> Table:
    columns = [
        Column("relation", "Relation"),
        Column("arrow", "", help="→ runs from this term to the other, ← from the other to this."),
        Column("concept", "Term", link="concept"),
        Column("weight", "Weight", "float", format=".2f"),
        Column("direction", "direction", hidden=True),
    ]
    rows = [
        {
            **link._asdict(),
            "arrow": "→" if link.direction == "out" else "←",
            "concept": short_form(link.other, run.item.label_language),
        }
        for link in run.knowledge.edges_of(word, run.language, EDGES)
    ]
    notes = {0: ["The knowledge base has no edge for it."], EDGES: [f"The {EDGES} heaviest edges."]}.get(len(rows), [])
    return Table("edges", "Edges in the knowledge base", columns, rows, notes)
