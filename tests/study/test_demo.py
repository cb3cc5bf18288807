import re
import shlex

from asrkit.runtime.cache import Cache
from asrkit.study.demo import DEMO_STUDY
from asrkit.study.run.checks import checked_study
from asrkit.study.run.file import read_study
from asrkit.study.run.splits import load_split


def test_the_demo_and_the_lines_that_it_suggests_are_valid(tmp_path):
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", DEMO_STUDY.read_text())
    text = re.sub(r'= "(train|dev|test)"', rf"= '{DEMO_STUDY.parent.as_posix()}/\1'", text)
    (tmp_path / "all.toml").write_text(text)
    study = read_study(tmp_path / "all.toml")
    checked_study(study, load_split(study.data, "test", Cache(None)), Cache(None))
    assert len(study.systems) > len(read_study(DEMO_STUDY).systems)


def test_the_demo_leaves_a_copy_to_edit_and_never_replaces_it(study, cli, tmp_path_factory, monkeypatch):
    monkeypatch.setattr("asrkit.study.demo.DEMO_STUDY", study())
    out = tmp_path_factory.mktemp("demo") / "my results"
    first = cli("demo", "--out", out)
    assert first.status == 0 and "synthetic" in first.out and (out / "report.html").is_file()
    copy = out / "study" / "study.toml"
    copy.write_text(edited := copy.read_text() + '[systems]\nmine = "mfcc"')
    assert "mine" in cli(*shlex.split(first.out.splitlines()[-1])[1:]).out
    assert "has been edited" in cli("demo", "--out", out).err and copy.read_text() == edited
