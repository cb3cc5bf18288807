import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.builders import DEMO, LEXICONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "recipes").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run_and_print_sound_results(page, tmp_path, monkeypatch, capsys):
    """An example may show a baseline failing, but its best system recognises the digits. Guessing errs on 90%."""
    shutil.copytree(DEMO, tmp_path / "data")
    shutil.copytree(LEXICONS, tmp_path / "lexicons")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": __name__}
    for block in blocks(page):
        exec(compile(block, str(page), "exec"), names)
        printed = capsys.readouterr().out
        assert not re.search(r"\bnan\b| object at 0x", printed), block
        if re.search(r"print\(.*asrkit\.score\(", block):
            assert min(map(float, re.findall(r"\b[WC]ER ([\d.]+)%", printed))) < 30, block


def test_every_link_leads_to_a_file():
    links = {(page, link) for page in PAGES for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))}
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_tutorial_can_be_followed_to_its_end(cli, tmp_path, monkeypatch):
    """A block that starts with a file's name is saved as that file, and each line of a shell block is run."""
    monkeypatch.chdir(tmp_path)
    printed = []
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.M | re.S):
        if named := re.match(r"# (\w+\.\w+)\n", block):
            Path(named[1]).write_text(block)
        for line in block.splitlines() if kind == "sh" else ():
            done = cli(*shlex.split(line)[1:])
            assert done.status == 0, done.err
            printed.append(done.out)
    clean, noisy = (float(rate) for text in printed[:8] for rate in re.findall(r"\bWER ([\d.]+)%", text))
    assert clean < 10 < noisy
    assert "mine" in Path("results/tables/wer.tex").read_text() and "masking" in Path("seven.html").read_text("utf-8")
