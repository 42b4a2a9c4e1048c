"""`search` on whole runs."""

import json

import pytest

from engine.core.errors import NotFoundError, SettingError
from engine.operations.search import indexing, profiling
from engine.store.items import RunItem
from engine.store.labels import NO_CLEAR_EFFECT, NO_LEAD, StoredLabels
from engine.store.workspace import Workspace
from tests.samples import perform, run_command


def found(workspace, run="senses", **values):
    rows = perform(workspace, "search", run=run, **values)[0].rows
    return [(row["base"], row["why"]) for row in rows if row["kind"] == "base"]


def base_of(workspace, topic, run="senses"):
    return next(row["base"] for row in perform(workspace, "bases", run=run)[0].rows if row["concepts"][:1] == [topic])


@pytest.fixture
def indexed(monkeypatch):
    """The runs that are indexed from now on."""
    names, index_of = [], profiling.index_of
    monkeypatch.setattr(profiling, "index_of", lambda run: names.append(run.item.name) or index_of(run))
    return names


@pytest.mark.parametrize("run", ["senses", "clusters"])
def test_a_description_finds_its_base_and_says_why(in_context, run):
    fruit = base_of(in_context, "fruit", run)
    assert found(in_context, run, text="words for some kind of Fruits")[0] == (fruit, "“fruit”")
    assert found(in_context, run, text="fruit")[0] == (fruit, "its concept")
    assert found(in_context, run, text="such as fruit29")[0] == (fruit, "“fruit29”")
    assert found(in_context, run, text="something unheard of") == []
    assert len(found(in_context, run, text="fruit or boats or games", top=2)) == 2


def test_the_index_follows_labels_and_notes(in_context, sample_files, tmp_path, indexed):
    fruit, boat = base_of(in_context, "fruit"), base_of(in_context, "boat")
    perform(in_context, "note", run="senses", base=boat, note="Looks like orchards")
    assert found(in_context, text="about an orchard") == [(boat, "“orchard”")]
    assert found(in_context, text="orchard")[0] == (boat, "in your label or note")
    assert found(in_context, text="any crop") == found(in_context, text="any harvest") == indexed == []

    edges = (sample_files / "graph.tsv").read_text(encoding="utf-8").replace("\tfruit\t", "\tcrop\t")
    (tmp_path / "other.tsv").write_text(f"{edges}Synonym\tcrop\tharvest\t1\nAntonym\tcrop\tfamine\t1\n", "utf-8")
    perform(in_context, "kb import", source=str(tmp_path / "other.tsv"), name="other")
    perform(in_context, "relabel", run="senses", kb="other")
    assert found(in_context, text="any crop")[0] == (fruit, "“crop”")
    assert found(in_context, text="any harvest") == [(fruit, "harvest → “crop”")]
    assert found(in_context, text="any famine") == []
    assert indexed == ["senses"]
    assert len(list(in_context.item(RunItem, "senses").folder.glob("search-*-terms.npy"))) == 1


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_damaged_index_is_made_again_once(in_context, monkeypatch, indexed, is_writable):
    before = found(in_context, text="some fruit")
    [path] = in_context.item(RunItem, "senses").folder.glob("search-*-data.npy")
    indexing._kept.clear()
    path.write_bytes(b"")
    monkeypatch.setattr(Workspace, "is_writable", is_writable)
    assert found(in_context, text="some fruit") == found(in_context, text="some fruit") == before
    assert (indexed, bool(path.stat().st_size)) == (["senses"], is_writable)


def test_a_base_is_found_by_what_it_leads_to(in_context):
    [table] = perform(in_context, "search", run="senses", text="leads to a month")
    assert (table.rows, "has not been measured" in table.notes[0]) == ([], True)
    leads = [{"base": base, **NO_LEAD, "leads_to": NO_CLEAR_EFFECT, "promotes": ["May"]} for base in range(9)]
    leads[4] |= {"leads_to": "“June” “July”", "promotes": ["June", "July"]}
    StoredLabels(in_context, in_context.item(RunItem, "senses")).replace_leads(leads)
    assert found(in_context, text="leads to a month") == found(in_context, text="months") == [(4, "leads to a month")]
    assert found(in_context, text="fires on a month") == []


@pytest.mark.parametrize("run", ["senses", "clusters"])
def test_examples_find_what_they_share_or_what_is_marked(in_context, run):
    fruit, boat = (base_of(in_context, topic, run) for topic in ("fruit", "boat"))
    shared = found(in_context, run, like=["The boat1, fruit2", "The game3 fruit4", "The fruit5"])
    assert shared[0] == (fruit, "active in 3 of 3: “fruit2”, “fruit4”, “fruit5”")
    assert found(in_context, run, like="The *boat1*, fruit2 | fruit3 *boat2*")[0][0] == boat
    assert found(in_context, run, like="boat1 fruit1 game1", text="some boats")[0][0] == boat
    with pytest.raises(NotFoundError, match="the marked words"):
        found(in_context, run, like="boat1 *unheard*")


@pytest.mark.parametrize("values", [{}, {"text": "x" * 1_001}, {"like": ["boat1"] * 51}, {"like": "boat1 " * 10**5}])
def test_too_little_or_too_much_is_refused(in_context, values):
    with pytest.raises(SettingError):
        found(in_context, **values)


def test_the_command_keeps_an_examples_commas(in_context):
    done = run_command(in_context, "search", "senses", "--like", "boat1, fruit2", "--like", "fruit3, game1", "--json")
    assert done.returncode == 0, done.stderr
    first = json.loads(done.stdout)[0]
    assert (first["base"], first["why"].partition(":")[0]) == (base_of(in_context, "fruit"), "active in 2 of 2")
