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
    sha256: str | None = None
    # Where to turn when this address fails.
    fallback: "Download | None" = None

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


# Its maintainers packed it again, so it differs from Stanford's archive in size.
_GLOVE_ON_THE_HUB = Download(
    "vectors",
    "https://huggingface.co/stanfordnlp/glove/resolve/1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip",
    862_182_753,
    "GloVe 6B",
    sha256="6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
)

DOWNLOADS: dict[str, Download] = {
    "conceptnet-5.7": Download(
        "kb",
        "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
        497_963_447,
        "ConceptNet 5.7: 34 million assertions in all languages",
        sha256="accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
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
            fallback=_GLOVE_ON_THE_HUB,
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
