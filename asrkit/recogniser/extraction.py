"""A corpus's features, for use outside asrkit."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from asrkit.adaptation.pipeline import speaker_batches
from asrkit.chain import ChainLike
from asrkit.corpus import Corpus, CorpusLike, load_corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend, fit_frontend
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.settings import Settings
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache

FrontendLike = ChainLike | Frontend | Recogniser | None


def extract_features(
    corpus: CorpusLike, frontend: FrontendLike = None, *, train: CorpusLike | None = None, jobs: int | None = None
) -> dict[str, np.ndarray]:
    """Each utterance's float32 (frames, columns) by id, from a chain or from the front end of a recogniser.

    A chain's stages that learn are fitted on ``train``, or else on ``corpus`` itself.
    """
    corpus = load_corpus(corpus)
    with parallel.using(jobs):
        found = dict(stream_features(corpus, ready_frontend(frontend, train, corpus)))
    return {utterance.id: found[utterance.id] for utterance in corpus}


def ready_frontend(frontend: FrontendLike, train: CorpusLike | None, default: Corpus) -> Frontend:
    """A chain fitted on ``train`` or else on ``default``, at the rate that training would choose."""
    if isinstance(frontend, Frontend | Recogniser):
        if train is not None:
            raise AsrkitError("a model's front end is fitted already. Leave out the training corpus, or give a chain")
        return frontend if isinstance(frontend, Frontend) else frontend.test_frontend or frontend.frontend
    settings = Settings.from_options({"frontend": frontend})
    corpus = default if train is None else load_corpus(train)
    plan = Frontend.plan(settings.chain, settings.model_rate(int(corpus.rates().min())))
    return fit_frontend(plan, corpus, cache=Cache())


def stream_features(corpus: Corpus, frontend: Frontend) -> Iterator[tuple[str, np.ndarray]]:
    """Each id and its features, a few speakers at a time, so that a corpus need not fit in memory."""
    for batch in parallel.each(partial(_features, frontend), speaker_batches(corpus), "features"):
        yield from batch


def _features(frontend: Frontend, speakers: list[Corpus]) -> list[tuple[str, np.ndarray]]:
    batches = (frontend.apply_speaker([utterance.load() for utterance in speaker]) for speaker in speakers)
    return [(features.audio.id, features.values) for batch in batches for features in batch]
