"""Finding audio that two corpora share."""

import bisect
import hashlib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.recording import Segment, read_digests
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing

_TOUCHING = 0.011  # Seconds of overlap that rounding gives neighbouring segments.


def check_disjoint(train: Corpus, test: Corpus) -> None:
    """Raise if the corpora share audio: equal samples under any name, or overlapping segments of one recording."""
    read_digests([*train.recordings(), *test.recordings()])
    shared = dict(itertools.chain(_same_samples(train, test), _overlapping(train, test)))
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
    for utterance in corpus:
        if isinstance(source := utterance.source, Segment):
            yield source.recording.digest(), source.start, source.end or math.inf, utterance.id


def _same_samples(train: Corpus, test: Corpus) -> Iterator[tuple[str, str]]:
    """Arrays, and copies in another format. Only utterances whose lengths match across formats are read."""
    forms = defaultdict(set)
    for utterance in (*train, *test):
        forms[utterance.source.seconds].add(_form(utterance))
    suspect = {seconds for seconds, found in forms.items() if len(found) > 1 or None in found}
    trained = {_samples_digest(each): each.id for each in train if each.source.seconds in suspect}
    for utterance in test:
        if utterance.source.seconds in suspect and (other := trained.get(_samples_digest(utterance))):
            yield utterance.id, other


def _form(utterance: Utterance) -> object:
    if not isinstance(source := utterance.source, Segment):
        return None
    header = source.recording.header
    return header.coding, header.channels, header.offset, source.end is None


def _samples_digest(utterance: Utterance) -> bytes:
    audio = replace(utterance, steps=()).load()
    return hashlib.sha256((audio.samples if audio.features is None else audio.features).data).digest()
