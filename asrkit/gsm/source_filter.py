"""The two streams that GSM frames hold, brought to the frames of an analysis: the LPC envelope and the residual."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from asrkit.dsp import lpc
from asrkit.dsp.frames import Framing
from asrkit.gsm import ratios
from asrkit.gsm.analysis import analyse
from asrkit.gsm.frames import FRAME_SAMPLES, RATE
from asrkit.gsm.stream import GsmFrames

_BLOCK = 512  # Frames whose spectra fit in a processor's cache.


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

    def envelope(self, framing: Framing, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """``measure`` of the LPC polynomials, which come every 20 ms, interpolated to the centre of each frame."""
        polynomials = lpc.from_reflection(ratios.to_reflection(self.ratios))
        values = np.concatenate(
            [measure(polynomials[at : at + _BLOCK]) for at in range(0, len(polynomials) or 1, _BLOCK)]
        )
        centres = (np.arange(framing.count(len(self.residual))) + 0.5) * (framing.shift * RATE) + self.lead
        position = np.maximum(centres / FRAME_SAMPLES - 0.5, 0)
        index = position.astype(np.intp)
        earlier, later = values.take(index, axis=0, mode="clip"), values.take(index + 1, axis=0, mode="clip")
        later -= earlier
        later *= (position - index).astype(np.float32)[:, None]
        later += earlier
        return later
