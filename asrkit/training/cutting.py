"""Cutting long training recordings into utterances, from which alone the ladder's flat start can learn.

A seed model is trained on the short utterances, and on long ones that are cut by a rough alignment. It then aligns
every long one, which is cut in its pauses. Speech that the transcript lacks is left out.
"""

import logging
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import Layout
from asrkit.hmm import GaussianEmissions, GmmHmm
from asrkit.hmm.fillers import ForcedPath, force
from asrkit.language import Lexicon
from asrkit.runtime import parallel
from asrkit.runtime.arrays import spread
from asrkit.runtime.cache import Cache
from asrkit.training.blocks import Block, FrameStore
from asrkit.training.ladder import Ladder
from asrkit.training.options import TrainingOptions
from asrkit.training.reestimation import MOST_FAILURES
from asrkit.training.rough_alignment import STARTS, rough_words

_log = logging.getLogger(__name__)

LONG_SECONDS = 40.0
MOST_SECONDS = 3600.0
_SEED_SECONDS = 1200.0  # As much speech as the seed model needs.
_PAUSE_SECONDS, _PIECE_SECONDS = 0.08, 5.0  # A piece ends in such a pause, or after any word once it is so long.
_MIN_FIT = 0.78  # More than alignment asks, as the seed model has learned from these very transcripts.
_GOOD_FIT = 0.88


class Piece(NamedTuple):
    """Frames ``start:stop`` of an utterance."""

    start: int
    stop: int
    words: tuple[str, ...]


def check_lengths(corpus: Corpus) -> None:
    """Refuse an utterance that is too long to train on."""
    if names := [corpus[int(index)].id for index in np.flatnonzero(corpus.durations() > MOST_SECONDS)]:
        raise AsrkitError(
            f"a training utterance can last at most {MOST_SECONDS / 60:g} minutes, and these are longer: "
            f"{listing(names)}. Give them as several segments"
        )


def cut_long(
    parts: list[list[Block]], lexicon: Lexicon, layouts: list[Layout], options: TrainingOptions, store: FrameStore
) -> list[list[Block]]:
    """The same blocks, with each long utterance as several. One that its transcript does not fit is left out."""
    blocks, shift = [block for part in parts for block in part], layouts[0].shift
    if not any(_long(block, shift).any() for block in blocks):
        return parts
    model = _seed_model(blocks, lexicon, layouts, options)
    found = list(parallel.each(partial(_fitting_pieces, model, lexicon, shift), blocks, "training: cutting"))
    # A noisy copy that fits badly is cut as another copy of its recording is.
    keys = [list(zip(block.ids, np.diff(block.starts).tolist(), strict=True)) for block in blocks]
    fitting = {key: own for key, own in zip(chain(*keys), chain(*found), strict=True) if own}
    found = [
        [own or fitting.get(key, []) for key, own in zip(*each, strict=True)] for each in zip(keys, found, strict=True)
    ]
    _report(list(chain(*keys)), fitting)
    cut = (_rebuilt(block, pieces, shift, store) for block, pieces in zip(blocks, found, strict=True))
    return [[block for block in [next(cut) for _ in part] if block.ids] for part in parts]


def pieces_of(words: Sequence[str], positions: np.ndarray, untranscribed: np.ndarray, shift: float) -> list[Piece]:
    """Cut an utterance, given each frame's position in ``words`` or -1, and whether it is untranscribed speech."""
    frames, margin = np.flatnonzero(positions >= 0), round(0.5 / shift)
    if not len(frames):
        return []
    first = np.unique(positions[frames], return_index=True)[1]
    starts, stops = frames[first], frames[np.append(first[1:], len(frames)) - 1] + 1
    pieces, start, word = [], 0, 0
    for index, (left, right) in enumerate(zip([0, *stops.tolist()], [*starts.tolist(), len(positions)], strict=True)):
        stray, inner = left + np.flatnonzero(untranscribed[left:right]), 0 < index < len(words)
        if len(stray):
            stop, after = (left + stray[0]) // 2, (stray[-1] + 1 + right) // 2
        elif not inner:
            stop, after = right, left
        elif (right - left) * shift >= _PAUSE_SECONDS or (left - start) * shift >= _PIECE_SECONDS:
            stop = after = (left + right) // 2
        else:
            continue
        if index:
            pieces.append(Piece(start, min(int(stop), left + 4 * margin), tuple(words[word:index])))
        start, word = max(int(after), right - 4 * margin), index
    return pieces


def _long(block: Block, shift: float) -> np.ndarray:
    return (np.diff(block.starts) * shift > LONG_SECONDS) & np.array(list(map(bool, block.transcripts)), bool)


