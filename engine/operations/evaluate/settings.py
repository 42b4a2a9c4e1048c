"""Which tables compare runs, and their settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from engine.core.settings import InLanguage, ItemKind, Seeded, Settings, setting
from engine.core.tables import Chart


class TableKind(NamedTuple):
    title: str
    # A function of a `Comparison`, in the package `tables`.
    function: str
    # Which table or figure of Balogh et al. it is.
    source: str = ""
    # The setting without which it cannot be made.
    needs: str = ""
    # Too slow to be made along with the others, unless this setting is given.
    asked_by: str = ""
    chart: Chart | None = None
    # Whether its rows score runs, so that sparsity and fit must stand beside them.
    shows_fit: bool = False
    # Whether it rests on the runs' labels, so that their caveats must follow it.
    uses_labels: bool = False
    # Whether it counts where bases are not active, which examples do not say.
    needs_all_activations: bool = False
    # Whose method it is, if not Balogh et al.'s.
    authors: str = ""

    @property
    def number(self) -> str:
        return self.source.removeprefix("Table ") if self.source.startswith("Table") else ""

    @property
    def citation(self) -> str:
        return f"{self.source} of Balogh et al. (2019)" if self.source else self.authors


SCORES = {"heldout_map": "Held-out MAP", "map": "MAP", "tab": "TAB", "tac": "TAC"}


TABLES = {
    "scores": TableKind(
        "Label scores",
        "labels:scores",
        "Table 2",
        chart=Chart("points", "nonzeros", ["heldout_map", "explained_variance"], "series"),
        shows_fit=True,
        uses_labels=True,
    ),
    "sparsity": TableKind("Sparsity and error", "fit:sparsity", "Table 1"),
    "coherence": TableKind("Coherence", "coherence:comparisons", "Table 3"),
    "coherent": TableKind("Most coherent bases", "coherence:most_coherent", "Table 4"),
    "correlation": TableKind("APL against scores", "coherence:correlations", "Table 5", uses_labels=True),
    "shared": TableKind("Shared concepts", "labels:shared", "Table 6", uses_labels=True),
    "atoms": TableKind(
        "Atom inner products", "fit:atoms", "Figure 2", chart=Chart("histograms", "value", ["atoms"], "run")
    ),
    "overlap": TableKind(
        "Word-atom overlap",
        "fit:overlap",
        "Figure 2",
        chart=Chart("histograms", "value", ["inactive", "active"], "run"),
    ),
    "cumulative": TableKind(
        "Cumulative scores",
        "labels:cumulative",
        "Figures 3, 4",
        chart=Chart("lines", "rank", ["map", "tab"], "run", cross="nppmi"),
        needs_all_activations=True,
        uses_labels=True,
    ),
    "seeds": TableKind(
        "Which is best",
        "seeds:seeds",
        chart=Chart("points", "nonzeros", ["score"], "series", low="low", high="high"),
        uses_labels=True,
    ),
    "layers": TableKind(
        "By layer",
        "layers:layers",
        chart=Chart("points", "layer", ["strong", "heldout_map", "spelling", "one_word"], "series"),
        uses_labels=True,
    ),
    "rules": TableKind("Rules", "rules:rules", authors="Paulo et al. (2024), with the matcher as judge"),
    "baselines": TableKind("Baselines", "baselines:baselines", shows_fit=True, uses_labels=True),
    "splits": TableKind("Spread over splits", "baselines:splits", shows_fit=True),
    "stability": TableKind("Stability", "stability:stability", needs_all_activations=True),
    "intrusion": TableKind("Word intrusion", "judged:intrusion", shows_fit=True),
    "identification": TableKind(
        "Identification", "judged:identification", asked_by="encoder", shows_fit=True, uses_labels=True
    ),
    "qvec": TableKind(
        "QVEC",
        "qvec:qvec",
        needs="qvec",
        needs_all_activations=True,
        shows_fit=True,
        authors="Tsvetkov et al. (2015, 2016)",
    ),
    "semcat": TableKind(
        "SEMCAT",
        "semcat:semcat",
        needs="semcat",
        needs_all_activations=True,
        shows_fit=True,
        authors="Şenel et al. (2018)",
    ),
}


@dataclass(frozen=True, kw_only=True)
class ComparisonSettings(Settings):
    runs: tuple[str, ...] = setting("The runs to compare.", positional=True, item="run")
    published: bool = setting("Show the paper's own figures alongside.", False)
    qvec: str | None = setting("QVEC's oracle, such as semcor_noun_verb.supersenses.en.", None, is_path=True)
    semcat: str | None = setting("SEMCAT's folder of categories, or its .tar.gz or .zip.", None, is_path=True)
    encoder: str | None = setting(
        "The sentence encoder that judges labels: hf:ORG/MODEL or a folder.", None, advanced=True
    )
    splits: int = setting("How many train and test splits give the spread.", 5, low=2, high=100, advanced=True)
    score: str = setting("What the table “seeds” ranks by.", "heldout_map", choices=SCORES, advanced=True)


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings(ComparisonSettings):
    table: str = setting(
        "1 to 6 also name the paper's tables; “paper” is those six.", "scores", choices=(*TABLES, "paper", "all")
    )

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        numbered = {kind.number: key for key, kind in TABLES.items()}
        table = values.get("table") or cls.table
        return super().from_values({**values, "table": numbered.get(table, table)})


@dataclass(frozen=True, kw_only=True)
class SimilaritySettings(InLanguage, Seeded):
    vectors: str = setting("A vector set, or a run to score its sparse codes.", positional=True)
    pairs: str = setting("A file of rated word pairs, or simlex-999.", positional=True, is_path=True)
    column: str | None = setting("The score's column by title or number. A range like 3-7 is averaged.", None)
    member: str | None = setting("The file to read, where a zip holds several.", None)

    @property
    def source(self) -> str:
        """The file that `member` is in."""
        return self.pairs

    def named_items(self) -> list[tuple[ItemKind, str]]:
        return [("vectors", self.vectors), ("run", self.vectors.removeprefix("run:"))]
