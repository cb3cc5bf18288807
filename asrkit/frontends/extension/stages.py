"""BWE and FE-BWE: ẑ = Σ_s p(s | y) A′_s ν′_s, for wideband features z and telephone cepstra y.

BWE takes y to be clean, so ν_s = y. FE-BWE has p(s | y) and ν_s from an enhancer that uses the very same GMM.
"""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self

import numpy as np

from asrkit.chain import Chain, parse
from asrkit.conditions import Condition
from asrkit.conditions.bandpass import Bandpass
from asrkit.errors import listing
from asrkit.frontends.compensation.cepstral_prior import CepstralPrior, Inference
from asrkit.frontends.compensation.zvm import EnhancingStage, PriorStage
from asrkit.frontends.data import TrainingData, sample_speakers
from asrkit.frontends.extension.envelope import NARROW_RATE, WIDE, Analysis, is_wideband, narrow_analysis
from asrkit.frontends.extension.model import Extension, stereo_data
from asrkit.frontends.features import Features, Layout
from asrkit.runtime import parallel

_log = logging.getLogger(__name__)

_CHANNELS = "telephone", "resample(8000)", f"resample(8000) | {Bandpass()}"
_LEAST_FRAMES = 100
_NO_HIGH_BAND = "there is no high band to learn from. Train on speech that was recorded at 16 kHz or more"


@dataclass(frozen=True)
class Bwe(PriorStage):
    """Estimate wideband cepstra from telephone audio. In a test front end they are the model's own.

    It learns from the training audio and a copy through each of ``channels``, whose ``cepstra`` it maps, with
    ``context`` frames on each side. The paper's form is context=0, temperature=1, level=False, channels='telephone'.
    """

    takes = ("audio",)
    any_rate = True

    context: int = 3
    cepstra: int = 13
    channels: str | tuple[str, ...] = _CHANNELS

    def check(self) -> None:
        super().check()
        self.require(0 <= self.context <= 20, "context must be 0 to 20 frames")
        self.require(2 <= self.cepstra <= 30, "cepstra must be 2 to 30")
        self.require(1 <= len(self._texts) <= 8, "give 1 to 8 channels")

    def located(self, folder: Path) -> Self:
        chains = [parse(text, Condition, folder, built_in=self.channels == _CHANNELS) for text in self._texts]
        for stage in (stage for chain in chains for stage in chain):
            self.require(stage.shape(16000, 1)[1] == 1, f"a channel must keep the duration, and {stage} does not")
        reads_files = any(stage.files() for chain in chains for stage in chain)
        return replace(self, channels=tuple(map(str, chains))) if reads_files else self

    def files(self) -> list[Path]:
        return [path for chain in self._chains for stage in chain for path in stage.files()]

    def output(self, layout: Layout) -> Layout:
        self.require(layout.domain == "audio", f"it takes the place of mfcc, as in: {self} | deltas")
        self.require(layout.rate > NARROW_RATE, f"the training audio is at {layout.rate} Hz, so {_NO_HIGH_BAND}")
        return _target(layout).layout

    def fit(self, data: TrainingData) -> Extension:
        wide = _target(data.layout)
        narrow = narrow_analysis(self.cepstra, wide.bank.framing)
        groups = sample_speakers(data.corpus, minutes=60)
        parts = parallel.each(partial(stereo_data, narrow, wide, self._chains), groups, f"fitting {self.name}")
        found = {name: each for part in parts for name, each in part.items()}
        self.require(bool(found), f"{data.corpus.name} has no sound above 4 kHz, so {_NO_HIGH_BAND}")
        if lacking := [each.id for group in groups for each in group if each.id not in found]:
            _log.warning(f"{self.name} leaves out {len(lacking)} utterances with no high band: {listing(lacking, 5)}")
        stereo = list(found.values())
        frames = sum(len(each.wide) for each in stereo)
        self.require(frames >= _LEAST_FRAMES, "there is too little wideband speech. Give some minutes")
        assert narrow.dct
        priors = [
            CepstralPrior.fit(copy, narrow.dct, self.components, self.level, self.context)
            for copy in zip(*(each.narrow for each in stereo), strict=True)
        ]
        return Extension.fit(narrow, wide, stereo, priors, Inference(self.shortlist, min(self.temperature, 2)))

    def apply(self, features: Features) -> np.ndarray:
        self.require(self.learned is not None, "it must be fitted first. Use asrkit.train or Extender.fit")
        if not is_wideband(features.audio):
            return self.learned(features.audio, self.inference)
        if not self._warned:
            self._warned.append(True)
            _log.warning(
                f"{self.name} is for telephone audio. Audio that is already wideband, such as {features.audio.id}, "
                "is analysed as it is: neither extended nor enhanced"
            )
        return self.learned.wide(features.audio)

    @property
    def _texts(self) -> tuple[str, ...]:
        return (self.channels,) if isinstance(self.channels, str) else self.channels

    @property
    def _chains(self) -> list[Chain[Condition]]:
        return [parse(text, Condition, built_in=self.channels == _CHANNELS) for text in self._texts]

    @cached_property
    def _warned(self) -> list[bool]:
        return []


@dataclass(frozen=True)
class FeBwe(EnhancingStage, Bwe):
    """As ``bwe``, for noisy audio: an ``enhancer`` that shares its GMM removes the noise.

    "vts" expands around each component's mean, and "zvm" then moves that point ``iterations`` times for each frame.
    The paper's form also has transitions=False.
    """

    enhancer: Literal["zvm", "vts"] = "zvm"

    @property
    def inference(self) -> Inference:
        return super().inference._replace(steps=1) if self.enhancer == "vts" else super().inference


def _target(layout: Layout) -> Analysis:
    return Analysis.of(layout) if layout.bank else WIDE
