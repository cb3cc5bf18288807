"""A chain of stages, checked and ready to run."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, Self

import numpy as np

from asrkit.chain import ChainLike, parse
from asrkit.chain.plugins import blamed
from asrkit.chain.probe import Probe
from asrkit.corpus import Audio
from asrkit.corpus.features.source import stored_features
from asrkit.errors import AsrkitError
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.probing import Extract, Run, observe, probe_speaker, quietly, true_layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.archive import expect, storable

Stages = tuple[FeatureStage, ...]
Watch = Callable[[int, FeatureStage, list[Features]], None]
"""Is shown a stream's number, one of its stages and what that gave."""


@storable("frontend", "source streams")
@dataclass(frozen=True, eq=False)
class Frontend:
    """One row of stages for each stream, all fed the audio that ``source`` describes."""

    source: Layout
    streams: tuple[Stages, ...]

    def __post_init__(self) -> None:
        expect(self.streams and self.source.domain == "audio" and self.layouts, "front end")

    @classmethod
    def plan(cls, chain: ChainLike, rate: int, model: Frontend | None = None) -> Self:
        """The unfitted front end, or an error if the chain is wrong. A test front end is given its ``model``'s."""
        return cls.declared(chain, rate, model).probed()

    @classmethod
    def declared(cls, chain: ChainLike, rate: int, model: Frontend | None = None) -> Self:
        """As :meth:`plan`, but no stage is run: users' stages are taken at their word."""
        stages = parse(chain, FeatureStage)
        streams: list[Stages] = [()]
        for stage in (part for whole in stages for part in whole.expand()):
            stage.require(not (stage.replaces_audio and streams[0]), "put it first, as it does not read the audio")
            streams = [(*stream, *_tailored(stream, branch)) for stream in streams for branch in stage.branches()]
        target = model.layout if model else Layout("audio", rate)
        frontend = cls(Layout("audio", rate, target.shift, target.bank, target.dct), tuple(streams))
        if frontend.layout.domain in ("audio", "spectrum"):
            raise AsrkitError(
                f'the front end "{stages}" makes no features. Add mfcc or logmel, as in: mfcc | cms | deltas'
            )
        return frontend

    def probed(self) -> Self:
        """This front end with the true layout of each user's stage that can run before it is fitted."""
        streams = []
        for stages in self.streams:
            done: Stages = ()
            for stage in stages:
                ready = all(each.built_in() or not each.learns() or each.learned is not None for each in (*done, stage))
                if ready and not stage.built_in() and not stage.probe:
                    before = Frontend(self.source, (done,))
                    with suppress(Exception), quietly():
                        layout = before._true_layout(copy.copy(stage), None)
                        stage = stage.with_probe(Probe(layout=layout))
                done += (stage,)
            streams.append(done)
        return replace(self, streams=tuple(streams))

    def followed_by(self, stage: FeatureStage, real: Callable[[], list[Audio]]) -> FeatureStage:
        """A user's fitted ``stage`` with the record of what it does after this front end's one stream.

        Where synthetic audio will not do, as when a stage looks up each utterance's id, ``real()`` is the probe.
        """
        stage, trial = stage.with_probe(None), copy.copy(stage)
        for synthetic in True, False:
            with suppress(Exception), quietly():
                speaker = None if synthetic else real()
                probe = observe(*self.trial(trial), speaker or probe_speaker(self.source.rate))
                probe = replace(probe, layout=self._true_layout(trial, speaker))
                return stage.with_probe(probe if synthetic else probe.without_response())
        return stage.with_probe(Probe())

    def response(self, stage: FeatureStage) -> list[np.ndarray]:
        """What ``stage`` makes of the probe after this front end's one stream."""
        run, extract = self.trial(stage)
        return [each.values for each in run(extract(probe_speaker(self.source.rate)))]

    def trial(self, stage: FeatureStage) -> tuple[Run, Extract]:
        """How to run ``stage``, and how to make its input.

        Other stages are probed without the test-only ones, so that systems still share an acoustic model.
        """
        before = self if stage.test_only else self.for_training()
        return partial(_run, stage, layout=stage.output(before.layout)), before.apply_speaker

    def _true_layout(self, stage: FeatureStage, real: list[Audio] | None) -> dict[str, Any]:
        rate = self.source.rate
        return true_layout(stage, *self.trial(stage), real or probe_speaker(rate), None if real else rate)

    @cached_property
    def steps(self) -> list[list[Layout]]:
        """For each stream, the layout before and after each stage."""
        return [list(accumulate(stages, _output, initial=self.source)) for stages in self.streams]

    @property
    def layouts(self) -> list[Layout]:
        """Of each stream's features."""
        return [steps[-1] for steps in self.steps]

    @property
    def layout(self) -> Layout:
        """Of the features, or of their first stream."""
        return self.steps[0][-1]

    @property
    def any_rate(self) -> bool:
        """Whether audio goes in at its own rate."""
        pairs = (pair for row in zip(self.streams, self.steps, strict=True) for pair in zip(*row, strict=False))
        return all(self.streams) and all(stage.any_rate for stage, before in pairs if before.domain == "audio")

    def for_training(self) -> Frontend:
        """This front end without the test-only stages that it can do without."""
        streams = [
            tuple(stage for stage, before in zip(stages, steps, strict=False) if not _optional(stage, before))
            for stages, steps in zip(self.streams, self.steps, strict=True)
        ]
        return Frontend(self.source, tuple(streams))

    def __call__(self, audio: Audio) -> Features:
        """The features of one utterance, with nothing else known of its speaker."""
        return self.apply_speaker([audio])[0]

    def apply_speaker(self, utterances: Sequence[Audio], watch: Watch | None = None) -> list[Features]:
        """The features of one speaker's utterances."""
        for audio in utterances:
            if stored_features(audio) is not None and not any(stage.replaces_audio for stage in self.streams[0]):
                raise AsrkitError(
                    f"{audio.id} has features but no audio. Give its audio, or train with a front end that starts "
                    "with precomputed, such as: precomputed | cms | deltas"
                )
        if not self.any_rate:
            utterances = [audio.resampled(self.source.rate) for audio in utterances]
        streams: list[list[Features]] = []
        for stages, steps in zip(self.streams, self.steps, strict=True):
            unread = bool(stages) and not stages[0].reads_samples
            batch = [Features(np.empty(0) if unread else audio.samples, self.source, audio) for audio in utterances]

            for stage, layout in zip(stages, steps[1:], strict=True):
                batch = _run(stage, batch, layout)
                if watch:
                    watch(len(streams), stage, batch)
            streams.append(batch)
        return (
            streams[0]
            if len(streams) == 1
            else list(map(_side_by_side, utterances, zip(*streams, strict=True), strict=True))
        )


