"""What a corpus holds, and everything that is wrong with it."""

import dataclasses
import functools
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from asrkit.corpus import consistency
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.audio.signal import Audio
from asrkit.corpus.corpus import HOW_TO_TRANSCRIBE, Corpus
from asrkit.corpus.loading import CorpusLike, load_corpus, read_corpus
from asrkit.corpus.manifests.common import Problems, collector_paused
from asrkit.corpus.overlap import check_disjoint
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError, listing
from asrkit.runtime import parallel

SHORTEST_WORD = 0.03
"""Seconds: three frames, the least in which a phone's model can be passed."""

MOST_CLIPPED = 0.001
"""The share of samples that may be at full scale."""

_SAMPLED, _SMALL = 16, 1 << 18  # Utterances; bytes.
_PART = 256


class Vocabulary(Protocol):
    """Such as the result of :func:`asrkit.language.read_lexicon`."""

    def missing(self, words: Iterable[str]) -> Counter[str]:
        """How often each word that it lacks occurs."""


@dataclass(frozen=True)
class CorpusReport:
    """``problems`` would stop a command, and ``warnings`` would not. Durations and rates are of the readable audio."""

    name: str
    utterances: int
    speakers: int
    hours: float
    shortest_seconds: float
    longest_seconds: float
    rates: dict[int, int]
    """The number of utterances at each sample rate."""
    words: int
    distinct_words: int
    unknown_words: dict[str, int] | None
    """Words that the lexicon lacks, commonest first, with their counts. ``None`` if no lexicon was given."""
    problems: list[str]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        rows = {
            "corpus": self.name,
            "utterances": f"{self.utterances:,}, of {self.shortest_seconds:.2f} to {self.longest_seconds:.2f} s",
            "hours": f"{self.hours:,.2f}" if self.hours >= 1 else f"{self.hours:.2g} ({60 * self.hours:.3g} minutes)",
            "speakers": f"{self.speakers:,}",
            "rates": ", ".join(f"{rate} Hz ({count:,})" for rate, count in self.rates.items()) or "none",
            "words": f"{self.words:,}, of which {self.distinct_words:,} are distinct",
        }
        if self.unknown_words is not None:
            counts = listing((f"{word} ({count})" for word, count in self.unknown_words.items()), 100)
            rows["unknown words"] = f"{len(self.unknown_words):,}: {counts}" if counts else "none"
        lines = [f"{label:<14} {value}" for label, value in rows.items()]
        lines += [f"warning: {warning}" for warning in self.warnings]
        lines += [f"problem: {problem}" for problem in self.problems] or ["No problems found."]
        return "\n".join(lines)


class _Inspection(NamedTuple):
    rate: int = 0
    seconds: float = 0.0
    error: str = ""
    damage: str = ""
    oddity: str = ""
    digest: bytes = b""


@collector_paused()
def check_corpus(
    source: CorpusLike, lexicon: Vocabulary | None = None, against: CorpusLike | None = None, quick: bool = False
) -> CorpusReport:
    """Read a corpus's manifests and all its audio, or if ``quick`` only the audio's headers, and report on them.

    It is a problem if the corpus shares audio with ``against``, such as the corpus that is trained on.
    """
    problems = Problems()
    corpus = read_corpus(source, problems)
    parts = [list(corpus[start : start + _PART]) for start in range(0, len(corpus), _PART)]
    with parallel.using(1 if _are_small_waves(corpus[:_SAMPLED]) else None):
        results = parallel.each(functools.partial(_inspect_part, quick=quick), parts, "Checking audio")
        found = list(zip(corpus, (each for result in results for each in result), strict=True))
    readable = [(utterance, each) for utterance, each in found if not each.error]

    for error, ids in _grouped((each.error, utterance.id) for utterance, each in found).items():
        problems.append(f"{listing(ids, 3)}: {error}")
    transcribed = any(utterance.words is not None for utterance in corpus)
    if transcribed and (missing := [utterance.id for utterance in corpus if utterance.words is None]):
        problems.append(f"{_some(missing, 'have no transcript')}. Add their words, or leave them out")
    with problems.at():
        consistency.require_mostly_transcribed([utterance.words for utterance in corpus], corpus.name)
    if against is not None:
        trained = load_corpus(against)
        with problems.at():
            check_disjoint(trained, corpus.with_utterances(utterance for utterance, _ in readable))

    words = Counter(word for utterance in corpus for word in utterance.words or ())
    seconds = [each.seconds for _, each in readable]
    return CorpusReport(
        name=corpus.name,
        utterances=len(corpus),
        speakers=len({utterance.speaker for utterance in corpus}),
        hours=sum(seconds) / 3600,
        shortest_seconds=min(seconds, default=0.0),
        longest_seconds=max(seconds, default=0.0),
        rates=dict(sorted(Counter(each.rate for _, each in readable if each.rate).items())),
        words=words.total(),
        distinct_words=len(words),
        unknown_words=None if lexicon is None else dict(lexicon.missing(words.elements()).most_common()),
        problems=list(problems),
        warnings=_corpus_warnings(corpus) + _utterance_warnings(readable),
    )


