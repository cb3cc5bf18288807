"""From a training set to hybrid models: the Gaussians, their labels, and the network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from asrkit.chain import Chain, parse
from asrkit.corpus.features.source import stored_features
from asrkit.frontends import FeatureStage, Frontend, fit_frontend
from asrkit.frontends.analysis.mfcc import Logmel
from asrkit.neural.augmentation import Augmentation
from asrkit.neural.design import Design
from asrkit.neural.examples import Examples, Shard
from asrkit.neural.hybrid import HybridModel, Teacher
from asrkit.neural.inputs import Inputs, stride_for
from asrkit.runtime import parallel
from asrkit.training import TrainingSet
from asrkit.training.acoustic import DEFAULT_FRONTEND

_PRIOR_WEIGHT = 0.8  # k
_USUAL_LM_WEIGHT = 14.0
_HELD_OUT_EVERY = 30  # Utterances, unless a part is held out for tuning.


def hybrid_models(stage: Design, data: TrainingSet) -> list[HybridModel]:
    """The model of the first part; then, if there is a held-out part, that model refined on both."""
    trained = replace(stage, joint=0.0)  # Only decoding depends on it.
    key = trained, data.key(), data.originals, data.seed
    checkpoint = data.cache.path("checkpoint", key)
    models = data.cache.fetch("acoustics", key, partial(_train, trained, data, checkpoint))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return [replace(model, stage=replace(model.stage, joint=stage.joint)) for model in models]


def _train(stage: Design, data: TrainingSet, checkpoint: Path | None) -> list[HybridModel]:
    from asrkit.neural import epochs, running, trainer

    usual = _usual_frontend(data)
    clean = replace(
        data, parts=[[each] for each in data.originals], conditions=(Chain(),), frontend=usual or data.frontend
    )
    teachers = [Teacher(usual, gaussians) for gaussians in clean.gaussians()]
    layout, states = data.frontend.layout, teachers[-1].gaussians.hmm.states
    with data.store() as store, running.threads(parallel.jobs()):
        examples = Examples(data, clean, teachers[-1], store)
        labels = np.concatenate([each for part in examples.labels for speaker in part for each in speaker])
        hours, counts = len(labels) * layout.shift / 3600, np.bincount(labels[labels >= 0], minlength=states) + 5.0
        offsets = (_PRIOR_WEIGHT * np.log(counts / counts.sum())).astype(np.float32)
        inputs, left_out = _inputs(examples.shards, stride_for(layout.shift)), _unlabelled(examples.shards)
        stage = stage.sized_for(hours)
        runner = running.Runner(stage, inputs.width, states, None, data.seed)
        held = data.originals[1] if len(teachers) > 1 else data.originals[0][_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY]
        passes = epochs.Epochs(
            trainer.Trainer(runner, offsets),
            examples,
            inputs,
            Augmentation(layout, examples.shards[0].own, inputs, any(data.conditions)) if stage.augment else None,
            {utterance.id for utterance in held},
            stage.epochs_for(hours, len(data.conditions)),
            stage.sequence_for(hours),
            data.seed,
            checkpoint,
        )
        passes.run()
    models = []
    for teacher, weights in zip(teachers, [passes.unheard, runner.weights()][-len(teachers) :], strict=True):
        assert weights
        model = HybridModel(
            stage=stage,
            weights=weights,
            inputs=inputs,
            hmm=teacher.gaussians.hmm,
            offsets=offsets,
            scale=_USUAL_LM_WEIGHT * trainer.ACOUSTIC_SCALE,
            teacher=teacher if teacher.gaussians.speaker_adaptive else None,
            history=passes.history,
            left_out=left_out,
        )
        models.append(model if stage.built_in() else replace(model, probe=model.runner.probe()))
    return models


def _usual_frontend(data: TrainingSet) -> Frontend | None:
    """The Gaussians' default front end at the network's frame rate, or ``None`` if the corpus has no audio for it."""
    corpus, shift = data.originals[0], data.frontend.layout.shift
    if stored_features(corpus[0].load()) is not None:
        return None
    stages = tuple(
        replace(stage, shift=shift, length=max(stage.length, shift)) if isinstance(stage, Logmel) else stage
        for stage in parse(DEFAULT_FRONTEND, FeatureStage, built_in=True)
    )
    return fit_frontend(Frontend.declared(Chain(stages), data.frontend.source.rate), corpus, cache=data.cache)


def _inputs(shards: Sequence[Shard], stride: int) -> Inputs:
    """With the statistics of up to 100,000 frames or so, from all the shards."""
    every = 1 + sum(len(shard.labels) for shard in shards) // 100_000
    frames = np.concatenate([shard.frames(0, len(shard.labels))[::every].astype(float) for shard in shards])
    deviation = frames.std(axis=0).astype(np.float32)
    return Inputs(frames.mean(axis=0).astype(np.float32), np.where(deviation > 0, deviation, np.float32(1)), stride)


def _unlabelled(shards: Sequence[Shard]) -> list[str]:
    return [
        name
        for shard in shards
        for name, (start, stop) in zip(shard.ids, pairwise(shard.starts), strict=True)
        if shard.labels[start:stop].max(initial=-1) < 0
    ]
