"""The tables and figures of the GSM recipes, from a folder's gsm_uncoded.toml and gsm.toml."""

import argparse
import runpy
from pathlib import Path

import asrkit
from asrkit.conditions import prepare
from asrkit.corpus import Corpus
from asrkit.frontends import nmse
from asrkit.study import Results, plot_nmse

CONDITIONS = ("clean", "noisy")
STREAMS = {
    "MFCC of decoded speech, matched training": "decoded",
    "LAR cepstra": "lar",
    "Q-LAR cepstra": "qlar",
    "residual cepstra": "residual",
    "GSM-residual cepstra": "gsm_residual",
    "weighted sum (the default)": "weighted",
}
# For each figure, each line's front end and reference. With no reference, it is the same front end with no coding.
FIGURES = {
    "waveform": {"MFCC of decoded speech": ("mfcc", None), "gsm_cepstra": ("gsm_cepstra", "mfcc")},
    "lar": {scale: (f"gsm_cepstra('lar', scale='{scale}')", None) for scale in ("mel", "linear")},
    "residual": {scale: (f"gsm_cepstra('residual', scale='{scale}')", None) for scale in ("mel", "linear")},
}
table = runpy.run_path(str(Path(__file__).parent / "markdown_table.py"))["table"]


def main(recipe: Path) -> None:
    """Run both studies, and write tables.md and the three figures in results/gsm."""
    parser = argparse.ArgumentParser(description=f"Write the GSM tables and figures in {recipe / 'results'}.")
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    split = parser.parse_args().split
    out = recipe / "results" / ("gsm" if split == "test" else "gsm-dev")
    uncoded = asrkit.run_study(recipe / "gsm_uncoded.toml", out / "uncoded", split)
    coded = asrkit.run_study(recipe / "gsm.toml", out / "coded", split)
    (corpus,) = coded.split.whole.tests.values()
    sections = [*accuracy_tables(uncoded, coded), draw_figures(prepare(corpus, coded.study.data.prepare), out)]
    (out / "tables.md").write_text(text := "\n".join(sections), encoding="utf-8")
    print(text)


def accuracy_tables(uncoded: Results, coded: Results) -> list[str]:
    def rates(system: str, results: Results = coded, suffix: str = "") -> list[str]:
        return [f"{100 * results.score(system, name + suffix).error_rate:.1f}" for name in CONDITIONS]

    def difference(baseline: str, system: str) -> list[str]:
        tests = (coded.compare(baseline, system, name) for name in CONDITIONS)
        return [
            f"{100 * test.difference:+.1f} [{100 * test.interval[0]:+.1f}, {100 * test.interval[1]:+.1f}], "
            f"p = {test.p_value:.2g}"
            for test in tests
        ]

    streams = {
        "MFCC of the original speech": rates("original", uncoded),
        "MFCC of decoded speech, mismatched training": rates("original", uncoded, "_gsm"),
        **{label: rates(system) for label, system in STREAMS.items()},
        "weighted sum less matched MFCC": difference("decoded", "weighted"),
    }
    swept = {name.rpartition("=")[2]: rates(name) for name in coded.systems if name.startswith("concatenation cutoff")}
    cutoffs = {"0": rates("gsm_residual"), **swept, "13": rates("qlar")}
    combined = {
        "concatenation, cutoff 8": swept["8"],
        "sum": rates("sum"),
        "concatenation less sum": difference("sum", "concatenation cutoff=8"),
    }
    titled = {"features": streams, "cutoff": cutoffs, "combination": combined}
    return [table([title, *(f"{name} WER (%)" for name in CONDITIONS)], rows) for title, rows in titled.items()]


def draw_figures(corpus: Corpus, out: Path) -> str:
    """Draw each figure, and return a table of what they show."""
    rows = {}
    for figure, lines in FIGURES.items():
        curves = {label: nmse(corpus, *chains, condition="gsm") for label, chains in lines.items()}
        for suffix in ("svg", "pdf"):
            plot_nmse(curves, out / f"nmse-{figure}.{suffix}", f"GSM coding: {figure} cepstra")
        rows |= {f"{figure}: {label}": [f"{error:.2f}" for error in errors] for label, errors in curves.items()}
    return table(["NMSE", *(f"c{index}" for index in range(13))], rows)
