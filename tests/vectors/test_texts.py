import csv
import gzip
import json
import textwrap

import pytest
from arro3.core import Array, DataType, RecordBatch
from arro3.io import write_ipc_stream, write_parquet

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.operations.argument_files import write_argument
from engine.operations.texts.settings import STARTER_PATH
from engine.vectors.texts import Texts

TEXTS = ["Dogs bark", "The café was warm, so we stayed"]
PARAGRAPHS = [
    "It was late in the autumn when the ferry stopped running, and the well-known old miller had to walk round by "
    "the bridge. He did not mind it much. The road was dry, and his dog knew every turn of it.",
    "“You will be late,” said his wife, who had never in forty years known him to be anything else.",
    "He set out before dawn with a loaf under one arm, and by noon he could see the roofs of the town below him.",
]


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="corpus"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


def read(path, **settings):
    return [text for text in Texts(path, **settings).read(Progress()) if text]


@pytest.mark.parametrize(
    "content",
    [
        'id,text,label\n2,"{}",neutral\n3,"{}",good\n',
        "\ufeffMy reviews;;\r\nId;Text;Note\r\n2;{};seen on Monday\r\n;;\r\n3;{};seen on Friday\r\n",
        'id, text\n2, "{}"\n3, "{}"\n',
        'stars,what they said\n5,{}\n4,"{}"\n',
        ',0\n0,{}\n1,"{}"\n',
        'Document,Topic\n{},pets and such\n"{}",going out\n',
        'text\n{}\n"{}"\n',
        "genre\treview\nnews\t{}\nblog\t{}\n",
        "1\t{}\n2\t{}\n",
        '{{"text": "{}", "stars": 5}}\n{{"text": null}}\n{{"text": "{}"}}\n',
        '[{{"body": "{}", "by": "ann"}}, {{"body": "{}", "by": "bo"}}]',
        '["{}", "{}"]',
        '{{"text": ["{}", "{}"]}}',
    ],
)
def test_a_table_gives_its_column_of_text(saved, content):
    assert read(saved(content.format(*TEXTS))) == TEXTS


def test_json_is_decoded_and_a_note_says_what_was_read(saved):
    path = saved(r'{"text": "The caf\u00e9 was warm.\nWe stayed \ud83d", "stars": 5}')
    assert read(path) == ["The café was warm. We stayed ?"]
    assert Texts(path).notes == ["Read the column “text” of corpus."]
    assert read(saved('{"tokens": ["Dogs", "bark"], "tags": [3, 4]}')) == ["Dogs bark"]


@pytest.mark.parametrize("write", [write_parquet, write_ipc_stream])
def test_parquet_and_arrow_are_tables(tmp_path, write):
    write(RecordBatch.from_pydict({"content": Array(TEXTS, DataType.string())}), str(tmp_path / "data"))
    assert read(tmp_path / "data") == TEXTS


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ('question,answer\nWho barks,{}\nWhy stay,"{}"\n', "Answer"),
        ("who\tsaid\nann\t{}\nbo\t{}\n", "said"),
        ('1,{},good\n2,"{}",bad\n', "1"),
        ("spam\t{}\nham\t{}\n", "1"),
        ("Les chiens aboient\t{}\nIl faisait chaud\t{}\n", "1"),
    ],
)
def test_a_doubtful_column_must_be_named(saved, content, column):
    path = saved(content.format(*TEXTS))
    with pytest.raises(InputError, match=r"(?s)Dogs bark.*Set “column”"):
        Texts(path)
    assert read(path, column=column) == TEXTS
    assert read(path, layout="lines") == path.read_text("utf-8").splitlines()
    with pytest.raises(InputError, match="column “absent”"):
        Texts(path, "absent")


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, she ran.", "Yes, he sat.", "No, they left."] * 9,
        ["Text, speech and video", "Dogs bark, cats purr", "We came, we saw"],
        ["Review, please", "Dogs bark, cats purr", "We came, we saw"],
        ["Abstract", '"Yes," she said.', '"No."'],
        [f"{count},000 people came to see it" for count in range(20)],
        ["Well,she ran.", "Yes,he sat."] * 9,
        ["why has my card not come in the post yet", "how do i get my money back from the shop", "is it lost?"],
        ["[1] Notes on it", "{braces} too"],
        ["[1, 2] show that dogs bark", "Cats purr"],
        ["[2019, March] we met", "Cats purr"],
        ["FEA1 is a gene", "a" * 240 + " mustard"],
        [f"@miller{day} Walked round by the bridge. It was dry! http://t.co/{day}" for day in range(10, 70)],
        ["mr. smith went to the bank to get money", "dr. Jones sat on the bank of the river", "the U.S. bank shut"],
        [f"The miller walked round by the bridge on day {day} of the autumn." for day in range(20)],
        [f"the miller walked round by the bridge on day {day} of the autumn ." for day in range(20)],
        [f"the miller walked round by the bridge on day {day} of the autumn" for day in range(20)],
        ["The miller took his loaf and walked the road,", "And all the way his dog ran on ahead,"] * 3 + ["Home."],
    ],
)
@pytest.mark.parametrize("group", [1, 4, 100])
def test_a_sentence_on_each_line_stays_so(saved, lines, group):
    path = saved("\n\n".join("\n".join(lines[first : first + group]) for first in range(0, len(lines), group)))
    assert read(path) == lines and not Texts(path).notes and Texts(path).read_as is None


