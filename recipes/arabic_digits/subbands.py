"""Wavelet sub-bands: the paper's claims, seven tables and two figures, and the weights. See subbands.md."""

from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance, load_corpus, write_kaldi_directory
from asrkit.frontends import Frontend, fit_frontend, stream_weights
from asrkit.preparation import shipped_module
from asrkit.study import Results

reporting = shipped_module("reporting")
Claim, table = reporting.Claim, reporting.table

HERE = Path(__file__).resolve().parent
BANDS = "subbands | mfcc | deltas"
NOISES, SNRS, SPLITS = ("pink", "car", "white"), (30, 10, 0), ("dyadic", "equal")
WEIGHTS = {"equal": "equal", "oracle_snr": "SNR (oracle)", "wth": "WTH"}
SHOWN_NOISES = {
    "clean": "noise(snr=200)",  # So that the oracle knows it.
    "white, 10 dB": "noise('white', snr=10)",
    "pink, 10 dB": "noise('pink', snr=10)",
    "car-like, 0 dB": "noise('car', snr=0)",
    "300-700 Hz, 0 dB": "noise(snr=0, band=(300, 700))",
    "1.3-1.7 kHz, 0 dB": "noise(snr=0, band=(1300, 1700))",
    "2.8-3.2 kHz, 0 dB": "noise(snr=0, band=(2800, 3200))",
}
COLOURS = ["#777777", "#0072B2", "#009E73", "#E69F00", "#D55E00"]


def main() -> None:
    split, out = reporting.command_line(HERE, "subbands")
    if not (HERE / "data/trimmed").exists():
        everyone = Corpus(each for name in ("train", "dev", "test") for each in load_corpus(HERE / "data" / name))
        write_kaldi_directory(trimmed(everyone), HERE / "data/trimmed")
    paper = asrkit.run_study(HERE / "subbands_paper.toml", out / "paper", split)
    ours = asrkit.run_study(HERE / "subbands.toml", out / "defaults", split)
    reporting.publish([claims(paper, ours), *paper_tables(paper), means(paper), means(ours)], out)

    corpora = ours.split.whole
    (heard,) = corpora.tests.values()
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "subbands", "font.size": 9})
    figures = {**paper_figures(paper), "weights": weights_figure(corpora.train, heard)}
    for name, figure in figures.items():
        figure.savefig(out / f"{name}.svg", metadata={"Date": None})


def trimmed(corpus: Corpus) -> Corpus:
    """Each clean recording cut to its word, where a default model aligns that. All systems get the same endpoints."""
    timings = asrkit.train(corpus).align(corpus, min_fit=0)

    def cut(utterance: Utterance) -> Utterance:
        audio, (word,) = utterance.load(), timings[utterance.id].words
        samples = audio.samples[round(word.start * audio.rate) : round(word.end * audio.rate)]
        return Utterance.from_array(utterance.id, samples, audio.rate, utterance.words, utterance.speaker)

    return Corpus(map(cut, corpus))


def bands(split: str, weights: str) -> str:
    """The name of one of subbands_paper.toml's systems."""
    return f"bands split={split} weights={weights}"


def accuracy(results: Results, system: str, conditions: str | Iterable[str]) -> float:
    return 100 - 100 * results.score(system, conditions).error_rate


def paper_tables(paper: Results) -> list[str]:
    def row(system: str, noise: str) -> list[str]:
        return [f"{accuracy(paper, system, f'{noise} snr={snr}'):.1f}" for snr in SNRS]

    columns = [f"{snr} dB" for snr in SNRS]
    tables = [table(["Table 1: full band", *columns], {noise: row("full", noise) for noise in NOISES})]
    for noise in NOISES:
        for split in SPLITS:
            rows = {label: row(bands(split, weights), noise) for weights, label in WEIGHTS.items()}
            tables.append(table([f"Table {len(tables) + 1}: {noise}, {split} bands", *columns], rows))
    return tables


def means(results: Results) -> str:
    """Each system's error rate in each kind of noise."""
    groups = {"clean": "clean", **{noise: noise for noise in NOISES}, "paper's grid": NOISES}
    groups |= {"band-limited": "band"} | ({"recorded": "recorded"} if "recorded snr=0" in results.conditions else {})
    rows = {
        results.title(system): [f"{100 - accuracy(results, system, group):.1f}" for group in groups.values()]
        for system in results.systems
    }
    return table(["errors (%)", *groups], rows)


