"""The 3-D view of enriched vectors: choosing its words, its sentences and its space."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from engine.core.settings import Settings, setting
from engine.core.tables import Column, Row, Table
from engine.operations.enrich.settings import PAPER_SENTENCES, PAPER_WORDS, SPACES
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.scene_view import Point, SceneView, Turn

if TYPE_CHECKING:
    from engine.operations.enrich.scene import Scene

_PRESETS = Table(
    "presets",
    "The paper's words and sentences",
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

    words: list[str]
    points: dict[str, list[Point]]
    caption: str
    turn: Turn


@lru_cache(maxsize=1)
def _scene(workspace: Workspace, item: VectorItem) -> "Scene":
    from engine.operations.enrich.scene import Scene

    return Scene(workspace, item)


class ScenePanel(SceneView):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "space", "Switch", tooltip="Switch among original, ConceptNet-only and enriched vectors"),
        Binding("w", "words", "Words", tooltip="Choose the words to show"),
        Binding("a", "sentence", "Sentence", tooltip="Add a sentence"),
        Binding("p", "presets", "Presets", tooltip="Show the paper's words or sentences"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.space = session, "enriched"
        self._item: VectorItem | None = None
        self._frame: Frame | None = None
        # The rest of a preset, offered one sentence at a time.
        self._offered: list[str] = []

    def open(self, item: VectorItem) -> None:
        if item != self._item:
            self._item = item
            self._change(lambda scene: scene.show(PAPER_WORDS))

    def _change(self, change: Callable[["Scene"], None]) -> None:
        item = self._item
        assert item is not None

        def work() -> Frame:
            from engine.operations.enrich.scene import turn

            change(scene := _scene(self.session.workspace, item))
            missing = f"No vector for {', '.join(scene.unknown)}. " if scene.unknown else ""
            points = {space: scene.points(space) for space in SPACES}
            return Frame(scene.words, points, missing + " ".join(scene.sentences), turn)

        self.session.fetch(self, work, self._draw, is_heavy=True)

    def _draw(self, frame: Frame) -> None:
        self._frame = frame
        self.border_title = plain(
            "  ".join(f"[{title}]" if key == self.space else title for key, title in SPACES.items())
        )
        parts = ("● near ○ · far", "a adds the next sentence" if self._offered else "", frame.caption)
        self.border_subtitle = plain("   ".join(filter(None, parts)))
        self.show(frame.words, frame.points[self.space], frame.turn)

    def action_space(self) -> None:
        spaces = list(SPACES)
        self.space = spaces[(spaces.index(self.space) + 1) % len(spaces)]
        if self._frame:
            self._draw(self._frame)

    def action_words(self) -> None:
        def submit(settings: Words, form: Form) -> None:
            form.close()
            self._offered = []
            self._change(lambda scene: scene.show(settings.words))

        self.app.push_screen(Form(self.session, "Words to show", Words, {"words": self.words}, submit))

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

        self.app.push_screen(Chooser(_PRESETS), picked)
