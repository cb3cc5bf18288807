"""The users' stages of a recogniser: recording what they do, and checking that a saved model's still do it."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from asrkit.adaptation import Adaptation
from asrkit.adaptation.pipeline import Pipeline
from asrkit.chain import Chain, Stage
from asrkit.chain.probe import Probe, take_probe
from asrkit.corpus import Audio, Corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Features, Frontend, Weighting, stream_weights
from asrkit.frontends.fitting import real_speaker
from asrkit.frontends.probing import is_oracle, probe_speaker, quietly
from asrkit.hmm import Emissions


def probed(pipeline: Pipeline, corpus: Corpus | None) -> tuple[Chain[Weighting], Chain[Adaptation]]:
    """Its weights and adaptation, with a probe of each user's stage: on ``corpus``, if no other audio will do."""

    def examined(stage: Any) -> Any:
        # An adaptation's response depends on the acoustic model, which may have changed since its last probe.
        if stage.built_in() or (stage.probe and corpus is None and isinstance(stage, Weighting)):
            return stage
        with suppress(Exception), quietly():
            return stage.with_probe(_probe(pipeline, stage, probe_speaker(pipeline.frontend.source.rate)))
        with suppress(Exception), quietly():
            return stage.with_probe(_probe(pipeline, stage, real_speaker(corpus)).without_response())
        return stage.with_probe(Probe())

    weights = Chain(tuple(map(examined, pipeline.weights))) if len(pipeline.frontend.layouts) > 1 else pipeline.weights
    return weights, Chain(tuple(map(examined, pipeline.adapt)))


def uses_oracle(pipeline: Pipeline) -> bool:
    """Whether a stage is told something that it could not know in use."""
    stages: list[Any] = [stage for stream in pipeline.frontend.streams for stage in stream]
    stages += pipeline.weights if len(pipeline.frontend.layouts) > 1 else []
    return any(stage.oracle is True or (stage.probe and stage.probe.oracle) for stage in stages)


def check(pipeline: Pipeline, test_frontend: Frontend | None) -> None:
    """Refuse a model that was just loaded, if one of its users' stages does not do what it did."""
    with quietly():
        for stage, respond in _responses(pipeline, test_frontend):
            if stage.probe and not _agrees(stage, stage.probe, respond):
                raise AsrkitError(
                    f"the stage {stage.name} behaves differently from when the model was trained, so its code, its "
                    "weights or a package that it uses has changed. Restore that, or train again"
                )


def _agrees(stage: Stage, probe: Probe, respond: Callable[[], list[Any]]) -> bool:
    try:
        return probe.agrees(respond)
    except AsrkitError:
        raise
    except Exception as error:
        raise AsrkitError(f"the stage {stage.name} cannot run: {type(error).__name__}: {error}") from error


def _responses(pipeline: Pipeline, test_frontend: Frontend | None) -> Iterator[tuple[Stage, Callable[[], list[Any]]]]:
    for frontend in filter(None, (pipeline.frontend, test_frontend)):
        for stages in frontend.streams:
            for index, stage in enumerate(stages):
                if stage.probe:
                    yield stage, partial(Frontend(frontend.source, (stages[:index],)).response, copy.copy(stage))
    for other in (*pipeline.weights, *pipeline.adapt):
        yield other, partial(_respond, pipeline, copy.copy(other), None)


def with_true_layouts(frontend: Frontend) -> Frontend:
    """A model saved without probes gets true layouts, such as its frame rate, if its features stay as they are."""
    if all(stage.built_in() or stage.probe for stages in frontend.streams for stage in stages):
        return frontend

    def respond(which: Frontend) -> list[np.ndarray]:
        return [each.values for each in which.apply_speaker(probe_speaker(frontend.source.rate))]

    with suppress(Exception), quietly():
        if take_probe(partial(respond, frontend)).agrees(partial(respond, updated := frontend.probed())):
            return updated
    return frontend


def _probe(pipeline: Pipeline, stage: Weighting | Adaptation, speaker: list[Audio]) -> Probe:
    stage = copy.copy(stage)
    probe = take_probe(partial(_respond, pipeline, stage, speaker))
    if isinstance(stage, Adaptation):
        return probe
    streams = list(_features(pipeline, speaker)[0].streams)
    return replace(probe, oracle=is_oracle(lambda batch: [stage.weigh(batch)], streams))


def _features(pipeline: Pipeline, speaker: list[Audio]) -> list[Features]:
    """By the model's own front end, which stays when another test front end is given."""
    return pipeline.frontend.apply_speaker(copy.deepcopy(speaker))


def _respond(pipeline: Pipeline, stage: Weighting | Adaptation, speaker: list[Audio] | None) -> list[Any]:
    features = _features(pipeline, speaker or probe_speaker(pipeline.frontend.source.rate))
    if isinstance(stage, Weighting):
        return [stage.weigh(each.streams) for each in features]

    def first_pass(utterances: Sequence[Emissions]) -> list[np.ndarray]:
        return [np.arange(len(each), dtype=np.int32) // 4 % each.hmm.states for each in utterances]

    weights = [stream_weights(Chain(), each) for each in features]
    adapted = [each.loaded() for each in pipeline.model.emissions(features, weights, [stage.adapt], first_pass)]
    return [each.block(0, len(each)) for each in adapted]
