"""Features from a layer of a pretrained speech encoder."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.pretrained.checkpoint import Checkpoint
from asrkit.pretrained.encoder import encoder_shape, hidden_states


@dataclass(frozen=True)
class Ssl(FeatureStage):
    """The output of a ``layer`` of a pretrained encoder, such as wav2vec 2.0, HuBERT, WavLM or Whisper's.

    ``model`` is a name on the Hugging Face hub, or a folder. Layer 0 is the input to the first Transformer layer.
    ``revision`` is a branch, tag or commit, and is set to the commit when the chain is read. It needs the extra neural.
    """

    takes = ("audio",)
    gives = "other"

    model: str
    layer: int
    revision: str | None = None

    def located(self, folder: Path) -> Self:
        found = Checkpoint.find(self.model, self.revision, folder)
        return replace(self, model=found.name, revision=found.revision)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.model, self.revision) if self.revision else Checkpoint.find(self.model, None, Path.cwd())

    def files(self) -> list[Path]:
        return self.checkpoint.files()

    def fingerprint_parts(self) -> list[Any]:
        return [self.name, self.checkpoint, self.layer]

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        shape = encoder_shape(self.checkpoint)
        self.require(0 <= self.layer <= shape.layers, f"{self.model} has layers 0 to {shape.layers}, not {self.layer}")
        shift, altered = shape.hop / self.checkpoint.rate, (*layout.altered_by, self.name)
        return Layout("other", layout.rate, shift, altered_by=altered, band=layout.band, width=shape.width)

    def apply(self, features: Features) -> np.ndarray:
        return hidden_states(self.checkpoint, self.layer, features.audio.resampled(self.checkpoint.rate).samples)
