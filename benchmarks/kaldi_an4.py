"""AN4 beside Kaldi: training, decoding in the same noisy audio, and alignment."""

import ctypes.util
from functools import partial

import numpy as np

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, load_corpus
from asrkit.scoring import pool
from benchmarks.alignment import synthetic, within
from benchmarks.harness import Bench
from benchmarks.kaldi import ABSENT, JOBS, Kaldi, installed
from benchmarks.kaldi_comparison import note_errors, train_and_decode

NOISES = {"white": "noise('white', snr=10)", "babble": "talker(count=6, snr=10)"}


def run(bench: Bench) -> None:
    if not installed():
        bench.note("skipped", ABSENT)
        return
    kaldi = train_and_decode(bench, "an4", "fit")
    recogniser, test = asrkit.load(bench.scratch / "model"), load_corpus(bench.data / "an4/test")
    pairs = []
    for name, condition in NOISES.items():
        heard = kaldi.write(name, degrade(test, condition))
        pairs.append([asrkit.score(heard, words) for words in (recogniser.decode(heard), kaldi.decode(name))])
        note_errors(bench, f"WER in {name} at 10 dB", *pairs[-1])
    note_errors(bench, "WER in both noises", *map(pool, zip(*pairs, strict=True)))

    kaldi.write("all", load_corpus(bench.data / "an4/all"))
    for name in "test", "all":
        ours = bench.command("align", "model", kaldi.folder / name, "--jobs", JOBS)
        seconds = load_corpus(kaldi.folder / name).durations().sum()
        bench.time(f"aligning {name}", ours, audio=seconds, Kaldi=partial(kaldi.align, name))
    boundaries(bench, recogniser, kaldi, test)


def boundaries(bench: Bench, recogniser: asrkit.Recogniser, kaldi: Kaldi, test: Corpus) -> None:
    """Real speech has no true times, so there the two aligners are compared with each other."""

    def word_times(name: str) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        timings = recogniser.align(kaldi.folder / name, min_fit=0)
        ours = {utterance: np.array([span[1:] for span in each.words]) for utterance, each in timings.items()}
        return ours, kaldi.word_times(name)

    ours, theirs = word_times("test")
    differences = [np.ravel(ours[name] - theirs[name]) for name in theirs]
    bench.note("real speech: word starts and ends against Kaldi's", within(np.concatenate(differences)))
    if ctypes.util.find_library("espeak-ng"):
        speech, starts = synthetic(test)
        kaldi.write("synthetic", speech)
        found = word_times("synthetic")
        for aligner, times in zip(("asrkit", "Kaldi"), found, strict=True):
            errors = [times[name][index, 0] - start for (name, index), start in starts.items() if name in found[1]]
            bench.note(f"synthetic speech: {aligner}'s word starts", within(np.array(errors)))
