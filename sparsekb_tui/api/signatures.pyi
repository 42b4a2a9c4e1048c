# Made by scripts/make_api_stub.py. Do not edit.
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from sparsekb_tui.api.result import Result
from sparsekb_tui.api.workspace import BaseWorkspace

class Workspace(BaseWorkspace):
    def quickstart(self, *, context: bool = False) -> Result:
        """Build the starter run if need be, then open or print it."""
    def paper_data(self) -> Result:
        """Download and import ConceptNet 5.6 and GloVe 6B (1.3 GB)."""
    def kb_import(self, source: Any, join: Any = (), *, name: str, languages: Sequence[str] | str = (), columns: Sequence[str] | str = (), relation: str | None = None, lexicon: bool = False, header: bool | None = None, merge_senses: bool = False, language: str = 'en', member: str | None = None) -> Result:
        """Import ConceptNet or your own graph."""
    def vectors_import(self, source: Any, *, name: str, member: str | None = None, words: Any = None, contexts: Any = None, limit: int | None = None, columns: Sequence[str] | str = (), header: bool | None = None, allow_pickle: bool = False, model: str | None = None, layers: str | None = None) -> Result:
        """Import word vectors or a model's token table."""
    def vectors_extract(self, text: Any, *, model: Any, name: str, column: str | None = None, layers: str | None = None, unit: Literal['word', 'piece', 'sentence'] = 'word', per_word: int = 200, limit: int | None = None, seed: int = 0, layout: Literal['lines', 'paragraphs'] | None = None, each: bool = False, sample: bool = False, hook: str | None = None, window: int | None = None, start_token: bool = True, exact: bool = False) -> Result:
        """Run a model over your text, keeping a row for each word in context."""
    def vectors_train(self, corpus: Any, *, name: str, column: str | None = None, size: Sequence[int] | int = (300,), model: Literal['skip-gram', 'cbow'] = 'skip-gram', window: int = 5, epochs: int = 5, min_count: int = 5, seed: int = 0, layout: Literal['lines', 'paragraphs'] | None = None, negative: int = 5, keep_case: bool = False, pretokenised: bool = False, parallel: bool = False) -> Result:
        """Train Word2Vec on your text."""
    def vectors_export(self, vectors: str, file: str | PathLike[str], *, overwrite: bool = False) -> Result:
        """Write vectors as text, CSV, .npy or Parquet."""
    def codes_import(self, source: Any, *, words: Any = None, contexts: Any = None, kb: str, name: str, labeller: Literal['ranked', 'nppmi'] = 'ranked', columns: Sequence[str] | str = (), header: bool | None = None, language: str = 'en', seed: int = 0, label_language: str | None = None, languages: Sequence[str] | str = (), vocabulary: int = 50000, concept_size: int | None = None, support: int | None = None) -> Result:
        """Label sparse codes that you already have."""
    def examples_import(self, source: Any, *, model: Any, kb: str, name: str, labeller: Literal['ranked', 'nppmi'] = 'ranked', layer: str | None = None, explanations: Any = None, check_fit: bool = True, language: str = 'en', seed: int = 0, label_language: str | None = None, languages: Sequence[str] | str = (), vocabulary: int = 50000, concept_size: int | None = None, support: int | None = None) -> Result:
        """Label a model's features from examples alone."""
    def build(self, *, vectors: str | None = None, kb: str, name: str, preset: Literal['default', 'paper'] = 'default', method: Literal['dlsc', 'pursuit', 'selective', 'kmeans', 'gmpo', 'ksvd', 'spams'] | None = None, bases: int | None = None, nonzeros: int | None = None, lambda_: float | None = None, labeller: Literal['ranked', 'nppmi'] = 'ranked', language: str = 'en', seed: int = 0, dictionary: Any = None, centre: bool | None = None, whiten: bool = False, unit_length: bool | None = None, label_language: str | None = None, languages: Sequence[str] | str = (), vocabulary: int = 50000, concept_size: int | None = None, support: int | None = None, per_word: int | None = None, learn_on: Literal['vocabulary', 'all'] = 'vocabulary', promotes: bool | None = None, autoencoder: Any = None, text: Any = None, model: Any = None, layers: str | None = None, hook: str | None = None, unit: Literal['word', 'piece', 'sentence'] | None = None, limit: int | None = None, column: str | None = None, layout: Literal['lines', 'paragraphs'] | None = None, check_fit: bool = True) -> Result:
        """Make a dictionary, sparse codes and labels."""
    def autoencoders(self, words: Sequence[str] | str = ()) -> Result:
        """List the published autoencoders that SAELens knows."""
    def study(self, *, vectors: str | None = None, kb: str, name: str, preset: Literal['default', 'paper'] = 'default', bases: int | None = None, nonzeros: int | None = None, lambda_: float | None = None, labeller: Literal['ranked', 'nppmi'] = 'ranked', methods: Sequence[Literal['dlsc', 'pursuit', 'selective', 'kmeans', 'gmpo', 'ksvd', 'spams']] | Literal['dlsc', 'pursuit', 'selective', 'kmeans', 'gmpo', 'ksvd', 'spams'] = (), seeds: int = 1, sparsities: Sequence[int] | int = (), sizes: Sequence[int] | int = (), report: str | PathLike[str] | None = None, overwrite: bool = False, language: str = 'en', seed: int = 0, centre: bool | None = None, whiten: bool = False, unit_length: bool | None = None, label_language: str | None = None, languages: Sequence[str] | str = (), vocabulary: int = 50000, concept_size: int | None = None, support: int | None = None, per_word: int | None = None, learn_on: Literal['vocabulary', 'all'] = 'vocabulary', promotes: bool | None = None, text: Any = None, model: Any = None, layers: str | None = None, unit: Literal['word', 'piece', 'sentence'] | None = None, limit: int | None = None, column: str | None = None, layout: Literal['lines', 'paragraphs'] | None = None, lambdas: Sequence[float] | float = (), coherence: bool | None = None) -> Result:
        """Build and compare several methods, or a sweep, as a queue."""
    def relabel(self, run: str, *, kb: str | None = None, language: str | None = None, label_language: str | None = None, labeller: Literal['ranked', 'nppmi'] | None = None, languages: Sequence[str] | str = (), vocabulary: int | None = None, concept_size: int | None = None, support: int | None = None, promotes: bool | None = None, automatic: bool = False) -> Result:
        """Label and grade a run afresh, keeping your stars and notes."""
    def export(self, run: str, folder: str | PathLike[str], *, overwrite: bool = False, tool: Literal['delphi', 'neuronpedia'] | None = None, layer: str | None = None, author: str = 'sparsekb-tui') -> Result:
        """Write a run's codes, dictionary, words and labels."""
    def projector(self, run: str, folder: str | PathLike[str], *, overwrite: bool = False, space: Literal['dense', 'sparse'] = 'dense', limit: int = 10000) -> Result:
        """Write a run's words for the TensorFlow Embedding Projector."""
    def bases(self, run: str) -> Result:
        """List every base with its label and top words."""
    def base(self, run: str, base: int, *, words: int | None = None, against: Sequence[str] | str = (), only: str | None = None, by: str | None = None, promotes: bool = False, misses: bool = True) -> Result:
        """Show everything about one base."""
    def word(self, run: str, word: str) -> Result:
        """Show a word's bases, neighbours and edges."""
    def read(self, run: str, sentence: str, *, top: int | None = None, next: bool = False, off: Sequence[int] | int = ()) -> Result:
        """Show the bases that fire on each word of a sentence."""
    def match(self, run: str, *, text: Any = None, bases: Sequence[int] | int = (), rule: str | None = None, column: str | None = None) -> Result:
        """Run the bases' rules, or your own, on a text; or score a rule."""
    def concept(self, run: str, concept: str) -> Result:
        """Show the bases that carry a concept, and what they miss."""
    def search(self, run: str, text: str | None = None, *, like: Sequence[str] | str = (), top: int = 20) -> Result:
        """Find words, concepts and bases."""
    def note(self, run: str, base: int, *, star: bool | None = None, label: str | None = None, note: str | None = None, score: bool = True) -> Result:
        """Star a base, or give it a note or your own label."""
    def steer(self, run: str, prompt: str, *, bases: Sequence[int] | int = (), concept: str | None = None, strength: float | None = None, tokens: int = 30, seed: int = 0, samples: int = 8, temperature: float = 0.7) -> Result:
        """Continue a prompt plainly, and with bases or a concept added."""
    def attribute(self, run: str, prompt: str, *, target: str | None = None, top: int = 10, seed: int = 0) -> Result:
        """Find the firings that make the model expect a word."""
    def path(self, first: str, second: str, *, kb: str, language: str = 'en', activation: float = 0.1, decay: float = 0.01, threshold: float = 1e-05, firings: int = 1, rounds: int = 20, languages: Sequence[str] | str = (), relations: Sequence[str] | str = (), alternatives: int = 5) -> Result:
        """Join two words by spreading activation."""
    def group(self, words: Sequence[str] | str, *, kb: str, seed: int = 0, language: str = 'en', activation: float = 0.1, decay: float = 0.01, threshold: float = 1e-05, firings: int = 1, rounds: int = 20, languages: Sequence[str] | str = (), relations: Sequence[str] | str = ()) -> Result:
        """Give the path lengths among some words."""
    def coherence(self, run: str | None = None, *, group_size: int = 10, groups: Any = None, kb: str | None = None, seed: int = 0, language: str = 'en', activation: float = 0.1, decay: float = 0.01, threshold: float = 1e-05, firings: int = 1, rounds: int = 20, languages: Sequence[str] | str = (), relations: Sequence[str] | str = (), keep: bool = False) -> Result:
        """Compare each base's top words with random ones by path length."""
    def evaluate(self, runs: Sequence[str] | str, *, published: bool = False, qvec: Any = None, semcat: Any = None, table: Literal['scores', 'sparsity', 'coherence', 'coherent', 'correlation', 'shared', 'atoms', 'overlap', 'cumulative', 'seeds', 'layers', 'rules', 'baselines', 'splits', 'stability', 'intrusion', 'identification', 'qvec', 'semcat', 'paper', 'all'] = 'scores', encoder: str | None = None, splits: int = 5, score: Literal['heldout_map', 'map', 'tab', 'tac'] = 'heldout_map') -> Result:
        """Score runs side by side."""
    def report(self, runs: Sequence[str] | str, file: str | PathLike[str], *, published: bool = False, qvec: Any = None, semcat: Any = None, overwrite: bool = False, baselines: bool = True, encoder: str | None = None, splits: int = 5, score: Literal['heldout_map', 'map', 'tab', 'tac'] = 'heldout_map') -> Result:
        """Write one HTML page in which anyone can browse runs."""
    def similarity(self, vectors: str, pairs: Any, *, column: str | None = None, member: str | None = None, seed: int = 0, language: str = 'en') -> Result:
        """Score vectors or sparse codes against rated word pairs."""
    def senses(self, run: str, *, overwrite: bool = False, train: Any, test: Any, wordnet: Any, predictions: str | PathLike[str] | None = None, seed: int = 0) -> Result:
        """Score a run on telling the senses of words apart."""
    def diff(self, first: str, second: str) -> Result:
        """Find the bases that one model has and another lacks."""
    def contrast(self, run: str, *, by: str | None = None, words: Sequence[str] | str = (), against: Sequence[str] | str = (), show: Sequence[str] | str = (), seed: int = 0, top: int | None = None, numeric: bool | None = None, permutations: int = 20000) -> Result:
        """Rank the bases that mark out a column's classes, or part two sets."""
    def profile(self, run: str, *, words: Sequence[str] | str, bases: Sequence[int] | int = ()) -> Result:
        """Show a list of words across chosen bases."""
    def edit(self, run: str, *, remove: Sequence[int] | int = (), scale: Sequence[str] | str = (), name: str, words: Sequence[str] | str = (), against: Sequence[str] | str = (), targets: Sequence[str] | str = (), other_targets: Sequence[str] | str = (), pairs: Any = (), seed: int = 0, draws: int = 100) -> Result:
        """Save vectors with some bases removed or scaled."""
    def why(self, run: str, first: str, second: str, *, top: int = 12) -> Result:
        """Split the cosine of two words or sentences among bases."""
    def enrich(self, *, vectors: str, kb: str, name: str, method: Literal['relations', 'published'] = 'relations', similarity: float = 0.5, combine: Literal['product', 'sum'] = 'product', size: int | None = None, pairs: Any = (), disjoint: bool = False, language: str = 'en', seed: int = 0, whitening: float | None = None, pull: float | None = None, carry: float | None = None, languages: Sequence[str] | str = ()) -> Result:
        """Make vectors that follow a knowledge base."""
    def neighbours(self, vectors: str, word: str, *, count: int = 15) -> Result:
        """Compare a word's neighbours before and after enriching."""
    def scene(self, vectors: str | None = None, *, words: Sequence[str] | str = (), run: str | None = None, base: int | None = None, sentences: str = '', neighbours: int = 0, space: Literal['original', 'conceptnet', 'enriched'] | None = None) -> Result:
        """Place words in three dimensions."""
    def list(self) -> Result:
        """List knowledge bases, vectors and runs."""
    def show(self, kind: Literal['kb', 'vectors', 'run'], name: str) -> Result:
        """Show an item's facts and settings."""
    def rename(self, kind: Literal['kb', 'vectors', 'run'], name: str, new_name: str) -> Result:
        """Rename an item."""
    def delete(self, kind: Literal['kb', 'vectors', 'run'], name: str, *, cascade: bool = False) -> Result:
        """Delete an item."""
    def jobs(self) -> Result:
        """List jobs, with the cause of any failure."""
    def cancel(self, job: int) -> Result:
        """Stop a job and the rest of its queue."""
