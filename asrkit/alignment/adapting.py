"""Supervised adaptation: a Gaussian model's statistics on transcribed speech, and the updates that they give."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from asrkit.adaptation.pipeline import speaker_batches
from asrkit.adaptation.supervised import UPDATES
from asrkit.alignment.forced import Aligner
from asrkit.alignment.timing import fitting
from asrkit.chain import Chain
from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, unknown
from asrkit.gmm import Occupancy
from asrkit.hmm import GmmHmm
from asrkit.runtime import parallel
from asrkit.training import AcousticModel, GaussianModel
from asrkit.training.reestimation import Totals, statistics


def adapt_model(aligner: Aligner, corpus: Corpus, method: str) -> AcousticModel:
    """The aligner's model after each update of ``method``, such as "mllr | map".

    Transcripts are judged after a first MLLR, as a right one may fit badly before it.
    """
    names = [name.strip().lower() for name in method.split("|")]
    if wrong := [name for name in names if name not in UPDATES]:
        raise unknown("adaptation method", wrong[0], UPDATES)
    aligner, corpus = aligner.reading(corpus)
    trusting = replace(aligner, min_fit=0)
    first = _updated(trusting, corpus, "mllr", exact=True)
    kept = fitting(first.each(corpus, first.timing), aligner.min_fit)
    exact = not any(timing.untranscribed for timing in kept.values())
    if exact and len(kept) == len(corpus) and names[0] == "mllr":
        trusting, names = first, names[1:]
    for name in names:
        trusting = _updated(trusting, corpus.with_utterances(each for each in corpus if each.id in kept), name, exact)
    return trusting.pipeline.model


def _updated(aligner: Aligner, corpus: Corpus, name: str, exact: bool) -> Aligner:
    pipeline, model = aligner.pipeline, aligner.pipeline.model
    if not isinstance(model, GaussianModel):
        raise AsrkitError(f"{name} moves Gaussians, and this model is of another kind. Train it again with that speech")
    changes: dict[str, Any] = {}
    for which, gmm in model.gmms().items():
        own = replace(aligner, pipeline=replace(pipeline, adapt=Chain())) if which == "gmm" else aligner
        totals = parallel.total(partial(_statistics, own, gmm, exact), speaker_batches(corpus), f"adapting: {name}")
        pairs = zip(gmm.streams, totals.streams, strict=True)
        changes[which] = gmm.with_streams(UPDATES[name](*pair, gmm.tying.silent) for pair in pairs)
    return replace(aligner, pipeline=replace(pipeline, model=replace(model, **changes)))


def _statistics(aligner: Aligner, gmm: GmmHmm, exact: bool, speakers: list[Corpus]) -> Totals:
    frames, states = [], []
    for speaker in speakers:
        first_pass = partial(aligner.states, aligner.transcripts(speaker), exact=exact)
        emissions: Any = aligner.pipeline.emissions([each.load() for each in speaker], first_pass)
        frames += [each.frames for each in emissions]
        states += first_pass(emissions)
    return Totals(statistics(gmm, np.concatenate(frames), Occupancy.of(np.concatenate(states))))
