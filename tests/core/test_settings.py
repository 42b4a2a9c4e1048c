import json

import pytest

from engine.core.errors import SettingError
from engine.operations.registry import OPERATIONS
from engine.operations.runs.settings import BuildSettings, StudySettings

NAMES = {"vectors": "v", "kb": "k", "name": "n"}


def test_typed_text_becomes_typed_values_in_any_letter_case():
    settings = StudySettings.from_values({**NAMES, "lambdas": "0.1, 0.5,", "methods": "DLSC,gmpo", "seed": " 3"})
    assert (settings.lambdas, settings.methods, settings.seed) == ((0.1, 0.5), ("dlsc", "gmpo"), 3)


def test_a_record_gives_the_same_settings_back():
    settings = StudySettings.from_values({**NAMES, "preset": "paper", "sizes": "10,20"})
    assert StudySettings.from_values(json.loads(json.dumps(settings.record()))) == settings


def test_given_values_beat_the_preset():
    paper = BuildSettings.from_values({**NAMES, "preset": "paper"})
    assert (paper.bases, paper.penalty, paper.labeller, paper.support, paper.learn_on) == (
        1000,
        0.5,
        "nppmi",
        40,
        "all",
    )
    changed = BuildSettings.from_values({**NAMES, "preset": "paper", "nonzeros": "20", "support": "5"})
    assert (changed.penalty, changed.nonzeros, changed.support, changed.concept_size) == (None, 20, 5, 40)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"bases": "many"}, "“bases” takes a whole number"),
        ({"bases": "0"}, "at least 1"),
        ({"penalty": "0,5"}, "“lambda” takes a number, with a point"),
        ({"penalty": "nan"}, "finite"),
        ({"method": "pca"}, "one of dlsc"),
        ({"name": ""}, "“name” needs a value"),
    ],
)
def test_a_bad_value_is_named(values, complaint):
    with pytest.raises(SettingError, match=complaint):
        BuildSettings.from_values({**NAMES, **values})


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_setting_is_explained_in_a_line_that_fits_a_small_screen(operation):
    assert all(0 < len(option.hints.help) <= 72 for option in operation.settings.options())
