"""Type a sentence, move along its words, and see which bases fit each."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.widgets import Input, Static

from engine.core.errors import UserError
from engine.core.tables import Row, Table
from engine.core.text import counted
from engine.operations.explore.settings import ReadSettings
from engine.store.items import RunItem, VectorItem
from sparsekb_tui.cells import plain, strength_style
from sparsekb_tui.notes import notes_of
from sparsekb_tui.panes.base_actions import BasePane
from sparsekb_tui.panes.pane import Asking, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.expected import Expected
from sparsekb_tui.widgets.field import Field
from sparsekb_tui.widgets.sheet import Sheet

EXAMPLE = "The climber slipped on the icy rock."
# A longer sentence is shown from a little before the current word.
SHOWN_LINES = 3


class Read(BasePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "step(1)", "Word", key_display="←→", priority=True, tooltip="Move along the words"),
        Binding("left", "step(-1)", "Previous word", show=False, priority=True),
        Binding("space", "fold", "The rest", tooltip="Show or hide the active bases whose labels do not fit"),
        Binding("o", "switch", "Off", tooltip="Switch this base off or on, and see what the model then expects"),
        Binding("A", "attribute", "Why next", tooltip="Attribute what the model expects here to the bases that fire"),
        Binding("n", "type", "New sentence"),
        Binding("enter", "type_first", "Type a sentence", priority=True),
        Binding("escape", "stop_typing", "Back"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.field, self.line = Field(placeholder=EXAMPLE), Static()
        self.expected = Expected(session)
        self.bases, self.glance = Sheet("bases"), Sheet("glance")
        self.glance.view.can_focus = False
        self.sentence, self.position = "", 0
        self._is_unfolded = False
        self._run: RunItem | None = None
        # Every word's bases, and the words.
        self._answer: tuple[Table, Table] | None = None
        self._notes: list[str] = []

    def compose(self) -> ComposeResult:
        frame = Vertical(self.field, self.line, self.expected, id="sentence", classes="framed")
        frame.border_title = "Sentence"
        yield frame
        yield Container(self.bases, self.glance, id="detail")

    def base_at_hand(self) -> tuple[RunItem, Row] | None:
        return (self._run, row) if self._run and (row := self.bases.view.row) else None

    def reload(self) -> None:
        run = self.session.run
        if run is None:
            self._forget()
            return self.say_there_is_no_run(self.bases)
        if not self.sentence:
            return self.bases.say("Read", "Press Enter to type a sentence, and see which bases fire on each word.")
        if run != self._run:
            self._forget()
            self.bases.say("Read", "Reading. The first sentence loads the model." if self._has_model else "Reading…")
        work = partial(self.session.answer, "read", ReadSettings(run=run.name, sentence=self.sentence))
        return self.session.fetch(self, work, partial(self._show, run), self._failed, group="read", is_heavy=True)

    @property
    def _has_model(self) -> bool:
        vectors = self.session.input_of(self.session.run, VectorItem)
        return bool(vectors and vectors.facts.tap)

    def _predicts(self, run: RunItem) -> bool:
        vectors = self.session.input_of(run, VectorItem)
        # Imported rows do not say what kind of model theirs is.
        return self.has_model_to_change(run) and vectors is not None and vectors.facts.language_model is not False

    def _forget(self) -> None:
        self._run = self._answer = None
        self.remove_class("answered")
        self.expected.forget()
        self.line.update(plain(self.sentence))
        self.refresh_bindings()

    def _failed(self, error: UserError) -> None:
        self._forget()
        self.bases.say(error.title, error.message, "Press n to type another sentence.")

    def _show(self, run: RunItem, tables: list[Table]) -> None:
        is_same = self._answer is not None
        self._run, self._answer = run, (tables[0], tables[1])
        self._notes = notes_of(tables)
        self.add_class("answered")
        self.glance.show([replace(tables[1], notes=[])])  # They go with the bases, which every screen has room for.
        self._show_word(keep_place=is_same)
        if not is_same and self._predicts(run):
            self.expected.ask(run.name, self.sentence)
        self.refresh_bindings()

    def _show_word(self, keep_place: bool = False) -> None:
        assert self._answer
        bases, words = self._answer
        self.position %= len(words.rows)
        word, own = words.rows[self.position], [row for row in bases.rows if row["position"] == self.position]
        rows = sorted((row for row in own if row["fits"] or self._is_unfolded), key=lambda row: not row["fits"])
        rows = [
            {**row, "shown_label": "(off) " * (row["base"] in self.expected.off) + row["shown_label"]} for row in rows
        ]
        # A grade is of concepts, and says little of a rule.
        hidden = {"position", "word", *["grade"] * any(row["rule"] for row in own), *["fits"] * (not self._is_unfolded)}
        columns = [replace(each, hidden=True) if each.key in hidden else each for each in bases.columns]
        notes = [*_summary(word, own, self._is_unfolded), *self._notes]
        self.bases.show([Table("bases", f"Bases of “{word['word']}”", columns, rows, notes)], keep_place=keep_place)
        self.glance.view.go_to("position", self.position)
        self.expected.go_to(self.position)
        self._mark()

    @on(Sheet.Moved, "#bases")
    def _mark(self) -> None:
        """Bracket the current word, and shade every word by the base under the cursor."""
        if not self._answer:
            return
        (bases, words), base = self._answer, (self.bases.view.row or {}).get("base")
        values = {row["position"]: row["activation"] for row in bases.rows if row["base"] == base}
        current, room = words.rows[self.position], SHOWN_LINES * max(20, self.size.width - 16)
        done = max(0, min(current["start"] - room // 2, len(self.sentence) - room))
        text = plain("…" if done else "")
        for word in (each for each in words.rows if each["start"] >= done or each is current):
            style = strength_style(values.get(word["position"], 0) / max(values.values(), default=1))
            shown = plain(word["word"], style)
            text += plain(self.sentence[done : word["start"]])
            text += plain("").join([plain("[", "bold"), shown, plain("]", "bold")]) if word is current else shown
            done = word["end"]
        self.line.update(text + plain(self.sentence[done:]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_reading = self.bases.view.has_focus
        possible = {
            "step": is_reading and self._answer is not None,
            "fold": is_reading and self._answer is not None,
            "switch": is_reading and self.expected.is_known and bool(self.base_at_hand() or self.expected.off),
            "attribute": is_reading and self._run is not None and self.has_model_to_change(self._run),
            "type": self.session.run is not None,
            "type_first": is_reading and self.session.run is not None and not self.sentence,
            "stop_typing": self.has_class("typing"),
        }
        return possible[action] if action in possible else super().check_action(action, parameters)

    def action_step(self, words: int) -> None:
        self.position += words
        self._show_word()

    def action_fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._show_word(keep_place=True)

    def action_switch(self) -> None:
        """With no base under the cursor, it switches them all on."""
        row = self.bases.view.row
        self.expected.switch({row["base"]} if row else set(self.expected.off))
        self._show_word(keep_place=True)

    def action_attribute(self) -> None:
        """Of the next word, or for a masked model of the word itself."""
        if self._run and self._answer:
            word = self._answer[1].rows[self.position]
            masked = f"{self.sentence[: word['start']]}[MASK]{self.sentence[word['end'] :]}"
            prompt = self.sentence[: word["end"]] if self._predicts(self._run) else masked
            self.post_message(
                Visit("Ask", Asking("attribute", {"run": self._run.name, "prompt": prompt, "target": None}))
            )

    def action_type(self) -> None:
        self.add_class("typing")
        self.field.focus()
        if (run := self.session.run) and not self._answer:  # The model loads while the user types.
            work = partial(
                self.session.answer, "read", ReadSettings(run=run.name, sentence=EXAMPLE, next=self._predicts(run))
            )
            self.session.fetch(self, work, lambda _: None, lambda _: None, group="load", is_heavy=True)

    action_type_first = action_type

    def action_stop_typing(self) -> None:
        self.remove_class("typing")
        self.bases.take_focus()

    @on(Input.Submitted)
    def _typed(self, event: Input.Submitted) -> None:
        event.stop()
        self.sentence, self.position = self.field.text.strip() or EXAMPLE, 0
        self._forget()
        self.action_stop_typing()
        self.reload()


def _summary(word: Row, own: list[Row], is_unfolded: bool) -> list[str]:
    """What a row of the table of words says of the bases that fit, and of the rest."""
    fitting, rest = word["fitting"], word["active"] - word["fitting"]
    if not own:
        return ["No base is active on it."]
    said = f"{counted(fitting, 'label')} fit{'s' * (fitting == 1)} here" if fitting else "No label fits here"
    if own[0]["fits"] and own[0]["holds_from"] is None:  # Labels of an earlier release, which were not tested.
        said = counted(fitting, "active base")
    if fitting and word["share"] is not None:
        said += f", carrying {word['share']:.0%} of its vector"
    return [f"{said}." + f" Space {'hides' if is_unfolded else 'shows'} {counted(rest, 'other base')}." * bool(rest)]
