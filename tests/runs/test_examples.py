import csv
import gzip
import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

import sparsekb_tui
from engine.coding.features import delphi
from engine.core.errors import ConflictError, InputError, SettingError
from engine.store.items import RunItem
from engine.store.run import Run
from tests.feature_examples import END, SAID, VOCABULARY, examples, fill, import_examples, save_model, write_lines
from tests.samples import perform

GOOD = examples()[0]


def opened(workspace, name="sae"):
    return Run(workspace, workspace.item(RunItem, name))


def firings(workspace):
    run = opened(workspace)
    codes, contexts = run.row_codes.tocoo(), run.rows.contexts
    return sorted(zip(codes.col, (contexts[row].sentence for row in codes.row), codes.row % 5, codes.data, strict=True))


EXPECTED = sorted((each["feature"], "".join(each["tokens"]), 4, each["values"][-1]) for each in examples())


def explanations(workspace, name="sae"):
    return {row["base"]: row["explanation"] for row in perform(workspace, "bases", run=name)[0].rows}


def notes_on(workspace, base):
    return " ".join(note for table in perform(workspace, "base", run="sae", base=base) for note in table.notes)


def write_dump(folder, layer="6-res-jb"):
    source = {"modelId": "tiny", "layer": layer}
    records = [{**source, "index": str(each.pop("feature")), **each} for each in examples()]
    write_lines(folder / "activations" / "batch-0.jsonl", records[:10])
    packed = gzip.compress("\n".join(map(json.dumps, records[10:])).encode())
    (folder / "activations" / "batch-1.jsonl.gz").write_bytes(packed)
    said = [{**source, "index": index, "description": text} for index, text in (("3", SAID), ("3", "two"), ("9", "no"))]
    write_lines(folder / "explanations" / "batch-0.jsonl", said)
    write_lines(folder / "source.jsonl", [{"id": layer, "description": "An autoencoder"}])
    return folder


def write_cache(results, hook="layers.5"):
    (folder := results / "latents" / hook).mkdir(parents=True)
    tokens = np.array([[VOCABULARY.index(token.replace(" ", "Ġ")) for token in each["tokens"]] for each in examples()])
    for start, end in ((0, 4), (5, 41)):
        own = [(text, each) for text, each in enumerate(examples()) if start <= each["feature"] <= end]
        locations = np.array([(text, 4, each["feature"] - start) for text, each in own], np.uint16)
        values = np.array([each["values"][-1] for _, each in own], np.float16)
        tensors = {"locations": locations, "activations": values, "tokens": tokens}
        save_file(tensors, folder / f"{start}_{end}.safetensors")
    (results / "explanations").mkdir(exist_ok=True)
    (results / "explanations" / f"{hook}_latent7.txt").write_text(json.dumps(f"“fruit” of {hook}"), "utf-8")
    return folder


def test_examples_are_labelled_under_their_features_numbers(filled, tmp_path):
    [summary] = fill(filled)
    assert [summary.rows[0][key] for key in ("bases", "strong", "weak", "nonzeros", "dead")] == [3, 0, 3, None, None]
    assert "no label is graded strong" in " ".join(summary.notes)
    run = opened(filled)
    assert firings(filled) == EXPECTED
    assert run.example_bases.tolist() == [3] * 10 + [7] * 10 + [40] * 10
    assert (run.item.facts.model, run.item.facts.unit) == (str(tmp_path / "model"), "piece")
    rows = perform(filled, "bases", run="sae")[0].rows
    assert [(row["base"], row["concepts"][0], row["words"][0], row["p"]) for row in rows] == [
        (3, "boat", "boat9", None),
        (7, "fruit", "fruit9", None),
        (40, "game", "game9", None),
    ]
    assert perform(filled, "base", run="sae", base=5)[0].title == "Base 5: no examples"


def test_explanations_are_shown_found_exported_and_kept(filled, sample_files, tmp_path):
    fill(filled)
    perform(filled, "kb import", source=str(sample_files / "graph.tsv"), name="other")
    perform(filled, "relabel", run="sae", kb="other")
    perform(filled, "export", run="sae", folder=str(tmp_path / "out"))
    with (tmp_path / "out" / "labels.csv").open(encoding="utf-8-sig") as file:
        assert [row["explanation"] for row in csv.DictReader(file)] == [SAID, "", ""]
    assert filled.result(opened(filled).item, "explanations", 1)[0] == [3, SAID]
    assert f"Imported explanation: {SAID}" in notes_on(filled, 3)
    assert [row["match"] for row in perform(filled, "search", run="sae", text="VESSEL")[0].rows] == ["3"]


