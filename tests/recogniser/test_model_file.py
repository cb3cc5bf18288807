import io
import json
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from tests.caps import capped

# Triphones with LDA and fMLLR, trained on the demo's digits and saved in format 1. It must never be made again.
FORMAT_1 = Path(__file__).with_name("format1.model")


def members():
    with zipfile.ZipFile(FORMAT_1) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def test_a_model_in_format_1_still_recognises(digits):
    assert asrkit.score(digits.test, asrkit.load(FORMAT_1).decode(digits.test)).error_rate < 0.1


def test_damaged_and_foreign_files_are_named(tmp_path):
    data, path = FORMAT_1.read_bytes(), tmp_path / "model"
    for damaged in b"", b"text", data[:-100], data[:20_000] + bytes(64) + data[20_064:]:
        path.write_bytes(damaged)
        with pytest.raises(AsrkitError, match="damaged or not an asrkit model"):
            asrkit.load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    contents = members()
    contents["contents.json"] = json.dumps(json.loads(contents["contents.json"]) | {"version": 99})
    with pytest.raises(AsrkitError, match="Upgrade asrkit"):
        asrkit.load(write(tmp_path / "model", contents))


def mutate(rng, contents):
    name = rng.choice(list(contents)) if rng.random() < 0.5 else "contents.json"
    if name.endswith(".npy"):
        array, stream = np.load(io.BytesIO(contents[name])), io.BytesIO()
        changed = array.copy()
        changed.flat[rng.randrange(array.size) : None if rng.random() < 0.3 else array.size // 2] = rng.choice(
            [-1, 0, 3, 2**30]
        )
        np.save(stream, rng.choice([changed, changed, array[1:], array.T, array[None], array.astype("f"), array[:0]]))
        return contents | {name: stream.getvalue()}
    text = contents[name].decode()
    spots = list(
        re.finditer(
            r'-?\d+(\.\d+)?|null|"[a-zA-Z]+"(?=[,\]}])', re.sub(r'"history": \[.*?\]', lambda m: " " * len(m[0]), text)
        )
    )
    spot = rng.choice(spots)
    value = rng.choice(["-1", "0", "1", "7", "0.5", "1e9", "99999999999", "NaN", "null", "[]", '"x"', "true"])
    return contents | {name: text[: spot.start()] + value + text[spot.end() :]}


def test_mutated_models_decode_or_give_our_own_error(digits, tmp_path):
    rng, contents, outcomes = random.Random(0), members(), set()
    asrkit.load(write(tmp_path / "model", contents)).decode(digits.test[:1])  # To compile.
    with capped(100):
        for _ in range(400):
            try:
                outcomes.add(len(asrkit.load(write(tmp_path / "model", mutate(rng, contents))).decode(digits.test[:7])))
            except AsrkitError:
                outcomes.add("refused")
    assert outcomes == {7, "refused"}