def _tailored(earlier: Stages, stage: FeatureStage) -> Stages:
    stages = stage.expand()
    for each in earlier:
        stages = tuple(part for whole in stages for part in each.tailor(whole))
    return stages


def _output(layout: Layout, stage: FeatureStage) -> Layout:
    declared = stage.output(layout)
    if stage.built_in():
        return declared
    declared = replace(declared, width=None)
    if stage.probe and stage.probe.layout is not None:
        return replace(declared, **stage.probe.layout)
    # Until it has been seen to keep the blocks of deltas, it may not.
    return replace(declared, orders=1) if declared.orders == layout.orders else declared


def _optional(stage: FeatureStage, layout: Layout) -> bool:
    return stage.test_only and stage.output(layout).domain == layout.domain


def _run(stage: FeatureStage, batch: list[Features], layout: Layout) -> list[Features]:
    with blamed(stage, f"the speaker of {batch[0].audio.id}" if batch else "no audio"):
        results = stage.apply_speaker(batch)
    stage.require(len(results) == len(batch), "apply_speaker must return one result for each utterance")
    done, trusted = [], stage.built_in()
    for given, result in zip(batch, results, strict=True):
        base, values = (result, result.values) if isinstance(result, Features) else (given, result)
        values, audio = np.asarray(values, np.float32), base.audio
        if not trusted:
            _check_values(stage, values, layout, audio.id)
        if layout.domain == "audio" and values is not audio.samples:
            audio = audio.with_samples(values)
        done.append(Features(values, layout, audio, base.notes))
    return done


def _check_values(stage: FeatureStage, values: np.ndarray, layout: Layout, name: str) -> None:
    shape, axes = ("samples", 1) if layout.domain == "audio" else ("(frames, columns)", 2)
    stage.require(values.ndim == axes, f"it gave shape {values.shape} for {name}, and must give an array of {shape}")
    stage.require(
        bool(np.isfinite(values).all()), f"it gave NaN or infinity for {name}. Floor what it divides by or logs"
    )


def _side_by_side(audio: Audio, streams: tuple[Features, ...]) -> Features:
    frames = min(len(stream.values) for stream in streams)
    values = np.hstack([stream.values[:frames] for stream in streams])
    return Features(values, replace(streams[0].layout, width=values.shape[1]), audio, {}, streams)
