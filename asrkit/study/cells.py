"""Training each system and decoding each cell, unless the cache has the result."""

import functools
import itertools
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import asrkit.recogniser
from asrkit import progress
from asrkit.cache import Cache, fingerprint
from asrkit.conditions import degrade, prepare
from asrkit.corpus import Corpus
from asrkit.study.file import Study
from asrkit.study.measures import SIGNAL_MEASURES
from asrkit.study.memory import Journal, located
from asrkit.study.results import Cell, Key, Results, Training
from asrkit.study.splits import Fold, Split

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser, Settings

log = logging.getLogger(__name__)


def check_grid(study: Study, split: Split) -> None:
    """Refuse, before any work, a system or condition that cannot suit the corpora or whose files are missing."""
    with located("[data] prepare"):
        train = prepare(_one_of_each_rate([split.whole.train]), study.data.prepare, role="train")
        test = prepare(_one_of_each_rate(list(split.whole.tests.values())), study.data.prepare)
        train.rates()
    for name, system in study.systems.items():
        with located(f"[systems] {name}"):
            fingerprint(system.value)
            system.value.check(int(train.rates().min()))
    for name, condition in study.conditions.items():
        with located(f"[conditions] {name}"):
            degrade(test, condition.value).rates()
            fingerprint(condition.value)


def run_grid(study: Study, split: Split, cache: Cache) -> Results:
    """Every cell of the study."""
    journal = Journal(cache)
    tests = split.whole.tests
    cells = {
        Key(system, condition, test): Cell()
        for test in tests
        for system in study.systems
        for condition in study.conditions
    }
    trainings: dict[str, list[Training]] = {system: [] for system in study.systems}
    for seed, fold in itertools.product(study.seeds, split.folds):
        run = f", seed {seed}" * (len(study.seeds) > 1) + f", without {fold.name}" * bool(fold.name)
        fold = _prepared(fold, study, seed)
        # Every system hears these same corpora, and so the same noisy samples.
        heard = {
            (name, test): degrade(corpus, condition.value, seed=seed)
            for test, corpus in fold.tests.items()
            for name, condition in study.conditions.items()
        }
        for name, variant in progress.track(study.systems.items(), "systems" + run, len(study.systems)):
            system = _System(name + run, variant.value, fold, seed, journal)
            trainings[name].append(system.training())
            for (condition, test), corpus in progress.track(heard.items(), name, len(heard)):
                where = f"{name}{run}, {condition}" + f", {test}" * (len(tests) > 1)
                system.fill(cells[Key(name, condition, test)], corpus, study.signal_measures, where)
    return Results(study, split, cells, trainings, list(journal.warnings), cache)


@dataclass
class _System:
    """A system on one fold with one seed. Its recogniser is trained, or loaded, only if a result is missing."""

    name: str
    settings: "Settings"
    fold: Fold
    seed: int
    journal: Journal

    def training(self) -> Training:
        def describe() -> tuple[Any, Any]:
            recogniser = self._recogniser
            return recogniser.history, recogniser.summary()

        (history, summary), seconds = self.journal.step("training", self.name, [self._digest], describe)
        return Training(history, summary, seconds)

    def fill(self, cell: Cell, corpus: Corpus, measures: list[str], where: str) -> None:
        # Test transcripts play no part, so correcting one only rescores.
        digests = [self._digest, corpus.audio_fingerprint()]
        hypotheses, seconds = self.journal.step("hypotheses", where, digests, lambda: self._recogniser.decode(corpus))
        cell.hypotheses.setdefault(self.seed, {}).update(hypotheses)
        cell.seconds += seconds
        for name in measures:
            numbers, _ = self.journal.step(name, where, digests, functools.partial(self._measure, name, corpus))
            cell.values.setdefault(name, []).append((len(corpus), numbers))

    def _measure(self, name: str, corpus: Corpus) -> dict[str, float]:
        return SIGNAL_MEASURES[name].compute(self._recogniser, corpus)

    @functools.cached_property
    def _digest(self) -> str | None:
        return fingerprint(self.settings, self.fold.train, self.fold.dev, self.seed)

    @functools.cached_property
    def _recogniser(self) -> "Recogniser":
        log.info("Preparing %s", self.name)
        return asrkit.recogniser.train(
            self.fold.train, settings=self.settings, dev=self.fold.dev, seed=self.seed, cache=self.journal.cache
        )


def _prepared(fold: Fold, study: Study, seed: int) -> Fold:
    apply = functools.partial(prepare, chain=study.data.prepare, seed=seed)
    tests = {name: apply(corpus) for name, corpus in fold.tests.items()}
    return Fold(fold.name, apply(fold.train, role="train"), fold.dev and apply(fold.dev, role="train"), tests)


def _one_of_each_rate(corpora: list[Corpus]) -> Corpus:
    return corpora[0].with_utterances({each.source.rate: each for corpus in corpora for each in corpus}.values())
