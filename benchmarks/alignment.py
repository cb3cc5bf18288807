"""Forced alignment: its speed, transcripts that are swapped or lack some speech, and word times against known ones."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, cycle
from typing import Any

import numpy as np

import asrkit
from asrkit.corpus import Corpus, Utterance, load_corpus
from asrkit.hmm.fillers import MIN_FIT
from benchmarks.harness import Bench

LADDER = {"units": "triphone", "adapt": "fmllr", "lm_weight": 14, "word_penalty": 0}
VOICES = b"en-us", b"en-us+f3", b"en-us+m3", b"en-us+f4"

Rows = Iterator[tuple[str, str]]


def run(bench: Bench) -> None:
    for name in "an4", "librispeech":
        data, test = bench.data / name, bench.corpus(f"{name}/test")
        recogniser = asrkit.train(load_corpus(data / "train"), lexicon=data / "lexicon.txt", **LADDER)
        bench.time(f"{name}: align test", partial(recogniser.align, test), audio=test.durations().sum())
        for what, value in (*misfits(recogniser, test), *gaps(recogniser, test)):
            bench.note(f"{name}: {what}", value)
    if ctypes.util.find_library("espeak-ng"):
        speech, starts = synthetic(test)
        timings = recogniser.align(speech, min_fit=0)
        errors = [timings[name].words[index].start - start for (name, index), start in starts.items()]
        bench.note("synthetic speech: word starts", within(np.array(errors)))


def within(errors: np.ndarray) -> str:
    shares = (np.mean(np.abs(errors) <= seconds + 1e-6) for seconds in (0.02, 0.05))
    return "{:.1%} within 20 ms and {:.1%} within 50 ms, of {}".format(*shares, len(errors))


def misfits(recogniser: asrkit.Recogniser, corpus: Corpus) -> Rows:
    """A swapped transcript is that of the next longer utterance."""
    order = [corpus[int(index)] for index in np.argsort(corpus.durations())]
    others = (next(o.words for o in [*order[n:], *order] if o.words != each.words) for n, each in enumerate(order))
    swapped = [replace(each, words=words) for each, words in zip(order, others, strict=True)]
    for name, utterances in ("right", corpus), ("swapped", swapped):
        kept = sum(timing.fit >= MIN_FIT for timing in recogniser.align(utterances, min_fit=0).values())
        yield f"{name} transcripts that are reported", f"{len(corpus) - kept} of {len(corpus)}"


def gaps(recogniser: asrkit.Recogniser, corpus: Corpus) -> Rows:
    """Five minutes of utterances as one recording, against the times that each has alone."""
    parts = corpus[: int(np.searchsorted(np.cumsum(corpus.durations()), 300))]
    alone, starts = recogniser.align(parts, min_fit=0), np.cumsum([0, *parts.durations()])
    samples = np.concatenate([each.load().samples for each in parts])
    omissions = {
        "the first 4 s": starts < 4,
        "30 s in the middle": (starts >= 100) & (starts < 130),
        "every tenth utterance": np.arange(len(starts)) % 10 == 3,
    }
    for name, missing in omissions.items():
        spans = [(n, span) for n, each in enumerate(parts) if not missing[n] for span in alone[each.id].words]
        long = Utterance.from_array("long", samples, int(parts.rates()[0]), [span.label for _, span in spans])
        found = np.array([span[1:] for span in recogniser.align([long])["long"].words])
        errors = np.abs(found - [starts[n] + np.array(span[1:]) for n, span in spans]).max(axis=1)
        yield f"words that keep their times to 0.2 s without the text of {name}", f"{(errors <= 0.2).mean():.1%}"


class _Event(ctypes.Structure):
    """The library's ``espeak_EVENT``. Its list ends with the type 0, and the type 1 starts a word."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("type", "message", "character", "length", "milliseconds", "sample")),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


def synthetic(corpus: Corpus) -> tuple[Corpus, dict[tuple[str, int], float]]:
    """The transcripts as eSpeak NG speaks them, and when it says that each (id, position of a word) starts."""
    espeak, blocks, events = ctypes.CDLL(ctypes.util.find_library("espeak-ng")), [], {}

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event))
    def receive(samples: Any, count: int, listed: Any) -> int | None:
        blocks.append(np.array(samples[:count] if count > 0 else [], np.int16))
        for event in listed:
            if event.type == 0:
                return 0
            if event.type == 1:
                events.setdefault(event.character, event.milliseconds / 1000)

    rate = espeak.espeak_Initialize(2, 0, None, 0)  # The 2 asks for the samples, and waits for them.
    espeak.espeak_SetSynthCallback(receive)
    utterances, starts = [], {}
    for voice, (name, words) in zip(cycle(VOICES), corpus.transcripts().items()):
        blocks.clear()
        events.clear()
        text, name = " ".join(words).lower().encode(), f"{voice.decode()}-{name}"
        espeak.espeak_SetVoiceByName(voice)
        espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, 1, None, None)
        samples = np.pad(np.concatenate(blocks), rate // 5) / 32768
        samples += np.random.default_rng(0).normal(0, 3e-4, len(samples))  # No recording has digital silence.
        utterances.append(Utterance.from_array(name, samples, rate, words, voice.decode()))
        places = enumerate(accumulate((len(word) + 1 for word in words[:-1]), initial=1))
        starts |= {(name, index): 0.2 + events[place] for index, place in places if place in events}
    return Corpus(utterances), starts
