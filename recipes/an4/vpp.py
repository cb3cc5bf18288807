"""VPP compensation: the paper's claims, its comparison of five methods, and its convergence. See vpp.md."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import asrkit
from asrkit.conditions import degrade, prepare
from asrkit.corpus import Corpus
from asrkit.frontends import Frontend, estimate_environment, fit_frontend
from asrkit.frontends.compensation.mismatch import piecewise, taylor
from asrkit.preparation import shipped_module
from asrkit.study import Results

reporting = shipped_module("reporting")
Claim, table = reporting.Claim, reporting.table

HERE = Path(__file__).resolve().parent
APPROXIMATIONS = {"VTS": taylor, "VPP": piecewise}
STEPS = 10
DEVIATION = 2.0  # Of v, in the figure.
CLAIMED_GAIN = 0.12


def main() -> None:
    split, out = reporting.command_line(HERE, "vpp")
    methods = asrkit.run_study(HERE / "vpp.toml", out / "methods", split)
    sweep = asrkit.run_study(HERE / "vpp_sweep.toml", out / "sweep", split)
    train, (test,) = sweep.split.whole.train, sweep.split.whole.tests.values()
    train, test = (prepare(each, sweep.study.data.prepare) for each in (train, test))
    curves = convergence(train, degrade(test, "microphone | telephone | noise('white', snr=10)"))
    draw(curves, out / "convergence.svg")
    rows = {name: [f"{value:.2f}" for value in curve] for name, curve in curves.items()}
    steps = table(["log likelihood, by step", *map(str, range(STEPS + 1))], rows)
    reporting.publish([claims(methods, sweep), rates(methods), rates(sweep), steps], out)


def claims(methods: Results, sweep: Results) -> str:
    """Over both conditions, unless the claim names one. Each method has the paper's scope, the utterance."""

    def claim(method: str, rival: str, margin: float = 0, conditions: str | None = None) -> Claim:
        return Claim.of_errors(methods.score(method, conditions), methods.score(rival, conditions), margin)

    vpp, vts, cms, sbr, floor = (f"{name} scope=utterance" for name in ("vpp", "vts", "cms", "sbr", "floor"))
    early, settled = sweep.score("steps iterations=2"), sweep.score("vpp components=128")
    found = {
        "VPP beats VTS": claim(vpp, vts),
        "VPP makes 12% fewer errors than `cms`, on the channels alone": claim(vpp, cms, -CLAIMED_GAIN, "channel"),
        "The same, in noise": claim(vpp, cms, -CLAIMED_GAIN, "noisy"),
        "VPP beats SBR": claim(vpp, sbr),
        "VPP beats RASTA": claim(vpp, "rasta"),
        "VPP beats the floor with `cmvn`": claim(vpp, floor),
        "The same, when both pool the speaker": claim("vpp scope=speaker", "floor scope=speaker"),
        "Two steps of EM are as good as eight": Claim.of_errors(early, settled, reporting.AS_GOOD),
        "Ours: the baseline `vpp` beats the floor with `cmvn`": claim("our_vpp", floor),
        "Ours: it beats the baseline `vts`": claim("our_vpp", "our_vts"),
    }
    return reporting.claims_table(found)


def rates(results: Results) -> str:
    conditions = results.conditions
    rows = {each: [reporting.percent(results.score(each, name)) for name in conditions] for each in results.systems}
    return table(["WER (%)", *conditions], rows)


def convergence(train: Corpus, heard: Corpus) -> dict[str, np.ndarray]:
    """The mean over utterances of EM's log likelihood per frame, at the start and after each step."""
    prior = fit_frontend(Frontend.plan("logmel | vpp", 8000), train).streams[0][-1].learned
    logmel = Frontend.plan("logmel", 8000)
    utterances = [logmel(each.load()).values for each in heard]
    curves = {}
    for name, approximation in APPROXIMATIONS.items():
        runs = [
            estimate_environment(prior, [each], approximation, iterations=STEPS, settled=0)[1] for each in utterances
        ]
        curves[name] = np.mean([np.pad(run, (0, STEPS + 1 - len(run)), "edge") for run in runs], axis=0)
    return curves


def draw(curves: dict[str, np.ndarray], path: Path) -> None:
    """Each approximation's error in the mean of g(v) = log(1 + eᵛ) for a Gaussian v, and the ``curves``."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "vpp", "font.size": 9})
    figure = Figure(figsize=(7, 2.7), layout="constrained")
    left, right = figure.subplots(1, 2)
    means, (points, weights) = np.linspace(-10, 10, 41), np.polynomial.hermite_e.hermegauss(100)
    exact = weights @ np.logaddexp(0, means + DEVIATION * points[:, None]) / weights.sum()
    for (name, approximation), style in zip(APPROXIMATIONS.items(), ("--", "-"), strict=True):
        left.plot(means, approximation(means, np.full_like(means, DEVIATION**2)).shift - exact, style, label=name)
        right.plot(curves[name], style, marker="o", markersize=3)
    left.set(xlabel=f"Mean of v, whose deviation is {DEVIATION:g}", ylabel="Error in the mean of g(v)")
    right.set(xlabel="Step of EM", ylabel="Log likelihood per frame")
    left.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main()
