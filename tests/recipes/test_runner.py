"""The runner, in a copy of the tree whose recipe has a tiny corpus."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def recipe(tmp_path):
    folder = tmp_path / "recipes" / "toy"
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "recipes" / "runner.py", folder.parent)
    shutil.copy(ROOT / "recipes" / "fsdd" / "run.py", folder)
    (tmp_path / "data_prep").mkdir()
    (tmp_path / "data_prep" / "toy.py").write_text(
        "import pathlib, sys\nout = pathlib.Path(sys.argv[1])\nout.mkdir()\n"
        "(out / 'options').write_text(' '.join(sys.argv[2:]))\n"
    )
    (folder / "baseline.toml").touch()
    (folder / "extra.toml").touch()
    (folder / "extra.py").write_text("import sys\nprint('extra', *sys.argv[1:])\n")
    return folder


@pytest.fixture
def run(recipe, monkeypatch):
    def main(*arguments):
        monkeypatch.setattr(sys, "argv", ["run.py", *map(str, arguments)])
        runpy.run_path(str(recipe / "run.py"), run_name="__main__")

    return main


def test_data_is_prepared_once_and_a_script_comes_before_a_study_file(recipe, run, tmp_path, capfd):
    run("extra", "--source", "copy", "--hours", 100, "--noise", tmp_path / "data_prep")
    assert (recipe / "data" / "options").read_text() == "--hours 100 --source copy"
    assert (recipe / "data" / "noise" / "toy.py").is_file()
    run("extra", "--split", "dev", "--source", "other")
    printed = capfd.readouterr()
    assert printed.out.splitlines() == ["extra", "extra --split dev"]
    assert "Ignoring --source other" in printed.err


def test_the_baseline_is_the_default_and_dev_results_are_kept_apart(recipe, run, monkeypatch):
    (recipe / "data").mkdir()
    commands = []
    monkeypatch.setattr(subprocess, "run", lambda line: commands.append(line) or subprocess.CompletedProcess(line, 0))
    run()
    run("--split", "dev")
    study = [sys.executable, "-m", "asrkit", "study", recipe / "baseline.toml", "--out"]
    assert commands == [
        [*study, recipe / "results/baseline"],
        [*study, recipe / "results/baseline-dev", "--split", "dev"],
    ]


def test_an_unknown_study_is_refused_before_any_work(recipe, run, capsys):
    with pytest.raises(SystemExit):
        run("nosie")
    assert "Choose from: baseline, extra" in capsys.readouterr().err
    assert not (recipe / "data").exists()


def test_a_failure_stops_the_run_with_its_status(recipe, run):
    (recipe / "extra.py").write_text("raise SystemExit(3)")
    with pytest.raises(SystemExit, match="3"):
        run("extra", "baseline")
    assert not (recipe / "results").exists()