def _are_small_waves(corpus: Corpus) -> bool:
    """Reading such files is mostly the interpreter's work, for which threads only contend."""
    paths = (Path(recording.path) for recording in corpus.recordings())
    return all(path.suffix.lower() == ".wav" and path.is_file() and path.stat().st_size < _SMALL for path in paths)


def _inspect_part(utterances: list[Utterance], quick: bool) -> list[_Inspection]:
    return [_inspect(utterance, quick) for utterance in utterances]


def _inspect(utterance: Utterance, quick: bool) -> _Inspection:
    try:
        rate, seconds = utterance.shape()
        oddity, digest = ("", b"") if quick else _listen(utterance.load())
    except AsrkitError as error:
        return _Inspection(error=str(error))
    if seconds < SHORTEST_WORD * max(len(utterance.words or ()), 1):
        oddity = "are too short for their words" if seconds else "have no samples"
    damage = utterance.source.recording.header.damage if isinstance(utterance.source, Segment) else ""
    return _Inspection(rate, seconds, "", damage, oddity, digest)


def _listen(audio: Audio) -> tuple[str, bytes]:
    """What is odd about the samples, and a digest of enough of them to tell recordings apart."""
    samples = audio.samples
    if not len(samples):
        return "", b""
    lowest, highest = samples.min(), samples.max()
    if lowest == highest:
        return "are silent", b""
    digest = hashlib.sha256(samples[:: len(samples) // 1024 + 1].tobytes() + len(samples).to_bytes(8)).digest()
    if (peak := max(highest, -lowest)) > 16:
        return "are far above the full scale of 1", digest
    clipped = 0.999 <= peak <= 1 and np.count_nonzero(np.abs(samples) >= 0.999) > MOST_CLIPPED * len(samples)
    return "are clipped" if clipped else "", digest


def _corpus_warnings(corpus: Corpus) -> list[str]:
    warnings = []
    if corpus and all(utterance.words is None for utterance in corpus):
        warnings.append(f"there are no transcripts, so the corpus can only be decoded. {HOW_TO_TRANSCRIBE}")
    if empty := [utterance.id for utterance in corpus if utterance.words == ()]:
        warnings.append(_some(empty, "have an empty transcript"))
    if len(corpus) > 1 and all(utterance.speaker == utterance.id for utterance in corpus):
        warnings.append("no speakers are given, so each utterance is normalised and adapted to on its own")
    if alike := consistency.word_spellings(word for utterance in corpus for word in utterance.words or ()):
        warnings.append(f"words that differ only in punctuation count as different words in scoring: {listing(alike)}")
    if rare := consistency.rare_words(utterance.words for utterance in corpus):
        counts = listing((f"{word} ({count})" for word, count in rare.items()), 30)
        warnings.append(f"rare words may come from misnamed files or typing errors: {counts}")
    if alike := consistency.speaker_spellings(each.speaker for each in corpus if each.speaker != each.id):
        warnings.append(f"speakers with nearly one name count as different people: {listing(alike)}")
    return warnings


def _utterance_warnings(found: list[tuple[Utterance, _Inspection]]) -> list[str]:
    warnings = list(dict.fromkeys(each.damage for _, each in found if each.damage))
    warnings += [_some(ids, oddity) for oddity, ids in _grouped((each.oddity, u.id) for u, each in found).items()]
    copies = _grouped((each.digest, utterance.id) for utterance, each in found).values()
    if repeats := [f"{name} (as {ids[0]})" for ids in copies for name in ids[1:]]:
        warnings.append(_some(repeats, "repeat the audio of another"))
    return warnings


def _grouped(pairs: Iterable[tuple[Any, str]]) -> dict[Any, list[str]]:
    """The ids under each key that is not empty."""
    groups = defaultdict(list)
    for key, name in pairs:
        if key:
            groups[key].append(name)
    return groups


def _some(ids: list[str], predicate: str) -> str:
    return f"{len(ids):,} utterance(s) {predicate}: {listing(ids, 20)}"
