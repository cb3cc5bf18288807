"""Features and normalisers on AN4's audio, beside librosa and spafe."""

from functools import partial

import librosa
import numpy as np
from spafe.fbanks.bark_fbanks import bark_filter_banks
from spafe.fbanks.gammatone_fbanks import gammatone_filter_banks
from spafe.features.gfcc import gfcc
from spafe.features.pncc import pncc
from spafe.features.rplp import plp, rplp

from asrkit.corpus import Audio, Corpus
from asrkit.frontends import Frontend, fit_frontend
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
SPAFE = {
    "plp": (plp, bark_filter_banks),
    "plp(rasta=True)": (rplp, bark_filter_banks),
    "pncc": (pncc, gammatone_filter_banks),
    "gfcc": (gfcc, gammatone_filter_banks),
}


def run(bench: Bench) -> None:
    corpus = [each.load() for each in bench.lengthened(bench.corpus("an4/train"))]
    joined = Audio(np.concatenate([each.samples for each in corpus[:200]]), 16000)
    for size, audio in {"one file": corpus[:1], f"{len(corpus):,} files": corpus, "one long file": [joined]}.items():
        for chain, peer in PEERS.items():
            peers = {"librosa": on_each(peer, [each.samples for each in audio])} if peer else {}
            seconds = sum(each.seconds for each in audio)
            bench.time(f"{chain}, {size}", on_each(Frontend.plan(chain, 16000), audio), audio=seconds, **peers)
    known_features(bench, corpus[:40])
    normalisers(bench, bench.corpus("an4/train"))


def known_features(bench: Bench, audio: list[Audio]) -> None:
    """spafe is given the same number of filters and size of FFT, and its filter bank ready made."""
    for chain, (function, filter_bank) in SPAFE.items():
        frontend = Frontend.plan(chain, 16000)
        sizes = {"nfilts": frontend.layout.bank.filters, "nfft": 512, "fs": 16000}
        peer = on_each(partial(function, fbanks=filter_bank(**sizes)[0], **sizes), [each.samples for each in audio])
        seconds = sum(each.seconds for each in audio)
        bench.time(f"{chain}, {len(audio)} files", on_each(frontend, audio), audio=seconds, spafe=peer)


def normalisers(bench: Bench, corpus: Corpus) -> None:
    speakers = [[corpus[index].load() for index in indices] for indices in corpus.by_speaker()]
    for stage in "heq", "arma", "pca", "vtln":
        frontend = fit_frontend(Frontend.plan(f"mfcc | {stage}", 16000), corpus)
        work = on_each(frontend.apply_speaker, speakers)
        bench.time(f"mfcc | {stage}, by speaker", work, audio=corpus.durations().sum())
