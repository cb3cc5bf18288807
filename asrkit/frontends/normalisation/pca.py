"""Principal components (Hotelling, 1933): y = Uᵀ (x - m), for the training mean m.

The columns of U are the eigenvectors of the training covariance, by falling variance. Whitening divides each by the
root of its variance. Each one's largest element is positive, so that the result does not depend on the LAPACK in use.
"""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_LEAST_VARIANCE = 1e-10  # Of the largest. What lies below it is rounding error, and is not magnified further.


@dataclass(frozen=True)
class Pca(FeatureStage):
    """Decorrelate the columns, and keep the ``dimensions`` of most variance, or all. ``whiten`` makes each one's 1."""

    dimensions: int | None = None
    whiten: bool = False

    def check(self) -> None:
        self.require(self.dimensions is None or self.dimensions >= 1, "dimensions must be 1 or more")

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self._check_width(layout.width)
        altered, width = (*layout.altered_by, self.name), self.dimensions or layout.width
        return replace(layout, domain="other", bank=None, dct=None, orders=1, altered_by=altered, width=width)

    def fit(self, data: TrainingData) -> dict[str, np.ndarray]:
        frames = data.frames()
        self._check_width(frames.shape[1])
        self.require(len(frames) > frames.shape[1], "the training audio has fewer frames than there are columns")
        variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(frames, rowvar=False)))
        variances, vectors = variances[::-1][: self.dimensions], vectors[:, ::-1][:, : self.dimensions]
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(variances))])
        if self.whiten:
            vectors /= np.sqrt(np.maximum(variances, _LEAST_VARIANCE * variances[0] or 1))
        return {"mean": frames.mean(axis=0, dtype=float).astype(np.float32), "matrix": vectors.astype(np.float32)}

    def apply(self, features: Features) -> np.ndarray:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or fit_frontend")
        return (features.values - self.learned["mean"]) @ self.learned["matrix"]

    def _check_width(self, width: int | None) -> None:
        self.require(not width or (self.dimensions or 1) <= width, f"{width} columns cannot give {self.dimensions}")
