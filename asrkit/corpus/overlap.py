"""Finding audio that two corpora share."""

import bisect
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from asrkit.corpus.audio.channels import MIX
from asrkit.corpus.audio.landmarks import landmarks, whole_hash
from asrkit.corpus.audio.recording import Recording, Segment, read_digests
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.features.source import stored_features
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache

_TOUCHING = 0.011  # Seconds of overlap that rounding gives neighbouring segments.
_FEWEST = 3


def check_disjoint(train: Corpus, test: Corpus, cache: Cache | None = None) -> None:
    """Raise if the corpora share audio: the same samples in any container, whole or cut."""
    read_digests([*train.recordings(), *test.recordings()])

    def find() -> dict[str, str]:
        return dict(itertools.chain(_same_samples(train, test), _overlapping(train, test)))

    shared = cache.fetch("overlap", (train, test), find) if cache else find()
    if shared:
        pairs = listing((f"{tested} (as {trained})" for tested, trained in shared.items()), 5)
        raise AsrkitError(
            f"{len(shared)} utterance(s) of {test.name} have audio that is also in {train.name}, which is trained on: "
            f"{pairs}. Error rates would be too low. Remove them from one of the two"
        )


def _overlapping(train: Corpus, test: Corpus) -> Iterator[tuple[str, str]]:
    spans = defaultdict(list)
    for digest, start, end, name in sorted(_spans(train)):
        spans[digest].append((start, end, name))
    # For each prefix of a recording's segments, the one that ends last.
    latest = {key: list(itertools.accumulate((span[1:] for span in each), max)) for key, each in spans.items()}
    for digest, start, end, name in _spans(test):
        if earlier := bisect.bisect_left(spans.get(digest, []), (end - _TOUCHING,)):
            other_end, other = latest[digest][earlier - 1]
            if other_end > start + _TOUCHING:
                yield name, other


def _spans(corpus: Corpus) -> Iterator[tuple[str, float, float, str]]:
    """Audio for which no channel is chosen counts as on every channel."""
    for utterance in corpus:
        if isinstance(source := utterance.source, Segment):
            content = source.recording.digest().partition(":")[0]
            for channel in _channels(source.recording):
                yield f"{content}:{channel}", source.start, source.end or math.inf, utterance.id


def _channels(recording: Recording) -> Iterable[int]:
    return range(recording.header.channels) if recording.channel in (None, MIX) else [recording.channel or 0]


def _same_samples(train: Corpus, test: Corpus) -> Iterator[tuple[str, str]]:
    """Pairs that are equal, or share half the landmarks of one, or are overlapping cuts of copies of a recording."""
    trained, tested = _worth_reading(train, test), _worth_reading(test, train)
    if not trained or not tested:
        return
    marks = [each for part in parallel.each(_landmarks_of, _parts(tested)) for each in part]
    keys = np.concatenate(marks)
    order = np.argsort(keys)
    keys, owners = keys[order], np.repeat(np.arange(len(marks)), list(map(len, marks)))[order]
    found = (each for part in parallel.each(_landmarks_of, _parts(trained)) for each in part)
    for utterance, own in zip(trained, found, strict=True):
        first = keys.searchsorted(own)
        if not (hit := keys.take(first, mode="clip") == own).any():
            continue
        stops = keys.searchsorted(own[hit], "right")
        matches = np.concatenate([owners[a:b] for a, b in zip(first[hit], stops, strict=True)])
        for index, count in zip(*np.unique(matches, return_counts=True), strict=True):
            other, fewer = tested[index], min(len(own), len(marks[index]))
            if own[0] == marks[index][0] or count >= max(_FEWEST, fewer / 2) or _cuts_overlap(utterance, other):
                yield other.id, utterance.id


def _cuts_overlap(first: Utterance, second: Utterance) -> bool:
    one, other = first.source, second.source
    if not (isinstance(one, Segment) and isinstance(other, Segment) and (one.start or other.start)):
        return False
    (a, b), (c, d) = one.bounds(), other.bounds()
    same_length = one.recording.header.length == other.recording.header.length
    return same_length and min(b, d) - max(a, c) > _TOUCHING * one.rate


def _worth_reading(corpus: Corpus, other: Corpus) -> list[Utterance]:
    """Lossy files are slow to decode, so are read only if they or their segments last as long as one of the others."""
    lengths = {length for utterance in other for length in _lengths(utterance)}
    return [each for each in corpus if not _is_lossy(each) or not lengths.isdisjoint(_lengths(each))]


def _lengths(utterance: Utterance) -> tuple[float, ...]:
    if isinstance(source := utterance.source, Segment):
        return source.seconds, source.recording.header.length / source.rate
    return (source.seconds,)


def _is_lossy(utterance: Utterance) -> bool:
    source = utterance.source
    return isinstance(source, Segment) and source.recording.header.subtype in ("VORBIS", "OPUS")


def _parts(utterances: list[Utterance]) -> list[list[Utterance]]:
    runs = parallel.chunks([each.source.seconds for each in utterances], smallest=1800, largest=3600)
    return [utterances[run.start : run.stop] for run in runs]


def _landmarks_of(utterances: list[Utterance]) -> list[np.ndarray]:
    """For each, a hash of all its values and then its landmarks."""
    return [_in_file(each.source) if isinstance(each.source, Segment) else _in_values(each) for each in utterances]


@functools.lru_cache(maxsize=1 << 13)
def _in_file(segment: Segment) -> np.ndarray:
    """Kept, since each fold of a study asks again. A mix has the landmarks of each of its channels too."""
    recording, bounds = segment.recording, segment.bounds()
    signals = [recording.read(*bounds).samples]
    if recording.chosen_channel() == MIX:
        signals += list(recording.channels(*bounds).T)
    return landmarks(signals)


def _in_values(utterance: Utterance) -> np.ndarray:
    audio = replace(utterance, steps=()).load()
    values = stored_features(audio)
    return landmarks([audio.samples]) if values is None else np.array([whole_hash(values)], np.uint64)
