import csv
import json
import logging
import shutil

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit import AsrkitError, run_study
from asrkit.conditions import degrade, prepare
from asrkit.frontends import FeatureStage
from asrkit.runtime.cache import Cache
from asrkit.study.run import cells, system

GRID = """
[systems]
mfcc = "mfcc | deltas"
cms = "mfcc | cms | deltas"

[conditions]
clean = ""
white = "noise('white', snr=[10, 0])"
"""


def hypotheses(results):
    return {key: cell.hypotheses for key, cell in results.cells.items()}


def test_each_cell_is_what_the_api_gives(study, tmp_path):
    data = '[data]\ntrain = "train"\ntest = "test"\nprepare = "pad(0.1)"'
    results = run_study(study(GRID, "seeds = [3, 4]", data))
    errors = 0
    for seed in 3, 4:
        train = prepare(tmp_path / "train", "pad(0.1)", seed, "train")
        recogniser = asrkit.train(train, "mfcc | cms | deltas", iterations=4, states=5, cache=Cache(None))
        heard = recogniser.decode(degrade(prepare(tmp_path / "test", "pad(0.1)", seed), "noise(snr=0)", seed))
        assert results.cells["cms", "white snr=0", "test"].hypotheses[seed] == heard
        errors += asrkit.score(tmp_path / "test", heard).errors
    score = results.score("cms", "white snr=0")
    assert (score.errors, score.reference_length) == (errors, 40) and errors > 0
    assert results.score("cms", "white").reference_length == 80


def test_threads_the_cache_and_the_size_of_the_data_change_nothing(study, monkeypatch):
    path = study(GRID)
    plain = hypotheses(run_study(path, jobs=1, cache=Cache(None)))
    assert not (path.parent / "cache").exists()
    assert hypotheses(run_study(path, jobs=3)) == hypotheses(run_study(path)) == plain
    monkeypatch.setattr(cells, "SMALL_TRAINING", 0)
    monkeypatch.setattr(cells, "SMALL_VOCABULARY", 0)
    monkeypatch.setattr(system, "HELD_SECONDS", 0)
    monkeypatch.setattr(cells, "_SYSTEMS_AT_ONCE", 1)
    assert hypotheses(run_study(path, jobs=2, cache=Cache(None))) == plain


def test_the_command_prints_a_table_and_writes_records(study, cli, tmp_path):
    out = tmp_path / "out"
    done = cli("study", study(GRID, 'measures = ["wer", "cer"]'), "--out", out)
    assert done.status == 0 and str(tmp_path / "cache") in done.err
    records = json.loads((out / "results.json").read_text())
    with (out / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(records) == len(rows) == 6
    for record, row in zip(records, rows, strict=True):
        for unit, found in ("word", record), ("char", record["cer"]):
            score = asrkit.score(tmp_path / "test", out / record["hypotheses"][0], unit)
            assert score.to_dict().items() <= found.items()
        assert (row["system"], float(row["error_rate"])) == (record["system"], record["error_rate"])
        assert (record["comparison"] is None) == (record["system"] == "mfcc")
        line = next(line for line in done.out.splitlines() if line.startswith(record["label"]))
        assert f"{100 * record['error_rate']:.1f}" in line


def test_folds_decode_each_speaker_with_a_model_that_never_heard_them(study, tmp_path):
    results = run_study(study(data='[data]\ntrain = "train"\nfolds = "speaker"'))
    assert len(results.split.folds) == 5 and results.score("default").reference_length == 50
    for fold in results.split.folds:
        assert len({each.speaker for each in fold.tests["test"]} - {each.speaker for each in fold.train}) == 1
    heard = asrkit.train(fold.train, iterations=4, states=5).decode(fold.tests["test"])
    assert heard.items() <= results.cells["default", "clean", "test"].hypotheses[0].items()


@pytest.mark.parametrize("dev", ['dev = "dev"', ""])
def test_the_dev_split_never_opens_the_test_set(study, tmp_path, dev):
    results = run_study(study(data=f'[data]\ntrain = "train"\ntest = "absent"\n{dev}'), split="dev")
    fold = results.split.folds[0]
    assert (results.tests, results.score("default").reference_length) == (["dev"], 10)
    assert {each.speaker for each in fold.train}.isdisjoint(each.speaker for each in fold.tests["dev"])


def test_named_test_sets_are_scored_apart(study):
    results = run_study(study(data='[data]\ntrain = "train"\ntest = { near = "dev", far = "test" }'))
    assert [results.score("default", test=name).reference_length for name in ("near", "far")] == [10, 20]
    with pytest.raises(AsrkitError, match="Choose one with test="):
        results.score("default")


@pytest.mark.parametrize(
    ("tables", "test", "message"),
    [
        ("", "train", "also in"),
        ("", "absent", "absent"),
        ('[systems]\ngood = "mfcc"\nbad = "deltas | mfcc"', "test", "[systems] bad"),
        ("[conditions]\nbad = \"noise('absent.wav')\"", "test", "[conditions] bad"),
    ],
)
def test_a_mistake_is_refused_before_any_work(study, cli, tmp_path, tables, test, message):
    done = cli("study", study(tables, data=f'[data]\ntrain = "train"\ntest = "{test}"'), "--out", tmp_path / "out")
    assert done.status == 1 and message in done.err and len(done.err.splitlines()) == 1
    assert {each.parent.name for each in tmp_path.glob("cache/*/*")} <= {"overlap"} and not (tmp_path / "out").exists()


def test_only_a_studys_own_files_are_replaced(study, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "results.csv").write_text("mine")
    with pytest.raises(AsrkitError, match="no study wrote it"):
        run_study(study(GRID), out)
    shutil.move(out / "results.csv", out / "mine.csv")
    run_study(study(GRID), out)
    (out / "hypotheses/cms/clean.txt").write_text("edited")
    run_study(study(GRID.replace('cms = "mfcc | cms | deltas"', "")), out)
    assert [path.name for path in (out / "hypotheses/cms").iterdir()] == ["clean.txt"]
    assert (out / "mine.csv").read_text() == "mine"


def test_a_warning_of_many_cells_is_given_once_in_every_run(study, caplog):
    path = study(GRID.replace("noise('white', snr=[10, 0])", "resample([4000, 5000])"))
    for _ in range(2):
        caplog.clear()
        assert run_study(path).warnings == caplog.messages
        assert [message.partition(": 20 of 20")[0] for message in caplog.messages] == [
            "mfcc, white rate=4000 and 3 more"
        ]


def test_a_trainings_warning_comes_once_and_before_the_cells(study, tmp_path, caplog):
    soundfile.write(min(tmp_path.glob("train/*.wav")), np.full(200, 0.1), 8000)
    caplog.set_level(logging.INFO, "asrkit")
    results = run_study(study(GRID), jobs=2)
    assert [message[:13] for message in caplog.messages] == [
        "Estimated tim",
        "Training mfcc",
        "mfcc: 1 of 50",
        "Decoding 6 ce",
    ]
    assert results.warnings[0].startswith("mfcc and 1 more: 1 of 50")


def test_a_stage_defined_inside_a_function_can_be_studied(study):
    class Halve(FeatureStage):
        def apply(self, features):
            return features.values / 2

    results = run_study(study('[systems]\nplain = "mfcc"\nown = "mfcc | halve"'), jobs=2)
    assert results.score("own").errors == results.score("plain").errors < 10
