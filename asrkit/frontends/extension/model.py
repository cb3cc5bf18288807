"""What extension learns: for each of a few channels, a GMM of narrowband cepstra and its components' maps.

The edges of the telephone band say the most about what lies beyond it, and they are where channels differ. So each
utterance is extended by the model of the channel whose GMM explains it best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from asrkit.chain import ChainLike
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus
from asrkit.frontends.compensation.cepstral_prior import CepstralPrior, Inference, Posterior
from asrkit.frontends.extension.envelope import Analysis, is_wideband
from asrkit.frontends.extension.maps import apply_maps, fit_maps, input_count
from asrkit.runtime import parallel
from asrkit.runtime.archive import expect, storable

_SAMPLE = 48  # About how many frames of an utterance choose its channel.
_PREFERENCE = 1.0  # Log likelihood per frame, for the first channel. A codec's noise blurs its edges about so much.


class Stereo(NamedTuple):
    """One training utterance."""

    wide: np.ndarray  # z
    narrow: list[np.ndarray]  # x through each channel


@storable("extension", "narrow wide priors maps")
@dataclass(frozen=True, eq=False)
class Extension:
    """From the ``narrow`` analysis of telephone audio to the ``wide`` one of the speech behind it."""

    narrow: Analysis
    wide: Analysis
    priors: list[CepstralPrior]
    maps: list[np.ndarray]  # (components, outputs, inputs)

    def __post_init__(self) -> None:
        expect(self.priors, "extension")
        for prior, maps in zip(self.priors, self.maps, strict=True):
            shape = len(prior.joint.weights), len(self.wide.unit), input_count(prior.dct.cepstra, prior.context)
            expect(maps.shape == shape and prior.dct == self.narrow.dct, "extension maps")

    @classmethod
    def fit(
        cls, narrow: Analysis, wide: Analysis, data: Sequence[Stereo], priors: list[CepstralPrior], clean: Inference
    ) -> Self:
        """Fit the maps of each channel's prior, under its ``clean`` posteriors."""
        maps = []
        for channel, prior in enumerate(priors):
            found = list(parallel.each(partial(_posteriors, prior, clean), [each.narrow[channel] for each in data]))
            targets = [each.wide - own[0].level * wide.unit for each, own in zip(data, found, strict=True)]
            posteriors = [posterior for own in found for posterior in own]
            maps.append(fit_maps(posteriors, np.concatenate(targets), len(prior.joint.weights), prior.context))
        return cls(narrow, wide, priors, maps)

    def __call__(self, audio: Audio, inference: Inference) -> np.ndarray:
        """ẑ, as (frames, outputs)."""
        cepstra = self.narrow(audio)
        if not len(cepstra):
            return np.empty((0, len(self.wide.unit)), np.float32)
        channel = self.channel(cepstra)
        return np.concatenate(
            [self._map(channel, each) for each in self.priors[channel].posteriors(cepstra, inference)]
        )

    def channel(self, cepstra: np.ndarray) -> int:
        """Which channel an utterance most likely came through."""
        if len(self.priors) == 1:
            return 0
        sample = cepstra[:: 1 + len(cepstra) // max(_SAMPLE, len(cepstra) // 10)]
        scores = [prior.score(sample) for prior in self.priors]
        scores[0] += _PREFERENCE
        return int(np.argmax(scores))

    def _map(self, channel: int, posterior: Posterior) -> np.ndarray:
        """The maps know nothing quieter than the training audio's pauses, so such a frame is mapped as one of those."""
        prior = self.priors[channel]
        lift = np.maximum(float(prior.joint.means[:, 0].min()) - posterior.mean()[:, :1], 0)
        posterior.means[..., 0] += lift
        gain = posterior.level - lift / self.narrow.unit[0]
        return apply_maps(self.maps[channel], posterior, prior.context) + gain * self.wide.unit


def stereo_data(narrow: Analysis, wide: Analysis, channels: Sequence[ChainLike], corpus: Corpus) -> dict[str, Stereo]:
    """By id, each utterance that has a high band."""
    data = {}
    for utterance in corpus:
        audio = utterance.load()
        if is_wideband(audio):
            copies = [narrow(degrade(audio, channel, role="train")[0].load()) for channel in channels]
            target = wide(audio)
            if count := min(len(target), *map(len, copies)):
                data[utterance.id] = Stereo(target[:count], [copy[:count] for copy in copies])
    return data


def _posteriors(prior: CepstralPrior, inference: Inference, cepstra: np.ndarray) -> list[Posterior]:
    return list(prior.posteriors(cepstra, inference))