def test_nothing_unknown_is_counted_as_zero(filled, tmp_path):
    # Feature 8 fires on one of many uses of a word.
    common = [{**GOOD, "tokens": [" the"] * 500 + [str(n)], "values": [0] * 501} for n in range(9)]
    rare = {"feature": 8, "tokens": [" saw", " the"], "values": [0, 2]}
    import_examples(filled, write_lines(tmp_path / "a.jsonl", [*examples(), *common, rare]))
    assert [(row["base"], row["coefficient"]) for row in perform(filled, "word", run="sae", word="the")[0].rows] == [
        (8, 2)
    ]
    read = perform(filled, "read", run="sae", sentence="the unheard boat4")[0]
    assert [(row["word"], row["base"], row["activation"]) for row in read.rows] == [("the", 8, 2), ("boat4", 3, 5)]
    assert "10 pieces of its 10 examples" in notes_on(filled, 7)
    tables = {table.key: table for table in perform(filled, "evaluate", runs=["sae"], table="all")}
    assert [tables["scores"].rows[0][key] for key in ("bases", "tab", "tac", "nonzeros")] == [4, None, None, None]
    assert [tables["sparsity"].rows[0][key] for key in ("nonzeros", "dead", "dense")] == [None] * 3
    assert "stability" not in tables
    assert [row["base"] for row in perform(filled, "coherence", run="sae")[0].rows] == [3, 7, 8, 40]
    with pytest.raises(InputError, match="Only examples"):
        perform(filled, "contrast", run="sae", words="boat1", against="game1")
    with pytest.raises(InputError, match="Only examples"):
        perform(filled, "diff", first="greedy", second="sae")