@pytest.mark.parametrize("width", [40, 70, 79])
@pytest.mark.parametrize(("between", "indent"), [("\n\n", ""), ("\n \n", "  "), ("\n", "    ")])
def test_a_wrapped_book_gives_its_paragraphs(saved, width, between, indent):
    book = between.join(textwrap.fill(each, width, initial_indent=indent) for each in PARAGRAPHS)
    path = saved(book.replace("\n", "\r\n"))
    assert read(path) == PARAGRAPHS and "paragraphs" in Texts(path).notes[0]


def test_paragraphs_can_be_asked_for(saved):
    assert read(saved("A well-\nknown\nfact\n\nIt is"), layout="paragraphs") == ["A well-known fact", "It is"]


def test_a_treebank_gives_its_sentences(saved):
    def tokens(*rows):
        return "".join(f"{id}\t{form}\t_\tNOUN\t_\t_\t0\tnsubj\t_\t{misc}\n" for id, form, misc in map(str.split, rows))

    first = "# sent_id = 1\n# text = Dogs bark.\n# text_fr = Non\n" + tokens("1 Dogs _", "2 bark _", "3 . _")
    second = tokens("1-2 Du _", "1 De _", "2 le _", "2.1 est _", "3 pain SpaceAfter=No", "4 ! _")
    assert read(saved(f"{first}\n{second}")) == ["Dogs bark.", "Du pain!"]
    with pytest.raises(InputError, match="Line 7 does not have ten"):
        read(saved(f"{first}4\tcut"))


def test_a_folder_is_read_in_natural_order_and_known_by_its_contents(saved, tmp_path):
    files = {"10.txt.gz": gzip.compress(b"ten"), "2.txt": "two", "a/1.jsonl": '{"text": "last"}', "3.txt": ""}
    for name, content in (files | {"README.md": "no", ".DS_Store": b"\0", "cover.jpg": b"\xff"}).items():
        saved(content, f"books/{name}")
    texts = Texts(folder := tmp_path / "books")
    assert list(texts.read(Progress())) == ["two", "ten", "last"]
    assert "lines of 2 files, the column “text” of 1 file" in texts.notes[0] and "cover.jpg" in texts.notes[1]
    texts.check_unchanged()
    folder = folder.rename(tmp_path / "moved")
    assert Texts(folder).sha256 == texts.sha256
    texts = Texts(folder)
    saved("2", "moved/2.txt")
    assert list(texts.read(Progress())) and Texts(folder).sha256 != texts.sha256
    with pytest.raises(InputError, match=r"2\.txt changed"):
        texts.check_unchanged()
    saved(b"caf\xe9", "moved/2.txt")
    with pytest.raises(InputError, match=r"2\.txt: Line 1 is not UTF-8"):
        read(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7", "PDF document. Save"),
        (json.dumps({"messages": [{"role": "user", "content": "Hello there"}]}), "list where its text should be"),
        ("Document,Topic\n,0\n,1\n", "No column holds text"),
        ("id,label\n1,good\n", "any of the columns “id”, “label”"),
        ('// exported\n{"text": "a b"}\n{"text": "c d"}', "JSON Lines, but starts with “// exported”"),
        ("id,text\n1,Dogs bark\n2,Well, no\n", "Line 3 has 3 cells"),
    ],
)
def test_what_holds_no_text_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))


def test_a_files_ending_can_raise_a_doubt(saved):
    with pytest.raises(InputError, match="must be a record"):
        read(saved(r'"caf\u00e9 au lait"', "corpus.jsonl"))
    with pytest.raises(InputError, match="“feedback” may be the heading"):
        read(path := saved('feedback\n{}\n"{}"\n'.format(*TEXTS), "corpus.csv"))
    assert read(path, column="feedback") == TEXTS


@pytest.mark.parametrize("row", ["{class_}\t{text}", "{id}\t{text}", "{text}\t{class_}"])
def test_a_text_that_reads_like_a_heading_drops_no_row(saved, row):
    texts = ["Win a big prize now or never again", "Text", "```python is what we use", "See you at noon then"]
    path = saved("\n".join(row.format(id=id, class_="ham", text=text) for id, text in enumerate(texts, 7)))
    assert read(path, column=str(row.split("\t").index("{text}"))) == texts


@pytest.mark.parametrize(
    "data",
    [[float("nan"), *TEXTS], list(enumerate(TEXTS)), (each.split() for each in TEXTS)],
    ids=["nan", "ids", "words"],
)
def test_pythons_lists_give_only_their_texts(tmp_path, data):
    assert read(write_argument(data, tmp_path / "text", may_be_matrix=False)) == TEXTS


def test_the_shipped_text_is_read_by_lines():
    assert Texts(STARTER_PATH).read_as is None


def test_real_corpora_lose_no_text(real_data):
    def lines(name):
        with gzip.open(real_data / name, "rt", encoding="utf-8", newline="") as file:
            return [line for line in file if line != "\n" or ".csv" in name]

    passages = [line.rstrip("\r\n").split("\t")[1] for line in lines("text/mixed.tsv.gz")[1:]]
    assert read(real_data / "text/mixed.tsv.gz") == passages
    questions = [" ".join(row["text"].splitlines()) for row in csv.DictReader(lines("text/banking77.csv.gz"))]
    assert read(real_data / "text/banking77.csv.gz") == questions
    assert read(real_data / "context/semcor.txt.gz") == [line.rstrip("\n") for line in lines("context/semcor.txt.gz")]
