"""The form for a base's own label and note."""

from collections.abc import Callable

from engine.core.errors import ConflictError
from engine.core.tables import Row
from engine.operations.runs.settings import NoteSettings
from engine.store.items import RunItem
from engine.store.labels import UNMARKED, Marks, StoredLabels
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.dialogs.rule_form import RuleForm
from sparsekb_tui.session import Session


def edit_marks(session: Session, run: RunItem, row: Row, done: Callable[[], object], *, as_rule: bool = False) -> None:
    """Only a field that was edited is written, and never over text that the user has not seen."""
    base = row["base"]
    seen = _texts(session.marks_of(run).get(base, UNMARKED))

    def save(settings: NoteSettings) -> None:
        with session.workspace.transaction():
            stored = _texts(StoredLabels(session.workspace, run).marks.get(base, UNMARKED))
            for name, text in stored.items():
                if getattr(settings, name) not in (None, text) and text != seen[name]:
                    seen[name] = text
                    raise ConflictError(f"The {name} has changed meanwhile", f"It is now “{text}”. Enter replaces it.")
            session.answer("note", settings)

    def submit(settings: NoteSettings, form: Form) -> None:
        def saved(_: None) -> None:
            form.close()
            done()

        session.commit(lambda: save(settings), saved, form.complain)

    values = {"run": run.name, "base": base, "score": False, **seen}
    title = f"Your rule for base {base}" if as_rule else f"Your label and note for base {base}"
    parts = session, title, NoteSettings, values, submit, ("run", "base", "star", "score", *["note"] * as_rule)
    session.app.push_screen(RuleForm(*parts, fitted=row["rule"] * as_rule) if row["rule"] else Form(*parts))


def _texts(marks: Marks) -> dict[str, str]:
    return {"label": marks["own_label"], "note": marks["note"]}
