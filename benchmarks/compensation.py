"""The noise and channel compensators, pitch and model-domain VTS, on AN4 in white noise at 10 dB."""

from functools import partial

import librosa
import numpy as np

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.frontends import Frontend, fit_frontend
from asrkit.runtime.cache import Cache
from benchmarks.harness import Bench, on_each

CHAINS = ["logmel | vts", "logmel | vpp", "wiener | logmel", "mfcc | rasta", "mfcc | sbr", "mfcc | pitch"]


def run(bench: Bench) -> None:
    train, test = bench.corpus("an4/train"), degrade(bench.corpus("an4/test"), "noise('white', snr=10)")
    test = Corpus(Utterance(each.id, each.load(), each.words, each.speaker) for each in test)
    speakers = [[test[index].load() for index in indices] for indices in test.by_speaker()]
    joined = np.concatenate([audio.samples for speaker in speakers for audio in speaker])
    long = Audio(np.resize(joined, round(15 * bench.minutes * 16000)), 16000)
    inputs = {f"{len(test)} utterances": speakers, f"one file of {long.seconds / 60:.0f} min": [[long]]}
    for chain in CHAINS:
        frontend = fit_frontend(Frontend.plan(chain, 16000), train)
        for name, groups in inputs.items():
            seconds = sum(audio.seconds for group in groups for audio in group)
            peers = {"librosa.yin": partial(_yin, groups)} if "pitch" in chain and groups is speakers else {}
            bench.time(f"{chain}, {name}", on_each(frontend.apply_speaker, groups), audio=seconds, **peers)

    files = {"lexicon": bench.data / "an4/lexicon.txt", "lm": bench.data / "an4/lm.arpa"}
    for adapt in "vts", "vts | fmllr":
        recogniser = asrkit.train(train, units="triphone", adapt=adapt, cache=Cache(None), **files)
        name = f'decoding {len(test)} utterances, triphones, adapt = "{adapt}"'
        bench.time(name, partial(recogniser.decode, test), audio=test.durations().sum())


def _yin(speakers: list[list[Audio]]) -> None:
    for utterances in speakers:
        for audio in utterances:
            librosa.yin(audio.samples, fmin=60, fmax=450, sr=audio.rate, frame_length=1024, hop_length=160)
