"""Several systems' hypotheses, in any form, voted into one."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from asrkit.corpus.timed import TimedWord, Track, spoken, track_texts
from asrkit.errors import AsrkitError, listing
from asrkit.scoring.rover import ALPHA, NULL_CONFIDENCE, rover
from asrkit.scoring.sources import load_transcripts
from asrkit.scoring.transcripts import Transcripts

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Combination:
    """The words of each id. If all the hypotheses were CTM, also the timed words of each recording and channel."""

    texts: dict[str, str]
    tracks: dict[Track, list[TimedWord]] | None = None
    by_position: bool = False  # Whether the hypotheses were lines without ids.


def combine(
    hypotheses: Sequence[Any],
    *,
    alpha: float | None = None,
    null_confidence: float = NULL_CONFIDENCE,
    form: str | None = None,
) -> Combination:
    """ROVER over files, or mappings from id to words. Put the best system first, as it wins ties.

    ``alpha`` weighs votes against confidences. It is 0.5 if every word has a confidence, and otherwise 1.

    >>> combine([{"u": "one too three"}, {"u": "won two three"}, {"u": "one two"}]).texts
    {'u': 'one two three'}
    """
    if len(hypotheses) < 2:
        raise AsrkitError("give the hypotheses of at least two systems")
    for name, value in ("alpha", alpha), ("null_confidence", null_confidence):
        if value is not None and not 0 <= value <= 1:
            raise AsrkitError(f"{name} must be from 0 to 1, not {value}")
    sources = [load_transcripts(each, form) for each in hypotheses]
    timed = all(source.tracks is not None for source in sources)
    systems = _tracks(sources) if timed else _texts(sources)
    rated = all(0 <= _rating(word) <= 1 for system in systems for words in system.values() for word in words)
    if alpha is None:
        alpha = ALPHA if rated else 1
    if alpha < 1 and not rated:
        raise AsrkitError("an alpha under 1 needs CTM files in which every word has a confidence from 0 to 1")
    if alpha == 1 and len(sources) == 2:
        _log.warning("two systems tie wherever they differ, so the first always wins. Add a third, or use confidences")
    if not rated:
        systems = [
            {key: [word._replace(confidence=None) for word in words] for key, words in system.items()}
            for system in systems
        ]
    keys = dict.fromkeys(key for system in systems for key in system)
    voted = {key: rover([system.get(key, []) for system in systems], alpha, null_confidence) for key in keys}
    if timed:
        return Combination(track_texts(voted), voted)
    return Combination({key: spoken(words) for key, words in voted.items()}, None, sources[0].by_position)


def _rating(word: TimedWord) -> float:
    return -1 if word.confidence is None else word.confidence


def _tracks(sources: list[Transcripts]) -> list[dict[Any, list[TimedWord]]]:
    """A CTM file has no line for an utterance with no words, so a system may lack some."""
    systems = [dict(source.tracks or {}) for source in sources]
    every = {track for system in systems for track in system}
    for source, system in zip(sources, systems, strict=True):
        if any(word.branches for words in system.values() for word in words):
            raise AsrkitError(f"{source.name} has alternatives, as a reference does. Give a system's own words")
        if missing := [" ".join(track) for track in sorted(every - system.keys())]:
            message = f"{source.name} lacks {len(missing)} of {len(every)} recordings and channels: {listing(missing)}"
            if 2 * len(missing) >= len(every):
                raise AsrkitError(f"{message}. Combine hypotheses of the same audio, under the same names")
            _log.warning(f"{message}. It counts as having heard no words there")
    return systems


def _texts(sources: list[Transcripts]) -> list[dict[Any, list[TimedWord]]]:
    every = dict.fromkeys(name for source in sources for name in source.texts)
    for source in sources:
        if missing := [name for name in every if name not in source.texts]:
            what = "lines" if source.by_position else "ids"
            raise AsrkitError(
                f"{source.name} lacks {len(missing)} of the {len(every)} {what} that the hypotheses have: "
                f"{listing(missing)}. Combine hypotheses of the same utterances, under the same ids"
            )
    return [{name: [TimedWord(0, 0, word) for word in each.texts[name].split()] for name in every} for each in sources]
