"""Regression deltas: d_t = Σ_k k (c_{t+k} - c_{t-k}) / (2 Σ_k k²) for k = 1..window, with the end frames repeated."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.frontends.batching import BatchedStage
from asrkit.frontends.features import Layout
from asrkit.runtime.jit import kernel


@dataclass(frozen=True)
class Deltas(BatchedStage):
    """Append deltas, and deltas of those, up to ``order``."""

    order: int = 2
    window: int = 4

    def check(self) -> None:
        self.require(1 <= self.order <= 4 and 1 <= self.window <= 20, "order must be 1 to 4, and window 1 to 20")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1, "the features have deltas already. Use deltas(order=...) once")
        width = layout.width and layout.width * (self.order + 1)
        return replace(layout, orders=self.order + 1, width=width, altered_by=(*layout.altered_by, self.name))

    def apply_joined(self, values: np.ndarray, starts: list[int], layout: Layout) -> tuple[np.ndarray, list[int]]:
        values = np.require(values, requirements=["C", "W"])
        return _with_deltas(values, np.array(starts, np.int64), self.order, self.window), starts


@kernel
def _with_deltas(values: np.ndarray, starts: np.ndarray, order: int, window: int) -> np.ndarray:
    frames, width = values.shape
    out = np.zeros((frames, width * (order + 1)), np.float32)
    scale = 3 / (window * (window + 1) * (2 * window + 1))
    for t in range(frames):
        for d in range(width):
            out[t, d] = values[t, d]
    for block in range(order):
        source, target = np.uint64(block * width), np.uint64(block * width + width)
        for utterance in range(len(starts) - 1):
            first, last = starts[utterance], starts[utterance + 1] - 1
            for t in range(first, last + 1):
                for k in range(1, window + 1):
                    later, earlier, weight = min(t + k, last), max(t - k, first), np.float32(k * scale)
                    for d in range(np.uint64(width)):
                        out[t, target + d] += weight * (out[later, source + d] - out[earlier, source + d])
    return out
