"""Which utterances a study trains on, tunes on and decodes."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from asrkit.corpus import Corpus, check_disjoint, consistency, load_corpus
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.runtime.cache import Cache
from asrkit.study.run.file import Data

MAX_FOLDS = 100

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fold:
    """One training of each system, and what it decodes. Without cross-validation there is one, with no name."""

    name: str
    train: Corpus
    dev: Corpus | None
    tests: dict[str, Corpus]


@dataclass(frozen=True)
class Split:
    """``whole`` holds the corpora that ``folds`` are cut from. Each test utterance is in exactly one fold."""

    name: str
    whole: Fold
    folds: list[Fold]

    def corpora(self) -> list[tuple[str, Corpus]]:
        """Each corpus, after what it is used for."""
        roles = [("training", self.whole.train), ("tuning", self.whole.dev)]
        roles += [(f"decoding ({name})", corpus) for name, corpus in self.whole.tests.items()]
        return [(role, corpus) for role, corpus in roles if corpus is not None]


def load_split(data: Data, name: str, cache: Cache) -> Split:
    """Load the corpora for the ``"test"`` or the ``"dev"`` split. The dev split does not open the test sets."""
    if name not in ("test", "dev"):
        raise unknown("split", name, ["test", "dev"])
    train, dev = _load(data.train), _load(data.dev) if data.dev else None
    if name == "dev":
        if dev is None:
            train, dev = _hold_out(train, data)
        whole = Fold("", train, dev, {"dev": dev})
    elif data.tests or data.folds:
        whole = Fold("", train, dev, {key: _load(path) for key, path in data.tests.items()} or {"test": train})
    else:
        raise AsrkitError('there is nothing to test on. Add test = "data/test", or folds = "speaker"')
    folds = _cross_validation(whole, data.folds) if data.folds and name == "test" else [whole]
    for fold in folds:
        for test in fold.tests.values():
            check_disjoint(fold.train, test, cache)
            if fold.dev is not None and name == "test":
                check_disjoint(fold.dev, test, cache)
    return Split(name, whole, folds)


def _load(path: Path) -> Corpus:
    corpus = load_corpus(path)
    consistency.require_mostly_transcribed(list(corpus.transcripts().values()), corpus.name)
    return corpus


def _hold_out(train: Corpus, data: Data) -> tuple[Corpus, Corpus]:
    rest, held = train.hold_out()
    if not held:
        raise AsrkitError(f'{train.name} is too small to hold utterances out of. Add dev = "data/dev"')
    if _speakers([rest]) & _speakers([held]):
        log.warning("train has too few speakers to hold one out, so dev is other utterances of the same speakers")
    if data.folds and not data.tests:
        log.warning("the folds will also test on these held-out utterances. For an unbiased choice, give a dev corpus")
    return rest, held


def _cross_validation(whole: Fold, folds: str | int) -> list[Fold]:
    """Deal the test speakers into folds. Each fold trains and tunes on everyone else."""
    speakers = sorted(_speakers(whole.tests.values()))
    if all(utterance.speaker == utterance.id for utterance in whole.train):
        raise AsrkitError(f"folds needs speakers, and {whole.train.name} names none. Add utt2spk or a speaker column")
    _require_known_speakers([*filter(None, [whole.train, whole.dev]), *whole.tests.values()], whole.train)
    if _speakers([whole.train]).isdisjoint(speakers):
        raise AsrkitError(
            "folds leaves each test speaker out of train, but train has none of them. Remove test or folds"
        )
    count = folds if isinstance(folds, int) else len(speakers)
    if count > min(len(speakers), MAX_FOLDS):
        raise AsrkitError(
            f"cannot make {count} folds of {len(speakers)} speakers: there is at most one for each speaker, and "
            f"{MAX_FOLDS} in all. Set folds to a smaller number"
        )
    return [_fold(whole, set(speakers[start::count])) for start in range(count)]


def _require_known_speakers(corpora: list[Corpus], train: Corpus) -> None:
    """A person under two names, or under none in some rows, would be on both sides of a fold."""
    if alike := consistency.speaker_spellings(_speakers(corpora)):
        raise AsrkitError(
            f"folds cannot tell whether these speakers are one person: {listing(alike)}. "
            "Give one person one name, and different people names that differ more"
        )
    if unnamed := [utterance.id for utterance in train if utterance.speaker == utterance.id]:
        raise AsrkitError(f"folds needs every speaker, and {train.name} names none for {listing(unnamed, 5)}. Add them")


def _fold(whole: Fold, held: set[str]) -> Fold:
    def part(corpus: Corpus, is_held: bool) -> Corpus:
        return corpus.with_utterances(each for each in corpus if (each.speaker in held) == is_held)

    name, train = listing(sorted(held), 2), part(whole.train, False)
    if not train:
        raise AsrkitError(f"leaving out {name} leaves nothing to train on. Folds need two or more speakers")
    dev = whole.dev and part(whole.dev, False)
    tests = {key: part(corpus, True) for key, corpus in whole.tests.items()}
    return Fold(name, train, dev or None, {key: corpus for key, corpus in tests.items() if corpus})


def _speakers(corpora: Iterable[Corpus]) -> set[str]:
    return {utterance.speaker for corpus in corpora for utterance in corpus}
