"""What `--table`, `--format`, `--json` and `--output` ask for: checked before the work, and carried out after it."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from engine.core.errors import SettingError
from engine.core.settings import user_path
from engine.core.text import did_you_mean, printable
from engine.files.output import check_folder, check_free
from engine.files.table_formats import DOCUMENT_FORMATS, FORMATS, IMAGE_FORMATS, drawable, format_for, write_tables
from engine.jobs.records import Step
from engine.operations.performing import Outcome
from engine.operations.registry import OPERATIONS
from sparsekb_tui.commands.printing import lay_out, notes_apart_from, or_empty

ALL = "all"


@dataclass(frozen=True)
class Output:
    # A key or `ALL`. With none, a terminal gets every table and a script the main one.
    table: str | None
    format: str | None
    file: str | None
    overwrite: bool
    json: bool

    @classmethod
    def from_flags(cls, values: dict[str, Any]) -> Self:
        file, overwrite = values.get("output"), bool(values.get("overwrite"))
        format_name = values.get("format") or (format_for(file) if file else None)
        if file:
            check_free(path := Path(user_path(file)), overwrite)
            check_folder(path)
        table = values["table"].lower() if "table" in values else None
        return cls(table, format_name, file, overwrite, bool(values.get("json")))

    def check(self, last: Step) -> None:
        """Refuse what no result of this step could give."""
        operation = OPERATIONS[last.command]
        keys = self._chosen(declared := operation.declared_tables(last.settings))
        if self.format in IMAGE_FORMATS and not (keys := [key for key in keys if declared[key]]):
            others = ", ".join(key for key, has_plot in declared.items() if has_plot)
            advice = "End the file's name in .csv, .md or .tex" + f", or set “table” to {others}" * bool(others)
            raise SettingError("Nothing to draw", f"This result has no plot. {advice}.")
        # A query may leave out some of its tables, and costs little to try.
        is_several = self.file and self.table and len(keys) > 1 and operation.mode == "job"
        if is_several and self.format not in (*DOCUMENT_FORMATS, "pdf"):
            advice = f"Write Markdown, LaTeX or PDF, or set “table” to one of {', '.join(keys)}."
            raise SettingError("Several tables", f"A {str(self.format).upper()} file holds one table. {advice}")

    def _chosen(self, keys: Collection[str]) -> list[str]:
        if self.table in (None, ALL):
            return list(keys)
        if self.table not in keys:
            guesses = get_close_matches(self.table, keys, 1, 0.5)
            raise SettingError("No such table", f"This result has: {', '.join(keys)}.{did_you_mean(guesses)}")
        return [self.table]

    def emit(self, outcome: Outcome) -> None:
        """Every note goes with the tables where they can hold it, and otherwise to standard error."""
        keys = self._chosen([table.key for table in outcome.tables]) if outcome.tables else []
        chosen = or_empty([table for table in outcome.tables if table.key in keys])
        if sys.stdout.isatty() and not (self.format or self.json):
            return lay_out(chosen, notes_apart_from(chosen, outcome))
        shown = chosen if self.table else ((self.format in IMAGE_FORMATS and drawable(chosen)) or chosen)[:1]
        is_document = self.format in DOCUMENT_FORMATS and not self.json
        # First, since a reader such as `head` may stop before the last row.
        _tell([] if is_document else (note for table in shown for note in table.notes))
        _tell(notes_apart_from(shown, outcome))
        if self.file:
            write_tables(shown, self.file, self.overwrite, self.format)
        if self.json or (self.format == "json" and not self.file):
            sys.stdout.buffer.write(FORMATS["json"](chosen[0]).encode())
        elif not self.file:
            sys.stdout.buffer.write("\n".join(map(FORMATS[self.format or "tsv"], shown)).encode())
        return None


def _tell(notes: Iterable[str]) -> None:
    sys.stderr.writelines(f"{printable(note)}\n" for note in dict.fromkeys(notes))
