import json
import zipfile
from dataclasses import dataclass

import numpy as np

from asrkit.runtime import archive


def test_a_class_and_its_fields_can_be_renamed(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_writers", {})
    monkeypatch.setattr(archive, "_readers", {})

    @archive.storable("point", "x values")
    @dataclass
    class Before:
        across: int
        rest: np.ndarray

    archive.save(tmp_path / "file", "thing", Before(3, np.arange(2)))
    with zipfile.ZipFile(tmp_path / "file") as stored:
        tree = json.loads(stored.read("contents.json"))["tree"]
    assert tree == {"type": "point", "fields": {"x": 3, "values": {"array": 0}}}

    @archive.storable("point", "x values label")
    @dataclass
    class After:
        column: int
        others: np.ndarray
        name: str = "none"

    loaded = archive.load(tmp_path / "file", "thing")
    assert (type(loaded), loaded.column, loaded.others.tolist(), loaded.name) == (After, 3, [0, 1], "none")
