"""Sub-band features, weights, training and decoding, each beside the full-band system."""

from functools import partial

import librosa
import numpy as np
import pywt

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus
from asrkit.frontends import Frontend, stream_weights
from asrkit.runtime.cache import Cache
from benchmarks.harness import Bench, Work, on_each, seconds

FULL, FOUR, FIVE = "mfcc | deltas", "subbands(full=False) | mfcc | deltas", "subbands | mfcc | deltas"
RATE = 16000


def run(bench: Bench) -> None:
    speech = [each.load() for each in bench.corpus("an4/test")]
    whole = np.concatenate([each.samples for each in speech])
    long = Audio(np.resize(whole, round(10 * bench.minutes * RATE)), RATE)
    for name, inputs in {f"{len(speech)} files": speech, f"one file of {long.seconds / 60:.0f} min": [long]}.items():
        _features(bench, name, inputs)

    digits = {"frame": (FIVE, "frame"), "frame, four bands": (FOUR, "frame"), "word, four bands": (FOUR, "word")}
    _systems(bench, "fsdd", digits | {"features, four bands": (FOUR, "features")})
    language = {"lexicon": bench.data / "an4/lexicon.txt", "lm": bench.data / "an4/lm.arpa"}
    _systems(bench, "an4", {"frame": (FIVE, "frame")}, units="triphone", **language)


def _features(bench: Bench, name: str, inputs: list[Audio]) -> None:
    def peer() -> None:
        for audio in inputs:
            for band, step in zip(pywt.wavedec(audio.samples, "db5", level=3), (8, 8, 4, 2), strict=True):
                sizes = {"n_fft": 512 // step, "win_length": 400 // step, "hop_length": 160 // step}
                librosa.feature.mfcc(y=band, sr=RATE // step, n_mfcc=6, n_mels=16, **sizes)

    audio = sum(each.seconds for each in inputs)
    four, full = (Frontend.plan(chain, RATE) for chain in ("subbands(full=False) | mfcc", "mfcc"))
    peers = {"PyWavelets and librosa": peer, "our full band": on_each(full, inputs)}
    bench.time(f"subbands(full=False) | mfcc, {name}", on_each(four, inputs), audio=audio, **peers)
    frontend = Frontend.plan(FIVE, RATE)
    features = [frontend(Audio(each.samples, RATE, noise=each.samples[::-1] / 10)) for each in inputs]
    for weights in ("wth", "estimated_snr", "oracle_snr"):
        chain = asrkit.Settings.from_options({"weights": weights}).weights
        bench.time(f"{weights} weights, {name}", on_each(partial(stream_weights, chain), features), audio=audio)


def _systems(bench: Bench, name: str, systems: dict[str, tuple[str, str]], **options: object) -> None:
    """Each system's cost as a multiple of the full band's: training on a third of the data, and decoding."""
    train, test = bench.corpus(f"{name}/train")[::3], bench.corpus(f"{name}/test")
    noisy = degrade(test, "noise(snr=0, band=(1300, 1700))")

    def costs(frontend: str, recombine: str | None) -> list[float]:
        made = []
        settings = {"recombine": recombine, "cache": Cache(None), "jobs": 1, **options}
        training = seconds(lambda: made.append(asrkit.train(train, frontend, **settings)))
        return [training, *(seconds(_decoding(made[-1], corpus)) for corpus in (test, noisy))]

    baseline = costs(FULL, None)
    for label, system in systems.items():
        for work, ours, full in zip(("train", "decode", "decode in noise"), costs(*system), baseline, strict=True):
            bench.note(f"{name} {work}, {label}", f"{ours:.3g} s", peers=f"{ours / full:.2f} times the full band")


def _decoding(recogniser: asrkit.Recogniser, corpus: Corpus) -> Work:
    return lambda: recogniser.decode(corpus, jobs=1)
