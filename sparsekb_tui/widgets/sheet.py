"""A framed view of tables, with the keys that every table has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from engine.core.tables import Column, Row, Table
from engine.files.table_formats import FORMATS
from sparsekb_tui.cells import plain
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.field import Field
from sparsekb_tui.widgets.table_view import TableView


class Sheet(Box):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("slash", "filter", "Filter"),
        Binding("escape", "clear", "Clear filter"),
        Binding("s", "sort", "Sort", tooltip="Sort by the underlined column; again to reverse"),
        Binding("e", "export", "Export", tooltip="Export this table as CSV, JSON, Markdown or LaTeX, or its plot"),
        Binding("y", "copy(False)", "Copy the cell", show=False),
        Binding("Y", "copy(True)", "Copy the table", show=False),
    ]

    @dataclass
    class Moved(Message):
        sheet: "Sheet"
        row: Row | None

        @property
        def control(self) -> "Sheet":
            return self.sheet

    @dataclass
    class Opened(Message):
        """Enter on a row. `link` is the column to follow, if the row has one."""

        sheet: "Sheet"
        row: Row
        column: Column
        link: Column | None

        @property
        def control(self) -> "Sheet":
            return self.sheet

    @dataclass
    class ExportWanted(Message):
        table: Table

    def __init__(
        self, id: str | None = None, *, opens_rows: bool = False, shows_notes: bool = True, shows_legend: bool = False
    ) -> None:
        super().__init__(id=id)
        self.opens_rows = opens_rows
        # The name of the run that its bases and words belong to, if not the current one.
        self.run: str | None = None
        self.view = TableView(shows_notes=shows_notes, shows_legend=shows_legend)
        # Made when it is first wanted, since every widget slows the opening of its screen.
        self._filter: Field | None = None
        self._abilities: tuple[object, ...] = ()

    def compose(self) -> ComposeResult:
        yield self.view

    @property
    def heading(self) -> str:
        return self.view.heading

    def show(self, tables: Sequence[Table], title: str | None = None, *, keep_place: bool = False) -> None:
        title = tables[0].title if title is None and len(tables) == 1 else title or ""
        self.view.heading = title
        self.view.repaint()
        if not keep_place:
            self._close_filter()
        elif list(tables) == [section.table for section in self.view.sections]:
            return
        self.view.show(tables, keep_place=keep_place)

    def say(self, title: str, *lines: str) -> None:
        """Show a message in place of tables."""
        self.show([Table("message", title, [], [], list(lines))])

    def take_focus(self) -> None:
        self.view.focus(scroll_visible=False)

    def _link(self) -> Column | None:
        section, row = self.view.section, self.view.row
        columns = [section.columns[section.column], *section.columns] if section and row else []
        return next((column for column in columns if column.link and row and row.get(column.key) is not None), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            return self._filter is not None
        if action == "open":
            return self.view.row is not None and (self.opens_rows or self._link() is not None)
        return any(section.table.rows for section in self.view.sections)

    @on(TableView.Moved)
    def _moved(self, event: TableView.Moved) -> None:
        event.stop()
        view, row = self.view, self.view.row
        if self._abilities != (abilities := (self._link() is None, row is None, len(view.sections))):
            self._abilities = abilities
            self.refresh_bindings()
        self.post_message(self.Moved(self, row))

    def action_open(self) -> None:
        if self.view.row and self.view.column:
            self.post_message(self.Opened(self, self.view.row, self.view.column, self._link()))

    async def action_filter(self) -> None:
        if not (field := self._filter):
            field = self._filter = Field(
                placeholder="Type to filter. Enter keeps it, Escape clears it.", classes="filter"
            )
            await self.mount(field)
        field.focus(scroll_visible=False)

    def action_clear(self) -> None:
        row = self.view.row
        self._close_filter()
        self.view.rearrange()
        if row and self.view.section:
            key = self.view.section.columns[0].key
            self.view.go_to(key, row.get(key))
        self.refresh_bindings()

    def _close_filter(self) -> None:
        self.view.filter_text = ""
        if self._filter:
            if self._filter.has_focus:
                self.screen.set_focus(self.view, scroll_visible=False)
            self._filter.remove()
            self._filter = None

    @on(Input.Changed)
    def _filter_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self._filter and self._filter.value != self.view.filter_text:
            self.view.filter_text, self.view.cursor = self._filter.value, 0
            self.view.rearrange()

    @on(Input.Submitted)
    def _filter_kept(self, event: Input.Submitted) -> None:
        event.stop()
        self.take_focus()
        if not event.value:
            self._close_filter()

    def action_sort(self) -> None:
        if section := self.view.section:
            section.cycle_sort()
            self.view.cursor = self.view.first_row_of(section)
            self.view.rearrange()

    def action_export(self) -> None:
        if section := self.view.section:
            self.post_message(self.ExportWanted(section.shown_table))

    def action_copy(self, whole_table: bool) -> None:
        section, row, column = self.view.section, self.view.row, self.view.column
        if section and row and column:
            text = FORMATS["tsv"](section.shown_table) if whole_table else plain(column.show(row.get(column.key))).plain
            self.app.copy_to_clipboard(text)  # OSC 52, which crosses SSH.
            self.notify("Copied the table." if whole_table else f"Copied {text}", timeout=2)


class ChoiceSheet(Sheet):
    """Rows to choose from."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Choose"),
        Binding("s", "sort", "Sort", show=False),
        Binding("e", "export", "Export", show=False),
    ]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id, opens_rows=True)
