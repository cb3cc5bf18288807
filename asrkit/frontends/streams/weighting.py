"""How far to trust each stream of one utterance: the α_b of a score Σ_b α_b log p(x_b | model).

WTH rate: the share of a band's N wavelet coefficients c with |c| > σ √(2 ln N), where σ = median |c| / 0.6745.
SNR: 10 log10(speech power / noise power) in the band, floored at 0. Linear ratios would let one band decide alone.
The full band is the best stream until noise spoils any part of it. So its weight is (k s)³ times the best band's,
where s ≤ 1 is the least share of its usual SNR that a band has kept.
"""

import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from asrkit.chain import Chain, Stage, parse
from asrkit.corpus import Audio
from asrkit.dsp.level import power
from asrkit.errors import AsrkitError
from asrkit.frontends.features import Features, Layout

_log = logging.getLogger(__name__)

USUAL_SNR = "usual_snr"  # A note on a band's features.
SOLE_WEIGHT = "weight"  # A note on one stream that is made of several.

_HIGHEST_SNR = 60.0  # dB. It makes bands without any noise equal.
_UNFITTED_SNR = 20.0
_NO_SPEECH = 3.0  # dB. Noise alone can seem to have this SNR.
_FRAME_SECONDS = 0.02
_QUIET_SHARE = 0.2


@dataclass(frozen=True)
class Weighting(Stage):
    """A stage of the ``weights`` chain, whose results multiply. Define :meth:`weigh`."""

    family: ClassVar[str] = "weighting"
    oracle: ClassVar[bool] = False
    """Whether it is told something that it could not know in use. Studies label such results."""

    def weigh(self, streams: Sequence[Features]) -> Sequence[float] | np.ndarray:
        """A number of 0 or more for each of one utterance's streams. Only their ratios matter."""
        raise NotImplementedError

    def check_streams(self, count: int) -> None:
        """Override to refuse, before any work, a front end with ``count`` streams."""


@dataclass(frozen=True)
class Equal(Weighting):
    """The same weight for every stream."""

    def weigh(self, streams: Sequence[Features]) -> np.ndarray:
        return np.ones(len(streams))


@dataclass(frozen=True)
class Fixed(Weighting):
    """The given ``values``, one for each stream: the full band if it is one, then the bands from the lowest."""

    values: tuple[float, ...]

    def check(self) -> None:
        self.require(all(value >= 0 for value in self.values), "weights cannot be negative")

    def check_streams(self, count: int) -> None:
        self.require(
            len(self.values) == count,
            f"there are {len(self.values)} values for {count} streams. Give one for each, the full band included",
        )

    def weigh(self, streams: Sequence[Features]) -> Sequence[float]:
        return self.values


@dataclass(frozen=True)
class OwnFunction(Weighting, abstract=True):
    """A function given from Python in place of a stage. It has no name to be found by, so is never stored or cached."""

    name = "the weights function"

    function: Callable[[Sequence[Features]], Any] = field(compare=False)

    def weigh(self, streams: Sequence[Features]) -> Sequence[float]:
        return self.function(streams)


@dataclass(frozen=True)
class BandWeighting(Weighting, abstract=True):
    """Weights that are each band's :meth:`reliability` to a ``power``. ``full`` is the full band's k."""

    is_snr: ClassVar[bool] = False

    power: float = 1.0
    full: float = 5.0

    def check(self) -> None:
        self.require(
            0 < self.power <= 100 and 0 <= self.full <= 1000, "power must be over 0 to 100, and full 0 to 1000"
        )

    def reliability(self, band: Audio) -> float:
        """Of one band, whose samples are its wavelet coefficients."""
        raise NotImplementedError

    def weigh(self, streams: Sequence[Features]) -> np.ndarray:
        # Streams of which none is a band are each judged by their own audio.
        bands = {index: each for index, each in enumerate(streams) if each.layout.band} or dict(enumerate(streams))
        reliabilities = [self.reliability(band.audio) for band in bands.values()]
        best, weights = max(reliabilities) or 1, np.zeros(len(streams))
        if len(bands) < len(streams):
            snrs = reliabilities if self.is_snr else [estimated_snr(band.audio) for band in bands.values()]
            weights[:] = (self.full * min(map(_snr_share, bands.values(), snrs, strict=False))) ** 3
        weights[list(bands)] = [(reliability / best) ** self.power for reliability in reliabilities]
        return weights


