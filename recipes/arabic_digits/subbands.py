"""Wavelet sub-bands: the paper's seven tables and two figures, further noises, and the weights. See subbands.md."""

import argparse
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import asrkit
from asrkit import scoring
from asrkit.conditions import degrade
from asrkit.corpus import Corpus
from asrkit.frontends import Frontend, fit_frontend, stream_weights
from asrkit.preparation import shipped
from asrkit.study import Results

HERE = Path(__file__).resolve().parent
FULL, BANDS = "mfcc | deltas", "subbands | mfcc | deltas"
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
FOLDS = 5
table = runpy.run_path(str(shipped("recipes") / "markdown_table.py"))["table"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    split = parser.parse_args().split
    out = HERE / "results" / ("subbands" if split == "test" else "subbands-dev")
    paper = asrkit.run_study(HERE / "subbands_paper.toml", out / "paper", split)
    ours = asrkit.run_study(HERE / "subbands.toml", out / "defaults", split)
    corpora = ours.split.whole
    (heard,) = corpora.tests.values()
    everyone = Corpus({each.id: each for part in (corpora.train, corpora.dev, heard) for each in part}.values())
    sections = [*paper_tables(paper), means(paper), claims(paper), means(ours), clean_margin(everyone)]
    (out / "tables.md").write_text(text := "\n".join(sections), encoding="utf-8")
    print(text)

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "subbands", "font.size": 9})
    figures = {**paper_figures(paper), "weights": weights_figure(corpora.train, heard)}
    for name, figure in figures.items():
        figure.savefig(out / f"{name}.svg", metadata={"Date": None})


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
    groups |= {"band-limited": "band", "recorded": "recorded"}
    rows = {
        results.title(system): [f"{100 - accuracy(results, system, group):.1f}" for group in groups.values()]
        for system in results.systems
    }
    return table(["errors (%)", *groups], rows)


def claims(paper: Results) -> str:
    """Paired tests of the paper's claims, over its grid of noises."""
    pairs = {f"dyadic less equal bands, {WEIGHTS[w]} weights": (bands("equal", w), bands("dyadic", w)) for w in WEIGHTS}
    for split in SPLITS:
        pairs[f"WTH less SNR weights, {split} bands"] = bands(split, "oracle_snr"), bands(split, "wth")
    pairs["dyadic WTH less the full band"] = "full", bands("dyadic", "wth")
    rows = {label: [difference(paper.compare(*pair, NOISES))] for label, pair in pairs.items()}
    return table(["errors over the paper's grid", "points [95% interval]"], rows)


def clean_margin(corpus: Corpus) -> str:
    """One test set is too coarse to show a margin of a point, so every speaker is held out in turn."""
    speakers = sorted({each.speaker for each in corpus})
    hypotheses: dict[str, dict[str, str]] = {FULL: {}, BANDS: {}}
    for fold in range(FOLDS):
        held = [each for each in corpus if each.speaker in speakers[fold::FOLDS]]
        rest = [each for each in corpus if each.speaker not in speakers[fold::FOLDS]]
        for frontend, found in hypotheses.items():
            found |= asrkit.train(rest, frontend).decode(held)
    scores = [asrkit.score(corpus, found) for found in hypotheses.values()]
    cells = [*(f"{100 * score.error_rate:.2f}" for score in scores), difference(scoring.compare(*scores))]
    rows = {f"clean, {FOLDS} folds of {len(speakers)} speakers": cells}
    return table(["errors (%)", "full", "bands", "difference [95% interval]"], rows)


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


def difference(test: scoring.Comparison) -> str:
    return "{:+.1f} [{:+.1f}, {:+.1f}]".format(*(100 * value for value in (test.difference, *test.interval)))


if __name__ == "__main__":
    main()
