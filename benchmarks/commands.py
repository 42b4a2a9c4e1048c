"""Time every command as a user runs it: typed, called from Python, or asked for in the app.

    python -m benchmarks.commands KB VECTORS WORKSPACE [--through python] [--cold] [--text FILE] [--only REGEX]

WORKSPACE must be new, unless --only picks lines whose inputs it has. It is kept for `benchmarks.app`. A line that
needs an input which was not given is left out. So is `paper-data`, which is a download and the first two imports.
Python and the app are asked each query twice, since they keep what it loaded.
"""

import argparse
import asyncio
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from engine.operations.registry import OPERATIONS

ON_WORDS = """
quickstart
kb import {kb} --name kb
vectors import {vectors} --name vectors
build --vectors vectors --kb kb --name default
build --vectors vectors --kb kb --name paper --preset paper
relabel default
bases default
base default 1
word default court
concept default water
search default court
note default 1 --star
path music river --kb kb
group water river sea --kb kb
coherence default
evaluate default
report default {out}/report.html
evaluate paper
evaluate default paper --table all
similarity vectors {pairs}
diff default quickstart
contrast default --words she,her,woman,girl --against he,him,man,boy
profile default --words water,music --bases 12,40
edit default --remove 12,40 --name edited
why default water river
export default {out}/export
projector default {out}/projector
vectors export vectors {out}/vectors.txt
codes import {out}/export/codes.npz --words {out}/export/words.txt --kb kb --name codes
enrich --vectors vectors --kb kb --name published --method published
enrich --vectors vectors --kb kb --name relations
neighbours relations water
scene relations
study --vectors vectors --kb kb --name study --preset paper
list
show run default
rename run codes imported
delete run imported
jobs
cancel 1
"""
ON_TEXTS = """
vectors train {text} --column text --name trained
vectors extract {text} --column text --model {model} --unit piece --name pieces
build --vectors pieces --kb kb --name layer
base layer 1
read layer 'The bank approved the loan'
match layer --text {text} --column text --bases 1,2
search layer 'a kind of food'
steer layer 'Last week I' --concept food
attribute layer 'She poured a cup of' --target tea
contrast layer --by {by}
report layer {out}/layer.html
senses layer --train {train} --test {test} --wordnet {wordnet}
examples import {examples} --model {model} --kb kb --name examples
autoencoders
"""
INPUTS = {
    "pairs": "rated word pairs",
    "text": "a table with the column “text”",
    "by": "another of its columns",
    "train": "a corpus with senses",
    "test": "another",
    "wordnet": "WordNet's folder",
    "examples": "examples of the model's features",
}


@dataclass
class Cost:
    seconds: float = 0
    cpu: float = 0
    # The largest resident size of any process, mapped files included.
    peak: int = 0

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu:6.1f} CPU {self.peak / 1e6:6,.0f} MB"


@contextmanager
def measured():
    """Of this process and those that it starts. Nobody waits for a job's process, so it has to be watched."""
    cost, own, done, latest = Cost(), psutil.Process(), threading.Event(), {}

    def look() -> None:
        for each in (own, *own.children(recursive=True)):
            with suppress(psutil.Error):
                cost.peak, latest[each.pid] = max(cost.peak, each.memory_info().rss), sum(each.cpu_times()[:2])

    def watch() -> None:
        while not done.wait(0.1):
            look()
        look()
        cost.cpu = sum(latest.values()) - before - time.thread_time()

    look()
    before, watcher, started = sum(latest.values()), threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()
        watcher.join()


def run_command(workspace: object, *words: object) -> Cost:
    command = [sys.executable, "-m", "sparsekb_tui", *map(str, words), "--workspace", str(workspace)]
    with measured() as cost:
        ended = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if ended.returncode:
        raise SystemExit(ended.stderr)
    return cost


def command_of(line: str) -> str:
    return next(command for command in OPERATIONS if f"{line} ".startswith(f"{command} "))


def settings_of(line: str):
    from sparsekb_tui.commands.parameters import settings_from_flags
    from sparsekb_tui.commands.root import root

    parser, names = root, command_of(line).split()
    for name in names:
        parser = parser.get_command(None, name)
    values = parser.make_context("", shlex.split(line)[len(names) :]).params
    kind = OPERATIONS[command_of(line)].settings
    return settings_from_flags(kind, {each.name: values[each.name] for each in kind.options() if values[each.name]})


@asynccontextmanager
async def typed(folder: Path):
    async def run(line: str) -> Cost:
        return run_command(folder, *shlex.split(line))

    yield run


@asynccontextmanager
async def from_python(folder: Path):
    from sparsekb_tui import Workspace

    async def run(line: str) -> Cost:
        with measured() as cost:
            getattr(workspace, command_of(line).replace(" ", "_"))(**settings_of(line).record())
        return cost

    workspace = Workspace(folder, progress=False)
    yield run


@asynccontextmanager
async def in_the_app(folder: Path):
    """From the sending of a form until its answer is drawn."""
    from engine.store.workspace import Workspace
    from sparsekb_tui.app import SparseKBApp
    from sparsekb_tui.dialogs.operation import announce

    async def run(line: str) -> Cost:
        answer, command, settings = asyncio.Future(), command_of(line), settings_of(line)
        with measured() as cost:
            app.session.perform(command, settings, answer.set_result, answer.set_exception)
            announce(app.session, command, getattr(settings, "run", None), await answer)
            await pilot.pause(0)
        while len(app.screen_stack) > 1:
            await app.pop_screen()
        return cost

    async with (app := SparseKBApp(Workspace(folder))).run_test() as pilot:
        yield run


WAYS = {"commands": typed, "python": from_python, "app": in_the_app}


async def time_lines(lines: dict[str, str], through: str, workspace: Path) -> None:
    async with WAYS[through](workspace) as run:
        for shown, line in lines.items():
            first, command = await run(line), command_of(line)
            can_repeat = OPERATIONS[command].mode == "query" and command not in ("rename", "delete")
            again = f"{(await run(line)).seconds:5.2f} s again" if can_repeat and through != "commands" else ""
            print(f"{first} {again:13}  {shown}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("kb", "vectors", "workspace"):
        parser.add_argument(name)
    for name, meaning in INPUTS.items():
        parser.add_argument(f"--{name}", help=meaning)
    parser.add_argument("--model", default="hf:distilbert/distilgpt2")
    parser.add_argument("--through", choices=WAYS, default="commands")
    parser.add_argument("--cold", action="store_true", help="start with no kernel compiled")
    parser.add_argument("--only", default="", help="the lines that match this")
    arguments = parser.parse_args()
    templates = (ON_WORDS + ON_TEXTS * bool(arguments.text)).split("\n")
    with tempfile.TemporaryDirectory() as out:
        if arguments.cold:
            os.environ["NUMBA_CACHE_DIR"] = f"{out}/kernels"
        given = {name: shlex.quote(str(value)) for name, value in vars(arguments).items() if value} | {"out": out}
        lines = {
            line: line.format_map(given)
            for line in templates
            if line and re.search(arguments.only, line) and given.keys() >= set(re.findall(r"{(\w+)}", line))
        }
        asyncio.run(time_lines(lines, arguments.through, Path(arguments.workspace)))


if __name__ == "__main__":
    main()
