"""What one system does with one utterance. The rest of its speaker goes through too if a stage pools over them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, groupby, islice
from typing import Any, NamedTuple

import numpy as np

from asrkit.adaptation.pipeline import Pipeline
from asrkit.alignment import Aligner, Span, Timing
from asrkit.chain import Chain
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.errors import AsrkitError
from asrkit.frontends import Features, FeatureStage, Frontend, NeuralEnhancer, stream_weights
from asrkit.frontends.batching import BatchedStage
from asrkit.frontends.enhancement.output import audio_stages, output_audio
from asrkit.hmm import Emissions, Pronunciations, best_states, build_graphs
from asrkit.hmm.fillers import ForcedPath
from asrkit.hmm.sweep import sweep
from asrkit.language import Lexicon
from asrkit.recogniser import Recogniser
from asrkit.study.inspection.noise import NoiseEstimate, adapted_noise, stage_noise
from asrkit.study.run.pretrained import PretrainedRecogniser
from asrkit.training.acoustic_model import FirstPass

_BEAM = 2000.0  # The words are known, so a wide one costs little.
# With these, an utterance's result does not depend on the others of its speaker.
_SEPARATE = FeatureStage.apply_speaker, BatchedStage.apply_speaker, NeuralEnhancer.apply_speaker


class Step(NamedTuple):
    """What a stage made of its input."""

    stage: FeatureStage
    before: Features
    after: Features


@dataclass
class Trace:
    """``audio`` is the system's input, and ``streams`` has the steps of each of its front end's streams.

    ``extended`` is the audio of a bandwidth extender, which itself gives features. Unknown times are ``None``.
    """

    audio: Audio
    rate: int
    streams: list[list[Step]]
    noises: list[NoiseEstimate] = field(default_factory=list)
    extended: Audio | None = None
    weights: np.ndarray | None = None
    hypothesis: list[Span] | None = None
    reference: Timing | None = None

    @property
    def shared(self) -> int:
        """How many steps all the streams start with."""
        alike = (all(each.stage == row[0].stage for each in row) for row in zip(*self.streams, strict=False))
        return next((number for number, same in enumerate(alike) if not same), min(map(len, self.streams)))


def trace(recogniser: Recogniser | PretrainedRecogniser, speaker: Corpus, index: int, decoded: dict[str, str]) -> Trace:
    """For the utterance at ``index`` among those of a ``speaker``, whose words the system has ``decoded``."""
    frontend = recogniser.test_frontend or recogniser.frontend
    pools = any(type(stage).apply_speaker not in _SEPARATE for stages in frontend.streams for stage in stages)
    if not pools and not (isinstance(recogniser, Recogniser) and recogniser.adapt):
        speaker, index = speaker.subset([index]), 0
    audio = [each.load() for each in speaker]
    given = audio[index] if frontend.any_rate else audio[index].resampled(frontend.source.rate)
    found = Trace(audio[index], frontend.source.rate, [[] for _ in frontend.streams])

    def watch(stream: int, stage: FeatureStage, batch: list[Features]) -> None:
        steps = found.streams[stream]
        before = steps[-1].after if steps else Features(given.samples, frontend.source, given)
        steps.append(Step(stage, before, replace(batch[index], values=batch[index].values.copy())))

    features = frontend.apply_speaker(audio, watch)
    for number, steps in enumerate(found.streams):
        for place in range(found.shared if number else 0, len(steps)):
            found.noises += _comparable(stage_noise(*steps[place]), steps[:place])
    if audio_stages(frontend).layout.domain != "audio":
        found.extended = output_audio(frontend, audio)[index]
    if isinstance(recogniser, Recogniser):
        pipeline, own = recogniser.pipeline, features[index]
        found.weights = stream_weights(pipeline.weights, own) if own.streams else None
        heard = [tuple(decoded[each.id].split()) for each in speaker]
        first_pass = _known_pass(heard, [len(each.values) for each in features], recogniser)
        finished: Any = _Finished(frontend, features)
        emissions = replace(pipeline, frontend=finished).emissions(audio, first_pass)[index]
        found.hypothesis = _word_times(emissions, heard[index], recogniser.lexicon, frontend.layout.shift)
        found.reference = _reference_times(recogniser, audio[index], speaker[index])
        if len(pipeline.adapt) == 1:  # After a transform, the estimate is no longer a spectrum.
            found.noises += _comparable(adapted_noise(emissions, own), found.streams[0])
    return found


def _comparable(noise: NoiseEstimate | None, earlier: list[Step]) -> list[NoiseEstimate]:
    """Once an ``earlier`` stage has changed the signal, the noise that was added is not the noise that is left."""
    changed = any(
        before.layout.domain == after.layout.domain
        and before.values.shape == after.values.shape
        and not np.array_equal(before.values, after.values)
        for _, before, after in earlier
    )
    return [noise._replace(added=None) if changed else noise] if noise else []


class _Finished:
    """Stands in for a front end that has been run already."""

    def __init__(self, frontend: Frontend, features: list[Features]) -> None:
        self._frontend, self._features = frontend, features

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frontend, name)

    def apply_speaker(self, utterances: object) -> list[Features]:
        return self._features


def _known_pass(texts: list[tuple[str, ...]], frames: list[int], recogniser: Recogniser) -> FirstPass:
    """A first pass with no search. It may be given a few utterances at a time, which it knows by order and length."""
    known = cycle(zip(texts, frames, strict=True))

    def states(emissions: Emissions) -> np.ndarray:
        words = next((words for words, count in islice(known, len(texts)) if abs(count - len(emissions)) <= 2), ())
        if not words:
            return np.full(len(emissions), -1, np.int32)
        return best_states(emissions, build_graphs([words], Pronunciations(recogniser.lexicon, emissions.hmm)))

    return lambda utterances: list(map(states, utterances))


def _word_times(emissions: Emissions, words: tuple[str, ...], lexicon: Lexicon, shift: float) -> list[Span] | None:
    """On the best path through the words, which has no fillers, as the decoder's had none."""
    if not words:
        return []
    graph = build_graphs([words], Pronunciations(lexicon, emissions.hmm))
    spans, start = [], 0
    for position, run in groupby(graph.word[sweep(emissions, graph, _BEAM).nodes].tolist()):
        stop = start + len(list(run))
        spans += [Span(words[position], start * shift, stop * shift)] if position >= 0 else []
        start = stop
    return spans if len(spans) == len(words) else None


def _reference_times(recogniser: Recogniser, audio: Audio, utterance: Utterance) -> Timing | None:
    """From the clean audio where the condition keeps that aligned, through the front end that trained the model."""
    pipeline = Pipeline(recogniser.frontend.for_training(), Chain(), recogniser.model, recogniser.adapt)
    clean = replace(utterance, source=audio.clean, steps=()) if audio.clean else utterance

    def timed(own: Utterance, emissions: Emissions, path: ForcedPath) -> Timing:
        """Fillers stand in for unknown words. Where there are none, they could only take part of a word."""
        timing = aligner.timing(own, emissions, path)
        exact = _word_times(emissions, own.words or (), aligner.lexicon, pipeline.frontend.layout.shift)
        return replace(timing, words=exact or timing.words)

    with suppress(AsrkitError):  # Such as when none of its words has a pronunciation.
        aligner, corpus = Aligner(pipeline, recogniser.lexicon, 0).reading(Corpus([clean]))
        return aligner.each(corpus, timed)[utterance.id]
    return None
