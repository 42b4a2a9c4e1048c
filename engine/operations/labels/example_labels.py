"""What labelling does otherwise for features that came as examples, with no vectors."""

from dataclasses import replace
from typing import Any, cast

from engine.labels.calibration import Calibration
from engine.labels.records import NO_EXAMPLES, BaseDetail, BaseRecord, Labelling
from engine.store.run import Run


def testable(run: Run, calibration: Calibration) -> Calibration:
    """With no random directions to beat, no label is strong. Shuffled codes still test a pattern of spelling.

    They are no stand-in for concepts: examples of a random direction pass that test almost as often as a real base's.
    """
    if not run.item.is_from_examples:
        return calibration
    return replace(calibration, steps=[step | {"strengths": [[]]} for step in calibration.steps], is_weaker=False)


def by_feature(run: Run, labelling: Labelling) -> Labelling:
    """The labels of a run's `given_bases`, each at its number, with empty bases between them."""
    if len(labelling.bases) == run.item.facts.bases:
        return labelling
    blank: dict[str, Any] = {key: type(value)() for key, value in labelling.bases[0].items()}
    blank |= {"grade": "none", "label": NO_EXAMPLES, "p": 1.0, "holds_from": None}
    bases = [cast("BaseRecord", blank | {"base": base}) for base in range(run.item.facts.bases)]
    details = [BaseDetail(words=[], concepts=[], runners_up=[]) for _ in bases]
    for base, record, detail in zip(run.given_bases.tolist(), labelling.bases, labelling.details, strict=True):
        bases[base], details[base] = record | {"base": base}, detail
    return labelling._replace(bases=bases, details=details)
