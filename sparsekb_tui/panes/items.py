"""A pane that lists items, describes the one under the cursor, and renames and deletes it."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType

from engine.core.tables import Row, Table
from engine.operations.workspace.inventory import item_tables
from engine.operations.workspace.item_details import is_telling
from engine.operations.workspace.settings import DeleteSettings
from engine.operations.workspace.upkeep import made_from
from engine.store.items import Item
from sparsekb_tui.dialogs.dialog import Confirm
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.pane import Pane
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet


class ItemPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "rename", "Rename"),
        Binding("D,delete", "delete", "Delete"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.listing, self.details = Sheet("listing", opens_rows=True, shows_notes=False), Sheet("details")

    def item_of(self, row: Row) -> Item | None:
        raise NotImplementedError

    @property
    def item(self) -> Item | None:
        return self.item_of(row) if (row := self.listing.view.row) else None

    def show_listing(self, table: Table, title: str | None = None) -> None:
        self.listing.show([table], title, keep_place=True)
        self.on_resize()

    def on_resize(self) -> None:
        """Where the details lie below the list, they get the room that it does not need."""
        is_stacked = not self.is_wide or self.has_class("empty")
        self.listing.styles.max_height = max(2, self.listing.view.row_count) + 3 if is_stacked else None

    @on(Sheet.Moved, "#listing")
    def _describe(self) -> None:
        if item := self.item:
            self.session.fetch(self, partial(item_tables, self.session.workspace, item), self._detail, group="details")
        self.refresh_bindings()

    def _detail(self, tables: list[Table]) -> None:
        telling = [replace(table, rows=list(filter(is_telling, table.rows))) for table in tables]
        self.details.show(telling, tables[0].title, keep_place=tables[0].title == self.details.heading)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("rename", "delete") or self.item is not None

    def action_rename(self) -> None:
        if item := self.item:
            values = {"kind": item.kind, "name": item.name, "new_name": item.name}
            ask(self.session, "rename", values, lambda _: None, hidden=("kind", "name"))

    def action_delete(self) -> None:
        if (item := self.item) is None:
            return

        def confirm(dependents: list[Item]) -> None:
            def answered(is_sure: bool | None) -> None:
                if is_sure:
                    settings = DeleteSettings(kind=item.kind, name=item.name, cascade=bool(dependents))
                    self.session.perform("delete", settings)

            names = ", ".join(other.name for other in dependents)
            detail = f"These were made from it and will be deleted too: {names}. " if names else ""
            detail += "Stars, notes and your own labels go with their run. " if names or item.kind == "run" else ""
            question = f"Delete the {item.noun} {item.name}?"
            self.app.push_screen(Confirm(question, detail + "This cannot be undone."), answered)

        self.session.fetch(self, partial(made_from, self.session.workspace, item), confirm, group="dialog")
