"""One utterance of a study, with the very audio, recognisers and hypotheses that the study has for it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from asrkit.conditions import Noise, degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.frontends.data import speaker_groups
from asrkit.recogniser.rates import noise_rates
from asrkit.runtime.cache import Cache
from asrkit.scoring import Score
from asrkit.study.inspection.trace import Trace, trace
from asrkit.study.run.file import Study
from asrkit.study.run.preparation import noiseless, one_of_each_rate, prepared
from asrkit.study.run.results import Cell, Key, Results
from asrkit.study.run.splits import Fold, Split
from asrkit.study.run.system import DegradedSet, System, system_for


class Hearing(NamedTuple):
    """A system, the utterances of a ``speaker`` as it is given them, and its words for each."""

    system: str
    speaker: Corpus
    decoded: dict[str, str]
    score: Score


@dataclass
class Subject:
    """The utterance ``id`` of the set ``test``, under one of the study's seeds."""

    study: Study
    split: Split
    cache: Cache
    test: str
    id: str
    seed: int
    systems: dict[tuple[str, str], System] = field(default_factory=dict)
    """By fold and name. Subjects of one seed can share this, so that each recogniser is loaded once."""

    @staticmethod
    def find(study: Study, split: Split, cache: Cache, id: str, test: str | None, seed: int | None) -> Subject:
        """``test`` is needed only if several sets have the id. The first seed is the default."""
        tests = split.whole.tests
        if test is not None and test not in tests:
            raise unknown("test set", test, tests)
        if seed is not None and seed not in study.seeds:
            raise AsrkitError(f"the study has no seed {seed}. Choose from: {listing(study.seeds)}")
        ids = {name: [each.id for each in corpus] for name, corpus in tests.items() if test in (None, name)}
        holders = [name for name in ids if id in ids[name]]
        if len(holders) > 1:
            raise AsrkitError(f"several test sets have {id}. Choose one with --test: {listing(holders)}")
        if not holders:
            if split.name == "test" and any(each.id == id for each in split.whole.dev or ()):
                raise AsrkitError(f"{id} is an utterance of the dev corpus. Add --split dev")
            raise unknown(f"utterance of the {split.name} split", id, (name for each in ids.values() for name in each))
        return Subject(study, split, cache, holders[0], id, study.seeds[0] if seed is None else seed)

    @cached_property
    def fold(self) -> Fold:
        """The one that decodes the utterance."""
        fold = next(
            each for each in self.split.folds if any(one.id == self.id for one in each.tests.get(self.test, ()))
        )
        return prepared(fold, self.study, self.seed)

    @cached_property
    def utterance(self) -> Utterance:
        return next(each for each in self.fold.tests[self.test] if each.id == self.id)

    def system(self, name: str) -> System:
        """With its training, which is done now if the cache lacks it."""
        if (key := (self.fold.name, name)) not in self.systems:
            shared: tuple[Any, ...] = self.fold.train, self.fold.dev, self.seed, [], self.cache
            system = system_for(name, name, self.study.systems[name].value, *shared).with_cached_training()
            self.systems[key] = system if system.training else system.trained()
        return self.systems[key]

    def hearing(self, name: str, condition: str) -> Hearing:
        """The study's own hypotheses if the cache has them. If not, just this speaker is decoded."""
        system, chain = self.system(name), self.study.conditions[condition].value
        (rate,) = noise_rates(system.settings, one_of_each_rate([self.fold.train]), [chain])
        corpus = degrade(self.fold.tests[self.test], chain, self.seed, rate=rate)
        place = [each.id for each in corpus].index(self.id)
        speaker = corpus.subset(next(group for group in speaker_groups(corpus) if place in group))
        cell = DegradedSet(condition, self.test, condition, corpus, noiseless(chain), len(chain))
        if system.missing(cell):
            cell = cell._replace(corpus=speaker)
        if system.missing(cell):
            system = self._loaded(name)
        found = system.cell(cell, cell.corpus, [])[0].result
        decoded = {each.id: found[each.id] for each in speaker}
        if system.settings.oracle and cell.noiseless:
            speaker = degrade(speaker, Noise(snr=200))
        return Hearing(name, speaker, decoded, self._score(Key(name, condition, self.test), decoded[self.id]))

    def trace(self, hearing: Hearing) -> Trace:
        recogniser = self._loaded(hearing.system).recogniser
        assert recogniser
        return trace(recogniser, hearing.speaker, [each.id for each in hearing.speaker].index(self.id), hearing.decoded)

    def _loaded(self, name: str) -> System:
        system = self.systems[self.fold.name, name] = self.system(name).loaded()
        return system

    def _score(self, key: Key, words: str) -> Score:
        """By the study's rules. Phones have no place on the page, so their error rate gives way to the words'."""
        alone = replace(self.split.whole, tests={self.test: Corpus([self.utterance])})
        cells = {key: Cell({self.seed: {self.id: words}})}
        results = Results(self.study, replace(self.split, whole=alone), cells, {}, [], self.cache)
        measure = next((each for each in self.study.error_rates if each != "per"), "wer")
        return results.score(key.system, key.condition, measure=measure)
