"""The official downloads that can be asked for by name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Download:
    kind: Literal["kb", "vectors", "pairs"]
    url: str
    # Bytes, where they are known beforehand.
    size: int | None
    about: str
    # The file to read, where the download is a zip archive.
    member: str | None = None

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


DOWNLOADS: dict[str, Download] = {
    "conceptnet-5.7": Download(
        "kb",
        "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
        497_963_447,
        "ConceptNet 5.7: 34 million assertions in all languages",
    ),
    "conceptnet-5.6": Download(
        "kb",
        "https://s3.amazonaws.com/conceptnet/downloads/2018/edges/conceptnet-assertions-5.6.0.csv.gz",
        None,
        "ConceptNet 5.6, which the paper used",
    ),
    **{
        f"glove-6b-{dimensions}d": Download(
            "vectors",
            "https://nlp.stanford.edu/data/glove.6B.zip",
            862_182_613,
            f"GloVe 6B: 400,000 words, {dimensions} dimensions",
            f"glove.6B.{dimensions}d.txt",
        )
        for dimensions in (50, 100, 200, 300)
    },
    "numberbatch-en": Download(
        "vectors",
        "https://conceptnet.s3.amazonaws.com/downloads/2019/numberbatch/numberbatch-en-19.08.txt.gz",
        None,
        "ConceptNet Numberbatch 19.08, English",
    ),
    "simlex-999": Download(
        "pairs",
        "https://fh295.github.io/SimLex-999.zip",
        16_805,
        "SimLex-999: word pairs rated for similarity",
        "SimLex-999.txt",
    ),
}
