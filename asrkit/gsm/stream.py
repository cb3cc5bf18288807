"""The frames that a stretch of audio arrived in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.gsm.codec import decode
from asrkit.gsm.frames import FRAME_SAMPLES, LARGEST


@dataclass(frozen=True, eq=False)
class GsmFrames:
    """``parameters`` (frames, 76), int16, from the start of the stream, as the decoder's state depends on all of it.

    The audio is ``length`` samples of the stream's output, from ``offset``; by default, all the rest. Nothing is
    decoded until it is asked for, and then only once for all the segments of a ``whole``.
    """

    parameters: np.ndarray
    offset: int = 0
    length: int = -1
    whole: GsmFrames | None = None

    def __post_init__(self) -> None:
        if self.whole is None:
            given = np.asarray(self.parameters)
            shaped = given.dtype.kind in "iu" and given.shape[1:] == LARGEST.shape
            if not shaped or (given < 0).any() or (given > LARGEST).any():
                raise AsrkitError("GSM parameters must be (frames, 76) integers from 0 up that fit their fields' bits")
            object.__setattr__(self, "parameters", given.astype(np.int16, copy=False))
        total = len(self.parameters) * FRAME_SAMPLES
        if self.length == -1:
            object.__setattr__(self, "length", total - self.offset)
        if not 0 <= self.offset <= self.offset + self.length <= total:
            raise AsrkitError(f"GSM frames of {total} samples have none from {self.offset} to {self._span.stop}")

    def segment(self, start: int, stop: int) -> GsmFrames:
        """The frames of this audio's samples from ``start`` up to ``stop``."""
        return GsmFrames(self.parameters, self.offset + start, stop - start, self.whole or self)

    def samples(self) -> np.ndarray:
        """The decoded waveform, as a new array."""
        return (self.whole or self)._decoded[self._span].copy()

    def excitation(self) -> np.ndarray:
        """What drives the synthesis filter, sample for sample and on the scale of :meth:`samples`."""
        # The encoder halves its input, and the decoder doubles its output.
        return (self.whole or self)._excitation[self._span] * np.float32(2 / 32768)

    @property
    def _span(self) -> slice:
        return slice(self.offset, self.offset + self.length)

    @cached_property
    def _decoded(self) -> np.ndarray:
        return decode(self.parameters)

    @cached_property
    def _excitation(self) -> np.ndarray:
        from asrkit.gsm.excitation import excitation  # Reading a corpus must not import numba.

        return excitation(self.parameters)
