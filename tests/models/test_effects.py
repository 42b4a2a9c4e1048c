"""What bases do, against a plain loop with hooks."""

import weakref

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from engine.core.arrays import unit_rows
from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.plots import chart_of
from engine.core.progress import Progress
from engine.models.extra import drop_model
from engine.operations.effects.goals import halves
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.steering import FLUENT
from engine.operations.explore.cached_run import open_run
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem
from engine.store.promoted import CONTEXTS, PROMOTED_FILE
from sparsekb_tui.commands.running import execute
from tests.models.hooked import FAMILIES, LEARNED, LINES
from tests.samples import perform

CAUSAL = [name for name in FAMILIES if name != "masked"]
PROMPT = " ".join(LINES[0].split()[:4])


def windows_of(prompts):
    """Each context's pieces, and the position that is read."""
    windows = [ids[mask > 0].tolist() for ids, mask in zip(prompts._ids, prompts._mask, strict=True)]
    return zip(windows, prompts._position.tolist(), strict=True)


def slots_of(plain, prompt):
    """The positions of each row that `read` gives, with its bases and their activations."""
    offsets, first = plain.tokenizer(prompt, return_offsets_mapping=True)["offset_mapping"], plain.name != "masked"
    read = plain.ask("read", sentence=prompt)
    spans = [(word["start"], word["end"]) for word in read["words"].rows]
    slots = [[first + n for n, (a, b) in enumerate(offsets) if a < end and b > start] for start, end in spans]
    return [[first + n] for n in range(len(spans))] if plain.family.place["unit"] == "piece" and first else slots, read


def removing(plain, slots, firings):
    def change(states):
        before = states.copy()
        for each in firings:
            own, atom = slots[each["position"]], plain.run.dictionary[each["base"]]
            states[own] -= plain.step(before[own].mean(axis=0), each["activation"] * atom)

    return change


@pytest.mark.parametrize("name", FAMILIES)
def test_promoted_tokens_are_those_whose_logits_rise_most(hooked, name):
    plain = hooked(name)
    live, atom, rises = LiveRun(plain.run, Progress()), plain.run.dictionary[3], []
    unit = unit_rows(plain.step(np.arange(16.0), atom))
    for ids, place in windows_of(live.contexts(CONTEXTS)):

        def change(states, place=place):
            states[place] += unit * np.linalg.norm(states[place]) / 2

        rises.append((plain.logits(ids, change) - plain.logits(ids))[place, : len(plain.tokenizer)])
    expected = np.mean(rises, axis=0) - np.mean(rises)
    page = plain.ask("base", base=3, misses=False)
    for key, sign in ("promotes", 1), ("lowers", -1):
        ids, effects = ([row[column] for row in page[key].rows] for column in ("token_id", "effect"))
        assert effects == pytest.approx(expected[ids], abs=1e-4)
        assert effects == pytest.approx(sign * np.sort(sign * expected)[::-1][:20], abs=1e-4)
    # Only ALiBi and masks need whole windows run again.
    assert (live.contexts(CONTEXTS).slots_run == 1) == (name not in ("bloom", "masked"))


@pytest.mark.parametrize("name", CAUSAL)
def test_steering_adds_the_atom_at_every_piece_and_no_strength_changes_nothing(hooked, name):
    plain = hooked(name)
    start = plain.ids(PROMPT)

    def written(strength):
        ids = list(start)
        while len(ids) < len(start) + 6 and plain.tokenizer.eos_token_id not in ids:
            ids.append(
                int(plain.logits(ids, plain.adding(strength * plain.run.dictionary[3], slice(1, None)))[-1].argmax())
            )
        losses = -log_softmax(plain.logits(ids), axis=1)[range(len(start) - 1, len(ids) - 1), ids[len(start) :]]
        return plain.tokenizer.decode(ids[len(start) :], skip_special_tokens=True), pytest.approx(
            np.exp(losses.mean()), rel=1e-3
        )

    values = {"prompt": PROMPT, "bases": [3], "tokens": 6}
    rows = plain.ask("steer", strength=2, temperature=0, **values)["continuations"].rows
    assert [(row["text"], row["perplexity"]) for row in rows[:2]] == [written(0), written(2)]
    assert rows[0]["perplexity"] != rows[1]["perplexity"]
    samples = plain.ask("steer", strength=0, samples=3, **values)["samples"].rows
    texts = [row["text"] for row in samples]
    assert texts == texts[:3] * 3 and len(set(texts)) == 3


