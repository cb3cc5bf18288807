"""The RPE-LTP excitation, in the 16-bit arithmetic of GSM 06.10: d_n = e_n + b d_{n-N}.

In each sub-frame of 40 samples, e is 13 pulses, three samples apart, scaled by the block maximum; b is the long-term
predictor's gain and N its lag.
"""

import numpy as np

from asrkit.gsm.frames import FRAME_SAMPLES
from asrkit.runtime.jit import kernel

_SHORTEST_LAG, _LONGEST_LAG = 40, 120
_GAINS = np.array([3277, 11469, 21299, 32767], np.int32)


def excitation(parameters: np.ndarray) -> np.ndarray:
    """The input of the decoder's synthesis filter: 160 int16 samples for each row of ``parameters`` (frames, 76)."""
    out = np.zeros(_LONGEST_LAG + len(parameters) * FRAME_SAMPLES, np.int16)
    _predict(np.require(parameters, np.int16, ["C", "W"]).reshape(len(parameters), 76), _PULSES, _GAINS, out)
    return out[_LONGEST_LAG:]


def _pulse_table() -> np.ndarray:
    """A pulse's amplitude, by the codes of its block maximum and of itself. The maximum is a small float."""
    table = np.empty((64, 8), np.int32)
    for code in range(64):
        exponent = max(code // 8 - 1, 0)
        mantissa = code - 8 * exponent
        while mantissa < 8:
            mantissa, exponent = 2 * mantissa + 1, exponent - 1
        scaled = (2048 * (mantissa + 1) - 1) * (np.arange(-7, 8, 2) << 12) + 16384 >> 15
        table[code] = scaled + (1 << 6 - exponent >> 1) >> 6 - exponent
    return table


_PULSES = _pulse_table()


@kernel
def _predict(parameters: np.ndarray, pulses: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """Each code is masked to its width, so that no value can lead outside a table."""
    lag, at = _SHORTEST_LAG, _LONGEST_LAG
    block = np.empty(40, np.int32)
    for frame in range(len(parameters)):
        for first in range(8, 76, 17):
            if _SHORTEST_LAG <= parameters[frame, first] <= _LONGEST_LAG:
                lag = parameters[frame, first]
            gain, grid = gains[parameters[frame, first + 1] & 3], parameters[frame, first + 2] & 3
            maximum = parameters[frame, first + 3] & 63
            for n in range(40):
                block[n] = np.int32(gain * out[np.uint64(at - lag + n)] + 16384) >> 15
            for n in range(13):
                block[grid + 3 * n] += pulses[maximum, parameters[frame, first + 4 + n] & 7]
            for n in range(40):
                out[np.uint64(at + n)] = min(max(block[n], -32768), 32767)
            at += 40
