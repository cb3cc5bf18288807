"""Triphones with LDA+MLLT and fMLLR through the command line, on two threads, with nothing but the kernels cached."""

import os

import numpy as np
import soundfile

import asrkit
from asrkit.corpus import load_corpus
from benchmarks.harness import Bench

LADDER = "--units", "triphone", "--adapt", "fmllr"
QUICK = "--set", "mmi=0", "--set", "iterations=10"
READY = "import sys, asrkit; asrkit.load('model').with_language(lm=sys.argv[1]).network"


def run(bench: Bench) -> None:
    def command(name: str, *arguments: object, audio: float = 0) -> float:
        return bench.once(name, "-m", "asrkit", *arguments, "--jobs", 2, audio=audio)

    for name in "an4", "librispeech":
        data = bench.data / name
        train, test = (load_corpus(data / split) for split in ("train", "test"))
        hours, heard = train.durations().sum(), test.durations().sum()
        training = "train", data / "train", "model", *LADDER, "--lexicon", data / "lexicon.txt"
        if name == "librispeech":
            untuned = "--set", "lm_weight=14", "--set", "word_penalty=0"
            tuned = "--lm", data / "lm.arpa", "--dev", data / "dev"
            command(f"{name}: features and training, quick settings", *training, *QUICK, *untuned, audio=hours)
            bench.command(*training, *QUICK, *tuned)()
            errors = asrkit.score(test, asrkit.load(bench.scratch / "model").decode(test)).error_rate
            bench.note(f"{name}: WER, quick settings", f"{errors:.1%}")
            os.environ["ASRKIT_CACHE"] = str(bench.scratch / "empty cache")
            command(f"{name}: features and training", *training, *untuned, audio=hours)
            bench.once(f"{name}: ARPA text to ready to decode", "-c", READY, data / "lm.arpa")
            bench.once(f"{name}: the same, cached", "-c", READY, data / "lm.arpa")
            command(f"{name}: tuning on dev", *training, *tuned)
        else:
            command(f"{name}: features, training and tuning", *training, "--lm", data / "lm.arpa", audio=hours)
        command(f"{name}: decode test", "decode", "model", data / "test", "--out", "words", audio=heard)
        bench.note(f"{name}: WER", f"{asrkit.score(test, bench.scratch / 'words').error_rate:.1%}")
        command(f"{name}: align test", "align", "model", data / "test", audio=heard)
        command(f"{name}: adapt to test", "adapt", "model", data / "test", "adapted", audio=heard)
        soundfile.write(bench.scratch / "one.wav", test[0].load().samples, 16000)
        command(f"{name}: decode one file", "decode", "model", "one.wav")

    speech = np.concatenate([each.load().samples for each in test])
    for minutes in 6, 60:
        soundfile.write(bench.scratch / "long.wav", np.resize(speech, minutes * 60 * 16000), 16000)
        command(f"decode one {minutes}-minute recording", "decode", "model", "long.wav", audio=60 * minutes)