def claims(paper: Results, ours: Results) -> str:
    """Over the paper's grid of noises, unless the claim names others."""

    def claim(
        method: str, rival: str, margin: float = 0, study: Results = paper, noises: Iterable[str] = NOISES
    ) -> Claim:
        return Claim.of_errors(study.score(method, noises), study.score(rival, noises), margin)

    wth, snr = bands("dyadic", "wth"), bands("dyadic", "oracle_snr")
    found = {
        "Sub-bands beat the full band": claim(wth, "full"),
        "The same, when both have the floor and `cms`": claim("bands_floor", "full_floor"),
        "WTH weights beat equal ones": claim(wth, bands("dyadic", "equal")),
        "WTH weights are as good as the true SNR": claim(wth, snr, reporting.AS_GOOD),
        "Dyadic bands beat equal ones, with WTH weights": claim(wth, bands("equal", "wth")),
        "The same, with the true SNR": claim(snr, bands("equal", "oracle_snr")),
        "Ours: default sub-bands beat the full band with the floor": claim("bands", "full", 0, ours),
        "Ours: the same in band-limited noise": claim("bands", "full", 0, ours, ["band"]),
        "Ours: the same in recorded noise": claim("bands", "full", 0, ours, ["recorded"]),
        "Ours: they beat the full band with VPP": claim("bands", "vpp", 0, ours),
    }
    return reporting.claims_table(found)


def paper_figures(paper: Results) -> dict[str, Figure]:
    systems = {"full band": "full", **{label: bands("dyadic", weights) for weights, label in WEIGHTS.items()}}
    return {
        "figure4": bars(
            "Dyadic bands at 10 dB", NOISES, systems, lambda system, noise: accuracy(paper, system, f"{noise} snr=10")
        ),
        "figure5": bars(
            "WTH weights in pink noise, by SNR (dB)",
            list(map(str, SNRS)),
            {f"{split} bands": bands(split, "wth") for split in SPLITS},
            lambda system, snr: accuracy(paper, system, f"pink snr={snr}"),
        ),
    }


def bars(title: str, groups: Iterable[str], systems: dict[str, str], height: Callable[[str, str], float]) -> Figure:
    figure, groups, width = Figure(figsize=(5.5, 3), layout="constrained"), list(groups), 0.8 / len(systems)
    axes = figure.subplots()
    for index, (label, system) in enumerate(systems.items()):
        places = np.arange(len(groups)) + (index + 0.5) * width - 0.4
        axes.bar(places, [height(system, group) for group in groups], width, label=label, color=COLOURS[index])
    axes.set(title=title, ylabel="Accuracy (%)", ylim=(0, 100), xticks=range(len(groups)), xticklabels=groups)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def weights_figure(train: Corpus, heard: Corpus) -> Figure:
    """Each stream's mean share of the weight."""
    frontend = fit_frontend(Frontend.plan(BANDS, 16000), train)
    features = [[frontend(each.load()) for each in degrade(heard, chain)] for chain in SHOWN_NOISES.values()]
    labels = ["{:g}-{:g} kHz".format(*np.divide(each.band, 1000)) if each.band else "full" for each in frontend.layouts]
    figure = Figure(figsize=(8, 2.9), layout="constrained")
    for axes, name in zip(figure.subplots(1, 3, sharey=True), ("estimated_snr", "wth", "oracle_snr"), strict=True):
        weights = np.array([[stream_weights(name, each) for each in condition] for condition in features])
        shares = (weights / weights.sum(axis=2, keepdims=True)).mean(axis=1).T
        for share, end, colour in zip(shares, shares.cumsum(axis=0), COLOURS, strict=True):
            axes.barh(list(SHOWN_NOISES), share, left=end - share, color=colour, edgecolor="white")
        axes.set(title=name, xlabel="Share of the weight", xlim=(0, 1), ylim=(len(features) - 0.4, -0.6))
    figure.legend(labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure


if __name__ == "__main__":
    main()
