"""How dense vectors become sparse codes."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Seeded, setting

# Each takes a `Problem` and a `Progress`, and returns `Atoms`.
METHODS = {
    "dlsc": "engine.coding.methods.dlsc:learn",
    "pursuit": "engine.coding.methods.pursuit:learn",
    "selective": "engine.coding.methods.selective:learn",
    "kmeans": "engine.coding.methods.kmeans:cluster",
    "gmpo": "engine.coding.methods.gmpo:choose",
    "ksvd": "engine.coding.methods.ksvd:learn",
    "spams": "engine.coding.methods.spams:learn",
}
# These encode with no λ to set, and need no table of pairs.
GREEDY_METHODS = ("pursuit", "selective")

MAX_BASES = 131_072
# Of an autoencoder, which is only run and never learned.
MAX_FEATURES = 262_144
# The lasso's exact solver holds the inner product of every pair of atoms: 2.5 GB at this size.
MAX_LASSO_BASES = 25_000


@dataclass(frozen=True, kw_only=True)
class CodingSettings(Seeded):
    method: str | None = setting(
        "Automatic: dlsc; in context pursuit or selective; kmeans for many texts.", None, choices=METHODS
    )
    bases: int | None = setting(
        "Up to 25,000, or 131,072 for pursuit. Automatic is 1,000 for words.",
        None,
        low=1,
        high=MAX_BASES,
        automatic=True,
    )
    nonzeros: int | None = setting(
        "Active bases a word. Automatic is 50 from 300 dimensions up.", None, low=1, automatic=True
    )
    penalty: float | None = setting(
        "The sparsity penalty λ. Automatic follows “nonzeros”.", None, flag="lambda", automatic=True
    )
    dictionary: str | None = setting(
        "Encode with this .npy or .safetensors file; learn nothing.", None, is_path=True, advanced=True
    )
    centre: bool | None = setting(
        "Subtract the mean first. Automatic: for token tables and occurrences.", None, advanced=True
    )
    whiten: bool = setting("Centre and ZCA-whiten the vectors first.", False, advanced=True)
    unit_length: bool | None = setting(
        "Scale each vector to length 1 first. Automatic: for occurrences.", None, advanced=True
    )

    def check(self) -> None:
        super().check()
        if self.method in GREEDY_METHODS and self.penalty is not None:
            raise SettingError.about("lambda", "belongs to the lasso. For pursuit, give “nonzeros” instead.")
        if self.penalty is not None and self.penalty <= 0:
            raise SettingError.about("lambda", f"must be above 0, not {self.penalty:g}.")
        if self.penalty is not None and self.nonzeros is not None:
            raise SettingError.about(
                "lambda", "and “nonzeros” both set the sparsity. Give one; a preset may give “lambda”."
            )
