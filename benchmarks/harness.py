"""What every benchmark uses: inputs, a stopwatch and the table of results."""

import math
import shutil
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.corpus import Corpus, Utterance, load_corpus
from asrkit.runtime import parallel

Work = Callable[[], object]

# A small parent runs the command, since a child's peak memory starts at its parent's.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used, unit = resource.getrusage(resource.RUSAGE_CHILDREN), 2**20 if sys.platform == "darwin" else 2**10
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / unit)
"""


@dataclass
class Bench:
    """``data`` holds the corpora as ``data_prep`` lays them out: an4/, fsdd/ and librispeech/."""

    data: Path
    scratch: Path
    minutes: float = 120.0  # The length of a long input.

    def corpus(self, name: str) -> Corpus:
        """A split such as "an4/train", read into memory so that no timing includes a disk or a codec."""
        loaded = ((each, each.load()) for each in load_corpus(self.data / name))
        return Corpus(Utterance(each.id, audio, each.words, each.speaker) for each, audio in loaded)

    def lengthened(self, corpus: Corpus) -> Corpus:
        """``corpus``, cut or repeated under new ids and speakers to the length of a long input."""
        count = math.ceil(60 * self.minutes / np.mean(corpus.durations()))
        return Corpus(
            Utterance(f"{each.id}-{n}", each.source, each.words, f"{each.speaker}-{n // len(corpus)}")
            for n, each in enumerate(islice(cycle(corpus), count))
        )

    def time(self, name: str, work: Work, *, audio: float = 0, jobs: int = 1, **peers: Work) -> float:
        """Time ``work`` on ``audio`` seconds of input and each peer likewise, print a row, and return our seconds."""
        with parallel.using(jobs):
            ours = seconds(work)
            theirs = {peer: seconds(other) for peer, other in peers.items()}
        self.beside(name, ours, audio, **theirs)
        return ours

    def beside(self, name: str, ours: float, audio: float = 0, **theirs: float) -> None:
        """Print a row with our seconds and each peer's."""
        beside = "; ".join(f"{peer} {_duration(taken)}, ratio {taken / ours:.3g}" for peer, taken in theirs.items())
        self.note(name, _duration(ours), f"{audio / ours:,.0f}" if audio else "", beside)

    def note(self, name: str, value: str, speed: str = "", peers: str = "") -> None:
        """Print a row of the table."""
        print(f"| {name.replace('|', chr(92) + '|')} | {value} | {speed} | {peers} |", flush=True)

    def command(self, *arguments: object) -> Work:
        """An asrkit command, as a whole process."""
        return self.python("-m", "asrkit", *arguments)

    def python(self, *arguments: object) -> Work:
        """Python with ``arguments``, as a whole process."""
        line = [sys.executable, *map(str, arguments)]
        return lambda: subprocess.run(line, check=True, capture_output=True, cwd=self.scratch)

    def once(self, name: str, *arguments: object, audio: float = 0) -> float:
        """Run Python once with ``arguments``, print a row with its time and peak memory, and return its seconds."""
        line = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
        taken, processor, peak = map(float, subprocess.check_output(line, cwd=self.scratch).split())
        used = f"CPU {_duration(processor)}, {peak:,.0f} MB"
        self.note(name, f"{_duration(taken)} ({used})", f"{audio / taken:,.0f}" * bool(audio))
        return taken


def program(*line: str | Path, given: bytes = b"") -> dict[str, Work]:
    """A program that reads ``given`` as a peer, or none if it is not on the PATH."""
    work = partial(subprocess.run, line, input=given, check=True, capture_output=True)
    return {str(line[0]): work} if shutil.which(line[0]) else {}


def on_each(function: Callable[[Any], object], items: Sequence[Any]) -> Work:
    """Work that applies ``function`` to every item, and keeps no result."""
    return lambda: deque(map(function, items), maxlen=0)


def seconds(work: Work) -> float:
    """The best of up to five runs within two seconds, or of two within twenty: the first may have had to compile."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < (20 if len(times) == 1 else 2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _duration(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.{3 if value < 999 else 5}g} s"