def test_the_automatic_strength_and_the_random_direction_have_one_effect(hooked, monkeypatch):
    from engine.operations.effects import steering

    plain, given, real = hooked("gpt2"), [], steering.continuations
    monkeypatch.setattr(steering, "continuations", lambda *each: given.append(each) or real(*each))
    answer = plain.ask("steer", prompt=PROMPT, bases=[3], tokens=2)
    (live, _, directions, *_), strength = given[0], answer["bases"].rows[0]["strength"]
    assert directions[1] == pytest.approx(strength * plain.run.dictionary[3])
    windows = [ids[mask > 0].tolist() for ids, mask in zip(live.trial()._ids, live.trial()._mask, strict=True)]
    for direction in directions[1:]:
        before = np.vstack([plain.logits(ids)[1:] for ids in windows])
        after = np.vstack([plain.logits(ids, plain.adding(direction, slice(1, None)))[1:] for ids in windows])
        moved = (softmax(before, axis=1) * (log_softmax(before, axis=1) - log_softmax(after, axis=1))).sum(axis=1)
        assert moved.mean() == pytest.approx(FLUENT, rel=0.12)


def test_samples_follow_the_models_probabilities_at_the_temperature(hooked):
    from engine.operations.effects.steering import continuations

    plain = hooked("gpt2")
    ids, none = plain.ids(PROMPT), np.zeros((1, 16), np.float32)
    drawn = next(continuations(LiveRun(plain.run, Progress()), [ids[1:]] * 1_500, none, 0.3, 0))[0]
    expected = softmax(plain.logits(ids)[-1] / 0.3)
    assert expected.max() > 0.05
    assert np.bincount(drawn, minlength=len(expected)) / len(drawn) == pytest.approx(expected, abs=0.03)


def test_a_concept_is_counted_on_words_that_did_not_choose_its_bases(hooked, monkeypatch):
    plain = hooked("gpt2")
    words = ["sail", "sails", "sailor", "oar", "hull", "mast", "keel", "the_deck"]
    monkeypatch.setattr("engine.operations.effects.goals.concept_spellings", lambda *_: ("boat", words))
    name, choosing, counted = halves(open_run(plain.workspace, plain.run.item), "boat")
    assert name in choosing and sorted(choosing + counted) == ["boat", "hull", "keel", "mast", "oar", "sail", "sailor"]
    assert ("sail" in counted) == ("sailor" in counted) and len(counted) >= 3
    answer = plain.ask("steer", prompt=PROMPT, concept="boat", tokens=2)
    assert f"wanted words are {len(counted)} " in " ".join(answer["continuations"].notes)
    assert all(row["strength"] > 0 for row in answer["bases"].rows)
    words.clear()
    with pytest.raises(NotFoundError, match="no single word"):
        plain.ask("steer", prompt=PROMPT, concept="boats")


@pytest.mark.parametrize("name", CAUSAL)
def test_each_effect_is_of_really_removing_that_firing(hooked, name):
    plain, target = hooked(name), " boatq"
    start, ids = len(plain.ids(PROMPT)), plain.ids(PROMPT + target)
    slots, read = slots_of(plain, PROMPT)

    def effect(firings):
        both = (
            plain.logits(ids[:-1], change) for change in (removing(plain, slots, []), removing(plain, slots, firings))
        )
        intact, changed = (
            log_softmax(each, axis=1)[range(start - 1, len(ids) - 1), ids[start:]].sum() for each in both
        )
        return intact - changed

    expected = {(each["position"], each["base"]): effect([each]) for each in read["bases"].rows}
    answer = plain.ask("attribute", prompt=PROMPT, target=target, top=8)
    effects = [row["effect"] for row in answer["firings"].rows]
    assert effects == pytest.approx(
        [expected[row["position"], row["base"]] for row in answer["firings"].rows], abs=1e-3
    )
    assert effects == sorted(effects, reverse=True) and len(ids) > start + 1
    assert (effects[0], effects[-1]) == pytest.approx((max(expected.values()), min(expected.values())), abs=1e-3)
    assert answer["totals"].rows[2]["effect"] == pytest.approx(effect(read["bases"].rows), abs=1e-3)


