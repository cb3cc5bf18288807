"""Frames-by-states matrices, out of a recogniser and into it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from asrkit.adaptation.pipeline import speaker_batches
from asrkit.alignment import Aligner, Timing
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError, listing
from asrkit.hmm import Hmm
from asrkit.hmm.emissions import as_emissions
from asrkit.hmm.fillers import force
from asrkit.language import read_aloud
from asrkit.lattice import Hypotheses, Search
from asrkit.recogniser.decoding import Decoding, report_failures
from asrkit.runtime import parallel


def state_scores(decoding: Decoding, corpus: Corpus) -> dict[str, np.ndarray]:
    """Each utterance's matrix."""
    found = dict(parallel.total(partial(_matrices, decoding), speaker_batches(corpus), "scoring"))
    return {utterance.id: found[utterance.id] for utterance in corpus}


def decode(search: Search, hmm: Hmm, matrices: Mapping[str, Any]) -> dict[str, Hypotheses | None]:
    """Each matrix's hypotheses."""
    found = dict(zip(matrices, search([as_emissions(each, hmm, name) for name, each in matrices.items()]), strict=True))
    report_failures([name for name, each in found.items() if each is None], len(found))
    return found


def align(
    aligner: Aligner, matrices: Mapping[str, Any], transcripts: Mapping[str, str | Sequence[str]]
) -> dict[str, Timing | None]:
    """Each matrix's times, or ``None`` if it is too short for its transcript."""
    if missing := [name for name in matrices if name not in transcripts]:
        raise AsrkitError(f"{len(missing)} of {len(matrices)} matrices have no transcript: {listing(missing)}")
    texts = {name: transcripts[name] for name in matrices}
    spoken = {name: tuple(text.split() if isinstance(text, str) else text) for name, text in texts.items()}
    reading = read_aloud(aligner.lexicon, (word for words in spoken.values() for word in words))
    reading.report("the transcripts")
    aligner = replace(aligner, lexicon=reading.lexicon())
    spoken = {name: tuple(filter(reading.spoken, words)) for name, words in spoken.items()}
    aligner.report_unknown({word for words in spoken.values() for word in words})
    timings = {}
    for name, words in spoken.items():
        emissions = as_emissions(matrices[name], aligner.pipeline.model.hmm, name)
        path, utterance = (
            force(emissions, words, aligner.lexicon),
            Utterance(name, FeatureSource(emissions.scores), words),
        )
        timings[name] = aligner.timing(utterance, emissions, path) if path else None
    return timings


def _matrices(decoding: Decoding, speakers: list[Corpus]) -> list[tuple[str, np.ndarray]]:
    pairs = (zip(speaker, decoding.emissions(decoding.audio(speaker)[0]), strict=True) for speaker in speakers)
    return [(utterance.id, each.loaded().block(0, len(each))) for own in pairs for utterance, each in own]
