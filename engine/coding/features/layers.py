"""Which autoencoder's features are read, where files hold several."""

from engine.core.errors import InputError


class LayerChoice:
    """A name is a layer's, or MODEL/LAYER where a file names its model."""

    def __init__(self, wanted: str | None) -> None:
        self._wanted = wanted
        self.name = ""
        self.others: dict[str, None] = {}

    def admits(self, name: str) -> bool:
        if name in ("", self.name):
            return True
        wanted = self._wanted or name
        if wanted not in (name, *name.split("/")) and name != wanted.rpartition("/")[2]:
            self.others[name] = None
            return False
        if self.name:
            message = f"There are features of both “{self.name}” and “{name}”, and a run holds one autoencoder's."
            raise InputError("Several layers", f"{message} Give one of them as “layer”.", blames="layer")
        self.name = name
        return True
