import gzip
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.operations.knowledge.importing import STARTER_FILE, import_knowledge
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.store.items import KnowledgeItem

SCRIPT = Path(__file__).parents[2] / "scripts/make_starter.py"


def test_the_starter_imports_whole_and_says_what_it_is(workspace):
    (table,) = import_knowledge(workspace, KnowledgeImportSettings(source="starter", name="k"), Progress())
    item = workspace.item(KnowledgeItem, "k")
    assert item.facts.starter
    assert "not the full ConceptNet" in table.notes[0]
    assert item.facts.edges == lzma.decompress(STARTER_FILE.read_bytes()).count(b"\n")
    assert STARTER_FILE.stat().st_size <= 6_000_000
    assert ("FormOf", "out", "/c/en/goose", 1) in KnowledgeBase(item.folder).edges_of("geese", "en", 9)
    assert b"AtLocation\televator\tbuilding\t" in lzma.decompress(STARTER_FILE.read_bytes())


def test_a_download_of_another_kind_is_refused_before_it_starts(workspace):
    with pytest.raises(InputError, match="Not a knowledge base"):
        import_knowledge(workspace, KnowledgeImportSettings(source="glove-6b-50d", name="k"), Progress())


def test_the_script_converts_both_sources(tmp_path):
    for name in ("noun", "verb", "adj", "adv"):
        (tmp_path / f"data.{name}").touch()
        (tmp_path / f"{name}.exc").touch()
    (tmp_path / "cntlist.rev").write_text("building%1:06:00:: 1 50\n")
    (tmp_path / "data.verb").write_text("01 36 v 02 build 0 build 1 000 | make\n")
    (tmp_path / "noun.exc").write_text("geese goose\n")
    (tmp_path / "data.noun").write_text(
        "  1 licence\n"
        "01 05 n 02 goose 0 Grey_Goose 0 001 @ 02 n 0000 | one of the birds\n"
        "02 05 n 01 bird 0 001 ~ 01 n 0000 | it flies\n"
        "03 06 n 01 building 0 000 | a house\n"
    )
    assertions = (
        "bird\tbuild\t{'freq': 5, 'score': 1, 'rel': u'AtLocation'}\n"
        "bird\tbuild\t{'freq': 5, 'score': 1, 'rel': u'CapableOf'}\n"
        "goose\tbark\t{'freq': -5, 'score': 4, 'rel': u'CapableOf'}\n"
        "goose\tsaid just once\t{'freq': 5, 'score': 1, 'rel': u'IsA'}\n"
    )
    graph, output = tmp_path / "graph.gz", tmp_path / "edges.xz"
    graph.write_bytes(gzip.compress(assertions.encode()))
    subprocess.run([sys.executable, SCRIPT, graph, tmp_path, "--output", output], check=True, capture_output=True)
    assert [line.split() for line in lzma.decompress(output.read_bytes()).decode().splitlines()] == [
        ["AtLocation", "bird", "building", "1"],
        ["CapableOf", "bird", "build", "1"],
        ["FormOf", "birds", "bird", "1"],
        ["FormOf", "geese", "goose", "1"],
        ["IsA", "goose", "bird", "2"],
        ["NotCapableOf", "goose", "bark", "2"],
        ["Synonym", "goose", "grey_goose", "2"],
        ["IsA", "grey_goose", "bird", "2"],
    ]
