import gzip

import pytest

from asrkit import AsrkitError
from asrkit.corpus import rows as tables
from asrkit.corpus.rows import read_table
from asrkit.corpus.transcripts import read_kaldi_text

EXPECTED = [{"id": "007", "text": "NA"}, {"id": "1e3", "text": 'well, "yes"'}]
JSONL = '{"id": "007", "text": "NA", "extra": {}}\n\n{"id": 1e3, "text": ["well,", "\\"yes\\""]}\n'


def saved(folder, name, text):
    path = folder / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", 'id,text\n007,NA\n1e3,"well, ""yes"""\n'),
        ("excel.CSV", '\ufeffsep=;\r\nUtterance ID;Transcript;\r\n007;NA;\r\n;;\r\n1e3;"well, ""yes""";\r\n'),
        ("title.csv", 'Text,,\n\nlabel, Sentence, ID\nx, NA, 007\ny, "well, ""yes""", 1e3'),
        ("quoted.tsv", 'id\ttext\n007\tNA\n1e3\t"well, ""yes"""\n'),
        ("bare.tsv", 'id\ttext\n007\tNA\n1e3\twell, "yes"\n'),
        ("rows.jsonl", JSONL),
        ("rows.jsonl.gz", JSONL),
    ],
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, name, text):
    assert [row.cells for row in read_table(saved(tmp_path, name, text), ["id", "text"])] == EXPECTED


def test_an_open_quote_in_a_tsv_does_not_swallow_the_next_row(tmp_path):
    rows = read_table(saved(tmp_path, "a.tsv", 'path\tsentence\na\t"go on\nb\the said"\n'))
    assert [row.cells["text"] for row in rows] == ['"go on', 'he said"']


def test_line_numbers_count_titles_blanks_and_breaks_inside_cells(tmp_path):
    rows = read_table(saved(tmp_path, "a.csv", 'My data\nid,text\na,"one\ntwo"\n\nb\n'))
    assert [(row.line, row.cells["text"]) for row in rows] == [(3, "one\ntwo"), (6, "")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "has no header"),
        ("a.csv", "id,txt\na,b\n", "line 1: no 'text' column among: id, txt"),
        ("a.csv", "id,text,Text\na,b,c\n", "two columns are named"),
        ("a.csv", "id,text\na,well, yes\n", "line 2: 3 cells under 2 headings"),
        ("a.csv", 'id,text\na,"well\nb,yes\n', "line 2: a quoted cell"),
        ("a.jsonl", '{"text": "a"}\n{"text": }\n', "line 2: not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"id": "b"}\n', "line 2: no 'text' column"),
        ("a.jsonl", '{"text": {"a": 1}}\n', "'text' must be text"),
        ("a.jsonl", "[1]\n", "not a JSON object"),
        pytest.param("a.jsonl", "[" * 100_000, "too deeply nested", id="deep"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(tmp_path, name, text, message):
    with pytest.raises(AsrkitError, match=message):
        read_table(saved(tmp_path, name, text), ["text"])


def test_gzip_that_is_damaged_or_too_big_is_refused(tmp_path, monkeypatch):
    path = saved(tmp_path, "a.jsonl.gz", JSONL)
    with monkeypatch.context() as patch, pytest.raises(AsrkitError, match="unpacks to more than"):
        patch.setattr(tables, "MOST_UNPACKED_CHARACTERS", 10)
        read_table(path)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(AsrkitError, match="gzipped"):
        read_table(path)


def test_keyed_lines_keep_their_numbers_and_refuse_repeats(tmp_path):
    assert read_kaldi_text(saved(tmp_path, "text", "a\tone  two \r\n\nb\n")) == {"a": "one  two", "b": ""}
    with pytest.raises(AsrkitError, match="line 3: duplicate id 'a', first seen on line 1"):
        read_kaldi_text(saved(tmp_path, "text", "a x\nb y\na z\n"))