@pytest.mark.parametrize("name", ["gpt2", "neox"])
def test_the_residual_is_what_reconstruction_loses_and_the_default_target_is_the_models_choice(hooked, name):
    plain = hooked(name)

    def reconstruct(states):
        states[1:] = plain.run.coder.reconstruct(states[1:])

    intact, rebuilt = (log_softmax(plain.logits(plain.ids(PROMPT), *each)[-1]) for each in ([], [reconstruct]))
    answer, choice = plain.ask("attribute", prompt=PROMPT + " "), intact[: len(plain.tokenizer)].argmax()
    assert answer["next"].rows[0]["token_id"] == choice
    assert answer["totals"].rows[3]["effect"] == pytest.approx(intact[choice] - rebuilt[choice], abs=1e-3)


def test_a_masked_model_attributes_its_mask_and_does_not_steer(hooked):
    plain = hooked("masked")
    ids = plain.ids("the [MASK] near the")
    rows = plain.ask("attribute", prompt="the <mask> near the", target="the", top=50)["firings"].rows
    slots, target = [[place] for place in range(1, len(ids) - 1)], ids[1]
    for row in rows:
        both = (plain.logits(ids, removing(plain, slots, each))[2] for each in ([], [row]))
        assert row["effect"] == pytest.approx(np.subtract(*(log_softmax(each)[target] for each in both)), abs=1e-3)
    assert {row["word"] for row in rows} >= {"the", "[MASK]"}
    with pytest.raises(SettingError, match=r"one \[MASK\]"):
        plain.ask("attribute", prompt=PROMPT)
    with pytest.raises(InputError, match="cannot continue a text"):
        plain.ask("steer", prompt=PROMPT, bases=[1])


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_base_that_is_switched_off_loses_all_its_firings(hooked, name):
    plain = hooked(name)
    slots, read = slots_of(plain, PROMPT)
    base = read["bases"].rows[0]["base"]
    change = removing(plain, slots, [row for row in read["bases"].rows if row["base"] == base])
    before, after = (log_softmax(plain.logits(plain.ids(PROMPT), *each), axis=1) for each in ([], [change]))
    rows = plain.ask("read", sentence=PROMPT, off=[base])["next"].rows
    for row, (*_, last) in zip(rows, slots, strict=True):
        assert row["shift"] == pytest.approx(np.exp(before[last]) @ (before[last] - after[last]), abs=1e-4)
        assert row["next"][0].endswith(f" {np.exp(before[last].max()):.0%}")
    assert rows[0]["shift"] > 0


def test_what_was_not_stored_is_measured_when_asked_for_and_stored_by_relabel(hooked, monkeypatch, capsys):
    plain = hooked("gpt2")
    workspace, expected = plain.workspace, [row["effect"] for row in plain.ask("base", base=3)["promotes"].rows]
    monkeypatch.setattr("engine.operations.effects.promoting.BUDGET", 1)
    [made] = perform(workspace, "build", vectors="gpt2", kb="graph", name="slow", **LEARNED)
    assert "relabel --promotes" in made.notes[-1]
    assert "leads_to" not in perform(workspace, "bases", run="slow")[0].rows[0]

    def effects(**values):
        page = perform(workspace, "base", run="slow", base=3, misses=False, **values)
        return [row["effect"] for table in page if table.key == "promotes" for row in table.rows]

    assert effects() == [] and effects(promotes=True) == pytest.approx(expected, abs=1e-5)
    execute("base", {"workspace": workspace.folder, "run": "slow", "base": 3, "table": "promotes"})
    assert capsys.readouterr().out.count("\n") == 21
    perform(workspace, "relabel", run="slow", promotes=True)
    assert effects() == pytest.approx(expected, abs=1e-5)
    monkeypatch.setattr("engine.models.extra.has_models", lambda *_: False)
    perform(workspace, "relabel", run="slow")
    assert all(row["leads_to"] for row in perform(workspace, "bases", run="slow")[0].rows)
    (workspace.item(RunItem, "slow").folder / PROMOTED_FILE).write_bytes(b"cut")
    assert effects() == []


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"layers": "1-2"}, "mean of 2 layers.*--layers 1"),
        ({"layers": "1", "unit": "sentence"}, "row for each sentence.*--unit piece"),
        ({"layers": "1"}, "no layer that predicts.*GPT-2"),
    ],
)
def test_a_run_that_cannot_be_changed_says_why_and_what_to_build(filled, extract, build, lines, values, cause):
    extract(lines, **values)
    build()
    for command, asked in {"steer": {"bases": [1]}, "attribute": {}}.items():
        with pytest.raises(InputError, match=cause):
            perform(filled, command, run="x", prompt="the", **asked)
    with pytest.raises(InputError, match=cause):
        perform(filled, "base", run="x", base=1, promotes=True)


