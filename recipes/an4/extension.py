"""Bandwidth extension: the paper's table and two figures, word error rates and spectrograms. See extension.md."""

import argparse
import runpy
import sys
from pathlib import Path

from matplotlib.figure import Figure

import asrkit
from asrkit.conditions import Noise, Telephone, degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.frontends import Extender, mean_distortion
from asrkit.preparation import shipped
from asrkit.study import Results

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

Curves = dict[str, list[dict[str, float]]]  # For each method, the distortion by band at each SNR.
table = runpy.run_path(str(shipped("recipes") / "markdown_table.py"))["table"]


def main() -> None:
    parser = argparse.ArgumentParser(description=f"Write tables.md, figures and audio in {HERE / 'results'}.")
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    split = parser.parse_args().split
    if not (noises := sorted(path for path in HERE.glob("data/noise/*") if path.suffix in (".flac", ".wav"))):
        sys.exit(f"error: {HERE / 'data/noise'} has no WAV or FLAC files. Use: run.py extension --noise DIR")
    out = HERE / "results" / ("extension" if split == "test" else "extension-dev")
    results = asrkit.run_study(HERE / "extension.toml", out / "study", split)
    train, (test,) = results.split.whole.train, results.split.whole.tests.values()
    extenders = {name: Extender.fit(train, method) for name, method in METHODS.items()}

    paper = Extender.fit(train, f"bwe({PAPER})")
    tables = [clean_table(test, {**extenders, "BWE, the paper's form": paper})]
    tables.append(channel_table(test, {"BWE": extenders["BWE"], "BWE, the paper's form": paper}))
    for name, source in {"recorded": str(HERE / "data/noise"), "white": "white"}.items():
        curves = in_noise(test, extenders, source)
        for band, title in BANDS.items():
            draw_curves(curves, band, f"{title}, {name} noise", out / f"{band}-{name}.svg")
            rows = {method: [f"{point[band]:.1f}" for point in curve] for method, curve in curves.items()}
            tables.append(table([f"{title}, {name} noise", *(f"{snr} dB" for snr in SNRS)], rows))
    show_example(test[int(test.durations().argmax())], extenders["FE-BWE"], noises[0], out)
    (out / "tables.md").write_text(text := "\n".join([*tables, error_table(results)]), encoding="utf-8")
    print(text)


def clean_table(test: Corpus, extenders: dict[str, Extender]) -> str:
    calls = degrade(test, "telephone")
    rows = {"no extension": mean_distortion(calls)}
    rows |= {name: mean_distortion(calls, extender.frontend) for name, extender in extenders.items()}
    rows |= {f"{name}, written audio": mean_distortion(extenders[name].extend(calls)) for name in ("BWE", "FE-BWE")}
    return table(["clean", *BANDS.values()], {name: [f"{row[b]:.2f}" for b in BANDS] for name, row in rows.items()})


def channel_table(test: Corpus, extenders: dict[str, Extender]) -> str:
    rows = {}
    for name, channel in CHANNELS.items():
        found = [mean_distortion(degrade(test, channel), extender.frontend) for extender in extenders.values()]
        rows[name] = [f"{each['low']:.1f} / {each['high']:.1f}" for each in found]
    return table(["low / high band", *extenders], rows)


def in_noise(test: Corpus, extenders: dict[str, Extender], source: str) -> Curves:
    """From a folder, each utterance gets one of the noises, as in the study."""
    curves: Curves = {name: [] for name in extenders}
    for snr in SNRS:
        heard = degrade(test, Noise(source, snr) | Telephone())
        heard = Corpus(Utterance(each.id, each.load(), speaker=each.speaker) for each in heard)
        for name, extender in extenders.items():
            curves[name].append(mean_distortion(heard, extender.frontend))
    return curves


def error_table(results: Results) -> str:
    rows = {
        condition: [f"{100 * results.score(system, condition).error_rate:.1f}" for system in results.systems]
        for condition in results.conditions
    }
    none, best = (results.score(system, "clean").errors for system in ("none", "retrained"))
    shares = [(none - results.score(system, "clean").errors) / max(none - best, 1) for system in results.systems]
    return table(["WER (%)", *results.systems], {**rows, "clean gap closed": [f"{share:.0%}" for share in shares]})


def draw_curves(curves: Curves, band: str, title: str, path: Path) -> None:
    figure = Figure(figsize=(4.6, 3.2), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="SNR (dB)", ylabel="RMS log-spectral distortion (dB)", xticks=SNRS)
    for (name, curve), marker in zip(curves.items(), "os^D", strict=True):
        axes.plot(SNRS, [point[band] for point in curve], marker=marker, label=name)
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
