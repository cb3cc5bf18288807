"""The enhancers on AN4 in white noise at 10 dB, beside the Python packages that do the same."""

import numpy as np

from asrkit.conditions import degrade
from asrkit.frontends import (
    Afe,
    Features,
    Frontend,
    IdealMask,
    Layout,
    Logmmse,
    SpectralSubtraction,
    Wiener,
    Wpe,
    fit_frontend,
)
from benchmarks.harness import Bench, on_each

RATE = 16000


def run(bench: Bench) -> None:
    with np.errstate():  # Importing logmmse makes NumPy raise on underflow.
        from logmmse import logmmse
    from noisereduce import reduce_noise
    from pyroomacoustics.denoise import apply_spectral_sub

    heard = [each.load() for each in degrade(bench.corpus("an4/test")[:40], "noise('white', snr=10)")]
    given = [Features(audio.samples, Layout("audio", RATE), audio) for audio in heard]
    samples, seconds = [audio.samples for audio in heard], sum(audio.seconds for audio in heard)
    peers = {
        "logmmse": on_each(lambda x: logmmse(x, RATE), samples),
        "noisereduce": on_each(lambda x: reduce_noise(x, RATE), samples),
        "noisereduce, stationary": on_each(lambda x: reduce_noise(x, RATE, stationary=True), samples),
        "pyroomacoustics": on_each(apply_spectral_sub, samples),
    }
    bench.time("logmmse", on_each(Logmmse().apply, given), audio=seconds, **peers)
    for stage in SpectralSubtraction(), Wiener(), IdealMask(), Afe():
        bench.time(str(stage), on_each(stage.apply, given), audio=seconds)
    few = sum(audio.seconds for audio in heard[:5])
    bench.time("wpe", on_each(Wpe().apply, given[:5]), audio=few, **{"nara-wpe": on_each(_nara, samples[:5])})
    splice = fit_frontend(Frontend.plan("mfcc | splice", RATE), bench.corpus("an4/train"))
    bench.time("mfcc | splice", on_each(splice, heard), audio=seconds)


def _nara(samples: np.ndarray) -> np.ndarray:
    from nara_wpe.utils import istft, stft
    from nara_wpe.wpe import wpe_v8

    ours = Wpe()
    spectra = wpe_v8(stft(samples, 512, 128).T[:, None], ours.taps, ours.delay, ours.iterations, ours.context)
    return istft(spectra[:, 0].T, 512, 128)