@dataclass(frozen=True)
class Wth(BandWeighting):
    """The share of each band's wavelet coefficients that exceed Donoho's universal threshold."""

    def reliability(self, band: Audio) -> float:
        if not (count := len(band.samples)):
            return 0.0
        magnitudes = np.partition(np.abs(band.samples), count // 2)
        threshold = magnitudes[count // 2] / 0.6745 * math.sqrt(2 * math.log(count))
        return np.count_nonzero(magnitudes > threshold) / count


@dataclass(frozen=True)
class EstimatedSnr(BandWeighting):
    """Each band's SNR in dB, with its quietest fifth of 20 ms frames taken as the noise. These are the default."""

    is_snr = True

    power: float = 2.0

    def reliability(self, band: Audio) -> float:
        return estimated_snr(band)


@dataclass(frozen=True)
class OracleSnr(BandWeighting):
    """Each band's true SNR in dB, from the noise that the condition added."""

    oracle = is_snr = True

    def reliability(self, band: Audio) -> float:
        self.require(
            band.noise is not None,
            f"the noise in {band.id or 'the audio'} is unknown. It is known only where a noise condition adds it as "
            "the audio is read, as in a study. Use estimated_snr or wth",
        )
        assert band.noise is not None
        noise = band.noise[band.unpadded]
        return _decibels(power(band.samples[band.unpadded] - noise), power(noise))


RECOMMENDED: Chain[Weighting] = Chain((EstimatedSnr(),))


def parse_weights(value: Any, folder: Path | None = None) -> Chain[Weighting]:
    """Weights from a chain, from a function of an utterance's streams, or from a number for each stream."""
    if isinstance(value, list | tuple | np.ndarray):
        return Chain((Fixed(tuple(value)),))
    if callable(value) and not isinstance(value, type):
        return Chain((OwnFunction(value),))
    return parse(value, Weighting, folder)


def check_weights(weights: Chain[Weighting], streams: int) -> None:
    """Refuse weights that do not suit so many streams. One stream ignores them, so that a study can share them."""
    if streams == 1 and weights:
        _log.warning(f"stream weights have no effect on a model with one stream, so this is ignored: {weights}")
    for stage in weights if streams > 1 else ():
        stage.check_streams(streams)


def stream_weights(weights: Any, features: Features) -> np.ndarray | None:
    """One utterance's α under a ``weights`` setting, or ``None`` if it has one stream. All 0 becomes equal."""
    if not features.streams:
        return features.notes.get(SOLE_WEIGHT)
    product = np.ones(len(features.streams))
    for stage in (weights if isinstance(weights, Chain) else parse_weights(weights)) or RECOMMENDED:
        values = _checked(stage, features)
        product *= values / (values.max() or 1)
    return scaled(product if product.any() else np.ones(len(product)), [each.layout for each in features.streams])


def training_weights(layouts: Sequence[Layout]) -> np.ndarray:
    """The weights that align training data: the full band's alone if it is a stream, which is quicker and better."""
    whole = np.array([layout.band is None for layout in layouts], float)
    return scaled(whole if whole.any() else np.ones(len(layouts)), layouts)


def _checked(stage: Weighting, features: Features) -> np.ndarray:
    given, count = stage.weigh(features.streams), len(features.streams)
    with suppress(TypeError, ValueError):
        values = np.asarray(given, float)
        if values.shape == (count,) and ((values >= 0) & (values < np.inf)).all():
            return values
    raise AsrkitError(
        f"{stage.name}: it gave {given!r} for {features.audio.id}, and must give {count} numbers of 0 or more"
    )


def scaled(weights: np.ndarray, layouts: Sequence[Layout]) -> np.ndarray:
    """Scale to α_full + Σ_b α_b / √B = 1 for B bands, so that beams and LM weights hold whichever streams decide.

    A band has only part of the evidence, so a plain average of bands would give the language too much say.
    """
    bands = np.array([layout.band is not None for layout in layouts])
    return weights / (weights[~bands].sum() + weights[bands].sum() / math.sqrt(bands.sum() or 1))


def estimated_snr(band: Audio) -> float:
    """In dB, with the quietest fifth of the frames taken to be noise alone."""
    size = round(_FRAME_SECONDS * band.rate)
    frames = band.samples[: len(band.samples) // size * size].reshape(-1, size)
    frames = frames - frames.sum(axis=1, keepdims=True) / size  # An offset is not noise: features lose it too.
    energies = np.sort(np.einsum("ti,ti->t", frames, frames))
    energies = energies[np.searchsorted(energies, 0, "right") :]  # Digital silence says nothing of the noise.
    if not len(energies):
        return 0.0
    quiet = math.ceil(_QUIET_SHARE * len(energies))
    noise = float(energies[:quiet].sum()) / quiet
    return _decibels(float(energies.sum()) / len(energies) - noise, noise)


def _snr_share(band: Features, snr: float) -> float:
    """The share of its usual SNR that a band has. One that seldom held speech in training has none to lose."""
    usual = band.notes.get(USUAL_SNR)
    usual = _UNFITTED_SNR if usual is None else usual
    return min(snr / usual, 1) if usual > _NO_SPEECH else 1


def _decibels(speech: float, noise: float) -> float:
    if speech <= noise:
        return 0.0
    return min(10 * math.log10(speech / noise), _HIGHEST_SNR) if noise else _HIGHEST_SNR
