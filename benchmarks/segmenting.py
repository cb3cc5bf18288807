"""Segmenting LibriSpeech's chapters under spoilt transcripts, training from them, and a recording of ten hours."""

from collections import defaultdict
from itertools import cycle, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import asrkit
from asrkit.alignment import Timing
from asrkit.alignment.cutting import cut_long
from asrkit.corpus import Corpus, Utterance, load_corpus
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.vocabulary import training_text
from asrkit.runtime.cache import Cache
from benchmarks.harness import Bench

WRONG_WORDS, MISSING_SENTENCES = 0.05, 0.1
LADDER = {"units": "triphone", "lm_weight": 14, "word_penalty": 0}


def run(bench: Bench) -> None:
    data = bench.data / "librispeech"
    train, test = (load_corpus(data / split) for split in ("train", "test"))
    spoilt = chapters(train, bench.scratch)
    options = {"lexicon": data / "lexicon.txt", "lm": data / "lm.arpa", **LADDER}
    usual, cut = (asrkit.train(corpus, **options) for corpus in (train, [each.utterance for each in spoilt]))
    for name, model in ("utterances", usual), ("chapters", cut):
        bench.note(f"WER when trained from {name}", f"{asrkit.score(test, model.decode(test)).error_rate:.1%}")
    unseen = chapters(test, bench.scratch)
    rows = (
        ("training chapters, as training cuts them", as_cut(spoilt, Settings.from_options(options)), spoilt, train),
        ("test chapters", cut.segment([each.utterance for each in unseen]).corpus, unseen, test),
    )
    for name, kept, own, corpus in rows:
        shares = judged(kept, own, usual.align(corpus, min_fit=0))
        bench.note(name, "{:.1%} of the transcribed speech kept, {:.2%} of it wrong".format(*shares))

    usual.save(bench.scratch / "model")
    seconds = end_to_end([each.utterance for each in spoilt], bench.scratch / "long.wav", 10 * 3600)
    bench.once("segment 10 hours", "-m", "asrkit", "segment", "model", "long.wav", "segments", audio=seconds)


def end_to_end(utterances: list[Utterance], path: Path, seconds: float) -> float:
    """Write the utterances again and again as one recording of at least ``seconds``, with its text beside it."""
    words: list[str] = []
    with soundfile.SoundFile(path, "w", 16000, 1) as file:
        for each in takewhile(lambda _: file.tell() < 16000 * seconds, cycle(utterances)):
            file.write(each.load().samples)
            words += each.words or ()
        path.with_suffix(".txt").write_text(" ".join(words), "utf-8")
        return file.tell() / 16000


class Chapter(NamedTuple):
    """A recording with a spoilt transcript; its true utterances, their starts, and whether the text has each."""

    utterance: Utterance
    parts: list[Utterance]
    starts: np.ndarray
    transcribed: np.ndarray


def chapters(corpus: Corpus, folder: Path, seed: int = 0) -> list[Chapter]:
    """A wrong word is one drawn from the running text, so most are short and common."""
    rng, groups = np.random.default_rng(seed), defaultdict(list)
    running = [word for words in corpus.transcripts().values() for word in words]
    for each in sorted(corpus, key=lambda each: each.id):
        groups[each.id.rpartition("-")[0]].append(each)
    found = []
    for name, parts in groups.items():
        if not (path := folder / f"{name}.wav").exists():
            soundfile.write(path, np.concatenate([each.load().samples for each in parts]), 16000)
        transcribed = rng.permutation(len(parts)) >= round(MISSING_SENTENCES * len(parts))
        words = [word for index in np.flatnonzero(transcribed) for word in parts[index].words or ()]
        for place in rng.choice(len(words), round(WRONG_WORDS * len(words)), replace=False):
            right = words[place]
            while words[place] == right:
                words[place] = running[rng.integers(len(running))]
        starts = np.cumsum([0, *Corpus(parts).durations()[:-1]])
        found.append(Chapter(Utterance.from_file(name, path, words, parts[0].speaker), parts, starts, transcribed))
    return found


def as_cut(chapters: list[Chapter], settings: Settings) -> Corpus:
    """The utterances that training made of the chapters, which it has cached."""
    text = training_text(settings, Corpus(each.utterance for each in chapters), Cache())
    return cut_long(text.corpus, text.lexicon, settings.training, settings.chain, Cache())


def judged(kept: Corpus, chapters: list[Chapter], truth: dict[str, Timing]) -> tuple[float, float]:
    """The share of the transcribed words' time that is ``kept``, and the word error rate of what is kept.

    A kept utterance's reference is the words whose middles it holds, when the true transcripts are aligned.
    """
    references, held, total = {}, 0.0, 0.0
    for chapter in chapters:
        spans = [
            (word, offset + start, offset + end, transcribed)
            for part, offset, transcribed in zip(*chapter[1:], strict=True)
            for word, start, end in truth[part.id].words
        ]
        words, starts, ends, transcribed = map(np.array, zip(*spans, strict=True))
        total += (ends - starts) @ transcribed
        for each in kept:
            if each.id.rpartition("-")[0] == chapter.utterance.id:
                inside = slice(*np.searchsorted((starts + ends) / 2, [each.source.start, each.source.end]))
                references[each.id] = " ".join(words[inside])
                held += (ends - starts)[inside] @ transcribed[inside]
    return held / total, asrkit.score(references, {each.id: " ".join(each.words) for each in kept}).error_rate
