"""The benchmark's tables and picture, for the tracks that have been run. Their cells come from the cache."""

import sys
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import asrkit
from asrkit.corpus import load_corpus
from asrkit.preparation import shipped_module
from asrkit.scoring import Score
from asrkit.study import Results

reporting = shipped_module("reporting")
table, percent = reporting.table, reporting.percent

HERE = Path(__file__).resolve().parent
BACK_ENDS = {
    "baseline": "Gaussians, trained clean",
    "multi": "Gaussians, trained in noise",
    "network": "network, trained in noise",
    "librispeech": "LibriSpeech, trained clean",
}
TRACKS = ["all", *BACK_ENDS, "pretrained"]


def main() -> None:
    split, out = reporting.command_line(HERE, "summary")
    names = [name for name in TRACKS if out.with_name(out.name.replace("summary", name)).exists()]
    if not names:
        sys.exit(f"error: {out.parent} has no results. Run a track first: {', '.join(TRACKS)}")
    tracks = {name: asrkit.run_study(HERE / f"{name}.toml", split=split) for name in names}
    tables = [ranking(name, results) for name, results in tracks.items()]
    if "all" in tracks and split == "test":
        tables.append(on_official_speakers(tracks["all"]))
    out.mkdir(exist_ok=True)
    if compared := {title: tracks[name] for name, title in BACK_ENDS.items() if name in tracks}:
        tables.append(gains(compared))
        draw(compared, out / "benchmark.svg")
    reporting.publish(tables, out)


def ranking(name: str, results: Results) -> str:
    """Places are the best and the worst that the significant differences allow."""
    ranked, (test,) = results.ranking(results.degraded), results.split.whole.tests.values()
    hours = test.durations().sum() / 3600 * len(results.conditions) * len(results.study.seeds)
    rows = {}
    for system in ranked.rates:
        seconds = sum(cell.seconds for key, cell in results.cells.items() if key.system == system)
        places = "-".join(map(str, dict.fromkeys(ranked.places(system) or ())))
        rates = (percent(results.score(system, condition)) for condition in results.conditions)
        mean = with_interval(results.score(system, results.degraded))
        rows[f"`{system}`"] = [*rates, mean, places, f"{seconds / hours:.0f}"]
    return table([name, *results.conditions, "degraded mean", "place", "seconds an hour"], rows)


def on_official_speakers(results: Results) -> str:
    """No default was chosen on AN4's test speakers."""
    ids = {"test": [each.id for each in load_corpus(HERE / "data/test")]}
    scores = {system: results.score(system, results.degraded).by_group(ids)["test"] for system in results.systems}
    order = sorted(scores, key=lambda system: scores[system].error_rate)
    return table(["test speakers", "degraded mean"], {f"`{each}`": [with_interval(scores[each])] for each in order})


def gains(tracks: dict[str, Results]) -> str:
    """The change in errors from those of cms, with a star if it is significant."""

    def cell(results: Results, system: str) -> str:
        ranked = results.ranking(results.degraded)
        if not {system, "cms"} <= ranked.rates.keys():
            return ""
        pair = ranked.pair(system, "cms")
        return f"{pair.difference / ranked.rates['cms']:+.0%}" + r"\*" * pair.significant

    systems = [system for system in in_order(tracks) if system != "cms"]
    return table(["against `cms`", *tracks], {f"`{s}`": [cell(each, s) for each in tracks.values()] for s in systems})


def draw(tracks: dict[str, Results], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "robustness", "font.size": 9})
    systems = in_order(tracks)
    figure = Figure(figsize=(1 + 2.1 * len(tracks), 0.9 + 0.25 * len(systems)), layout="constrained")
    panels = figure.subplots(1, len(tracks), sharey=True, squeeze=False)[0]
    for axes, (title, results) in zip(panels, tracks.items(), strict=True):
        for row, system in enumerate(systems):
            if system in results.systems:
                score = results.score(system, results.degraded)
                axes.barh(row, 100 * score.error_rate, 0.7, color="#999999" if system == "cms" else "#56B4E9")
                axes.hlines(row, *100 * np.array(score.interval), color="black", linewidth=1)
                axes.text(1, row, percent(score), verticalalignment="center", fontsize=8)
        axes.set_title(title, fontsize=9)
        axes.set(yticks=range(len(systems)), yticklabels=systems, ylim=(len(systems) - 0.5, -0.5))
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Word error rate (%) in the five degraded conditions, with 95% intervals", fontsize=9)
    figure.savefig(path, metadata={"Date": None})


def in_order(tracks: dict[str, Results]) -> list[str]:
    """Every system, in the first track's order of merit."""
    return list(dict.fromkeys(system for each in tracks.values() for system in each.ranking(each.degraded).rates))


def with_interval(score: Score) -> str:
    return "{} [{:.1f}, {:.1f}]".format(percent(score), *100 * np.array(score.interval))


if __name__ == "__main__":
    main()