def test_runs_with_no_model_say_so(in_context):
    for run, cause in {"clusters": "of word vectors", "senses": "names no model"}.items():
        with pytest.raises(InputError, match=cause):
            perform(in_context, "attribute", run=run, prompt="the")
        assert "promotes" not in [table.key for table in perform(in_context, "base", run=run, base=1)]


def test_a_prompt_must_have_text_and_fit_the_window(hooked):
    for prompt, message in {"  ": "holds no text", PROMPT * 40: "the run's window holds"}.items():
        with pytest.raises(SettingError, match=message):
            hooked("gpt2").ask("steer", prompt=prompt, bases=[1])


def test_the_tables_and_plots_are_those_that_are_declared(hooked):
    asked = {"steer": {"bases": [1], "tokens": 2}, "attribute": {}}
    for command, values in asked.items():
        tables = hooked("gpt2").ask(command, prompt=PROMPT, **values)
        declared = OPERATIONS[command].declared_tables(None)
        assert [(key, bool(chart_of(table))) for key, table in tables.items()] == list(declared.items())


def test_a_target_may_be_an_ending_and_must_be_readable(hooked):
    def title(name, prompt, target):
        return hooked(name).ask("attribute", prompt=prompt, target=target)["firings"].title

    cutter = LiveRun(hooked("gpt2").run, Progress()).splitter
    # Typed together, the two would be one piece.
    word = next(
        text
        for text in cutter.texts(range(cutter.token_count))
        if len(text) > 3 and text[1:].isalpha() and text[0] == " "
    )
    assert f"“-{word[-1]}”" in title("gpt2", f"the{word[:-1]}", word[-1] + " ")
    assert "“-e”" in title("masked", "the th[MASK] near", "e")
    with pytest.raises(SettingError, match="knows only as"):
        title("masked", "the [MASK] near", "😀")


def test_with_no_start_token_the_first_state_is_left_alone(filled, extract, build, lines):
    extract(lines, "gpt2", layers="1", unit="piece", start_token=False)
    build()
    firings = perform(filled, "attribute", run="x", prompt=lines[0], top=100)[0]
    assert min(row["position"] for row in firings.rows) == 1 and "no start token" in firings.notes[-1]
    assert perform(filled, "read", run="x", sentence=lines[0], off=range(6))[-1].rows[0]["shift"] < 1e-6


def test_a_random_direction_that_cannot_keep_up_is_said_not_to(hooked, monkeypatch):
    monkeypatch.setattr("engine.operations.effects.steering._LONGEST", 1e-3)
    note = hooked("gpt2").ask("steer", prompt=PROMPT, bases=[3], strength=2, tokens=1)["continuations"].notes[-1]
    bases, random = (float(word.rstrip(".")) for word in note.split() if word[0].isdigit())
    assert random < bases / 100


def test_a_model_that_is_dropped_leaves_memory_with_the_contexts_that_it_read(hooked):
    live = LiveRun(hooked("gpt2").run, Progress())
    kept = weakref.ref(live.rerun.network.whole), weakref.ref(live.trial())
    del live
    drop_model()
    assert [each() for each in kept] == [None, None]
