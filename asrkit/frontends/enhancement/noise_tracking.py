"""Tracking the noise power N in each bin, through speech, by the probability p that speech is present:

    p = 1 / (1 + (1 + ξ) exp(-|Y|² / N · ξ / (1 + ξ)))      N ← α N + (1 - α) (p N + (1 - p) |Y|²)

where ξ is a fixed 15 dB. If p has long been near 1 it is capped at 0.99, so that N can follow a sudden rise.

Gerkmann and Hendriks, "Unbiased MMSE-based noise power estimation with low complexity and low tracking delay", 2012.
"""

import numpy as np

from asrkit.frontends.compensation.environment import quiet_frames
from asrkit.frontends.features import Layout
from asrkit.runtime.jit import kernel

_SNR = 10**1.5
_PRESENCE_MEMORY = 0.152  # Seconds: the paper's 0.9 at a shift of 16 ms.
_OPENING = 10.0  # The seconds among which the quietest frames are sought.


def track_noise(power: np.ndarray, layout: Layout, memory: float) -> np.ndarray:
    """N for (frames, bins) ``power`` that includes its framing's floor. ``memory`` is α's time constant in seconds.

    It starts from the quietest frames, since the first may be speech, and holds its value through digital silence.
    """
    assert layout.framing
    heard = power.sum(axis=1) > 1.001 * layout.framing.floor.sum()
    opening = power[np.flatnonzero(heard)[: round(_OPENING / layout.shift)]] if heard.any() else power[:1]
    start = quiet_frames(opening, np.log(opening).mean(axis=1)).mean(axis=0)
    return _tracked(power, heard, start, *np.exp(-layout.shift / np.array([memory, _PRESENCE_MEMORY], np.float32)))


@kernel
def _tracked(power: np.ndarray, heard: np.ndarray, now: np.ndarray, keep: float, keep_presence: float) -> np.ndarray:
    noise, lately = np.empty_like(power), np.full(len(now), 0.5, np.float32)
    one, cap = np.float32(1), np.float32(0.99)
    for t in range(len(power)):
        for k in range(len(now)):
            if heard[t]:
                evidence = min(power[t, k] / now[k] * np.float32(_SNR / (1 + _SNR)), np.float32(30))
                present = one / (one + np.float32(1 + _SNR) * np.exp(-evidence))
                lately[k] = present + keep_presence * (lately[k] - present)
                present = min(present, cap) if lately[k] > cap else present
                now[k] += (one - keep) * (one - present) * (power[t, k] - now[k])
            noise[t, k] = now[k]
    return noise
