"""What users come to do, by keyboard at 80×24."""

import asyncio
import csv
import itertools
import json
import threading
import time
import zipfile

import pytest

from engine.jobs.queue import Jobs
from engine.operations.paths import query
from tests.samples import perform


async def test_bring_your_own_vectors_and_graph(opened, workspace, sample_files, tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.write(sample_files / "graph.tsv", "other.txt")
        archive.write(sample_files / "vectors.txt", "vectors.txt")
    async with opened(workspace) as user:
        await user.sees("Quick start", "Download the paper's data", "Use my files")
        await user.press("j", "j", "enter", "ctrl+o", "slash", *"zip", "enter", "enter", "enter")
        await user.sees("Which file of the archive?")
        await user.press("j", "enter")
        await user.sees("255 words, 24 dimensions", "c imports a graph")
        await user.press("c")
        await user.type(str(sample_files / "graph.tsv"))
        await user.press("enter")
        await user.sees("2, then n, builds")
        await user.press("2", "n", *["down"] * 5, "0", "enter")
        await user.sees("“bases” must be at least 1")
        await user.type("8")
        await user.press("enter")
        await user.sees("Run mine-dlsc · mine + graph")
        await user.press("enter")
        await user.sees("8 bases", "boat")


async def test_follow_a_word_to_a_base_and_a_concept_and_back(opened, filled):
    async with opened(filled) as user:
        await user.press("f", *"boat12", "enter")
        await user.sees("Bases of “boat12”", "Dense neighbours")
        await user.press("enter")
        await user.sees("✓ IsA boat")
        await user.press("right_square_bracket", "enter")
        await user.sees("Bases that carry “boat”")
        await user.press("escape", "escape")
        await user.sees("Bases of “boat12”")
        await user.press("escape")
        await user.sees("8 bases · labels")
        await user.press("r")
        await user.sees("Link to label")


async def test_filter_sort_copy_and_export_what_is_shown(opened, filled, tmp_path):
    async with opened(filled) as user:
        await user.press("slash", *"1 q")
        await user.sees("8 bases", "Nothing matches")
        await user.type("1 OU")
        await user.press("enter", "s", "s", "l", "l", "y", "e")
        await user.type("shown.csv")
        await user.press("enter")
        with (tmp_path / "shown.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        every = perform(filled, "bases", run="greedy")[0].rows
        assert [int(row["base"]) for row in rows] == [
            row["base"] for row in every[::-1] if row["label"] in ("colour", "house")
        ]
        assert user.app.clipboard == rows[0]["label"]
        await user.press("e")
        await user.type("shown.csv")
        await user.press("enter")
        await user.sees("already there")


async def test_marks_and_the_users_place_are_there_next_time(opened, filled):
    async with opened(filled) as user:
        await user.press("R", "k", "enter", "s", "g", "j", "j", "asterisk", "a", *"mine", "enter", "6")
    async with opened(filled) as user:
        await user.sees("Run clusters", "Label scores")
        await user.press("3")
        await user.sees("Base 2: ★ ✎ mine")
        await user.press("a", "end", "ctrl+u", "enter", "asterisk")
    row = perform(filled, "bases", run="clusters")[0].rows[2]
    assert (row["starred"], row["own_label"]) == (False, "")


async def test_paths_complete_suggest_and_keep_a_history(opened, filled):
    async with opened(filled) as user:
        await user.press("5", "n", *"Bo")
        await user.sees("boat  boat1")
        await user.press("down", "down", "enter", *"game3", "enter")
        await user.sees("boat1 → game3 in graph · length 5", "Best path", "boat1 is a kind of boat")
        await user.press("n", "enter", *"gaem", "enter")
        await user.sees("unknown word", "Did you mean game?")
        await user.press("o", "down", "down", "down", "down", "down", "down")
        await user.type("1")
        await user.press("enter", "H", "j", "enter")
        await user.sees("rounds 1", "had not met after 1 round")
        await user.press("w", *"boat3, boat4, boat", "enter")
        await user.sees("average path length 1.33, random words")


async def test_a_bases_matrix_opens_the_path_under_the_cursor(opened, filled):
    async with opened(filled) as user:
        await user.press("slash", *"boat", "enter", "p")
        await user.sees("average path length")
        await user.press("enter")
        await user.sees("Best path", "is a kind of boat")
        await user.press("escape")
        await user.sees("average path length")
        await user.press("escape")
        await user.sees("8 bases · labels")


async def test_compare_runs_and_export_the_table(opened, filled, tmp_path):
    async with opened(filled) as user:
        await user.press("6", "p")
        await user.sees("clusters", "greedy", "GMPO (published)", "MAP: Mean precision")
        await user.press("p", "space", "space", "enter", "e")
        await user.type("scores.json")
        await user.press("enter")
        assert [row["run"] for row in json.loads((tmp_path / "scores.json").read_text())] == ["greedy"]
        await user.press("right_square_bracket")
        await user.sees("has not been computed", "Sparsity and error · 2 of")
        assert not Jobs(filled).all()
        await user.press("enter")
        await user.sees("Incoherence")
        await user.press("right_square_bracket", "c")
        await user.sees("top smaller")
        await user.press("t", "slash", *"overlap", "enter", "enter")
        await user.sees("Inactive", "Cosine")
        await user.press("t", "home", "enter", "l", "l", "enter")
        await user.sees("MAP↓", "APL")


async def test_enrich_compare_and_turn(opened, filled):
    async with opened(filled) as user:
        await user.press("7", "n", "enter")
        await user.sees("words enriched with graph")
        await user.press("w", *"boat1", "enter")
        await user.sees("Neighbours of boat1", "Before", "After")
        await user.press("t", "w", *"boat1, game2, house3, fruit4, zzz", "enter")
        await user.sees("game2", "No vector for zzz", "[Enriched]")
        before = user.screen
        await user.press("l", "l", "l")
        assert user.screen != before
        await user.press("h", "h", "h")
        assert user.screen == before
        await user.press("a", *"boat1 and dance5", "enter", "space")
        await user.sees("dance5", "[Original]")


async def test_a_bases_words_are_seen_in_three_dimensions(opened, filled):
    async with opened(filled) as user:
        await user.press("3", "v")
        await user.sees("words, base", "axes hold", "Bases of")
        await user.press("w", *"boat1, game2", "enter", "plus", "b")
        await user.sees("Top words")
        await user.press("down", "enter")
        await user.sees("words, base 1")
        await user.press("escape")
        await user.sees("Top words")


async def test_rename_and_delete_ask_first(opened, filled):
    async with opened(filled) as user:
        await user.press("2", "m")
        await user.type("clusters")
        await user.press("enter")
        await user.sees("Name taken")
        await user.type("[bold]x")
        await user.press("enter")
        await user.sees("Run [bold]x")
        await user.press("1", "D")
        await user.sees("deleted too: clusters, [bold]x")
        await user.press("escape")
        assert len(filled.everything()) == 4
        await user.press("D", "y")
        await user.sees("No run yet")
    assert [item.name for item in filled.everything()] == ["graph"]


async def test_a_job_shows_in_a_second_app_and_can_be_cancelled_there(opened, filled, sample_files):
    pytest.importorskip("gensim")
    async with opened(filled) as user:
        await user.press("1", "t")
        await user.type(str(sample_files / "vectors.txt"))
        await user.press(*["down"] * 6)
        await user.type("10000")
        await user.press("down")
        await user.type("1")
        await user.press("enter")
        await user.sees("▶ vectors train")
    async with opened(filled) as user:
        await user.sees("▶ vectors train")
        await user.press("x", "y", "J")
        await user.sees("failed", "Cancelled")
    assert Jobs(filled).get(1).was_cancelled
    assert len(filled.everything(drafts=True)) == 4


async def test_escape_cancels_a_search_that_shows_its_rounds(opened, filled, monkeypatch):
    stopped = threading.Event()

    def endless_search(graph, settings, on_round):
        try:
            for number in itertools.count(1):
                on_round({"round": number, "fired": 777})
                time.sleep(0.01)
        finally:
            stopped.set()

    monkeypatch.setattr(query, "query_path", endless_search)
    async with opened(filled) as user:
        await user.press("5", "n", *"boat", "enter", *"game")
        await user.pilot.press("enter")
        await user.glimpses("777")
        await user.pilot.press("escape")
        await user.sees("Cancelled")
        assert await asyncio.to_thread(stopped.wait, 60)
