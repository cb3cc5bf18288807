"""From a word's posterior p to the chance that it is right: confidence = c · σ(bias + slope · asinh(logit(p) / 3)).

A lattice's posteriors are too sure, and the more so the surer they are, so the curve flattens for large odds. In noise
that training never met, a wrong word can win by any margin. The ceiling c allows for that, as clean dev speech cannot.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from asrkit.runtime.archive import expect, storable

_CEILING = 0.985
_PRIOR = 10.0  # The precision of a Gaussian prior about the default curve, which a few errors cannot move far.


@storable("calibration", "bias slope")
@dataclass(frozen=True)
class Calibration:
    """The defaults suit read sentences and spoken digits alike."""

    bias: float = -0.5
    slope: float = 2.1

    def __post_init__(self) -> None:
        expect(np.isfinite(self.bias + self.slope), "calibration")

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        return _CEILING * expit(self.bias + self.slope * evidence)

    @classmethod
    def fit(cls, evidence: np.ndarray, right: np.ndarray) -> Calibration:
        """By logistic regression on words that are known to be ``right`` or wrong."""
        design, usual = np.stack([np.ones_like(evidence), evidence], axis=1), np.array([cls.bias, cls.slope])
        weights = usual
        for _ in range(100):
            curve = expit(design @ weights)
            chance, damping = _CEILING * curve, (1 - curve) / (1 - _CEILING * curve)
            gradient = ((right - chance) * damping) @ design - _PRIOR * (weights - usual)
            information = (design.T * chance * (1 - curve) * damping) @ design + _PRIOR * np.eye(2)
            step = np.linalg.solve(information, gradient)
            weights = weights + step / max(4 * np.abs(step).max(), 1)  # Full steps can overshoot.
        return cls(*weights.round(4).tolist())


def evidence_of(posteriors: Sequence[float], most: float) -> np.ndarray:
    """What the curve takes. A lattice cannot show log odds beyond its beam, so they count as at ``most`` that."""
    return np.arcsinh(np.clip(logit(np.array(posteriors, float)), -most, most) / 3)
