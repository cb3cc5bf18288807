"""Training through ``asrkit.train`` on frames whose source is known, and reading the parameters that it finds.

An example is (transcript, frames), or (transcript, frames, speaker).
"""

import numpy as np

import asrkit
from asrkit.runtime.cache import Cache


def corpus_of(examples, prefix="u"):
    """Examples that name no speaker are shared among ten."""
    named = {f"{prefix}{index:04}": (*example, index // 2 % 10) for index, example in enumerate(examples)}
    return asrkit.feature_corpus(
        {name: example[1] for name, example in named.items()},
        {name: example[0] for name, example in named.items()},
        {name: f"{prefix}{example[2]}" for name, example in named.items()},
    )


def fit(examples, **options):
    """One Gaussian for each word or phone, with no silence, LDA, MMI or tuning, unless ``options`` ask for more."""
    plain = {"frontend": "precomputed", "states": 1, "mixtures": 1, "silence": False, "lda": False, "mmi": 0}
    plain |= {"lm_weight": 1, "word_penalty": 0, "cache": Cache(None), "jobs": 1}
    return asrkit.train(corpus_of(examples), **plain | options)


def errors(recogniser, examples):
    corpus = corpus_of(examples, "test")
    return asrkit.score(corpus, recogniser.decode(corpus, jobs=1)).errors


def states_of(recogniser, phone, left=None, right=None):
    """The states of a whole word, or of a phone inside a word. ``None`` is silence."""
    tying, phones = recogniser.model.gmm.tying, [None, *recogniser.lexicon.phones]
    neighbours = tying.classes[[phones.index(left), phones.index(right)]]
    [states] = tying.lookup(np.array([[phones.index(phone), 0, *neighbours]]))
    return states[states >= 0]


def gaussians(recogniser, adaptive=False):
    return (recogniser.model.speaker_adaptive if adaptive else recogniser.model.gmm).streams[0]


def self_loops(recogniser):
    return recogniser.hmm.self_loops


def projected(recogniser, frames):
    """One utterance after LDA+MLLT."""
    return recogniser.model.projection.apply(frames.astype(np.float32), np.array([0, len(frames)]))
