"""Training data in blocks of whole speakers, the unit of parallel work. A large corpus's frames stay on disk."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.streams.weighting import training_weights
from asrkit.hmm import Graphs, Pronunciations, build_graphs
from asrkit.runtime import parallel
from asrkit.runtime.arrays import spread
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import new_file

IN_MEMORY_SECONDS = 5 * 3600.0
"""The most audio whose features are kept in memory."""


@dataclass(frozen=True)
class FrameStore:
    """Where blocks' frames are put: in files under ``folder``, or in memory if there is none."""

    folder: Path | None = None

    def put(self, frames: np.ndarray) -> np.ndarray | Path:
        if self.folder is None:
            return frames
        path = self.folder / f"{uuid.uuid4().hex}.npy"
        with new_file(path) as draft:
            np.save(draft, frames)
        return path

    @staticmethod
    def get(stored: np.ndarray | Path) -> np.ndarray:
        """What :meth:`put` was given. A file is mapped only for as long as the result is in use."""
        return np.asarray(np.load(stored, mmap_mode="c")) if isinstance(stored, Path) else stored


@contextmanager
def frame_store(seconds: float, cache: Cache) -> Iterator[FrameStore]:
    """A store for so much audio, emptied when the block ends."""
    if seconds <= IN_MEMORY_SECONDS and not parallel.workers():
        yield FrameStore()
        return
    with cache.scratch() as folder:
        yield FrameStore(folder)


@dataclass(frozen=True, eq=False)
class Block:
    """``starts`` are each utterance's first frame and ``speakers`` each speaker's first utterance, then the totals."""

    stored: np.ndarray | Path
    widths: tuple[int, ...]  # of the streams
    starts: np.ndarray
    speakers: np.ndarray
    ids: list[str]
    transcripts: list[tuple[str, ...]]
    graphs: Graphs | None = None
    weights: np.ndarray | None = None  # of the streams, for aligning

    @property
    def frames(self) -> np.ndarray:
        """(frames, columns)"""
        return FrameStore.get(self.stored)

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    def speaker_frames(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.starts[self.speakers].tolist())]

    def shortest(self, share: float) -> Block:
        """The shortest utterances, up to about ``share`` of the frames, as if of one speaker."""
        lengths = np.diff(self.starts)
        order = np.argsort(lengths, kind="stable")
        return self.subset(np.sort(order[: 1 + np.searchsorted(np.cumsum(lengths[order]), share * self.size)]))

    def subset(self, kept: np.ndarray) -> Block:
        """Those utterances in memory, as if of one speaker."""
        lengths = np.diff(self.starts)[kept]
        return Block(
            self.frames[spread(self.starts[kept], lengths)[1]],
            self.widths,
            np.append(0, np.cumsum(lengths)),
            np.array([0, len(kept)]),
            [self.ids[index] for index in kept],
            [self.transcripts[index] for index in kept],
            self.graphs and self.graphs.subset(kept),
            self.weights,
        )

    def release(self) -> None:
        """Delete the frames' file, if there is one."""
        if isinstance(self.stored, Path):
            self.stored.unlink(missing_ok=True)


def extract_blocks(sources: Sequence[tuple[Frontend, Corpus]], store: FrameStore, cache: Cache) -> list[Block]:
    """The features of each corpus through its front end. Long blocks come first, so that threads finish together."""
    count = -(-16 // len(sources))
    parts = []
    for frontend, corpus in sources:
        groups, durations = speaker_groups(corpus), corpus.durations()
        for run in parallel.chunks([durations[group].sum() for group in groups], 60, 1200, count):
            indices = [index for group in groups[run.start : run.stop] for index in group]
            parts.append((frontend, corpus.subset(indices), [len(groups[index]) for index in run]))
    parts.sort(key=lambda part: -part[1].durations().sum())
    blocks = list(parallel.each(partial(_extract, store, cache), parts, "features"))
    if len({block.widths for block in blocks}) > 1:
        raise AsrkitError("the front end gives different numbers of columns for different utterances")
    return blocks


def with_graphs(blocks: Sequence[Block], pronunciations: Pronunciations) -> list[Block]:
    """The blocks with their transcripts' graphs."""
    return [replace(block, graphs=build_graphs(block.transcripts, pronunciations)) for block in blocks]


def _extract(store: FrameStore, cache: Cache, part: tuple[Frontend, Corpus, list[int]]) -> Block:
    frontend, corpus, sizes = part
    speakers = np.cumsum([0, *sizes])

    def compute() -> tuple[np.ndarray, tuple[int, ...], np.ndarray]:
        values = []
        for start, stop in pairwise(speakers.tolist()):
            batch = frontend.apply_speaker([utterance.load() for utterance in corpus[start:stop]])
            values += [features.values for features in batch]
        widths = tuple(stream.values.shape[1] for stream in batch[0].streams or batch[:1])
        if {part.shape[1] for part in values} != {sum(widths)}:
            raise AsrkitError("the front end gives different numbers of columns for different utterances")
        return np.concatenate(values), widths, np.cumsum([0, *map(len, values)])

    audio = cache.folder and corpus.audio_fingerprint()
    frames, widths, starts = cache.fetch("features", (frontend, audio, sizes), compute) if audio else compute()
    transcripts = corpus.transcripts()
    ids, words = list(transcripts), list(transcripts.values())
    return Block(store.put(frames), widths, starts, speakers, ids, words, weights=training_weights(frontend.layouts))
