"""What a network hears. It takes one step every few frames, and hears those frames and one more on either side."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrkit.runtime.archive import expect, storable

GAP = 3
"""The steps of zeros that mark each end of an utterance."""
_STEP_SECONDS = 0.03


def stride_for(shift: float) -> int:
    """The frames in a step, for frames ``shift`` seconds apart."""
    return max(1, int(_STEP_SECONDS / shift + 1e-6))


@storable("network_inputs", "mean deviation stride")
@dataclass(frozen=True, eq=False)
class Inputs:
    """``mean`` and ``deviation`` are those of each column in training."""

    mean: np.ndarray
    deviation: np.ndarray
    stride: int

    def __post_init__(self) -> None:
        expect(self.mean.ndim == 1 and self.deviation.shape == self.mean.shape, "network inputs")
        expect(self.stride >= 1 and (self.deviation > 0).all(), "network inputs")

    @property
    def width(self) -> int:
        """Of a step."""
        return (self.stride + 2) * len(self.mean)

    def standardised(self, frames: np.ndarray) -> np.ndarray:
        return ((frames - self.mean) / self.deviation).astype(np.float32, copy=False)

    def whole_steps(self, values: np.ndarray) -> np.ndarray:
        """Frames or labels, with the last repeated to fill its step."""
        return np.concatenate([values, values[-1:].repeat(-len(values) % self.stride, axis=0)])

    def steps(self, frames: np.ndarray) -> np.ndarray:
        """(..., steps, width), for the (..., frames, columns) of those steps and of one more at each end."""
        heard = frames[..., self.stride - 1 : frames.shape[-2] - self.stride + 1, :]
        flat, hop = heard.reshape(*frames.shape[:-2], -1), self.stride * len(self.mean)
        return sliding_window_view(flat, self.width, axis=-1)[..., ::hop, :].copy()


def fitted(values: np.ndarray, frames: int) -> np.ndarray:
    """``values`` cut or extended to so many ``frames``, as two front ends may differ by a frame or two."""
    if not len(values):
        return np.zeros((frames, *values.shape[1:]), values.dtype)
    return values if len(values) == frames else values[np.minimum(np.arange(frames), len(values) - 1)]
