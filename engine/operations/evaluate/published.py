"""The figures of Balogh, Berend, Diochnos and Turán (2019), as rows of our tables."""

from typing import Any

from engine.core.tables import Row

NOTE = "Published rows are Balogh et al.'s (2019), made from other data: GloVe 6B and the full ConceptNet 5.6."


def _rows(keys: str, **by_method: list[Any]) -> list[Row]:
    return [
        {
            "run": f"{method.replace('_', '-')} (published)",
            "is_reference": True,
            **dict(zip(keys.split(), values, strict=True)),
        }
        for method, values in by_method.items()
    ]


# Beside NOTE, for a table that needs more.
REMARKS = {"scores": ["They give MAP and TAB only as curves."], "coherent": ["Theirs show five words of ten."]}

ROWS: dict[str, list[Row]] = {
    "sparsity": _rows(
        "nonzeros error incoherence",
        DLSC=[52.86, 2734.5, 0.024],
        k_means=[19.41, 3286.9, 0.030],
        GMPO=[59.64, 2971.8, 0.007],
    ),
    "scores": _rows(
        "tac tac_deviation harmonic_mean concepts_per_base",
        DLSC=[0.498, 0.241, 0.105, 2.55],
        k_means=[0.450, 0.201, 0.072, 2.39],
        GMPO=[0.497, 0.228, 0.117, 2.56],
    ),
    "coherence": [
        row
        for method, outcomes in {
            "DLSC": [[740, 661, 630, 554, 657], [238, 319, 350, 426, 300], [2, 0, 0, 0, 23], [20] * 5],
            "k_means": [[768, 761, 703, 580, 667], [209, 218, 276, 399, 299], [2, 0, 0, 0, 13], [21] * 5],
            "GMPO": [[766, 685, 651, 563, 731], [219, 302, 336, 424, 238], [2, 0, 0, 0, 18], [13] * 5],
        }.items()
        for outcome, counts in zip(("top smaller", "bottom smaller", "ties", "n/a"), outcomes, strict=True)
        for row in _rows("outcome raised_min raised_median raised_mean raised_max apl", **{method: [outcome, *counts]})
    ],
    "correlation": _rows(
        "r_map p_map r_tab p_tab",
        DLSC=[-0.60, 1.1e-98, -0.60, 3.0e-97],
        k_means=[-0.58, 6.1e-88, -0.59, 8.0e-93],
        GMPO=[-0.53, 3.2e-73, -0.53, 1.3e-62],
    ),
    "coherent": [
        row
        for concepts, words, top, bottom in [
            ("china, prefecture", "china changchun chongqing tianjin wuhan", 1.84, 3.40),
            ("farm, farmer", "maize crops wheat grain crop", 1.87, 3.96),
            ("drug, pharmaceutical drug", "antidepressant drug tamoxifen drugs statin", 2.00, 4.07),
            ("death, funeral, die", "slaying murder stabbing murdering death", 1.96, 3.58),
            ("payment, pay", "payment deductible expenses taxes pay", 1.73, 3.40),
        ]
        for row in _rows("shown_label words linked apl_top apl_bottom", DLSC=[concepts, words.split(), [], top, bottom])
    ],
}
