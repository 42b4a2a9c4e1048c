"""How long work tells its owner where it is."""

from engine.core.tables import Table

# One entry for each kernel that is compiling now.
compiling: list[bool] = []


class Progress:
    """The current stage of some work. Whoever displays it reads the attributes from another thread."""

    def __init__(self) -> None:
        self.name = "Starting"
        self.done = 0.0
        self.total = 0.0
        self.objectives: list[float] = []
        # The main table so far, of work that is worth watching.
        self.draft: Table | None = None

    def stage(self, name: str, total: float = 0) -> None:
        """Begin a stage of `total` units, or of unknown length at 0."""
        self.name, self.done, self.total = name, 0, total

    def advance(self, amount: float = 1) -> None:
        self.done += amount

    def objective(self, value: float) -> None:
        """Record the latest value of the quantity being minimised."""
        self.objectives.append(value)

    @property
    def label(self) -> str:
        return "Compiling kernels (once per installation)" if compiling else self.name
