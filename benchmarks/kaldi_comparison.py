"""Both toolkits from the same WAV files, on two cores: triphones with LDA+MLLT and fMLLR, tuned on the same dev set."""

import time
from collections.abc import Callable
from functools import partial

import asrkit
from asrkit.corpus import load_corpus
from asrkit.scoring import Score, compare
from benchmarks.harness import Bench
from benchmarks.kaldi import JOBS, Kaldi

_READY = "import sys, asrkit; asrkit.load('untuned').with_language(lm=sys.argv[1]).network"


def train_and_decode(bench: Bench, name: str, part: str) -> Kaldi:
    """Train on a ``part`` of a corpus and decode its test set. Our model is left in the scratch folder as "model"."""
    data, kaldi = bench.data / name, Kaldi(bench.scratch / "kaldi", bench.data / name)
    train, dev, test = (kaldi.write(each, load_corpus(data / each)) for each in (part, "dev", "test"))
    ladder = "--units", "triphone", "--adapt", "fmllr", "--lexicon", data / "lexicon.txt", "--jobs", JOBS
    untuned = "--set", "lm_weight=14", "--set", "word_penalty=0"
    words: dict[str, str] = {}

    def beside(work: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
        """One run each, as a second would find the first's results."""
        bench.beside(work, _seconds(ours), Kaldi=_seconds(theirs))

    training = bench.command("train", train, "untuned", *ladder, *untuned)
    beside("features and training", training, partial(kaldi.train, part))
    beside("ARPA text to ready to decode", bench.python("-c", _READY, data / "lm.arpa"), kaldi.compile)
    bench.command("train", train, "model", *ladder, "--lm", data / "lm.arpa", "--dev", dev)()
    kaldi.tune("dev")
    decoding = bench.command("decode", "model", test, "--out", "words", "--jobs", JOBS)
    beside("decoding the test set", decoding, lambda: words.update(kaldi.decode("test")))
    note_errors(bench, "WER", asrkit.score(test, bench.scratch / "words"), asrkit.score(test, words))
    return kaldi


def note_errors(bench: Bench, name: str, ours: Score, theirs: Score) -> None:
    bench.note(name, f"{ours.error_rate:.1%}", peers=f"Kaldi {theirs.error_rate:.1%}; {compare(theirs, ours)}")


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
