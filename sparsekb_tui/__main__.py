"""The `sparsekb-tui` program."""

import sys
from pathlib import Path

from sparsekb_tui import check_packages


def main() -> None:
    # Searched last, so that a user's own engine.py or db.py never stands in for ours.
    sys.path.sort(key=lambda entry: Path(entry).resolve() == Path.cwd())
    try:
        check_packages()
    except ImportError as error:
        sys.exit(str(error))
    from sparsekb_tui.commands.root import root

    root(prog_name="sparsekb-tui")


if __name__ == "__main__":
    main()
