"""hmmlearn's GMMHMM, taught where a path may end. Importing this module imports hmmlearn."""

from typing import Self

import numpy as np
from hmmlearn.hmm import GMMHMM


class FiniteGMMHMM(GMMHMM):
    """A GMMHMM whose path s₁…s_T weighs start(s₁) · Π step(s_t, s_t+1) · end(s_T), times its Gaussians.

    hmmlearn needs ``startprob_`` and each row of ``transmat_`` to sum to 1, and has no end. So their true sums,
    ``start_total_`` and ``step_totals_``, and ``end_weights_`` join the frames' scores. The first and last
    ``silence_states_`` states are optional silence.
    """

    @classmethod
    def from_weights(cls, start: np.ndarray, steps: np.ndarray, end: np.ndarray, mixtures: int, silence: int) -> Self:
        """A model that lacks only its Gaussians. ``fit`` will update those alone."""
        model = cls(len(start), mixtures, covariance_type="diag", init_params="", params="mcw")
        model.start_total_, model.step_totals_, model.end_weights_ = start.sum(), steps.sum(axis=1), end
        model.startprob_, model.transmat_ = start / start.sum(), steps / steps.sum(axis=1, keepdims=True)
        model.silence_states_ = silence
        return model

    def _compute_log_likelihood(self, X: np.ndarray) -> np.ndarray:
        scores = super()._compute_log_likelihood(X)
        scores[:1] += np.log(self.start_total_)
        scores[:-1] += np.log(self.step_totals_)
        with np.errstate(divide="ignore"):
            scores[-1:] += np.log(self.end_weights_)
        return scores
