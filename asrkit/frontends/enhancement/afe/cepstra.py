"""From the cleaned waveform to equalised cepstra (clauses 5.2 to 5.4).

The start of each pitch period has the best SNR, so the first 80% of it is scaled by 1.2 and the rest by 0.8. Periods
are found as peaks of the smoothed Teager energy |x[n]² - x[n - 1] x[n + 1]|. Equalisation is c - b, where the bias b
follows c, less the cepstrum of a flat spectrum, by least mean squares.
"""

from functools import cache

import numpy as np

from asrkit.frontends.enhancement.afe.analysis import LENGTH, by_frames, mel_bins, power, raised_cosine
from asrkit.runtime.jit import kernel, subroutine

FILTERS, PREEMPHASIS = 23, 0.9

_HAMMING = raised_cosine(LENGTH, 0.54)
_SHORTEST, _LONGEST = 25, 79  # Pitch periods, in samples.
_SMOOTHING = 4  # Samples on either side.
_UPPER_BANDS = (66, 77), (78, 97), (98, 129)  # The bins from which the bands above 4 kHz are predicted.
_FLAT = np.array(
    [-6.618909, 0.198269, -0.740308, 0.055132, -0.227086, 0.14428,
     -0.112451, -0.14694, -0.327466, 0.134571, 0.027884, -0.114905]
)  # fmt: skip


def band_powers(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's energy, its power in the 23 mel filters, and that in three bands from 2 to 4 kHz."""

    def work(frames: np.ndarray) -> np.ndarray:
        windowed, energy = _sharpened(frames, _HAMMING)
        return np.column_stack([energy, power(windowed) @ _filters()])

    values = by_frames(work, samples, 1)
    return values[:, 0], values[:, 1 : 1 + FILTERS], values[:, 1 + FILTERS :]


def cosine_transform(energies: np.ndarray) -> np.ndarray:
    """c0 to c12, neither scaled nor liftered."""
    filters = energies.shape[1]
    return energies @ np.cos(np.pi / filters * np.outer(np.arange(filters) + 0.5, np.arange(13)))


@kernel
def equalised(cepstra: np.ndarray, log_energy: np.ndarray) -> np.ndarray:
    """c1 to c12 less their bias, which quiet frames do not move."""
    out, bias = np.empty_like(cepstra), np.zeros(len(_FLAT))
    for t in range(len(cepstra)):
        step = 9 / 1024 * min(max(log_energy[t] - 211 / 64, 0.0), 1.0)
        for i in range(len(bias)):
            out[t, i] = cepstra[t, i] - bias[i]
            bias[i] += step * (out[t, i] - _FLAT[i])
    return out


@cache
def _filters() -> np.ndarray:
    """The mel filters, which reach 0 one bin past their neighbours' peaks, and then the upper bands."""
    peaks, bins = mel_bins(64, FILTERS + 2, 129), np.arange(129)
    mel = [np.interp(bins, peaks[i : i + 3] + np.array([-1, 0, 1]), [0, 1, 0]) for i in range(FILTERS)]
    upper = [((start <= bins) & (bins < stop)) / 2 for start, stop in _UPPER_BANDS]
    return np.column_stack([*mel, *upper]).astype(np.float32)


@kernel
def _sharpened(frames: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames weighted, pre-emphasised and windowed, and their energies. Each starts with one earlier sample."""
    out, energies = np.empty((len(frames), LENGTH), np.float32), np.empty(len(frames), np.float32)
    teager, contour = np.empty(LENGTH + 2 * _SMOOTHING, np.float32), np.empty(LENGTH, np.float32)
    weights, peaks = np.empty(LENGTH + 1, np.float32), np.empty(LENGTH // _SHORTEST + 2, np.int64)
    for t in range(len(frames)):
        frame = frames[t, 1 : LENGTH + 1]
        if _energy(frame) >= 100:
            _contour(frame, teager, contour)
            _weights(peaks[: _peaks(contour, peaks)], weights)
            for i in range(LENGTH):
                frame[i] *= weights[i] + weights[i + 1]
        energies[t] = _energy(frame)
        for i in range(LENGTH):
            out[t, i] = (frames[t, i + 1] - np.float32(PREEMPHASIS) * frames[t, i]) * window[i]
    return out, energies


@subroutine
def _energy(frame: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(LENGTH):
        total += frame[i] * frame[i]
    return total


@subroutine
def _contour(x: np.ndarray, teager: np.ndarray, out: np.ndarray) -> None:
    """The Teager energy, rounded to fours as the standard's program does, and summed over nine samples."""
    for i in range(LENGTH - 2):
        teager[_SMOOTHING + 1 + i] = x[i + 1] * x[i + 1] - x[i] * x[i + 2]
    teager[: _SMOOTHING + 1], teager[-_SMOOTHING - 1 :] = x[0] * (x[0] - x[1]), x[-1] * (x[-1] - x[-2])
    for i in range(len(teager)):
        teager[i] = np.floor(abs(teager[i]) * np.float32(0.25) + np.float32(0.5))
    for i in range(LENGTH):
        total = np.float32(0)
        for j in range(2 * _SMOOTHING + 1):
            total += teager[i + j]
        out[i] = total


@subroutine
def _peaks(contour: np.ndarray, peaks: np.ndarray) -> int:
    """Find the highest point, and from it each next highest a period away. Returns how many there are."""
    peaks[0], count = contour.argmax(), 1
    if contour[peaks[0]] == 0:
        return 0
    for way in -1, 1:
        at = peaks[count - 1]
        while 0 < at + way * _SHORTEST < LENGTH:
            best = np.float32(0)
            for i in range(at + way * _SHORTEST, min(max(at + way * (_LONGEST + 1), -1), LENGTH), way):
                if contour[i] >= best:
                    best, at = contour[i], i
            peaks[count], count = at, count + 1
        for i in range(count // 2 if way < 0 else 0):
            peaks[i], peaks[count - 1 - i] = peaks[count - 1 - i], peaks[i]
    return count


@subroutine
def _weights(peaks: np.ndarray, out: np.ndarray) -> None:
    """Half of each sample's weight. The last period is taken to be as long as the one before."""
    out[:] = 0.4
    for i in range(len(peaks) if len(peaks) > 1 else 0):
        later = min(i + 1, len(peaks) - 1)
        start, length = peaks[i] - _SMOOTHING, (4 * (peaks[later] - peaks[later - 1]) + 4) // 5
        out[max(start, 0) : start + length] = 0.6
    out[-1] = out[-2]
