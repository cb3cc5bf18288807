"""BWE and FE-BWE: ẑ = Σ_s p(s | y) A′_s ν′_s, for wideband features z and telephone cepstra y.

BWE takes y to be clean, so ν_s = y. FE-BWE has p(s | y) and ν_s from an enhancer that uses the very same GMM.
"""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self

import numpy as np

from asrkit import parallel
from asrkit.archive import expect, storable
from asrkit.chain import parse
from asrkit.conditions import Condition, degrade
from asrkit.corpus import Audio, Corpus
from asrkit.errors import listing
from asrkit.frontends.cepstral_prior import CepstralPrior, Inference, Posterior
from asrkit.frontends.extension.envelope import NARROW_RATE, WIDE, Analysis, is_wideband, narrow_analysis
from asrkit.frontends.extension.maps import apply_maps, fit_maps, input_count
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.fitting import TrainingData, sample_speakers
from asrkit.frontends.zvm import EnhancingStage, PriorStage

_log = logging.getLogger(__name__)

_LEAST_FRAMES = 100
_NO_HIGH_BAND = "there is no high band to learn from. Train on speech that was recorded at 16 kHz or more"


@storable
@dataclass(frozen=True, eq=False)
class Extension:
    """What an extending stage learns."""

    narrow: Analysis
    wide: Analysis
    prior: CepstralPrior
    maps: np.ndarray  # (components, inputs, outputs)

    def __post_init__(self) -> None:
        inputs = input_count(self.prior.dct.cepstra, self.prior.context)
        expect(self.maps.shape == (len(self.prior.mixture.weights), len(self.wide.unit), inputs), "extension maps")

    def __call__(self, audio: Audio, inference: Inference) -> np.ndarray:
        """ẑ, as (frames, outputs)."""
        stretches = map(self._mapped, self.prior.posteriors(self.narrow(audio), inference))
        return np.concatenate([np.empty((0, self.maps.shape[1]), np.float32), *stretches])

    def _mapped(self, posterior: Posterior) -> np.ndarray:
        """The maps know nothing quieter than the training audio's pauses, so such a frame is mapped as one of those."""
        lowest = float(self.prior.mixture.means[:, 0].min())
        lift = np.maximum(lowest - posterior.mean()[:, :1], 0)
        posterior.means[..., 0] += lift
        gain = posterior.level - lift / self.narrow.unit[0]
        return apply_maps(self.maps, posterior, self.prior.context) + gain * self.wide.unit


@dataclass(frozen=True)
class Bwe(PriorStage):
    """Estimate wideband cepstra from telephone audio. In a test front end they are the model's own.

    It learns from the training audio and a copy through ``channel``, whose ``cepstra`` it maps, with ``context``
    frames on each side. The paper's form is context=0, temperature=1, level=False.
    """

    takes = ("audio",)
    any_rate = True

    context: int = 3
    cepstra: int = 13
    channel: str = "telephone"

    def check(self) -> None:
        super().check()
        self.require(0 <= self.context <= 20, "context must be 0 to 20 frames")
        self.require(2 <= self.cepstra <= 30, "cepstra must be 2 to 30")

    def located(self, folder: Path) -> Self:
        channel = parse(self.channel, Condition, folder)
        return replace(self, channel=str(channel)) if any(stage.files() for stage in channel) else self

    def files(self) -> list[Path]:
        return [path for stage in parse(self.channel, Condition) for path in stage.files()]

    def output(self, layout: Layout) -> Layout:
        self.require(layout.domain == "audio", f"it takes the place of mfcc, as in: {self} | deltas")
        self.require(layout.rate > NARROW_RATE, f"the training audio is at {layout.rate} Hz, so {_NO_HIGH_BAND}")
        return _target(layout).layout

    def fit(self, data: TrainingData) -> Extension:
        wide = _target(data.layout)
        narrow = narrow_analysis(self.cepstra, wide.bank.framing)
        groups = [degrade(group, self.channel, role="train") for group in sample_speakers(data.corpus, minutes=60)]
        found = {
            name: pair for part in parallel.each(partial(_pairs, narrow, wide), groups) for name, pair in part.items()
        }
        pairs = [pair for pair in found.values() if pair]
        self.require(bool(pairs), f"{data.corpus.name} has no sound above 4 kHz, so {_NO_HIGH_BAND}")
        if lacking := [name for name, pair in found.items() if not pair]:
            _log.warning(f"{self.name} leaves out {len(lacking)} utterances with no high band: {listing(lacking, 5)}")
        self.require(
            sum(len(x) for x, _ in pairs) >= _LEAST_FRAMES, "there is too little wideband speech. Give some minutes"
        )
        assert narrow.dct
        prior = CepstralPrior.fit([x for x, _ in pairs], narrow.dct, self.components, self.level, self.context)
        clean = Inference(self.shortlist, min(self.temperature, 2))
        stretches = list(parallel.each(partial(_clean_posteriors, prior, clean), [x for x, _ in pairs]))
        targets = np.concatenate([z - own[0].level * wide.unit for (_, z), own in zip(pairs, stretches, strict=True)])
        posteriors = [posterior for own in stretches for posterior in own]
        maps = fit_maps(posteriors, targets, len(prior.mixture.weights), self.context)
        return Extension(narrow, wide, prior, maps)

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


def _pairs(narrow: Analysis, wide: Analysis, group: Corpus) -> dict[str, tuple[np.ndarray, np.ndarray] | None]:
    """Each utterance's x and z, by id, or None if it has no high band."""
    pairs: dict[str, tuple[np.ndarray, np.ndarray] | None] = dict.fromkeys(each.id for each in group)
    for utterance in group:
        audio = utterance.load()
        if is_wideband(original := audio.clean or audio):
            x, z = narrow(audio), wide(original)
            if count := min(len(x), len(z)):
                pairs[audio.id] = x[:count], z[:count]
    return pairs


def _clean_posteriors(prior: CepstralPrior, inference: Inference, cepstra: np.ndarray) -> list[Posterior]:
    return list(prior.posteriors(cepstra, inference))
