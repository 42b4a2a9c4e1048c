"""The 3-D view of any vectors: choosing its words, its sentences and its space."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from engine.core.settings import Settings, setting
from engine.core.tables import Column, Row, Table
from engine.operations.enrich.settings import PAPER_SENTENCES, PAPER_WORDS, SPACES
from engine.operations.runs.listing import bases_table
from engine.store.items import RunItem, VectorItem
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.scene_view import SceneView

if TYPE_CHECKING:
    from engine.operations.enrich.scene import Scene

# The view opens on ten words, each with this many neighbours.
FIRST_NEIGHBOURS = 3
_PRESETS = Table(
    "presets",
    "The words and sentences of Nugaliyadde et al.",
    [Column("text", "")],
    [
        {"text": ", ".join(PAPER_WORDS), "words": PAPER_WORDS, "sentences": ()},
        *({"text": " ".join(each), "words": (), "sentences": each} for each in PAPER_SENTENCES.values()),
    ],
)


@dataclass(frozen=True, kw_only=True)
class Words(Settings):
    words: tuple[str, ...] = setting("Any words, with commas between. None clears the view.", ())


@dataclass(frozen=True, kw_only=True)
class Sentence(Settings):
    sentence: str = setting("Its words are added, and count as related to each other.")


@dataclass(frozen=True)
class Frame:
    """A copy of the scene that the screen can read while the engine's thread changes it."""

    subject: str
    run: RunItem | None
    tables: dict[str, Table]
    caption: str


class ScenePanel(SceneView):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "space", "Switch", tooltip="Switch among original, ConceptNet-only and enriched vectors"),
        Binding("w", "words", "Words", tooltip="Choose the words to show"),
        Binding("b", "base", "Base", tooltip="Show a base's top words"),
        Binding("plus", "neighbours", "More", tooltip="Add each word's nearest word"),
        Binding("a", "sentence", "Sentence", tooltip="Add a sentence"),
        Binding("p", "presets", "Presets", tooltip="Show the words or sentences of the paper on enriching"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.space = session, "enriched"
        self.item: VectorItem | None = None
        # Only the engine's thread touches it.
        self._scene: Scene | None = None
        self._frame: Frame | None = None
        # The rest of a preset, offered one sentence at a time.
        self._offered: list[str] = []

    def open(self, item: VectorItem, run: RunItem | None, base: int | None = None) -> None:
        """Start on a base of the run, or else on examples. The current run gives the colours if it can."""
        self.item, self._offered, current = item, [], self.session.run
        if run is None and current and current.inputs.get("vectors") in (item.id, item.inputs.get("vectors", item.id)):
            run = current

        def work() -> Frame | None:
            from engine.operations.enrich.scene import Scene  # Loads NumPy.

            scene = self._scene = Scene(self.session.workspace, item, run)
            if base is None:
                scene.show_examples()
                scene.add_neighbours(FIRST_NEIGHBOURS)
            else:
                scene.show_base(base)
            return self._copy()

        self.session.fetch(self, work, self._draw, is_heavy=True)

    def _change(self, change: Callable[["Scene"], None]) -> None:
        def work() -> Frame | None:
            if self._scene:
                change(self._scene)
            return self._copy()

        self.session.fetch(self, work, self._draw, is_heavy=True)

    def _copy(self) -> Frame | None:
        if (scene := self._scene) is None:
            return None
        tables = {space: scene.table(space) for space in scene.spaces}
        return Frame(scene.subject, scene.run, tables, " ".join(scene.sentences))

    def _draw(self, frame: Frame | None) -> None:
        if frame is None:
            return
        self._frame, space = frame, self.space if self.space in frame.tables else "original"
        titles = (f"[{title}]" if key == space else title for key, title in SPACES.items())
        title = "  ".join([frame.subject, *titles]) if len(frame.tables) > 1 else frame.subject
        hint = "a adds the next sentence. " if self._offered else ""
        origins = frame.tables["original"].rows if space == "enriched" else []
        self.show(title, hint + frame.caption, frame.tables[space], origins)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        frame = self._frame
        return {"space": bool(frame and len(frame.tables) > 1), "base": bool(frame and frame.run)}.get(action, True)

    def action_space(self) -> None:
        spaces = list(SPACES)
        self.space = spaces[(spaces.index(self.space) + 1) % len(spaces)]
        self._draw(self._frame)

    def action_words(self) -> None:
        def submit(settings: Words, form: Form) -> None:
            form.close()
            self._offered = []
            self._change(lambda scene: scene.show(settings.words))

        values = {"words": [row["word"] for row in self.rows]}
        self.app.push_screen(Form(self.session, "Words to show", Words, values, submit))

    def action_base(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self._offered = []
                self._change(lambda scene: scene.show_base(row["base"]))

        if self._frame and (run := self._frame.run):
            work = partial(bases_table, self.session.workspace, run)
            self.session.fetch(self, work, lambda table: self._offer(table, picked), group="dialog")

    def action_neighbours(self) -> None:
        self._change(lambda scene: scene.add_neighbours(1))

    def action_sentence(self) -> None:
        def submit(settings: Sentence, form: Form) -> None:
            form.close()
            self._offered = self._offered[1:]
            self._change(lambda scene: scene.add_sentence(settings.sentence))

        values = {"sentence": self._offered[0]} if self._offered else {}
        self.app.push_screen(Form(self.session, "Add a sentence", Sentence, values, submit))

    def action_presets(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self._offered = list(row["sentences"][1:])
                self._change(lambda scene: scene.show(row["words"]))
                if row["sentences"]:
                    self._change(lambda scene: scene.add_sentence(row["sentences"][0]))

        self._offer(_PRESETS, picked)

    def _offer(self, table: Table, picked: Callable[[Row | None], None]) -> None:
        self.app.push_screen(Chooser(table), picked)
