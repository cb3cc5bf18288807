"""Log energy: log Σ x² over a frame, before pre-emphasis and windowing."""

from dataclasses import dataclass, replace

import numpy as np

from asrkit.corpus.features.source import stored_features
from asrkit.dsp.stft import QUANTISATION_POWER, Framing
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class Energy(FeatureStage):
    """Add each frame's log energy as a last column, or with ``replace_c0`` as the first."""

    replace_c0: bool = False

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1, "put it before deltas")
        self.require(layout.domain == "cepstral" or not self.replace_c0, "only cepstra have a c0 to replace")
        return replace(layout, altered_by=(*layout.altered_by, self.name)) if self.replace_c0 else layout.widened(1)

    def apply(self, features: Features) -> np.ndarray:
        audio, layout, values = features.audio, features.layout, features.values
        self.require(stored_features(audio) is None, f"{audio.id} has features but no audio")
        length = layout.bank.framing.length if layout.bank else 0.025
        framing = Framing(audio.rate, length, layout.shift, "rectangular", preemphasis=0)
        energy = np.full(max(len(values), framing.count(len(audio.samples))), framing.samples * QUANTISATION_POWER)
        for rows, frames in framing.blocks(audio.samples):
            energy[rows] += np.einsum("ti,ti->t", frames, frames)
        column = np.log(energy[: len(values), None], dtype=np.float32)
        return np.hstack([column, values[:, 1:]] if self.replace_c0 else [values, column])
