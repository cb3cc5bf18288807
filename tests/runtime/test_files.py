import bz2
import gzip
import io
import tarfile
import zipfile

import pytest

from asrkit import AsrkitError
from asrkit.runtime.files import Output, read_text


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "one two")
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("text"))
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "a spreadsheet workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "an Office workbook"),
        (zipped("word/document.xml"), "a document"),
        (rb"{\rtf1\ansi one two}", "a document"),
        (zipped("text"), "a zip archive"),
        (gzip.compress(b"one two"), "a gzip archive"),
        (bz2.compress(b"one two"), "an archive"),
        (tarred(), "an archive"),
    ],
    ids=range(8),
)
def test_what_is_not_text_is_named(tmp_path, data, what):
    (tmp_path / "list.txt").write_bytes(data)
    with pytest.raises(AsrkitError, match=f"list.txt is {what}"):
        read_text(tmp_path / "list.txt")


def test_a_receipt_holds_for_one_kind_place_and_content(tmp_path):
    kind, path = Output("a guess", receipt=True), tmp_path / "out"
    path.touch()
    kind.write_text(path, "one")
    kind.write_text(path, "two")
    (tmp_path / "same").write_text("two")
    with pytest.raises(AsrkitError, match="is not a guess"):
        kind.write_text(tmp_path / "same", "three")
    with pytest.raises(AsrkitError, match="is not a plan"):
        Output("a plan", receipt=True).write_text(path, "three")
    path.write_text("corrected by hand")
    with pytest.raises(AsrkitError, match="is not a guess"):
        kind.write_text(path, "three")
    assert path.read_text() == "corrected by hand"
