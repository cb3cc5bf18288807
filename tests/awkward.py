"""Audio at the edge of what a front end can be given."""

import numpy as np

from asrkit.corpus import Audio


def awkward_audio(speech):
    """What every noise estimate must cope with, made from one utterance's 16 kHz samples."""
    noise = np.random.default_rng(0).normal(0, 1, 16000)
    signals = {
        "clean": speech,
        "silence": np.zeros(8000),
        "noise": 0.1 * noise,
        "50ms": speech[4000:4800],
        "one-frame": speech[4000:4100],
        "one-sample": speech[:1],
        "empty": speech[:0],
        "clipped": np.clip(3 * speech / np.abs(speech).max(), -1, 1),
        "minus-10dB": speech + 10**0.5 * speech.std() * np.resize(noise, len(speech)),
        "gated": np.pad(speech, 8000),
        "constant": np.full(8000, 0.5),
    }
    return [Audio(samples, 16000, name) for name, samples in signals.items()]
