"""A stage learns from what it will be given when the acoustic model is trained."""

import numpy as np

from asrkit.conditions import degrade, prepare
from asrkit.frontends import Frontend, fit_frontend
from asrkit.runtime.cache import Cache


def learned_mean(chain, corpus, copies, cache=None):
    return fit_frontend(Frontend.plan(f"{chain} | cms", 16000), corpus, copies, cache).streams[0][-1].learned["mean"]


def mean(chain, corpus):
    frontend = Frontend.plan(chain, 16000)
    return np.concatenate([frontend(each.load()).values for each in corpus]).mean(axis=0)


def test_a_test_only_stage_runs_on_the_degraded_copies_alone(digits, tmp_path):
    corpus, cache = prepare(digits.train.subset(digits.train.by_speaker()[0]), "pad(0.1)"), Cache(tmp_path)
    noisy = degrade(corpus, "noise(snr=0)", role="train")
    for chain in "mfcc", "logmmse | mfcc":
        expected = (mean("mfcc", corpus) + mean(chain, noisy)) / 2
        np.testing.assert_allclose(learned_mean(chain, corpus, [corpus, noisy], cache), expected, atol=0.01)
    np.testing.assert_array_equal(learned_mean("logmmse | mfcc", corpus, []), learned_mean("mfcc", corpus, []))
