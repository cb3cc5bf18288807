import json

import numpy as np
import pytest

import asrkit
from asrkit.frontends import nmse
from asrkit.study import plot_nmse

SYSTEMS = """
[systems]
mfcc = "mfcc | deltas"
gsm = "gsm_cepstra | deltas"
unchanged = { frontend = "mfcc | deltas", test_frontend = "gsm_cepstra | deltas" }

[conditions]
coded = "gsm"
"""


def test_a_study_recognises_gsm_frames_and_reports_their_error(study, tmp_path):
    results = asrkit.run_study(study(SYSTEMS, 'measures = ["wer", "nmse"]'), tmp_path / "out")
    records = {record["system"]: record for record in json.loads((tmp_path / "out/results.json").read_text())}
    for system, chains in {"mfcc": ["mfcc"], "gsm": ["gsm_cepstra"], "unchanged": ["gsm_cepstra", "mfcc"]}.items():
        expected = nmse(tmp_path / "test", *chains, condition="gsm")
        assert records[system]["nmse"] == pytest.approx({f"c{index}": error for index, error in enumerate(expected)})
        assert results.score(system).error_rate < 0.3
    assert "unchanged" in (tmp_path / "out/figures/nmse-coded.svg").read_text()


def test_curves_are_drawn_with_their_names_as_text(tmp_path):
    plot_nmse({"<a> $x$": np.arange(13) / 13}, tmp_path / "errors.SVG", "A title")
    assert all(text in (tmp_path / "errors.SVG").read_text() for text in ("&lt;a&gt; $x$", "A title"))


@pytest.mark.parametrize(
    ("curves", "name"), [({"a": [0.1]}, "a.png"), ({}, "a.svg"), (np.ones(13), "a.svg"), ({"a": 0.1}, "a.svg")]
)
def test_what_cannot_be_drawn_is_refused(curves, name, tmp_path):
    with pytest.raises(asrkit.AsrkitError):
        plot_nmse(curves, tmp_path / name)
    assert not list(tmp_path.iterdir())
