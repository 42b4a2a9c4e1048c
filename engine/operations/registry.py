"""Everything the product can do. Commands, forms and jobs are all made from this list."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from engine.core.progress import Progress
from engine.core.settings import Settings, Writing
from engine.core.tables import Table
from engine.jobs.records import Step
from engine.operations.evaluate.settings import TABLES, EvaluateSettings

if TYPE_CHECKING:
    from engine.store.workspace import Workspace


@dataclass(frozen=True)
class Operation:
    """Code is named, not imported, so that help and the first screen need no numerical library."""

    command: str
    summary: str
    example: str
    # A query answers at once. A job runs in a process of its own. A queue's function plans several jobs.
    mode: Literal["query", "job", "queue"]
    # Within `engine.operations`. The settings are in the `settings` module of the function's package.
    function_name: str
    settings_name: str
    # The keys of the tables that it can give, the main one first, with * after those that may have a plot.
    tables: str = ""
    # What it changes of the run that it names. Jobs take turns by this.
    changes: Literal["", "labels", "coherence"] = ""

    @property
    def function(self) -> Any:
        return resolve_name(f"engine.operations.{self.function_name}")

    @property
    def settings(self) -> type[Settings]:
        area = self.function_name.partition(".")[0]
        settings: type[Settings] = resolve_name(f"engine.operations.{area}.settings:{self.settings_name}")
        return settings

    def declared_tables(self, settings: Settings) -> dict[str, bool]:
        """The keys of the tables that these settings can give, and whether each may have a plot."""
        declared = {key.removesuffix("*"): key.endswith("*") for key in self.tables.split()}
        if not isinstance(settings, EvaluateSettings) or settings.table == "all":
            return declared
        is_paper = settings.table == "paper"
        return {
            key: declared[key] for key, kind in TABLES.items() if (kind.number if is_paper else key == settings.table)
        }

    def runs_in_place(self, workspace: "Workspace") -> bool:
        # A workspace that is read-only, or on a full disk, cannot record a job, but can still be scored and exported.
        return self.mode == "query" or (self.mode == "job" and not workspace.has_room())

    def run(self, workspace: "Workspace", settings: Settings, progress: Progress) -> list[Table]:
        """Do the work in this thread. The main table comes first.

        Only jobs take turns, so other work starts again if a run that it reads is relabelled meanwhile.
        """
        named = [name for kind, name in settings.named_items() if kind == "run"]
        while True:
            runs = [item for item in workspace.everything() if item.kind == "run"] if named else []
            try:
                tables: list[Table] = self.function(workspace, settings, progress)
            except Exception:
                # It may have been reading any run, as `base` reads others to find its match.
                if not any(map(workspace.has_changed, runs)):
                    raise
                continue
            if self.changes == "labels" or not any(workspace.has_changed(run) for run in runs if run.name in named):
                return tables
            if isinstance(settings, Writing):  # The files that are there now are its own.
                settings = replace(settings, overwrite=True)

    def steps(self, workspace: "Workspace", settings: Settings) -> list[Step]:
        """The jobs that do the work."""
        if self.mode != "queue":
            return [Step(self.command, settings)]
        steps: list[Step] = self.function(workspace, settings)
        return steps


# fmt: off
_SECTIONS = {
    "Start": [
        Operation("quickstart", "Build the starter run if need be, then open or print it.", "", "queue",
                  "runs.plans:quickstart", "QuickstartSettings"),
        Operation("paper-data", "Download and import ConceptNet 5.6 and GloVe 6B (1.3 GB).", "", "queue",
                  "runs.plans:paper_data", "Settings"),
    ],
    "Data": [
        Operation("kb import", "Import ConceptNet or your own graph.", "conceptnet-5.7 --name conceptnet", "job",
                  "knowledge.importing:import_knowledge", "KnowledgeImportSettings", "knowledge"),
        Operation("vectors import", "Import word vectors or a model's token table.", "glove-6b-300d --name glove",
                  "job", "vectors.importing:import_vectors", "VectorImportSettings", "vectors"),
        Operation("vectors extract", "Run a model over your text, keeping a row for each word in context.",
                  "text.txt --model hf:google-bert/bert-base-cased --layers 9-12 --name bert", "job",
                  "texts.extracting:extract_vectors", "ExtractSettings", "vectors"),
        Operation("vectors train", "Train Word2Vec on your text.", "corpus.txt --name mine", "job",
                  "texts.training:train_vectors", "TrainSettings", "vectors"),
        Operation("vectors export", "Write vectors as text, CSV, .npy or Parquet.", "glove glove.txt", "job",
                  "vectors.exporting:export_vectors", "VectorExportSettings", "export"),
        Operation("codes import", "Label sparse codes that you already have.", "spine.txt --kb conceptnet --name spine",
                  "job", "runs.building:import_codes", "CodesImportSettings", "runs"),
        Operation("examples import", "Label a model's features from examples alone.",
                  "examples.jsonl --model hf:openai-community/gpt2 --kb conceptnet --name sae", "job",
                  "runs.example_import:import_examples", "ExamplesImportSettings", "runs"),
    ],
    "Dictionaries": [
        Operation("build", "Make a dictionary, sparse codes and labels.", "--vectors glove --kb conceptnet --name dlsc",
                  "job", "runs.building:build", "BuildSettings", "runs"),
        Operation("autoencoders", "List the published autoencoders that SAELens knows.", "gemma-scope 2b res", "query",
                  "runs.releases:list_autoencoders", "AutoencodersSettings", "autoencoders"),
        Operation("study", "Build and compare several methods, or a sweep, as a queue.",
                  "--vectors glove --kb conceptnet --name paper --preset paper", "queue",
                  "runs.plans:study", "StudySettings"),
        Operation("relabel", "Label and grade a run afresh, keeping your stars and notes.", "dlsc --kb mine",
                  "job", "labels.relabelling:relabel", "RelabelSettings", "runs", changes="labels"),
        Operation("export", "Write a run's codes, dictionary, words and labels.", "dlsc out", "job",
                  "runs.exporting:export_run", "ExportSettings", "files"),
        Operation("projector", "Write a run's words for the TensorFlow Embedding Projector.", "dlsc plot", "job",
                  "runs.exporting:export_projector", "ProjectorSettings", "files"),
    ],
    "Explore": [
        Operation("bases", "List every base with its label and top words.", "dlsc", "query",
                  "runs.listing:list_bases", "RunSettings", "bases"),
        Operation("base", "Show everything about one base.", "dlsc 12", "query",
                  "explore.base:explore_base", "BaseSettings",
                  "words* rule sentences bands missed wrong promotes* lowers* values* concepts histogram* weaker* "
                  "nearest* opposite* similar matches"),
        Operation("word", "Show a word's bases, neighbours and edges.", "dlsc court", "query",
                  "explore.word:explore_word", "WordSettings", "bases* senses uses dense* sparse* edges"),
        Operation("read", "Show the bases that fire on each word of a sentence.", "dlsc 'The bank approved the loan'",
                  "query", "explore.reading:read_sentence", "ReadSettings", "bases* words next"),
        Operation("match", "Run the bases' rules, or your own, on a text; or score a rule.",
                  "bert --text text.txt --bases 12,40", "query", "rules.matching:match", "MatchSettings",
                  "matches score missed wrong"),
        Operation("concept", "Show the bases that carry a concept, and what they miss.", "dlsc boat", "query",
                  "explore.concept:explore_concept", "ConceptSettings", "bases others missed found* edges"),
        Operation("search", "Find words, concepts and bases.", "dlsc cricket", "query",
                  "search.searching:search", "SearchSettings", "matches"),
        Operation("note", "Star a base, or give it a note or your own label.", "dlsc 12 --star --label wrestling",
                  "query", "runs.listing:annotate", "NoteSettings", "note score missed wrong"),
    ],
    "Run the model": [
        Operation("steer", "Continue a prompt plainly, and with bases or a concept added.",
                  "context 'Last week I' --concept food", "query", "effects.steering:steer", "SteerSettings",
                  "continuations bases* samples wanted"),
        Operation("attribute", "Find the firings that make the model expect a word.",
                  "context 'She poured a cup of' --target tea", "query", "effects.attributing:attribute",
                  "AttributeSettings", "firings* totals* next*"),
    ],
    "Paths": [
        Operation("path", "Join two words by spreading activation.", "violin storm --kb conceptnet", "query",
                  "paths.query:find_path", "PathSettings", "path steps rounds alternatives"),
        Operation("group", "Give the path lengths among some words.", "maize wheat grain --kb conceptnet", "query",
                  "paths.groups:word_group", "GroupSettings", "lengths* summary"),
        Operation("coherence", "Compare each base's top words with random ones by path length.", "dlsc", "job",
                  "paths.coherence:coherence", "CoherenceSettings", "coherence coherence-summary", changes="coherence"),
    ],
    "Evaluate": [
        Operation("evaluate", "Score runs side by side.", "dlsc kmeans --table sparsity", "job",
                  "evaluate.comparison:evaluate", "EvaluateSettings",
                  "scores* sparsity* coherence coherent correlation shared atoms* overlap* cumulative* "
                  "seeds* layers* rules baselines splits* stability intrusion* identification* qvec* semcat*"),
        Operation("report", "Write one HTML page in which anyone can browse runs.", "dlsc kmeans report.html", "job",
                  "report.page:report", "ReportSettings", "files"),
        Operation("similarity", "Score vectors or sparse codes against rated word pairs.", "glove SimLex-999.txt",
                  "job", "evaluate.similarity:similarity", "SimilaritySettings", "similarity"),
        Operation("senses", "Score a run on telling the senses of words apart.",
                  "bert --train semcor.data.xml --test ALL.data.xml --wordnet dict", "job",
                  "senses.scoring:senses", "SensesSettings", "senses*"),
    ],
    "Ask": [
        Operation("diff", "Find the bases that one model has and another lacks.", "dlsc quickstart", "job",
                  "analyse.diff:diff", "DiffSettings", "diff summary"),
        Operation("contrast", "Rank the bases that mark out a column's classes, or part two sets.",
                  "dlsc --words she,her,woman,girl --against he,him,man,boy", "query",
                  "analyse.contrast:contrast", "ContrastSettings", "contrast* explained* scores* classes* profile*"),
        Operation("profile", "Show a list of words across chosen bases.", "dlsc --words nurse,pilot --bases 12,40",
                  "query", "analyse.contrast:profile", "ProfileSettings", "profile*"),
        Operation("edit", "Save vectors with some bases removed or scaled.", "dlsc --remove 12,40 --name edited",
                  "job", "analyse.edit:edit", "EditSettings", "edit edited"),
        Operation("why", "Split the cosine of two words or sentences among bases.", "dlsc violin cello", "query",
                  "analyse.why:why", "WhySettings", "why*"),
    ],
    "Enrich": [
        Operation("enrich", "Make vectors that follow a knowledge base.", "--vectors glove --kb conceptnet --name e",
                  "job", "enrich.enriching:enrich", "EnrichSettings", "steps*"),
        Operation("neighbours", "Compare a word's neighbours before and after enriching.", "e cheap", "query",
                  "enrich.neighbours:compare_neighbours", "NeighbourSettings", "neighbours"),
        Operation("scene", "Place words in three dimensions.", "e", "query",
                  "enrich.scene:scene_table", "SceneSettings", "scene*"),
    ],
    "Workspace": [
        Operation("list", "List knowledge bases, vectors and runs.", "", "query",
                  "workspace.inventory:list_items", "Settings", "items"),
        Operation("show", "Show an item's facts and settings.", "run dlsc", "query",
                  "workspace.inventory:show_item", "ItemSettings", "facts settings"),
        Operation("rename", "Rename an item.", "run dlsc first-try", "query",
                  "workspace.upkeep:rename", "RenameSettings", "items"),
        Operation("delete", "Delete an item.", "vectors glove --cascade", "query",
                  "workspace.upkeep:delete", "DeleteSettings", "items"),
        Operation("jobs", "List jobs, with the cause of any failure.", "", "query",
                  "workspace.inventory:list_jobs", "Settings", "jobs"),
        Operation("cancel", "Stop a job and the rest of its queue.", "7", "query",
                  "workspace.upkeep:cancel", "JobSettings", "jobs"),
    ],
}
# fmt: on

SECTIONS = {title: [operation.command for operation in operations] for title, operations in _SECTIONS.items()}
OPERATIONS = {operation.command: operation for operations in _SECTIONS.values() for operation in operations}
