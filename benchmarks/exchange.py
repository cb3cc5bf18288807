"""Feature files beside Kaldi's programs, if they are on the PATH, and word scores beside hmmlearn's.

copy-feats only streams the matrices through, while ``read_features`` also checks them and keeps them all.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

import asrkit
from asrkit.corpus import Corpus, load_corpus
from asrkit.recogniser import word_scores
from benchmarks.harness import Bench, Work, program


def anew(folder: Path, write: Callable[[Path], object]) -> Work:
    """Work that writes a new output in ``folder`` each time."""
    numbers = count()
    return lambda: write(folder / str(next(numbers)))


def files(bench: Bench, size: str, corpus: Corpus) -> None:
    features, audio = asrkit.extract_features(corpus, "mfcc | deltas"), corpus.durations().sum()
    time = partial(bench.time, audio=audio)
    for form in ("npy", "htk", "kaldi"):
        folder = bench.scratch / f"{size}-{form}"
        time(f"write_features, {form}, {size}", anew(folder, partial(asrkit.write_features, features, format=form)))
        index = folder / "0/feats.scp"
        peer = (
            program("copy-feats", f"--htk-in={form == 'htk'}", f"scp:{index}", "ark:/dev/null") if form != "npy" else {}
        )
        time(f"read_features, {form}, {size}", partial(asrkit.read_features, index), **peer)
    for compress in program("copy-feats", "--compress", f"scp:{index}", f"ark:{folder}/small.ark").values():
        compress()
        peer = program("copy-feats", f"ark:{folder}/small.ark", "ark:/dev/null")
        time(f"read_features, compressed kaldi, {size}", partial(asrkit.read_features, folder / "small.ark"), **peer)
    time(f"precomputed, {size}", partial(asrkit.extract_features, corpus, f"precomputed({str(index)!r})"))


def command(bench: Bench, name: str) -> None:
    folder = bench.data / name

    def write(out: Path) -> object:
        return bench.command("features", folder, out, "--frontend", "mfcc", "--format", "kaldi", "--jobs", 1)()

    peer = program("compute-mfcc-feats", "--dither=0", f"scp:{folder}/wav.scp", f"ark:{bench.scratch}/kaldi.ark")
    audio = load_corpus(folder).durations().sum()
    bench.time(f"asrkit features: {name}", anew(bench.scratch / name, write), audio=audio, **peer)


def hmmlearn_scores(models: dict[str, Any], frames: np.ndarray) -> list[float]:
    return [model.score(frames) for model in models.values()]


def words(bench: Bench) -> None:
    corpus = bench.corpus("fsdd/test")
    recogniser = asrkit.train(corpus, states=6, mixtures=2)
    models, features = asrkit.to_hmmlearn(recogniser), list(asrkit.extract_features(corpus, recogniser).values())
    bench.time("to_hmmlearn, 10 words", partial(asrkit.to_hmmlearn, recogniser))
    bench.time("from_hmmlearn, 10 words", partial(asrkit.from_hmmlearn, models, recogniser))
    for frames in features[0], np.concatenate(features)[:6000]:
        ours, theirs = partial(word_scores, recogniser, frames), partial(hmmlearn_scores, models, frames)
        bench.time(f"word_scores, {len(frames):,} frames", ours, audio=len(frames) / 100, hmmlearn=theirs)


def run(bench: Bench) -> None:
    corpus = bench.corpus("an4/test")
    files(bench, "short", corpus[:1])
    files(bench, "long", bench.lengthened(corpus))
    command(bench, "an4/test")
    command(bench, "librispeech/train")
    words(bench)
