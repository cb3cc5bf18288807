"""The noise that a method believes there is, beside the noise that was added, both in the method's own analysis."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from asrkit.adaptation.compensated import CompensatedModel
from asrkit.corpus import Audio
from asrkit.dsp.pictures import decibels
from asrkit.frontends import Features, FeatureStage, GainRule, Layout
from asrkit.hmm import Emissions

_NEPER = 10 / np.log(10)  # The decibels in one unit of log power.


class NoiseEstimate(NamedTuple):
    """Means over the utterance, in dB at each of the ``hertz``. ``added`` is known only if a condition added it."""

    source: str
    hertz: np.ndarray
    estimate: np.ndarray
    heard: np.ndarray
    added: np.ndarray | None


def stage_noise(stage: FeatureStage, before: Features, after: Features) -> NoiseEstimate | None:
    """That of an enhancer that tells it, or of a stage that notes a log-mel ``noise_mean``."""
    if not len(before.values):
        return None
    if isinstance(stage, GainRule):
        return _enhancers(stage, before)
    mean, bank = after.notes.get("noise_mean"), before.layout.bank
    if bank and mean is not before.notes.get("noise_mean") and np.asarray(mean).shape == (bank.filters,):
        return _in_filters(stage.name, np.asarray(mean), before)
    return None


def adapted_noise(emissions: Emissions, features: Features) -> NoiseEstimate | None:
    """That of model-domain VTS, which is held as cepstra."""
    speaker, dct = getattr(emissions, "speaker", None), features.layout.dct
    if not (isinstance(speaker, CompensatedModel) and dct and features.layout.bank and len(features.values)):
        return None
    mean = speaker.environment[emissions.utterance].noise_mean  # type: ignore[attr-defined]
    return _in_filters("adapt = vts", dct.inverse @ mean[: dct.cepstra], features)


def _enhancers(stage: GainRule, before: Features) -> NoiseEstimate | None:
    audio, is_audio = before.audio, before.layout.domain == "audio"
    framing = stage.stft(audio.rate) if is_audio else before.layout.framing
    assert framing
    power = (framing.power(before.values) if is_audio else before.values) + framing.floor.astype(np.float32)
    layout = Layout("spectrum", framing.rate, framing.shift, width=framing.bins, framing=framing)
    heard, noise = power.mean(axis=0), stage.noise_power(power, Features(power, layout, audio, before.notes))
    if noise is None:
        return None
    added = _added(audio, framing.rate, lambda samples: decibels(framing.power(samples).mean(axis=0)))
    estimate = decibels(np.atleast_2d(noise).mean(axis=0))
    return NoiseEstimate(stage.name, _hertz(framing.frequencies, before), estimate, decibels(heard), added)


def _in_filters(source: str, log_energies: np.ndarray, features: Features) -> NoiseEstimate:
    bank = features.layout.bank
    assert bank

    def mean(samples: np.ndarray) -> np.ndarray:
        return _NEPER * bank.log_energies(samples).mean(axis=0)

    audio = features.audio.resampled(bank.framing.rate)
    heard = _NEPER * features.values[:, : bank.filters].mean(axis=0) if features.layout.domain == "logmel" else None
    heard = mean(audio.samples) if heard is None else heard
    return NoiseEstimate(
        source, _hertz(bank.centres, features), _NEPER * log_energies, heard, _added(audio, audio.rate, mean)
    )


def _added(audio: Audio, rate: int, analyse: Callable[[np.ndarray], np.ndarray]) -> np.ndarray | None:
    noise = audio.resampled(rate).noise
    return None if noise is None else analyse(noise)


def _hertz(frequencies: np.ndarray, features: Features) -> np.ndarray:
    return frequencies + (features.layout.band[0] if features.layout.band else 0)
