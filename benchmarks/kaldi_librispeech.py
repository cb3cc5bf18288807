"""LibriSpeech beside Kaldi: the times of training and decoding, and the errors. Kaldi's graph needs 6 GB."""

from benchmarks import kaldi
from benchmarks.harness import Bench
from benchmarks.kaldi_comparison import train_and_decode


def run(bench: Bench) -> None:
    if kaldi.installed():
        train_and_decode(bench, "librispeech", "train")
    else:
        bench.note("skipped", kaldi.ABSENT)
