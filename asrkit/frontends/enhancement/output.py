"""The audio that a front end's audio stages put out, for listening and for measures of quality."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from asrkit.chain import Chain
from asrkit.corpus import Audio, Corpus
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.extension.envelope import WIDE, WIDE_RATE, is_wideband
from asrkit.frontends.extension.stages import Bwe
from asrkit.frontends.extension.waveform import synthesise
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.frontend import Frontend
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache


def audio_stages(frontend: Frontend) -> Frontend:
    """The stages that all streams share, up to the last that gives full-band audio or extends it. There may be none."""
    first, count = frontend.streams[0], 0
    for end, (stage, layout) in enumerate(zip(first, frontend.steps[0][1:], strict=True), 1):
        if any(stream[:end] != first[:end] for stream in frontend.streams):
            break
        if isinstance(stage, Bwe) or (layout.domain == "audio" and layout.band is None):
            count = end
    return Frontend(frontend.source, (first[:count],))


def ends_in_audio(chain: Chain[FeatureStage]) -> bool:
    """Whether a chain makes no features."""
    layout = Layout("audio", WIDE_RATE)
    for stage in (part for whole in chain for part in whole.expand()):
        if (layout := stage.branches()[0].output(layout)).domain not in ("audio", "spectrum"):
            return False
    return True


def output_audio(frontend: Frontend, utterances: Sequence[Audio]) -> list[Audio]:
    """One speaker's utterances after the :func:`audio_stages` of a fitted front end."""
    frontend = audio_stages(frontend)
    results, stages = frontend.apply_speaker(utterances), frontend.streams[0]
    if stages and isinstance(last := stages[-1], Bwe):
        return [_extended(last, features) for features in results]
    return [features.audio for features in results]


@contextmanager
def output_corpus(frontend: Frontend, corpus: Corpus) -> Iterator[Corpus]:
    """The corpus's :func:`output_audio`. Its samples are in a scratch file, which lasts for this block."""
    speakers, places = [corpus.subset(group) for group in speaker_groups(corpus)], {}
    with Cache().scratch() as folder:
        with (folder / "samples").open("wb") as file:
            for batch in parallel.each(partial(_speaker_output, frontend), speakers, "enhancing"):
                for name, rate, samples in batch:
                    places[name] = slice(file.tell() // 4, file.tell() // 4 + len(samples)), rate
                    file.write(samples.tobytes())
            file.write(bytes(4))  # An empty file cannot be mapped.
        stored = np.memmap(folder / "samples", np.float32, "r")
        sources = {name: Audio(stored[place], rate, name) for name, (place, rate) in places.items()}
        yield corpus.with_utterances(replace(each, source=sources[each.id], steps=()) for each in corpus)


def _speaker_output(frontend: Frontend, speaker: Corpus) -> list[tuple[str, int, np.ndarray]]:
    outputs = output_audio(frontend, [utterance.load() for utterance in speaker])
    return [(each.id, audio.rate, audio.samples) for each, audio in zip(speaker, outputs, strict=True)]


def _extended(stage: Bwe, features: Features) -> Audio:
    """In a test front end the stage estimates the model's features, so their envelope is converted to ``WIDE``'s."""
    audio, narrow, wide, envelope = features.audio, stage.learned.narrow, stage.learned.wide, features.values
    if is_wideband(audio) or not len(envelope):
        return audio
    step = WIDE.layout.shift / features.layout.shift
    rows = (np.arange(0.5, len(envelope) / step) * step).astype(int)
    if wide != WIDE:
        origin = WIDE(audio)[:1]
        envelope = origin + np.log(wide.density(envelope) / WIDE.density(origin)) @ np.linalg.pinv(WIDE.spread)
    noisy = (narrow, narrow(audio).take(rows, axis=0, mode="clip")) if stage.inference.steps else None
    audio = audio.resampled(WIDE_RATE)
    return audio.with_samples(synthesise(audio.samples, envelope[rows], noisy))