def test_a_file_as_people_save_it_gives_the_same_run(filled, tmp_path):
    records = [
        {"Feature": str(each["feature"]), "tokens": [END, *each["tokens"], "<pad>"]}
        | {"values": [99, None, -1, *map(str, each["values"][2:]), 0]}
        for each in examples() * 2
    ]
    (path := tmp_path / "saved.txt").write_bytes("\r\n\r\n".join(map(json.dumps, records)).encode("utf-8-sig"))
    assert "Took 120 values below 0, or null, as 0." in import_examples(filled, path)[0].notes[0]
    assert firings(filled) == EXPECTED


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": [1]}, "Line 2 of bad.jsonl: it has 5 tokens and 1 values"),
        ({"values": [0, 0, 0, 0, "1,5"]}, "not all numbers"),
        ({"values": [0, 0, 0, 0, 1e99]}, "infinite"),
        ({"tokens": "the cat"}, "no list of “tokens”"),
        ({"tokens": [1, 2, 3, 4, 5]}, "not all text"),
        ({"feature": None}, "no feature's number"),
        ({"feature": 10**12}, "from 0 to 131,071"),
        ({"feature": -1}, "from 0 to 131,071"),
        ({"layer": 7}, "both “6” and “7”.*“layer”"),
        ({"tokens": ["Le", "Ġchat", "Ġa", "Ġvu", "Ġun"]}, "Wrong model"),
    ],
)
def test_a_bad_example_is_named(filled, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        import_examples(filled, write_lines(tmp_path / "bad.jsonl", [GOOD | {"layer": 6}, GOOD | change]))


def test_neuronpedias_dump_is_read_by_layer(filled, tmp_path):
    for layer in ("6-res-jb", "7-res-jb"):
        write_dump(tmp_path / "dump" / layer, layer)
    with pytest.raises(InputError, match="They are of tiny/7-res-jb, tiny/6-res-jb"):
        import_examples(filled, tmp_path / "dump", layer="8")
    import_examples(filled, tmp_path / "dump", layer="6-res-jb")
    assert (firings(filled), explanations(filled)) == (EXPECTED, {3: f"{SAID} | two", 7: "", 40: ""})
    import_examples(filled, tmp_path / "dump/6-res-jb/activations/batch-0.jsonl", "one")
    assert explanations(filled, "one") == {3: f"{SAID} | two"}


def test_saedashboards_batches_are_read(filled, tmp_path):
    for number, first in enumerate((0, 10, 20)):
        own = examples()[first : first + 10]
        features = [{"feature_index": [each.pop("feature") for each in own][0], "activations": own}]  # noqa: RUF015
        batch = {"model_id": "tiny", "layer": 0, "sae_set": "res-jb", "features": features}
        write_lines(tmp_path / "batches" / f"batch-{number}.json", [batch])
    write_lines(tmp_path / "batches" / "run_settings.json", [{"model_id": "other", "n_tokens_in_prompt": 5}])
    import_examples(filled, tmp_path / "batches")
    assert (firings(filled), opened(filled).item.facts.layer) == (EXPECTED, "tiny/0-res-jb")


def test_delphis_cache_knows_every_activation(filled, tmp_path, monkeypatch):
    folder, _ = (write_cache(tmp_path / "results", hook) for hook in ("layers.5", "layers.6"))
    with pytest.raises(InputError, match="Several layers"):
        import_examples(filled, tmp_path / "results")
    [row] = import_examples(filled, tmp_path / "results", layer="layers.5")[0].rows
    assert (firings(filled), opened(filled).example_bases) == (EXPECTED, None)
    assert (row["bases"], row["dead"], row["nonzeros"], row["strong"]) == (42, 39, pytest.approx(0.2), 0)
    assert explanations(filled)[7] == "“fruit” of layers.5"

    monkeypatch.setattr(delphi, "MOST_FIRINGS", 13)
    [table] = import_examples(filled, folder / "5_41.safetensors", "part")
    assert (table.rows[0]["bases"], table.rows[0]["dead"]) == (37, 36)
    assert "Read the first 19 of the cache's 30 texts." in table.notes[0]
    rows = perform(filled, "diff", first="part", second="sae")[0].rows
    assert sorted(row["base"] for row in rows if row["run"] == "part") == list(range(5, 42))
    with pytest.raises(InputError, match="outside the features in its name"):
        import_examples(filled, (folder / "5_41.safetensors").rename(folder / "5_9.safetensors"), "renamed")


def test_labels_are_exported_for_other_tools_and_read_back(filled, tmp_path):
    import_examples(filled, dump := write_dump(tmp_path / "dump"))
    perform(filled, "note", run="sae", base=7, label='"mine"\\ é')
    texts = {row["base"]: row["label"] for row in perform(filled, "bases", run="sae")[0].rows} | {7: '"mine"\\ é'}
    for tool in ("delphi", "neuronpedia"):
        assert len(perform(filled, "export", run="sae", folder=str(tmp_path / tool), tool=tool)[0].rows) == 1
        import_examples(filled, dump, tool, explanations=str(tmp_path / tool))
        assert explanations(filled, tool) == texts
    files = {path.name: json.loads(path.read_bytes()) for path in (tmp_path / "delphi/explanations").iterdir()}
    assert files == {f"6-res-jb_latent{base}.txt": text for base, text in texts.items()}
    lines = gzip.decompress((tmp_path / "neuronpedia/explanations/batch-0.jsonl.gz").read_bytes()).splitlines()
    record = json.loads(lines[1])
    assert [record[key] for key in ("modelId", "layer", "index", "typeName")] == ["tiny", "6-res-jb", "7", None]
    with pytest.raises(ConflictError):
        perform(filled, "export", run="sae", folder=str(tmp_path / "delphi"), tool="delphi")
    with pytest.raises(SettingError, match="a name that a file can have"):
        perform(filled, "export", run="sae", folder=str(tmp_path), tool="delphi", layer="a\\b")


def test_python_gives_examples_as_they_are(filled, tmp_path, without_processes):
    model = save_model(tmp_path / "model")
    records = [each | {"values": np.array(each["values"], np.float32)} for each in examples()]
    sparsekb_tui.Workspace(filled.folder, progress=False).examples_import(records, model=model, kb="graph", name="sae")
    assert firings(filled) == EXPECTED


def test_pytorch_is_never_imported(filled, tmp_path):
    script = (
        "import sys, pathlib; from engine.store.workspace import Workspace; from tests.feature_examples import fill;"
        "fill(Workspace(pathlib.Path(sys.argv[1]))); print({'torch', 'transformers'} & sys.modules.keys())"
    )
    result = subprocess.run([sys.executable, "-c", script, filled.folder], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr
