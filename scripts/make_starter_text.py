"""Make the starter text from WordNet 3.0's example sentences. The same input gives the same bytes.

WORDNET is the folder that Debian's wordnet-base installs, /usr/share/wordnet.
"""

import argparse
import lzma
import re
from pathlib import Path

from engine.operations.texts.settings import STARTER_PATH

# Shorter examples give their words too little context.
FEWEST_WORDS = 4
EXAMPLE = re.compile(r'[;:] +"([^"]+)"')


def examples(wordnet: Path) -> list[str]:
    found: dict[str, None] = {}
    for part in ("noun", "verb", "adj", "adv"):
        for line in (wordnet / f"data.{part}").read_text("utf-8").splitlines():
            for example in EXAMPLE.findall(line.partition(" | ")[2]):
                if len(words := example.replace("`", "'").split()) >= FEWEST_WORDS:
                    found[" ".join(words)] = None
    return list(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path)
    sentences = examples(parser.parse_args().wordnet)
    STARTER_PATH.write_bytes(lzma.compress("".join(f"{each}\n" for each in sentences).encode(), preset=9))
    print(f"{len(sentences):,} sentences")
