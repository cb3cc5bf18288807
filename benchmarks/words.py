"""Whole-word models on FSDD beside hmmlearn: the same 39 features, 6 states of 2 Gaussians, and 20 iterations."""

import logging
from functools import partial

import numpy as np
from hmmlearn.hmm import GMMHMM

import asrkit
from asrkit.corpus import Corpus
from asrkit.runtime.cache import Cache
from benchmarks.harness import Bench

STATES, MIXTURES, ITERATIONS = 6, 2, 20


def train_hmmlearn(examples: list[np.ndarray]) -> GMMHMM:
    """A left-to-right model, started from equal parts of each example. Priors keep its variances from collapsing."""
    options = {"n_iter": ITERATIONS, "tol": -np.inf, "covars_prior": -1.0, "covars_weight": 0.01, "random_state": 0}
    model = GMMHMM(STATES, MIXTURES, covariance_type="diag", init_params="", params="tmcw", **options)
    parts = [np.concatenate(part) for part in zip(*(np.array_split(each, STATES) for each in examples), strict=True)]
    model.startprob_, model.weights_ = np.eye(STATES)[0], np.full((STATES, MIXTURES), 1 / MIXTURES)
    moves = np.eye(STATES) + np.eye(STATES, k=1)
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.means_ = np.array([part.mean(0) + np.outer(np.linspace(-0.2, 0.2, MIXTURES), part.std(0)) for part in parts])
    model.covars_ = np.array([[part.var(axis=0)] * MIXTURES for part in parts], float)
    return model.fit(np.concatenate(examples), list(map(len, examples)))


def with_features(corpus: Corpus) -> tuple[Corpus, dict[str, np.ndarray]]:
    features = asrkit.extract_features(corpus, "mfcc | deltas")
    return asrkit.feature_corpus(features, corpus.transcripts(), {each.id: each.speaker for each in corpus}), features


def run(bench: Bench) -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    audio, heard = bench.corpus("fsdd/train"), bench.corpus("fsdd/test")
    (train, features), (test, tested) = with_features(audio), with_features(heard)
    words = sorted({each.words[0] for each in train})
    models: dict[str, GMMHMM] = {}

    def their_training() -> None:
        for word in words:
            models[word] = train_hmmlearn([features[each.id] for each in train if each.words == (word,)])

    def their_words() -> dict[str, str]:
        return {name: max(words, key=lambda word: models[word].score(frames)) for name, frames in tested.items()}

    sizes = {"states": STATES, "mixtures": MIXTURES, "iterations": ITERATIONS, "silence": False}
    training = partial(asrkit.train, train, "precomputed", cache=Cache(None), **sizes)
    bench.time("train from features", training, audio=audio.durations().sum(), hmmlearn=their_training)
    recogniser = training()
    bench.time("decode features", partial(recogniser.decode, test), audio=heard.durations().sum(), hmmlearn=their_words)
    ours, theirs = (1 - asrkit.score(test, found).error_rate for found in (recogniser.decode(test), their_words()))
    bench.note("correct", f"{ours:.1%}", peers=f"hmmlearn {theirs:.1%}")

    training = partial(asrkit.train, audio, cache=Cache(None))
    one = bench.time("train from audio, default sizes", training, audio=audio.durations().sum())
    two = bench.time("the same on two threads", training, audio=audio.durations().sum(), jobs=2)
    bench.note("two threads over one", f"{one / two:.2f}")
    recogniser = training()
    bench.time("decode one word of audio", partial(recogniser.decode, heard[:1]), audio=heard.durations()[0])
    long = bench.lengthened(heard)
    bench.time(f"decode {len(long):,} words of audio", partial(recogniser.decode, long), audio=long.durations().sum())

    an4 = partial(asrkit.train, bench.corpus("an4/train"), cache=Cache(None), lm_weight=14, word_penalty=0)
    one, two = (bench.time(f"train AN4's connected words, {jobs} threads", an4, jobs=jobs) for jobs in (1, 2))
    bench.note("two threads over one", f"{one / two:.2f}")
