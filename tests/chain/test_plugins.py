import importlib
import sys

import pytest

from asrkit import AsrkitError
from asrkit.chain import load_plugin, stage_class
from asrkit.runtime.cache import fingerprint

STAGE = """
from asrkit.frontends import FeatureStage

class Scaled(FeatureStage):
    def apply(self, features):
        return GAIN
"""


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith(("gains", "scaled"))]:
        del sys.modules[name]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def loaded(folder, files):
    write(folder, files)
    load_plugin(folder / "plugin.py")
    stage = stage_class("frontend", "scaled")()
    return stage.apply(None), fingerprint(stage)


def test_an_edit_to_a_module_that_a_plugin_imports_is_run_and_changes_its_hash(tmp_path):
    package = {"gains/__init__.py": "from .deep.table import GAIN", "gains/deep/table.py": "GAIN = 1"}
    gain, first = loaded(tmp_path, {"plugin.py": "from gains import GAIN" + STAGE, **package})
    assert gain == 1
    assert loaded(tmp_path, {"gains/unused.py": "GAIN = 5"}) == (1, first)
    gain, second = loaded(tmp_path, {"gains/deep/table.py": "GAIN = 20"})
    assert gain == 20 and second not in (first, None)


def test_each_plugin_imports_the_module_beside_it(tmp_path):
    for gain in 1, 20, 1:
        files = {"plugin.py": "from gains import GAIN" + STAGE, "gains.py": f"GAIN = {gain}"}
        assert loaded(tmp_path / str(gain), files)[0] == gain


def test_an_import_inside_a_function_counts(tmp_path):
    plugin = STAGE.replace("return GAIN", "import gains; return gains.GAIN")
    runs = [loaded(tmp_path, {"plugin.py": plugin, "gains.py": f"GAIN = {gain}"}) for gain in (1, 20)]
    assert [gain for gain, _ in runs] == [1, 20] and runs[0][1] != runs[1][1]


def test_a_module_edited_while_it_runs_is_not_taken_for_its_new_version(tmp_path):
    sys.path.insert(0, str(tmp_path))
    write(tmp_path, {"scaled.py": "GAIN = 1" + STAGE})
    old = (module := importlib.import_module("scaled")).Scaled()
    before = fingerprint(old)
    write(tmp_path, {"scaled.py": "GAIN = 20" + STAGE})
    during = fingerprint(old)
    assert len({before, during, fingerprint(importlib.reload(module).Scaled()), None}) == 4


def test_a_mistake_in_an_imported_module_is_reported(tmp_path):
    with pytest.raises(AsrkitError, match=r"plugin\.py failed to load: SyntaxError.*gains"):
        loaded(tmp_path, {"plugin.py": "import gains", "gains.py": "GAIN = = 1"})
