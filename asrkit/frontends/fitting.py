"""Fitting a front end's stages, each on the output of those before it."""

import copy
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from asrkit.chain.plugins import blamed
from asrkit.chain.probe import take_probe
from asrkit.corpus import Audio, Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends.data import TrainingData, evenly
from asrkit.frontends.frontend import Frontend, Stages
from asrkit.frontends.probing import quietly
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import archive
from asrkit.runtime.cache import Cache

_log = logging.getLogger(__name__)

_PROBE_UTTERANCES = 8


def fit_frontend(
    plan: Frontend,
    corpus: Corpus | None,
    copies: Sequence[Corpus] = (),
    cache: Cache | None = None,
    model: Frontend | None = None,
) -> Frontend:
    """Fit each stage that learns. A test front end's stage that is also in the ``model``'s is taken from there."""
    if model and (lacking := [name for name in model.layout.altered_by if name not in plan.layout.altered_by]):
        _log.warning(
            f"the model's front end has {listing(lacking)} and the test front end does not, so expect errors. "
            "End the test front end as the model's ends"
        )
    streams = []
    for index, stages in enumerate(plan.streams):
        known = model.streams[index] if model and index < len(model.streams) else ()
        fitted: Stages = ()
        for stage in stages:
            if stage in known:
                stage = known[known.index(stage)]
            elif stage.learns():
                if corpus is None:
                    raise AsrkitError(f"{stage.name} must learn from audio like the model's. Give some with --fit-on")
                earlier = Frontend(plan.source, (fitted,))
                data = TrainingData(corpus, copies or [corpus], earlier.for_training(), earlier)
                stage = replace(stage, learned=_learned(stage, data, cache or Cache(None)))
            if not stage.built_in():
                real = partial(real_speaker, copies[0] if copies else corpus)
                stage = Frontend(plan.source, (fitted,)).followed_by(stage, real)
            fitted += (stage,)
        streams.append(fitted)
    return Frontend(plan.source, tuple(streams))


def real_speaker(corpus: Corpus | None) -> list[Audio]:
    """A probe for stages that cannot take synthetic audio: the shortest, middle and longest utterance."""
    if corpus is None:
        raise AsrkitError("there is no audio to probe a stage with")
    order = np.argsort(corpus.durations(), kind="stable")
    return [corpus[int(index)].load() for index in order[[0, len(order) // 2, -1]]]


def _learned(stage: FeatureStage, data: TrainingData, cache: Cache) -> Any:
    """What a user's stage learns is also keyed by what it learns from a few utterances, unless that is random."""
    trial = None
    if cache.folder and not stage.built_in():
        few = evenly(list(range(len(data.corpus))), _PROBE_UTTERANCES)
        sample = replace(data, corpus=data.corpus.subset(few), copies=[each.subset(few) for each in data.copies])
        with suppress(Exception), quietly():
            trial = take_probe(lambda: _numbers(copy.copy(stage).fit(sample)), repeats=0).digest
    with blamed(stage, "the training data"):
        return cache.fetch("fit", (stage, data, trial), partial(stage.fit, data))


def _numbers(learned: Any) -> list[np.ndarray]:
    arrays: list[np.ndarray] = []
    tree = repr(archive.encode(learned, arrays)).encode()
    return [np.frombuffer(each, np.uint8) for each in (tree, *(array.tobytes() for array in arrays))]
