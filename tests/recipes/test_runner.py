import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from asrkit import AsrkitError
from asrkit.preparation import copy_recipe, shipped


@pytest.fixture
def recipe(tmp_path):
    folder = copy_recipe("fsdd", tmp_path / "mine").parent
    (folder / "extra.toml").write_text("[conditions]\nroom = \"reverb('data/rooms') | noise('data/noise/city.flac')\"")
    (folder / "extra.py").touch()
    return folder


@pytest.fixture
def run(recipe, monkeypatch):
    """Runs the recipe's command line, and returns the commands that it started."""

    def main(*arguments, status=0):
        commands = []

        def start(line):
            commands.append(" ".join(str(each).removeprefix(f"{recipe}/") for each in line[1:]))
            (recipe / "data").mkdir(exist_ok=True)
            return subprocess.CompletedProcess(line, status)

        monkeypatch.setattr(subprocess, "run", start)
        monkeypatch.setattr(sys, "argv", ["run.py", *map(str, arguments)])
        runpy.run_path(str(recipe / "run.py"), run_name="__main__")
        return [command.removeprefix("-m asrkit ") for command in commands]

    return main


def test_data_is_prepared_once_and_a_script_comes_before_a_study_file(recipe, run, tmp_path, capsys):
    assert run("extra", "--source", "copy", "--hours", 100, "--mirror", "site", "--noise", tmp_path) == [
        "prepare fsdd data --hours 100 --source copy --mirror site",
        "prepare rooms data/rooms --mirror site",
        "extra.py",
    ]
    assert (recipe / "data" / "noise").resolve() == tmp_path
    (recipe / "data" / "rooms").mkdir()
    assert run("extra", "--split", "dev", "--source", "other") == ["extra.py --split dev"]
    assert "Ignoring --source other" in capsys.readouterr().err


def test_the_baseline_is_the_default_and_dev_results_are_kept_apart(recipe, run):
    (recipe / "data").mkdir()
    assert run() == ["study baseline.toml --out results/baseline"]
    assert run("--split", "dev") == ["study baseline.toml --out results/baseline-dev --split dev"]


def test_an_unknown_study_is_refused_before_any_work(recipe, run, capsys):
    with pytest.raises(SystemExit):
        run("nosie")
    assert "Choose from: baseline, extra" in capsys.readouterr().err
    assert not (recipe / "data").exists()


def test_a_failure_stops_the_run_with_its_status(run):
    with pytest.raises(SystemExit, match="3"):
        run("extra", "baseline", status=3)


def test_a_copy_keeps_its_edits_and_another_folder_is_not_touched(recipe):
    (recipe / "baseline.toml").write_text("mine")
    assert copy_recipe("FSDD", recipe) == recipe / "run.py"
    with pytest.raises(AsrkitError, match="already exists"):
        copy_recipe("an4", recipe)
    assert (recipe / "baseline.toml").read_text() == "mine"


def test_the_wheel_holds_every_script_and_no_prepared_data(tmp_path):
    wheel = pytest.importorskip("hatchling.builders.wheel")
    root = Path(__file__).parents[2]
    paths = {Path(each.distribution_path) for each in wheel.WheelBuilder(str(root)).recurse_included_files()}
    for folder, pattern in ("data_prep", "*.py"), ("lexicons", "*.*"), ("recipes", "*/*.toml"):
        wanted = {"asrkit/preparation" / path.relative_to(root) for path in shipped(folder).glob(pattern)}
        assert wanted and wanted <= paths
    assert {path.parts[0] for path in paths} == {"asrkit"}
    assert not [path for path in paths if "recipes" in path.parts and {"data", "results"} & set(path.parts)]
