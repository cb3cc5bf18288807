"""How long a study's work will take, from its hours of audio and the usual speed of each kind of work."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import Frontend, Ssl
from asrkit.recogniser import Settings
from asrkit.runtime import parallel, progress
from asrkit.study.run.pretrained import PretrainedSettings

# Seconds of one core for each second of audio, from docs/performance.md.
_TRAINING = {"word": 0.002, "monophone": 0.005, "triphone": 0.006}
_DECODING = {"word": 0.001, "monophone": 0.003, "triphone": 0.003}
_LARGE_DECODING = 0.025
_ADAPTATION = 0.006
_FEATURES, _LEARNT_STAGE = 0.0003, 0.0008
_STREAMS = 2.4  # Times the work of one.
_LARGE_LM = 1_000_000  # Bytes.
_TUNING_SECONDS = 720.0
_START = 2.0


class Work(NamedTuple):
    """What one system has yet to do: the seconds of audio to ``train`` on, before any copies, and to ``decode``."""

    name: str
    settings: Settings
    train: float
    decode: float


def estimate(pending: Sequence[Work], sample: Corpus | None = None) -> str:
    """A sentence with the time that is left. Users' front ends are timed on ``sample``, if that is given."""
    seconds, unknown = 0.0, []
    for name, settings, train, decode in pending:
        own = _timed(settings, sample) if sample and settings.has_plugins() else None
        if _has_network(settings) or (settings.has_plugins() and own is None):
            unknown.append(name)
        if not isinstance(settings, PretrainedSettings):
            seconds += _core_seconds(settings, train, decode, own or 0.0)
    cores = cluster.threads() if (cluster := parallel.workers()) else parallel.jobs()
    text = f"Estimated time: {_rounded(_START + seconds / cores**0.85)} on {cores} core{'s' * (cores > 1)}"
    return text + f", plus that of the networks or plugins in {listing(unknown, 3)}" * bool(unknown)


def _core_seconds(settings: Settings, train: float, decode: float, own: float) -> float:
    stages = [part for whole in (*settings.chain, *settings.test_frontend) for part in whole.expand()]
    features = _FEATURES + _LEARNT_STAGE * sum(stage.learns() for stage in stages) + own
    units, streams = settings.training.units, _STREAMS if settings.recombination else 1
    large = settings.lm and settings.lm.stat().st_size > _LARGE_LM
    search = (_LARGE_DECODING if large else _DECODING[units]) * streams
    adapted = search + len(settings.adapt) * max(_ADAPTATION, 0.6 * search) + features
    training = train * len(settings.train_on) * (_TRAINING[units] * streams + features)
    return training + (decode + min(train / 10, _TUNING_SECONDS)) * adapted


def _has_network(settings: Settings) -> bool:
    stages = [*settings.chain, *settings.test_frontend]
    trained = settings.acoustic_stage.name != "gmm"
    return trained or isinstance(settings, PretrainedSettings) or any(isinstance(stage, Ssl) for stage in stages)


def _timed(settings: Settings, sample: Corpus) -> float | None:
    """The front end's time for each second of audio, unless it has to be fitted first."""
    chain = settings.test_frontend or settings.chain
    others = (*settings.weights, *settings.adapt, *settings.acoustic)
    own_learn = any(part.learns() and not part.built_in() for whole in chain for part in whole.expand())
    if own_learn or isinstance(settings, PretrainedSettings) or not all(stage.built_in() for stage in others):
        return None
    audio = [each.load() for each in sample]
    with progress.held_warnings(), suppress(AsrkitError):
        frontend = Frontend.plan(chain, settings.model_rate(min(each.rate for each in audio)))
        frontend(audio[0])
        start = time.perf_counter()
        frontend.apply_speaker(audio)
        return (time.perf_counter() - start) / max(sum(each.seconds for each in audio), 0.1)
    return None


def _rounded(seconds: float) -> str:
    """No finer than the estimate deserves.

    >>> [_rounded(seconds) for seconds in (3, 44, 200, 1300, 9000)]
    ['a few seconds', 'about 40 seconds', 'about 3 minutes', 'about 20 minutes', 'about 2.5 hours']
    """
    if seconds < 8:
        return "a few seconds"
    if seconds < 95:
        return f"about {round(seconds, -1):.0f} seconds"
    if seconds < 5400:
        return f"about {round(seconds / 60, -1 if seconds > 900 else 0):.0f} minutes"
    return f"about {float(f'{seconds / 3600:.2g}'):g} hours"
