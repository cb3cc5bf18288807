"""Training each system and decoding each cell, unless the cache has the result.

Small trainings run side by side, and large ones one at a time, so memory stays bounded. Each condition's audio is
then degraded once, and heard by one system after another.
"""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import asrkit.recogniser
from asrkit import parallel, progress
from asrkit.cache import Cache, fingerprint
from asrkit.conditions import degrade, prepare
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.recording import Segment
from asrkit.study.file import Study
from asrkit.study.measures import SIGNAL_MEASURES
from asrkit.study.memory import Journal, Step, is_kept, located, run_step
from asrkit.study.results import Cell, Key, Results, Training
from asrkit.study.splits import Fold, Split

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser, Settings

T = TypeVar("T")
R = TypeVar("R")

SMALL_TRAINING = 2 * 3600.0
"""Seconds of audio, up to which trainings run side by side."""
SMALL_TEST = 1800.0
"""Seconds of audio, up to which a degraded test set is held in memory."""
_SYSTEMS_AT_ONCE = 12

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
    keys = itertools.product(split.whole.tests, study.systems, study.conditions)
    cells = {Key(system, condition, test): Cell() for test, system, condition in keys}
    trainings: dict[str, list[Training]] = {system: [] for system in study.systems}
    names, journal = list(study.systems), Journal()
    copies = max(len(system.value.train_on) for system in study.systems.values())
    small = copies * split.whole.train.durations().sum() <= SMALL_TRAINING
    with nullcontext(cache.folder) if cache.folder else cache.scratch() as folder:
        runs = [
            _Run(study, fold, seed, names[first : first + _SYSTEMS_AT_ONCE], Cache(folder), small)
            for seed, fold in itertools.product(study.seeds, split.folds)
            for first in range(0, len(names), _SYSTEMS_AT_ONCE)
        ]
        for run, outcome in zip(runs, _map(_Run.outcome, runs, "runs" if len(runs) > 1 else None, small), strict=True):
            for name, step in outcome.trainings.items():
                history, summary, _ = journal.note(step)
                trainings[name].append(Training(history, summary, step.seconds))
            for key, (decoding, *measures) in outcome.cells.items():
                hypotheses, cell = journal.note(decoding), cells[key]
                cell.hypotheses.setdefault(run.seed, {}).update(hypotheses)
                cell.seconds += decoding.seconds
                for name, step in zip(study.signal_measures, measures, strict=True):
                    cell.values.setdefault(name, []).append((len(hypotheses), journal.note(step)))
    return Results(study, split, cells, trainings, journal.warnings(), cache)


@dataclass
class _Outcome:
    """Each system's training; and each cell's decoding, followed by its signal measures."""

    trainings: dict[str, Step] = field(default_factory=dict)
    cells: dict[Key, list[Step]] = field(default_factory=dict)


@dataclass(frozen=True)
class _System:
    """A system on one fold with one seed. Its recogniser is trained, or loaded, only if a result is missing."""

    name: str
    where: str
    settings: "Settings"
    fold: Fold
    seed: int
    cache: Cache
    training: Step | None = None
    recogniser: "Recogniser | None" = None

    def ready(self, wanted: list[tuple[str, str | None]]) -> "_System":
        """This system with its ``training``, and its recogniser if a ``wanted`` (kind, audio digest) is not kept."""
        recogniser = None

        def describe() -> tuple[Any, Any, str | None]:
            nonlocal recogniser
            log.info("Training %s", self.where)
            recogniser = self.train()
            return recogniser.history, recogniser.summary(), fingerprint(recogniser) or digest

        digest = fingerprint(self.settings, self.fold.train, self.fold.dev, self.seed)
        system = replace(self, training=run_step(self.cache, "training", self.where, [digest], describe))
        if recogniser is None and not all(is_kept(self.cache, kind, system.digests(audio)) for kind, audio in wanted):
            with progress.held_warnings(), located(self.where):  # The training's step has the same warnings.
                recogniser = self.train()
        return replace(system, recogniser=recogniser)

    def digests(self, audio: str | None) -> list[str | None]:
        """What decides a cell. Test transcripts play no part, so correcting one only rescores."""
        assert self.training
        return [self.training.result[2], audio]

    def train(self) -> "Recogniser":
        return self.recogniser or asrkit.recogniser.train(
            self.fold.train, settings=self.settings, dev=self.fold.dev, seed=self.seed, cache=self.cache
        )


