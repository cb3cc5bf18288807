"""The two streams that GSM frames hold, brought to the frames of an analysis: the LPC envelope and the residual."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.dsp import lpc
from asrkit.dsp.stft import Framing
from asrkit.gsm import ratios
from asrkit.gsm.analysis import analyse
from asrkit.gsm.frames import FRAME_SAMPLES, RATE
from asrkit.gsm.stream import GsmFrames

_BLOCK = 1024  # Frames whose spectra fit in a processor's cache.

Measure = Callable[[np.ndarray], np.ndarray]
"""Turns polynomials (frames, 9) into values (frames, columns) that can be interpolated."""


@dataclass(frozen=True, eq=False)
class SourceFilter:
    """A ``residual`` and its filter's ``ratios`` (frames, 8), whose first frame starts ``lead`` samples before it."""

    ratios: np.ndarray
    residual: np.ndarray
    lead: int = 0

    @classmethod
    def transmitted(cls, frames: GsmFrames) -> Self:
        """The quantised ratios and the RPE-LTP excitation."""
        first = max(frames.offset // FRAME_SAMPLES - 1, 0)
        parameters = frames.parameters[first : (frames.offset + frames.length) // FRAME_SAMPLES + 2]
        return cls(ratios.dequantise(parameters), frames.excitation(), frames.offset - first * FRAME_SAMPLES)

    @classmethod
    def unquantised(cls, samples: np.ndarray) -> Self:
        """What the encoder finds in 8 kHz ``samples`` before it quantises anything."""
        return cls(*analyse(samples))

    def envelope(self, framing: Framing, measure: Measure) -> np.ndarray:
        """``measure`` of the LPC polynomials, which come every 20 ms, interpolated to the centre of each frame."""
        count = framing.count(len(self.residual))
        blocks = (slice(start, min(start + _BLOCK, count)) for start in range(0, count or 1, _BLOCK))
        return np.concatenate([self.envelope_at(framing, measure, rows) for rows in blocks])

    def envelope_at(self, framing: Framing, measure: Measure, rows: slice) -> np.ndarray:
        """The same for just some ``rows``."""
        centres = (np.arange(rows.start, rows.stop) + 0.5) * (framing.shift * RATE) + self.lead
        position = np.clip(centres / FRAME_SAMPLES - 0.5, 0, len(self.ratios) - 1)
        first, last = (int(position[0]), int(position[-1]) + 1) if len(position) else (0, 0)
        values = measure(lpc.from_reflection(ratios.to_reflection(self.ratios[first : last + 1])))
        position -= first
        index = position.astype(np.intp)
        earlier, later = values.take(index, axis=0, mode="clip"), values.take(index + 1, axis=0, mode="clip")
        later -= earlier
        later *= (position - index).astype(np.float32)[:, None]
        later += earlier
        return later
