"""Bandwidth extension, with 256 components. No other package does it; librosa's plain MFCCs give a scale."""

import tracemalloc

import librosa
import numpy as np

from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, Utterance, write_kaldi_directory
from asrkit.frontends import Extender, Frontend, fit_frontend, log_spectral_distortion
from benchmarks.harness import Bench

METHODS = ["bwe", "fe_bwe"]


def run(bench: Bench) -> None:
    train, test = bench.corpus("an4/train")[::4], bench.corpus("an4/test")
    plan = Frontend.plan("fe_bwe", 16000)
    bench.time("fitting fe_bwe on a quarter of AN4", lambda: fit_frontend(plan, train), audio=train.durations().sum())
    extenders = {method: Extender.fit(train, method) for method in METHODS}
    zvm = fit_frontend(Frontend.plan("mfcc | zvm", 8000), train)

    calls = [Audio(each.load().samples, 8000) for each in degrade(test, "noise('pink', snr=15) | telephone")]
    minutes = bench.minutes / 2
    long = Audio(np.resize(np.concatenate([call.samples for call in calls]), round(minutes * 60 * 8000)), 8000)
    for name, inputs in {f"{len(calls)} short calls": calls, f"one call of {minutes:g} min": [long]}.items():
        _time_calls(bench, name, inputs, extenders, zvm)

    for method in METHODS:
        tracemalloc.start()
        extenders[method].frontend(long)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        bench.note(f"{method}, peak memory beyond the audio, {minutes:g} min", f"{peak / 1e6:.0f} MB")

    seconds, originals = test.durations().sum(), [each.load() for each in test]
    bench.time("log_spectral_distortion", lambda: [log_spectral_distortion(a, a) for a in originals], audio=seconds)
    extenders["fe_bwe"].save(bench.scratch / "extender")
    write_kaldi_directory(Corpus([Utterance("call", calls[0])]), bench.scratch / "call")
    bench.time("asrkit extend, one short call", bench.command("extend", "call", "wide.wav", "--extender", "extender"))


def _time_calls(bench: Bench, name: str, calls: list[Audio], extenders: dict[str, Extender], zvm: Frontend) -> None:
    def time(label: str, work: Extender | Frontend, **peers: object) -> None:
        bench.time(f"{label}, {name}", lambda: [work(call) for call in calls], audio=seconds, **peers)

    def plain() -> list[np.ndarray]:
        options = {"sr": 16000, "n_mfcc": 19, "n_mels": 64, "n_fft": 512, "win_length": 400, "hop_length": 160}
        upsampled = (librosa.resample(call.samples, orig_sr=8000, target_sr=16000) for call in calls)
        return [librosa.feature.mfcc(y=samples, **options) for samples in upsampled]

    seconds = sum(call.seconds for call in calls)
    time("bwe", extenders["bwe"].frontend, **{"librosa's resampling and MFCC": plain})
    time("fe_bwe", extenders["fe_bwe"].frontend)
    time("mfcc | zvm", zvm)
    for method in METHODS:
        time(f"extending to audio by {method}", extenders[method])
