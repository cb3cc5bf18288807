"""Probing users' front-end stages on stored inputs, so that a finished study need not build its recognisers again."""

import copy
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from asrkit.chain.probe import take_probe
from asrkit.frontends import Features, FeatureStage, Frontend, Layout
from asrkit.frontends.probing import probe_speaker, quietly

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser

Trial = tuple[FeatureStage, Layout, list[np.ndarray], int]
"""A stage, the layout and values that the probe gives it, and the probe's sample rate."""


def record_trials(recogniser: Recogniser) -> list[Trial] | None:
    """One for each user's stage, or ``None`` unless replaying them tells all that probing the recogniser would."""
    if not all(stage.built_in() for stage in (*recogniser.weights, *recogniser.adapt)):
        return None
    trials = []
    for frontend in filter(None, (recogniser.frontend, recogniser.test_frontend)):
        for stages in frontend.streams:
            for index, stage in enumerate(stages):
                if stage.built_in():
                    continue
                if stage.learns() or not stage.probe or stage.probe.response is None:
                    return None
                earlier = Frontend(frontend.source, (stages[:index],)).trial(stage)[1]
                with quietly():
                    given = earlier(probe_speaker(frontend.source.rate))
                trials.append((stage, given[0].layout, [each.values for each in given], frontend.source.rate))
    return trials if replayed(trials) == [stage.probe and stage.probe.digest for stage, *_ in trials] else None


def replayed(trials: list[Trial] | None) -> list[str | None] | None:
    """The digest of each stage's response as it is today, if every one has a digest."""
    with suppress(Exception), quietly():
        digests = [take_probe(partial(_respond, copy.copy(each[0]), *each[1:])).digest for each in trials or ()]
        if digests and all(digests):
            return digests
    return None


def _respond(stage: FeatureStage, layout: Layout, inputs: list[np.ndarray], rate: int) -> list[np.ndarray]:
    pairs = zip(inputs, probe_speaker(rate), strict=True)
    results = stage.apply_speaker([Features(values.copy(), layout, audio) for values, audio in pairs])
    return [np.asarray(each.values if isinstance(each, Features) else each, np.float32) for each in results]
