"""The claims, tables and figures of the GSM recipes, from a folder's gsm.toml, gsm_uncoded.toml and gsm_errors.toml."""

from pathlib import Path

import asrkit
from asrkit.conditions import prepare
from asrkit.corpus import Corpus
from asrkit.frontends import nmse
from asrkit.preparation import shipped_module
from asrkit.study import Results, plot_nmse

reporting = shipped_module("reporting")
Claim, table, percent = reporting.Claim, reporting.table, reporting.percent

CONDITIONS = ("clean", "noisy")
CONCATENATION = "concatenation cutoff=8"
STREAMS = {
    "MFCC of decoded speech, matched training": "decoded",
    "LAR cepstra": "lar",
    "Q-LAR cepstra": "qlar",
    "residual cepstra": "residual",
    "GSM-residual cepstra": "gsm_residual",
}
COMBINATIONS = {
    "concatenation": CONCATENATION,
    "concatenation with no level": "no_level",
    "sum": "sum",
    "weighted sum (our default)": "weighted",
    "linear cepstra: Q-LAR": "linear kind=lar",
    "linear cepstra: concatenation": "linear kind=concatenation",
    "linear cepstra: sum": "linear kind=sum",
}
# For each figure, each line's front end and reference. With no reference, it is the same front end with no coding.
FIGURES = {
    "waveform": {"MFCC of decoded speech": ("mfcc", None), "gsm_cepstra": ("gsm_cepstra", "mfcc")},
    "lar": {scale: (f"gsm_cepstra('lar', scale='{scale}')", None) for scale in ("mel", "linear")},
    "residual": {scale: (f"gsm_cepstra('residual', scale='{scale}')", None) for scale in ("mel", "linear")},
}
FIGURE_UTTERANCES = 130


def main(recipe: Path) -> None:
    split, out = reporting.command_line(recipe, "gsm")
    uncoded = asrkit.run_study(recipe / "gsm_uncoded.toml", out / "uncoded", split)
    coded = asrkit.run_study(recipe / "gsm.toml", out / "coded", split)
    damaged = asrkit.run_study(recipe / "gsm_errors.toml", out / "errors", split)
    (corpus,) = coded.split.whole.tests.values()
    sample = prepare(corpus[:: max(len(corpus) // FIGURE_UTTERANCES, 1)], coded.study.data.prepare)
    tables = [claims(uncoded, coded, damaged), *accuracy_tables(uncoded, coded), bit_errors(damaged)]
    reporting.publish([*tables, draw_figures(sample, out)], out)


def claims(uncoded: Results, coded: Results, damaged: Results) -> str:
    """Over clean and noisy speech together."""
    score, as_good = coded.score, reporting.AS_GOOD
    original, mismatched = (uncoded.score("original", [name + end for name in CONDITIONS]) for end in ("", "_gsm"))
    found = {
        "Original speech beats coded speech, for a model of uncoded speech": (original, mismatched),
        "Training on coded speech beats that model": (score("decoded"), mismatched),
        "Q-LAR cepstra are as good as unquantised ones": (score("qlar"), score("lar"), as_good),
        "Q-LAR cepstra are as good as decoded MFCCs": (score("qlar"), score("decoded"), as_good),
        "Concatenation beats Q-LAR cepstra": (score(CONCATENATION), score("qlar")),
        "Concatenation beats the sum": (score(CONCATENATION), score("sum")),
        "The same, with linear cepstra": (score("linear kind=concatenation"), score("linear kind=sum")),
        "Concatenation is as good as decoded MFCCs": (score(CONCATENATION), score("decoded"), as_good),
        "Ours: the weighted sum is as good as decoded MFCCs": (score("weighted"), score("decoded"), as_good),
        "Ours: it beats them under bit errors": (damaged.score("weighted"), damaged.score("decoded")),
    }
    return reporting.claims_table({label: Claim.of_errors(*each) for label, each in found.items()})


def accuracy_tables(uncoded: Results, coded: Results) -> list[str]:
    def rates(system: str, results: Results = coded, suffix: str = "") -> list[str]:
        return [percent(results.score(system, name + suffix)) for name in CONDITIONS]

    streams = {
        "MFCC of the original speech": rates("original", uncoded),
        "MFCC of decoded speech, mismatched training": rates("original", uncoded, "_gsm"),
        **{label: rates(system) for label, system in STREAMS.items()},
    }
    swept = {name.rpartition("=")[2]: rates(name) for name in coded.systems if name.startswith("concatenation")}
    cutoffs = {"0": rates("gsm_residual"), **swept, "13": rates("qlar")}
    combined = {label: rates(system) for label, system in COMBINATIONS.items()}
    titled = {"features": streams, "cutoff": cutoffs, "combination": combined}
    return [table([title, *CONDITIONS], rows) for title, rows in titled.items()]


def bit_errors(damaged: Results) -> str:
    rows = {each: [percent(damaged.score(each, name)) for name in damaged.conditions] for each in damaged.systems}
    return table(["features", *damaged.conditions], rows)


def draw_figures(corpus: Corpus, out: Path) -> str:
    """Draw each figure, and return a table of what they show."""
    rows = {}
    for figure, lines in FIGURES.items():
        curves = {label: nmse(corpus, *chains, condition="gsm") for label, chains in lines.items()}
        for suffix in ("svg", "pdf"):
            plot_nmse(curves, out / f"nmse-{figure}.{suffix}", f"GSM coding: {figure} cepstra")
        rows |= {f"{figure}: {label}": [f"{error:.2f}" for error in errors] for label, errors in curves.items()}
    return table(["NMSE", *(f"c{index}" for index in range(13))], rows)
