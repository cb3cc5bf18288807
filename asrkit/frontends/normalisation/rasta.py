"""RASTA (Hermansky and Morgan, 1994): each column's trajectory through H(z) = 0.1 (2z² + z - z⁻¹ - 2z⁻²) / (1 - p z⁻¹).

The end frames are repeated and the filter starts at rest, so a constant channel is removed exactly, throughout.
"""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.jit import kernel


@dataclass(frozen=True)
class Rasta(FeatureStage):
    """Band-pass log-mel energies or cepstra over time. ``pole`` is p; nearer 1, slower changes pass."""

    pole: float = 0.98

    def check(self) -> None:
        self.require(0 <= self.pole < 1, "pole must be at least 0, and under 1")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def apply(self, features: Features) -> np.ndarray:
        return _filtered(np.require(features.values, requirements=["C", "W"]), self.pole)


@kernel
def _filtered(values: np.ndarray, pole: float) -> np.ndarray:
    out, last = np.empty_like(values), len(values) - 1
    for t in range(len(values)):
        for d in range(values.shape[1]):
            far = values[min(t + 2, last), d] - values[max(t - 2, 0), d]
            near = values[min(t + 1, last), d] - values[max(t - 1, 0), d]
            out[t, d] = 0.2 * far + 0.1 * near + (pole * out[t - 1, d] if t else 0.0)
    return out
