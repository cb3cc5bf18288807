"""The basic front-end stages on AN4's audio, beside librosa."""

import librosa
import numpy as np

from asrkit.corpus import Audio
from asrkit.frontends import Frontend
from benchmarks.harness import Bench, on_each

SPECTRUM = {"sr": 16000, "n_mels": 23, "n_fft": 512, "win_length": 400, "hop_length": 160}


def _with_deltas(samples: np.ndarray) -> np.ndarray:
    cepstra = librosa.feature.mfcc(y=samples, n_mfcc=13, **SPECTRUM)
    return np.vstack([cepstra, *(librosa.feature.delta(cepstra, width=5, order=order) for order in (1, 2))])


PEERS = {
    "logmel": lambda samples: librosa.power_to_db(librosa.feature.melspectrogram(y=samples, **SPECTRUM)),
    "mfcc": lambda samples: librosa.feature.mfcc(y=samples, n_mfcc=13, **SPECTRUM),
    "mfcc | deltas": _with_deltas,
    "mfcc | energy | cmvn(scope='utterance')": None,
}


def run(bench: Bench) -> None:
    corpus = [each.load() for each in bench.lengthened(bench.corpus("an4/train"))]
    joined = Audio(np.concatenate([each.samples for each in corpus[:200]]), 16000)
    for size, audio in {"one file": corpus[:1], f"{len(corpus):,} files": corpus, "one long file": [joined]}.items():
        for chain, peer in PEERS.items():
            peers = {"librosa": on_each(peer, [each.samples for each in audio])} if peer else {}
            seconds = sum(each.seconds for each in audio)
            bench.time(f"{chain}, {size}", on_each(Frontend.plan(chain, 16000), audio), audio=seconds, **peers)
