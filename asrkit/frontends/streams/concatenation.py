"""Feature recombination: the streams' columns joined into one vector, which one set of Gaussians models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrkit.corpus import Audio
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.frontend import Frontend, Watch
from asrkit.frontends.streams.weighting import SOLE_WEIGHT, scaled
from asrkit.runtime.archive import storable


@storable("concatenated", "source streams")
@dataclass(frozen=True, eq=False)
class Concatenated(Frontend):
    """A front end whose streams become one: all their statics, then all their deltas, as LDA expects."""

    @property
    def layouts(self) -> list[Layout]:
        return [self.layout]

    @property
    def layout(self) -> Layout:
        first, widths = super().layout, [each.width or 0 for each in super().layouts]
        return replace(
            first, width=sum(widths) if all(widths) else None, altered_by=(*first.altered_by, "feature recombination")
        )

    def for_training(self) -> Frontend:
        return Concatenated(self.source, super().for_training().streams)

    def apply_speaker(self, utterances: Sequence[Audio], watch: Watch | None = None) -> list[Features]:
        layout, joined = self.layout, []
        weight = scaled(np.ones(len(self.streams)), super().layouts)[:1]  # As if they were streams of equal weight.
        for features in super().apply_speaker(utterances, watch):
            count = len(features.values)
            blocks = [np.split(each.values[:count], layout.orders, axis=1) for each in features.streams]
            values = np.hstack([block for order in zip(*blocks, strict=True) for block in order])
            joined.append(Features(values, layout, features.audio, {SOLE_WEIGHT: weight}))
        return joined
