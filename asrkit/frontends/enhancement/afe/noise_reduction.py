"""Two Wiener filters in turn (clause 5.1). Each works on magnitudes: the frame's Y, its mean with the last Ȳ, noise N.

    η = 0.98 X̂_{t-1} / N + 0.02 max(Ȳ / N - 1, 0)      η₂ = max(η / (1 + η) · Ȳ / N, -22 dB)
    H = η₂ / (1 + η₂)                                  X̂_t = H Y

H is smoothed on the mel scale and applied to the waveform as 17 taps. The first filter learns its noise in pauses. The
second learns it in every frame, and is applied in part: up to 80% in pauses, and down to 10% in speech.
"""

from functools import cache

import numpy as np

from asrkit.frontends.enhancement.afe.analysis import (
    FLOOR,
    SHIFT,
    Route,
    coarse_power,
    detect_speech,
    mel_bins,
    raised_cosine,
    triangles,
)
from asrkit.runtime.jit import kernel

EARLY = 20
"""The samples by which the frame that sets a filter starts before those that it filters."""

_REACH = 8  # Taps on either side.
_LEAST_SNR = 10 ** (-22 / 20)


def reduce_noise(samples: np.ndarray, power: np.ndarray, route: Route) -> np.ndarray:
    """The cleaned ``samples``, given their ``coarse_power``."""
    (order, steps), blocks = route, samples.reshape(-1, SHIFT)
    levels = 0.5 + 16 * np.log2(1 + np.einsum("ti,ti->t", blocks, blocks)[order] / 64)
    speech = detect_speech(levels, 15.0, 20.0, 0.03, 0.01, 80.0, 4)
    mean = _with_previous(power := power[order])
    gains, cleaned = _wiener(np.sqrt(power), np.sqrt(mean), _noise_in_pauses(np.sqrt(mean), speech))
    samples = _filtered(samples, gains[steps] @ _to_taps())

    mean = _with_previous(power := coarse_power(samples, EARLY)[order])
    noise = np.sqrt(_noise_throughout(mean))
    gains, _ = _wiener(np.sqrt(power), np.sqrt(mean), noise)
    shares = _shares(cleaned, noise.sum(axis=1))[steps, None]
    return _without_offset(_filtered(samples, (1 - shares + shares * gains[steps]) @ _to_taps()))


def _with_previous(power: np.ndarray) -> np.ndarray:
    mean = power / 2
    mean[1:] += power[:-1] / 2
    return mean


@cache
def _to_taps() -> np.ndarray:
    """From 65 gains to 17 taps: 25 mel filters, an inverse cosine transform at their centres, and a Hann window."""
    filters = triangles(mel_bins(0, 25, 65))
    filters /= filters.sum(axis=0)
    centres = np.linspace(0, 0.5, 65) @ filters  # In cycles a sample.
    centres[[0, -1]] = 0, 0.5
    widths = np.append(centres[1:], 0.5) - np.append(0, centres[:-1])
    basis = widths[:, None] * np.cos(2 * np.pi * centres[:, None] * np.arange(-_REACH, _REACH + 1))
    return (filters @ basis * raised_cosine(2 * _REACH + 1)).astype(np.float32)


@kernel
def _noise_in_pauses(magnitudes: np.ndarray, speech: np.ndarray) -> np.ndarray:
    noise = np.empty_like(magnitudes)
    now = np.full(magnitudes.shape[1], FLOOR, np.float32)
    for t in range(len(noise)):
        step = np.float32(0 if speech[t] else max(1 / (t + 1), 0.01))
        for k in range(len(now)):
            now[k] = noise[t, k] = max(now[k] + step * (magnitudes[t, k] - now[k]), np.float32(FLOOR))
    return noise


@kernel
def _noise_throughout(power: np.ndarray) -> np.ndarray:
    """The mean of the first ten frames' power, and then a tracker that loud frames hardly raise."""
    noise, one, tenth = np.empty_like(power), np.float32(1), np.float32(0.1)
    now = np.zeros(power.shape[1], np.float32)
    for t in range(len(noise)):
        for k in range(len(now)):
            p, n = power[t, k], now[k]
            if t < 10:
                n += (p - n) / np.float32(t + 1)
            else:
                n *= one - tenth + tenth * p / (p + n) * (one + n / (n + tenth * p))
            now[k] = noise[t, k] = max(n, np.float32(FLOOR**2))
    return noise


@kernel
def _wiener(magnitudes: np.ndarray, means: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H, and each frame's sum of X̂."""
    gains, totals = np.empty_like(means), np.empty(len(means), np.float32)
    clean, old, new = np.zeros(means.shape[1], np.float32), np.float32(0.98), np.float32(0.02)
    for t in range(len(means)):
        total = np.float32(0)
        for k in range(len(clean)):
            speech = old * clean[k] + new * max(means[t, k] - noise[t, k], np.float32(0))
            speech = max(speech / (speech + noise[t, k]) * means[t, k], np.float32(_LEAST_SNR) * noise[t, k])
            gains[t, k] = speech / (speech + noise[t, k])
            clean[k] = gains[t, k] * magnitudes[t, k]
            total += clean[k]
        totals[t] = total
    return gains, totals


@kernel
def _shares(cleaned: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """How much of the second filter each frame gets, by how far the SNR of three frames is above its usual low."""
    shares, share, low, last = np.empty_like(noise), 0.8, 0.0, len(noise) - 1
    for t in range(len(noise)):
        ahead = np.float64(cleaned[min(t + 2, last)])
        ratio = ahead * cleaned[min(t + 1, last)] * cleaned[t] / np.float64(noise[t]) ** 3
        snr = 20 / 3 * np.log10(max(ratio, 1e-5))
        if t < 9 or snr - low < 10:
            low += (snr - low) * (1 / (t + 1) if t < 9 else 0.05 if snr < low else 0.01)
        if ahead > 100:
            share = min(share + 0.15, 0.8) if snr < low + 3.5 else max(share - 0.3, 0.1)
        shares[t] = share
    return shares


@kernel
def _filtered(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Each shift of the samples through its own row of symmetric ``taps``."""
    padded, out = np.zeros(len(samples) + 2 * _REACH, np.float32), np.zeros_like(samples)
    padded[_REACH:-_REACH] = samples
    for t in range(len(taps)):
        block = out[t * SHIFT : (t + 1) * SHIFT]
        for j in range(taps.shape[1]):
            tap, source = taps[t, j], padded[t * SHIFT + j :]
            for i in range(SHIFT):
                block[i] += tap * source[i]
    return out


@kernel
def _without_offset(samples: np.ndarray) -> np.ndarray:
    """y[n] = x[n] - x[n - 1] + (1 - 1 / 1024) y[n - 1]."""
    out, offset = np.empty_like(samples), 0.0
    for i in range(len(samples)):
        out[i] = samples[i] - offset
        offset = offset * (1 - 1 / 1024) + samples[i] / 1024
    return out
