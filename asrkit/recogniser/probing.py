"""The users' stages of a recogniser: recording what they do, and checking that a saved model's still do it."""

import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from asrkit.adaptation.stage import Adaptation, View
from asrkit.chain import Chain, Stage
from asrkit.chain.probe import Probe, take_probe
from asrkit.corpus import Audio, Corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Features, Frontend
from asrkit.frontends.fitting import real_speaker
from asrkit.frontends.probing import is_oracle, probe_speaker, quietly
from asrkit.frontends.streams.weighting import Weighting

if TYPE_CHECKING:
    from asrkit.recogniser.recogniser import Recogniser


def probed(recogniser: "Recogniser", corpus: Corpus | None = None) -> "Recogniser":
    """``recogniser`` with a probe of each user's weighting and adaptation: on ``corpus``, if no other audio will do."""

    def examined(stage: Any) -> Any:
        # An adaptation's response depends on the acoustic model, which may have changed since its last probe.
        if stage.built_in() or (stage.probe and corpus is None and isinstance(stage, Weighting)):
            return stage
        with suppress(Exception), quietly():
            return stage.with_probe(_probe(recogniser, stage, _synthetic(recogniser)))
        with suppress(Exception), quietly():
            return stage.with_probe(_probe(recogniser, stage, real_speaker(corpus)).without_response())
        return stage.with_probe(Probe())

    if all(stage.built_in() for stage in (*recogniser.weights, *recogniser.adapt)):
        return recogniser
    weights = Chain(tuple(map(examined, recogniser.weights))) if _weighs(recogniser) else recogniser.weights
    return replace(recogniser, weights=weights, adapt=Chain(tuple(map(examined, recogniser.adapt))))


def uses_oracle(recogniser: "Recogniser") -> bool:
    """Whether a stage that decodes is told something that it could not know in use."""
    stages: list[Any] = [stage for stream in recogniser.listener.frontend.streams for stage in stream]
    stages += recogniser.weights if _weighs(recogniser) else []
    return any(stage.oracle is True or (stage.probe and stage.probe.oracle) for stage in stages)


def checked(recogniser: "Recogniser") -> "Recogniser":
    """A recogniser that was just loaded, unless one of its users' stages does not do what it did."""
    with quietly():
        for stage, respond in _responses(recogniser):
            if stage.probe and not _agrees(stage, stage.probe, respond):
                raise AsrkitError(
                    f"the stage {stage.name} behaves differently from when the model was trained, so its code, its "
                    "weights or a package that it uses has changed. Restore that, or train again"
                )
        test_frontend = recogniser.test_frontend and _updated(recogniser.test_frontend)
        return replace(recogniser, frontend=_updated(recogniser.frontend), test_frontend=test_frontend)


def _agrees(stage: Stage, probe: Probe, respond: Callable[[], list[Any]]) -> bool:
    try:
        return probe.agrees(respond)
    except AsrkitError:
        raise
    except Exception as error:
        raise AsrkitError(f"the stage {stage.name} cannot run: {type(error).__name__}: {error}") from error


def _responses(recogniser: "Recogniser") -> Iterator[tuple[Stage, Callable[[], list[Any]]]]:
    for frontend in filter(None, (recogniser.frontend, recogniser.test_frontend)):
        for stages in frontend.streams:
            for index, stage in enumerate(stages):
                if stage.probe:
                    yield stage, partial(Frontend(frontend.source, (stages[:index],)).response, copy.copy(stage))
    for other in (*recogniser.weights, *recogniser.adapt):
        yield other, partial(_respond, recogniser, copy.copy(other), None)


def _updated(frontend: Frontend) -> Frontend:
    """A model saved without probes gets true layouts, such as its frame rate, if its features stay as they are."""
    if all(stage.built_in() or stage.probe for stages in frontend.streams for stage in stages):
        return frontend

    def respond(which: Frontend) -> list[np.ndarray]:
        return [each.values for each in which.apply_speaker(probe_speaker(frontend.source.rate))]

    with suppress(Exception):
        if take_probe(partial(respond, frontend)).agrees(partial(respond, updated := frontend.probed())):
            return updated
    return frontend


def _weighs(recogniser: "Recogniser") -> bool:
    return len(recogniser.frontend.layouts) > 1


def _synthetic(recogniser: "Recogniser") -> list[Audio]:
    return probe_speaker(recogniser.frontend.source.rate)


def _probe(recogniser: "Recogniser", stage: Weighting | Adaptation, speaker: list[Audio]) -> Probe:
    stage = copy.copy(stage)
    probe = take_probe(partial(_respond, recogniser, stage, speaker))
    if isinstance(stage, Adaptation):
        return probe
    streams = list(_features(recogniser, speaker)[0].streams)
    return replace(probe, oracle=is_oracle(lambda batch: [stage.weigh(batch)], streams))


def _features(recogniser: "Recogniser", speaker: list[Audio]) -> list[Features]:
    """By the model's own front end, which stays when another test front end is given."""
    return recogniser.frontend.apply_speaker(copy.deepcopy(speaker))


def _respond(recogniser: "Recogniser", stage: Weighting | Adaptation, speaker: list[Audio] | None) -> list[Any]:
    speaker = speaker or _synthetic(recogniser)
    if isinstance(stage, Weighting):
        return [stage.weigh(each.streams) for each in _features(recogniser, speaker)]
    first = replace(getattr(recogniser, "bands", [recogniser])[0], weights=Chain(), test_frontend=None)
    states = first.acoustics.model.tying.states

    def first_pass(views: list[View]) -> list[np.ndarray]:
        return [np.arange(len(view.frames), dtype=np.int32) // 4 % states for view in views]

    views = list(map(first.listener.view, _features(first, speaker)))
    views = stage.adapt(views, first.acoustics, first.frontend.layout, first_pass)
    streams = views[0].model().streams
    return [
        *(view.frames for view in views),
        *(view.weights for view in views if view.weights is not None),
        *(array for stream in streams for array in (stream.means, np.log(stream.variances))),
    ]