@dataclass(frozen=True)
class _Run:
    """Some of the systems, on one fold with one seed."""

    study: Study
    fold: Fold
    seed: int
    names: list[str]
    cache: Cache
    small: bool

    def outcome(self) -> _Outcome:
        study, fold = self.study, _prepared(self.fold, self.study, self.seed)
        run = f", seed {self.seed}" * (len(study.seeds) > 1) + f", without {fold.name}" * bool(fold.name)
        heard = [
            (name, test, degrade(corpus, condition.value, seed=self.seed))
            for test, corpus in fold.tests.items()
            for name, condition in study.conditions.items()
        ]
        kinds = ["hypotheses", *study.signal_measures]
        ready = partial(_System.ready, wanted=[(kind, each[2].audio_fingerprint()) for each in heard for kind in kinds])
        data = replace(fold, tests={})
        systems = [
            _System(name, name + run, study.systems[name].value, data, self.seed, self.cache) for name in self.names
        ]
        systems = [system for wave in _waves(systems) for system in _map(ready, wave, "training" + run, self.small)]
        outcome = _Outcome({system.name: system.training for system in systems if system.training})
        hear = partial(_hear, systems, kinds, len(study.data.tests) > 1)
        for cells in _map(hear, heard, "conditions" + run, _seconds(fold.tests.values()) <= SMALL_TEST):
            outcome.cells |= cells
        return outcome


def _hear(
    systems: list[_System], kinds: list[str], name_test: bool, heard: tuple[str, str, Corpus]
) -> dict[Key, list[Step]]:
    """One condition's cells."""
    condition, test, corpus = heard
    audio = corpus.audio_fingerprint()
    users = sum(not is_kept(system.cache, kind, system.digests(audio)) for system in systems for kind in kinds)
    if users > 1 and _seconds([corpus]) <= SMALL_TEST and not parallel.workers():
        with progress.held_warnings() as warnings, located(condition):
            corpus = _in_memory(corpus)
    else:
        warnings = []

    def compute(system: _System, kind: str) -> Any:
        progress.warn(warnings)
        recogniser = system.train()
        return recogniser.decode(corpus) if kind == "hypotheses" else SIGNAL_MEASURES[kind].compute(recogniser, corpus)

    cells = {}
    for system in systems:
        where = f"{system.where}, {condition}" + f", {test}" * name_test
        cells[Key(system.name, condition, test)] = [
            run_step(system.cache, kind, where, system.digests(audio), partial(compute, system, kind)) for kind in kinds
        ]
    return cells


def _map(function: Callable[[T], R], items: Sequence[T], label: str | None, side_by_side: bool) -> Iterator[R]:
    if side_by_side:
        return parallel.each(function, items, label, nested=True)
    return progress.track(map(function, items), label, len(items))


def _waves(systems: list[_System]) -> list[list[_System]]:
    """First a system for each acoustic model, and then those that will find theirs in the cache."""
    first: dict[str | None, _System] = {}
    for system in systems:
        settings = system.settings
        stages = [stage for whole in settings.frontend for stage in whole.expand() if not stage.test_only]
        first.setdefault(fingerprint(stages, settings.train_on, settings.training) or system.name, system)
    names = {system.name for system in first.values()}
    return [list(first.values()), [system for system in systems if system.name not in names]]


def _in_memory(corpus: Corpus) -> Corpus:
    runs = [corpus[run.start : run.stop] for run in parallel.chunks(corpus.durations(), 60, 300)]
    return corpus.with_utterances(itertools.chain.from_iterable(parallel.each(_loaded, runs)))


def _loaded(corpus: Corpus) -> list[Utterance]:
    return [
        replace(each, source=each.load(), steps=()) if each.steps or isinstance(each.source, Segment) else each
        for each in corpus
    ]


def _seconds(corpora: Iterable[Corpus]) -> float:
    return max(corpus.durations().sum() for corpus in corpora)


def _prepared(fold: Fold, study: Study, seed: int) -> Fold:
    apply = partial(prepare, chain=study.data.prepare, seed=seed)
    tests = {name: apply(corpus) for name, corpus in fold.tests.items()}
    return Fold(fold.name, apply(fold.train, role="train"), fold.dev and apply(fold.dev, role="train"), tests)


def _one_of_each_rate(corpora: list[Corpus]) -> Corpus:
    return corpora[0].with_utterances({each.source.rate: each for corpus in corpora for each in corpus}.values())
