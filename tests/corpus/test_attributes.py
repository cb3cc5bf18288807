import json

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.corpus import load_corpus
from asrkit.corpus.attributes import corpus_attributes, find_groups

NAMES = ["north/1_yes", "north/2_no", "south/1_yes", "south/1_no"]


@pytest.fixture
def audio(tmp_path):
    for number, name in enumerate(NAMES, 1):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", np.full(800 * number, 0.1), 8000)
    return tmp_path


def grouped(source, name):
    """Each group's utterances, by their place in NAMES."""
    corpus = load_corpus(source)
    places = {each.id: round(10 * each.source.seconds) - 1 for each in corpus}
    groups = find_groups(corpus_attributes(corpus), name, places)
    return {group: sorted(places[each] for each in ids) for group, ids in groups.items()}


def test_a_speaker_may_span_pattern_fields_and_each_is_a_grouping(audio):
    pattern = audio / "{speaker:region}/{speaker:number}_{text}.wav"
    assert grouped(pattern, "speaker") == {"north_1": [0], "north_2": [1], "south_1": [2, 3]}
    assert grouped(pattern, "region") == {"north": [0, 1], "south": [2, 3]}
    assert grouped(audio / "{region}/{speaker}_{text}.wav", "speaker") == {"1": [0, 2, 3], "2": [1]}
    assert grouped(pattern, "duration") == {"0.1 s": [0], "0.2 s": [1], "0.3 s": [2], "0.4 s": [3]}


def test_any_column_groups_and_blank_cells_are_unknown(audio):
    rows = [
        f"{name}.wav,x,{accent},{age}"
        for name, accent, age in zip(NAMES, ["b", "a", "", " b "], [30, 4, 4, 100], strict=True)
    ]
    (audio / "list.csv").write_text("\r\n".join(["\ufeffaudio,text,Home Accent,age", "", *rows]))
    assert grouped(audio / "list.csv", "home_accent") == {"a": [1], "b": [0, 3], "unknown": [2]}
    assert list(grouped(audio / "list.csv", "age")) == ["4", "30", "100"]
    with pytest.raises(AsrkitError, match="did you mean 'age'"):
        grouped(audio / "list.csv", "ages")


def test_many_numbers_are_cut_into_quarters():
    ages = {f"u{age}": str(age) for age in range(20, 60)}
    groups = find_groups({"age": ages.copy}, "age", ages)
    assert {name: len(ids) for name, ids in groups.items()} == {f"{a} to {a + 9}": 10 for a in (20, 30, 40, 50)}


def test_kaldi_files_group_in_a_corpus_and_in_score(audio, cli):
    files = {
        "wav.scp": [f"{name}.wav" for name in NAMES],
        "text": ["a b"] * 4,
        "utt2spk": "sstt",
        "utt2room": ["big", "small", "big", "big"],
        "hyp": ["a b", "a", "c c", "a b"],
    }
    for file, values in files.items():
        (audio / file).write_text("".join(f"u{number} {value}\n" for number, value in enumerate(values)))
    (audio / "spk2gender").write_text("s f\nt m\n")
    assert grouped(audio, "gender") == grouped(audio, "spk2gender") == {"f": [0, 1], "m": [2, 3]}
    assert grouped(audio, "room") == {"big": [0, 2, 3], "small": [1]}
    for reference in audio, audio / "text":
        found = json.loads(cli("score", reference, audio / "hyp", "--groups", "gender,duration", "--json").out)[
            "groups"
        ]
        assert {name: each["errors"] for name, each in found["gender"].items()} == {"f": 1, "m": 2}
        assert [each["errors"] for each in found["duration"].values()] == [0, 1, 2, 0]
    text = cli("score", audio, audio / "text", audio / "hyp", "--groups", audio / "utt2room", "--won-lost", 1).out
    assert "small" in text and ["b", "4", "2", "0", "+2"] in [line.split() for line in text.splitlines()]


def test_a_table_without_audio_groups_in_score(tmp_path, cli):
    (tmp_path / "ref.csv").write_text("id,text,accent\na,one,x\nb,two,y\n")
    (tmp_path / "hyp").write_text("a one\nb six\n")
    found = json.loads(cli("score", tmp_path / "ref.csv", tmp_path / "hyp", "--groups", "accent", "--json").out)
    assert {name: each["errors"] for name, each in found["groups"]["accent"].items()} == {"x": 0, "y": 1}
    assert "duration" in cli("score", tmp_path / "ref.csv", tmp_path / "hyp", "--groups", "duration").err
