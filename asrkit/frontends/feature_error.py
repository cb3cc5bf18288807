"""Normalised mean-square error by coefficient: Σ (c - r)² / Σ r² over all frames, for features c and reference r."""

from dataclasses import replace
from functools import partial

import numpy as np

from asrkit.chain import ChainLike
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, CorpusLike, Utterance
from asrkit.corpus.audio.recording import Segment
from asrkit.errors import AsrkitError
from asrkit.frontends.analysis.gsm_cepstra import GsmLogmel
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.fitting import fit_frontend
from asrkit.frontends.frontend import Frontend
from asrkit.runtime import parallel


def nmse(
    corpus: CorpusLike,
    frontend: ChainLike | Frontend,
    reference: ChainLike | Frontend | None = None,
    *,
    condition: ChainLike | None = None,
    jobs: int | None = None,
) -> np.ndarray:
    """For each column, the error of ``frontend`` under ``condition`` against ``reference`` on the clean audio.

    The default reference is ``frontend`` without its test-only stages and, unless the audio is from GSM files, with
    its GSM parameters unquantised. Chains are fitted on ``corpus``. A column that is 0 in both has no error.
    """
    degraded = degrade(corpus, condition)
    with parallel.using(jobs):
        tested = _fitted(frontend, degraded, corpus)
        ideal = ideal_frontend(tested, degraded) if reference is None else _fitted(reference, degraded, corpus)
        if ideal.layout.shift != tested.layout.shift:
            raise AsrkitError("nmse: the two front ends have different frame shifts. Give them the same")
        speakers = [degraded.subset(group) for group in speaker_groups(degraded)]
        error, power = parallel.total(partial(_sums, tested, ideal), speakers, "comparing features")
    with np.errstate(divide="ignore"):
        return np.divide(error, power, out=np.zeros_like(error), where=error > 0)


def ideal_frontend(frontend: Frontend, corpus: Corpus) -> Frontend:
    """``frontend`` without test-only stages, and with nothing quantised unless ``corpus`` comes in GSM frames."""
    frontend = frontend.for_training()
    if any(map(_is_gsm, corpus)):
        return frontend
    streams = tuple(
        tuple(replace(stage, quantised=False) if isinstance(stage, GsmLogmel) else stage for stage in stages)
        for stages in frontend.streams
    )
    return Frontend(frontend.source, streams)


def _is_gsm(utterance: Utterance) -> bool:
    source = utterance.source
    if isinstance(source, Audio):
        return source.gsm is not None and source.uncoded is None
    return isinstance(source, Segment) and source.recording.header.coding in ("gsm", "wav49")


def _fitted(frontend: ChainLike | Frontend, degraded: Corpus, clean: CorpusLike) -> Frontend:
    if isinstance(frontend, Frontend):
        return frontend
    return fit_frontend(Frontend.plan(frontend, int(degraded.rates().min())), degrade(clean, None))


def _sums(tested: Frontend, ideal: Frontend, speaker: Corpus) -> np.ndarray:
    """The squared error and the squared reference, as (2, columns)."""
    degraded = [utterance.load() for utterance in speaker]
    clean = [audio.clean or audio for audio in degraded]
    sums = []
    for ours, theirs in zip(tested.apply_speaker(degraded), ideal.apply_speaker(clean), strict=True):
        if ours.values.shape[1] != theirs.values.shape[1]:
            raise AsrkitError(
                f"nmse: the front end gives {ours.values.shape[1]} columns and the reference "
                f"{theirs.values.shape[1]}. Give them the same number of cepstra and deltas"
            )
        count = min(len(ours.values), len(theirs.values))  # Rounding can differ between sample rates.
        wanted = theirs.values[:count].astype(float)
        sums.append([np.square(ours.values[:count] - wanted).sum(axis=0), np.square(wanted).sum(axis=0)])
    return np.sum(sums, axis=0)