def _seed_model(blocks: list[Block], lexicon: Lexicon, layouts: list[Layout], options: TrainingOptions) -> GmmHmm:
    """The model from the first start that gives a good fit, or else from the best."""
    whole_words, shift = options.units == "word", layouts[0].shift
    options = TrainingOptions("word" if whole_words else "monophone", options.states, iterations=12)
    short, long = _seed_blocks(blocks, layouts[0], whole_words)
    models: dict[float, GmmHmm] = {}
    for start in STARTS:
        data = list(short)
        rough = rough_words(long, lexicon, layouts[0], whole_words, start) if long else []
        for block, positions in zip(long, rough, strict=True):
            if pieces := pieces_of(block.transcripts[0], positions, np.zeros(len(positions), bool), shift):
                data.append(_rebuilt(block, [pieces], shift, FrameStore()))
        if not data:
            continue
        model = Ladder([data], lexicon, layouts, options, FrameStore()).climb(Cache(None), None).model.gmm
        paths = parallel.each(partial(_path, model, lexicon, 0), long)
        fit = float(np.median([path.fit if path else 0 for path in paths] or [1]))
        models[fit] = model
        if fit >= _GOOD_FIT:
            break
    if not models:
        raise _misfits([block.ids[0] for block in long])
    return models[max(models)]


def _seed_blocks(blocks: list[Block], layout: Layout, whole_words: bool) -> tuple[list[Block], list[Block]]:
    """Short utterances, and then the shortest long ones, until there is enough speech and each whole word is in it."""
    order = sorted(
        (int(length), number, index)
        for number, block in enumerate(blocks)
        for index, length in enumerate(np.diff(block.starts))
    )
    chosen: list[list[int]] = [[] for _ in blocks]
    seen, seconds = set[str](), 0.0
    for length, number, index in order:
        words = set(blocks[number].transcripts[index])
        if seconds < _SEED_SECONDS or (whole_words and not words <= seen):
            chosen[number].append(index)
            seen, seconds = seen | words, seconds + length * layout.shift
    short, long = [], []
    for block, indices in zip(blocks, map(partial(np.array, dtype=int), chosen), strict=True):
        is_long = _long(block, layout.shift)[indices]
        short += [block.subset(indices[~is_long])] if not is_long.all() else []
        long += [block.subset(index[None]) for index in indices[is_long]]
    return short, long


def _path(model: GmmHmm, lexicon: Lexicon, index: int, block: Block) -> ForcedPath | None:
    frames = block.frames[block.starts[index] : block.starts[index + 1]]
    emissions = GaussianEmissions(model, frames, block.weights)
    return force(emissions, block.transcripts[index], lexicon)


def _fitting_pieces(model: GmmHmm, lexicon: Lexicon, shift: float, block: Block) -> list[list[Piece]]:
    """Each utterance's pieces: itself if it is short, and none if its transcript does not fit."""
    found = [[Piece(0, *each)] for each in zip(np.diff(block.starts).tolist(), block.transcripts, strict=True)]
    for index in np.flatnonzero(_long(block, shift)).tolist():
        path, found[index] = _path(model, lexicon, index, block), []
        if path and path.fit >= _MIN_FIT:
            found[index] = pieces_of(block.transcripts[index], path.words, path.untranscribed, shift)
    return found


def _rebuilt(block: Block, found: list[list[Piece]], shift: float, store: FrameStore) -> Block:
    """``block`` with the pieces of each utterance in its place."""
    if not _long(block, shift).any():
        return block
    counts = list(map(len, found))
    owners, pieces = np.repeat(np.arange(len(found)), counts), [piece for each in found for piece in each]
    starts, stops = np.array([piece[:2] for piece in pieces], int).reshape(-1, 2).T
    ids = [
        block.ids[owner] + f" at {start * shift:.0f} s" * (counts[owner] > 1)
        for owner, start in zip(owners, starts, strict=True)
    ]
    frames = block.frames[spread(block.starts[owners] + starts, stops - starts)[1]]
    block.release()
    return replace(
        block,
        stored=store.put(frames),
        starts=np.append(0, np.cumsum(stops - starts)),
        speakers=np.unique(np.cumsum([0, *counts])[block.speakers]),
        ids=ids,
        transcripts=[piece.words for piece in pieces],
    )


def _report(utterances: list[tuple[str, int]], fitting: Container[tuple[str, int]]) -> None:
    """Each utterance is its id and its number of frames."""
    lost = [each for each in utterances if each not in fitting]
    if lost:
        error = _misfits(sorted({name for name, _ in lost}))
        if sum(length for _, length in lost) > MOST_FAILURES * sum(length for _, length in utterances):
            raise error
        _log.warning(f"{error}. They are left out")


def _misfits(names: list[str]) -> AsrkitError:
    return AsrkitError(
        f"the transcripts of {len(names)} long training recordings do not fit their audio: {listing(names)}. "
        "Check that each has all the words in order, or give the recordings as shorter segments"
    )
