"""The rule by which recipes judge a claim, and the benchmark's summary."""

import runpy
import shutil
import sys

import pytest

import asrkit
from asrkit.preparation import copy_recipe, shipped_module
from tests.builders import DEMO

reporting = shipped_module("reporting")


def with_errors(counts):
    """A score of 100 words in each utterance."""
    said = {f"u{n}": ["a"] * 100 for n in range(len(counts))}
    return asrkit.score(said, {f"u{n}": ["b"] * k + ["a"] * (100 - k) for n, k in enumerate(counts)})


@pytest.mark.parametrize(
    ("change", "margin", "outcome"),
    [
        (-2, 0, "held"),
        (0, 0, "undecided"),
        (2, 0, "failed"),
        (2, 0.1, "held"),
        (4, 0.1, "undecided"),
        (6, 0.1, "failed"),
        (-2, -0.1, "failed"),
        (-6, -0.1, "held"),
    ],
)
def test_a_claim_needs_its_whole_interval_on_one_side_of_the_margin(change, margin, outcome):
    rival, method = with_errors([40] * 20), with_errors([41 + change, 39 + change] * 10)
    claim = reporting.Claim.of_errors(method, rival, margin)
    assert (claim.outcome, claim.method, claim.rival) == (outcome, pytest.approx(40 + change), pytest.approx(40))


def test_values_by_speaker_have_students_interval():
    claim = reporting.Claim.of_speakers([11, 22, 33], [10, 20, 30])
    assert claim.interval == pytest.approx((2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3)
    assert "| a \\| b | 22.0 | 20.0 | +2.0 [-0.5, +4.5] | undecided |" in reporting.claims_table({"a | b": claim})


def test_the_summary_ranks_the_tracks_that_have_been_run(tmp_path, monkeypatch):
    folder = copy_recipe("robustness", tmp_path / "mine").parent
    monkeypatch.setattr(sys, "argv", ["summary.py"])
    with pytest.raises(SystemExit, match="Run a track first"):
        runpy.run_path(str(folder / "summary.py"), run_name="__main__")
    shutil.copytree(DEMO, folder / "data")
    (folder / "baseline.toml").write_text(
        'baselines = ["cms", "floor"]\ndata = { train = "data/dev", test = "data/test" }\n'
        "recogniser = { mixtures = 1, iterations = 4 }\nconditions = { clean = '', white = 'noise(snr=5)' }"
    )
    results = asrkit.run_study(folder / "baseline.toml", folder / "results/baseline")
    runpy.run_path(str(folder / "summary.py"), run_name="__main__")
    plain, floor = (results.score(system, "white").error_rate for system in ("cms", "floor"))
    text = (folder / "results/summary/tables.md").read_text()
    assert floor < plain and text.index("`floor`") < text.index("`cms`")
    assert f"| {100 * floor:.1f} [" in text and f"| `floor` | {floor / plain - 1:+.0%}" in text
    assert f"{100 * plain:.1f}" in (folder / "results/summary/benchmark.svg").read_text()
