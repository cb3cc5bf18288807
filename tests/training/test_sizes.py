import numpy as np

import asrkit
from asrkit.corpus import load_corpus
from asrkit.runtime.cache import Cache
from asrkit.study.demo import DEMO_STUDY


def test_no_front_end_or_training_condition_changes_the_sizes(tmp_path):
    corpus, cache = load_corpus(DEMO_STUDY.parent / "train")[:60], Cache(tmp_path)
    systems = [
        {"frontend": "mfcc | cms | deltas"},
        {"frontend": "logmel | floor(depth=12) | dct | cmvn | deltas"},
        {"frontend": "mfcc | rasta", "train_on": ["", "noise(snr=5)"]},
    ]
    models = [asrkit.train(corpus, iterations=4, cache=cache, **each) for each in systems]
    states, gaussians = np.transpose([[each.summary()[size] for size in ("states", "gaussians")] for each in models])
    assert len(set(states)) == 1 and gaussians.max() <= 1.02 * gaussians.min()
