"""Root cepstra (Lim, 1979): c = C (P / μ)^γ, for filter powers P and the DCT C.

Unlike the logarithm, a root does not magnify weak powers, which noise changes most. But it turns a gain into a scale,
which no mean subtraction removes, so the powers are first divided by their mean μ.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from asrkit.frontends.analysis.mfcc import Dct
from asrkit.frontends.features import Features, Layout


@dataclass(frozen=True)
class RootDct(Dct):
    """As ``dct``, but of the powers to the ``exponent``, once the speaker's mean power, or the utterance's, is 1."""

    exponent: float = 1 / 15
    scope: Literal["speaker", "utterance"] = "speaker"

    def check(self) -> None:
        super().check()
        self.require(0.001 <= self.exponent <= 1, "exponent must be 0.001 to 1")

    def output(self, layout: Layout) -> Layout:
        return replace(super().output(layout), altered_by=(*layout.altered_by, self.name))

    def apply_speaker(self, utterances: list[Features]) -> list[np.ndarray]:
        groups = [utterances] if self.scope == "speaker" else [[features] for features in utterances]
        return [values for group in filter(None, groups) for values in self._cepstra(group)]

    def _cepstra(self, group: list[Features]) -> list[np.ndarray]:
        assert group[0].layout.bank
        frames = np.concatenate([features.values for features in group])
        if (energies := frames[:, : group[0].layout.bank.filters]).size:
            energies -= energies.max()
            energies -= np.log(np.exp(energies).mean(dtype=float))
            np.exp(self.exponent * energies, out=energies)
        parts = np.split(frames, np.cumsum([len(features.values) for features in group[:-1]], dtype=int))
        return [self.apply(replace(features, values=part)) for features, part in zip(group, parts, strict=True)]
