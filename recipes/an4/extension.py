"""Bandwidth extension: the paper's claims, table and two figures, error rates and spectrograms. See extension.md."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import asrkit
from asrkit.conditions import Noise, Telephone, degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.frontends import Extender, Frontend, mean_distortion
from asrkit.preparation import shipped_module
from asrkit.study import Results

reporting = shipped_module("reporting")
Claim, table = reporting.Claim, reporting.table

HERE = Path(__file__).resolve().parent
SNRS = [0, 5, 10, 15, 20, 25]
PAPER = "context=0, temperature=1, level=False, channels='telephone'"
METHODS = {
    "BWE": "bwe",
    "Wiener, then BWE": "wiener | bwe",
    "FE-BWE": "fe_bwe",
    "FE-BWE, the paper's form": f"fe_bwe({PAPER}, transitions=False)",
}
CHANNELS = {
    "resampling alone": "resample(8000)",
    "steep 300-3400 Hz filter": "resample(8000) | bandpass",
    "G.712 and µ-law": "telephone | mulaw",
    "G.712 and GSM": "telephone | gsm",
}
BANDS = {"low": "50-300 Hz", "narrow": "300-3400 Hz", "high": "3400-8000 Hz"}

NEGLIGIBLE = 0.5  # dB

Distortion = dict[str, np.ndarray]  # By band, each speaker's.
Curves = dict[str, list[Distortion]]  # By method, at each SNR.


def main() -> None:
    split, out = reporting.command_line(HERE, "extension")
    if not (noises := sorted(path for path in HERE.glob("data/noise/*") if path.suffix in (".flac", ".wav"))):
        sys.exit(f"error: {HERE / 'data/noise'} has no WAV or FLAC files. Use: run.py extension --noise DIR")
    results = asrkit.run_study(HERE / "extension.toml", out / "study", split)
    train, (test,) = results.split.whole.train, results.split.whole.tests.values()
    extenders = {name: Extender.fit(train, method) for name, method in METHODS.items()}

    paper = Extender.fit(train, f"bwe({PAPER})")
    clean = on_clean_calls(test, {**extenders, "BWE, the paper's form": paper})
    rows = {name: [f"{row[band].mean():.2f}" for band in BANDS] for name, row in clean.items()}
    tables = [table(["clean", *BANDS.values()], rows)]
    tables.append(channel_table(test, {"BWE": extenders["BWE"], "BWE, the paper's form": paper}))
    curves = in_noise(test, extenders)
    for band, title in BANDS.items():
        draw_curves(curves, band, title, out / f"{band}.svg")
        rows = {method: [f"{point[band].mean():.1f}" for point in curve] for method, curve in curves.items()}
        tables.append(table([title, *(f"{snr} dB" for snr in SNRS)], rows))
    show_example(test[int(test.durations().argmax())], extenders["FE-BWE"], noises[0], out)
    reporting.publish([distortion_claims(clean, curves), *tables, error_claims(results), error_table(results)], out)


def distortion(corpus: Corpus, frontend: Frontend | None = None) -> Distortion:
    speakers = [mean_distortion(corpus.subset(group), frontend) for group in corpus.by_speaker()]
    return {band: np.array([each[band] for each in speakers]) for band in BANDS}


def on_clean_calls(test: Corpus, extenders: dict[str, Extender]) -> dict[str, Distortion]:
    calls = degrade(test, "telephone")
    rows = {"no extension": distortion(calls)}
    rows |= {name: distortion(calls, extender.frontend) for name, extender in extenders.items()}
    return rows | {f"{name}, written audio": distortion(extenders[name].extend(calls)) for name in ("BWE", "FE-BWE")}


def channel_table(test: Corpus, extenders: dict[str, Extender]) -> str:
    rows = {}
    for name, channel in CHANNELS.items():
        found = [distortion(degrade(test, channel), extender.frontend) for extender in extenders.values()]
        rows[name] = [f"{each['low'].mean():.1f} / {each['high'].mean():.1f}" for each in found]
    return table(["low / high band", *extenders], rows)


def in_noise(test: Corpus, extenders: dict[str, Extender]) -> Curves:
    """Each utterance gets one of the recorded noises, as in the study."""
    curves: Curves = {name: [] for name in extenders}
    for snr in SNRS:
        heard = degrade(test, Noise(str(HERE / "data/noise"), snr) | Telephone())
        heard = Corpus(Utterance(each.id, each.load(), speaker=each.speaker) for each in heard)
        for name, extender in extenders.items():
            curves[name].append(distortion(heard, extender.frontend))
    return curves


def distortion_claims(clean: dict[str, Distortion], curves: Curves) -> str:
    """In noise, over all the SNRs."""

    def noisy(method: str, rival: str, band: str, limit: float = 0) -> Claim:
        means = (np.mean([point[band] for point in curves[name]], axis=0) for name in (method, rival))
        return Claim.of_speakers(*means, limit)

    paper, wiener = "FE-BWE, the paper's form", "Wiener, then BWE"
    pair = clean[paper]["high"], clean["BWE, the paper's form"]["high"]
    found = {
        "On clean speech, FE-BWE is as good as BWE": Claim.of_speakers(*pair, NEGLIGIBLE),
        "In noise, it beats Wiener filtering and BWE in the telephone band": noisy(paper, wiener, "narrow"),
        "The same, in the high band": noisy(paper, wiener, "high"),
        "In noise, BWE is as good without the Wiener filter": noisy("BWE", wiener, "high", NEGLIGIBLE),
    }
    return reporting.claims_table(found)


def error_claims(results: Results) -> str:
    found = {}
    for adapt, suffix in ("none", ""), ("fmllr", ", with fMLLR"):
        for label, rival, conditions, margin in [
            ("On clean calls, FE-BWE is as good as retraining", "retrained", "clean", reporting.AS_GOOD),
            ("In noise, it beats Wiener filtering and BWE", "wiener_bwe", ["white", "recorded"], 0),
            ("In noise, it beats retraining with VPP", "retrained_vpp", ["white", "recorded"], 0),
        ]:
            scores = (results.score(f"{name} adapt={adapt}", conditions) for name in ("fe_bwe", rival))
            found[label + suffix] = Claim.of_errors(*scores, margin)
    return reporting.claims_table(found)


def error_table(results: Results) -> str:
    groups = {name: name for name in results.conditions} | {"mean in noise": ["white", "recorded"]}
    rows = {
        system: [reporting.percent(results.score(system, group)) for group in groups.values()]
        for system in results.systems
    }
    return table(["WER (%)", *groups], rows)


def draw_curves(curves: Curves, band: str, title: str, path: Path) -> None:
    figure = Figure(figsize=(4.6, 3.2), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="SNR (dB)", ylabel="RMS log-spectral distortion (dB)", xticks=SNRS)
    for (name, curve), marker in zip(curves.items(), "os^D", strict=True):
        axes.plot(SNRS, [point[band].mean() for point in curve], marker=marker, label=name)
    axes.set_ylim(0)
    axes.legend(frameon=False, fontsize=8)
    figure.savefig(path, metadata={"Date": None})


def show_example(utterance: Utterance, extender: Extender, noise: Path, out: Path) -> None:
    """Write one utterance's spectrograms, and its extended audio."""
    original = Corpus([utterance])
    versions = {"original": original}
    for name, condition in {"clean": Telephone(), "noisy": Noise(str(noise), 10) | Telephone()}.items():
        call = degrade(original, condition)
        versions |= {f"telephone, {name}": call, f"extended, {name}": extender.extend(call)}
        extender.write(call, out / f"extended-{name}.wav")
    figure = Figure(figsize=(7, 8), layout="constrained")
    for axes, (title, corpus) in zip(figure.subplots(len(versions), sharex=True), versions.items(), strict=True):
        samples = corpus[0].load().resampled(16000).samples
        axes.specgram(samples, NFFT=400, Fs=16000, noverlap=320, cmap="magma", vmin=-125, vmax=-50)
        axes.set(title=title, ylabel="Hz")
    axes.set_xlabel("seconds")
    figure.savefig(out / "spectrograms.png", dpi=110)


if __name__ == "__main__":
    main()
