"""ARMA smoothing (Chen and Bilmes, 2007): y_t = (y_{t-M} + … + y_{t-1} + x_t + … + x_{t+M}) / (2M + 1).

The first and last M frames are kept as they are. After ``cmvn`` this is the paper's MVA.
"""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.jit import kernel


@dataclass(frozen=True)
class Arma(FeatureStage):
    """Smooth each column over time, by ``order`` frames each side. MVA is ``mfcc | deltas | cmvn | arma``."""

    order: int = 2

    def check(self) -> None:
        self.require(1 <= self.order <= 20, "order must be 1 to 20")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def apply(self, features: Features) -> np.ndarray:
        return _smoothed(features.values.copy(), self.order)


@kernel
def _smoothed(values: np.ndarray, order: int) -> np.ndarray:
    """In place, so that the frames before t are outputs and the rest are inputs."""
    for t in range(order, len(values) - order):
        for d in range(values.shape[1]):
            total = 0.0
            for k in range(t - order, t + order + 1):
                total += values[k, d]
            values[t, d] = total / (2 * order + 1)
    return values
