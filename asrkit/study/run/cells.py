"""The order in which a study's work is done.

Small trainings and cells run side by side. Large ones run one at a time, each on all the threads or workers, so
memory stays bounded.
"""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from asrkit.conditions import degrade
from asrkit.corpus import Audio
from asrkit.errors import listing
from asrkit.frontends import Frontend, Logmel
from asrkit.recogniser.rates import noise_rates
from asrkit.runtime import housekeeping, parallel, progress
from asrkit.runtime.cache import Cache
from asrkit.study.run.estimate import Work, estimate
from asrkit.study.run.file import Study
from asrkit.study.run.preparation import noiseless, one_of_each_rate, prepared
from asrkit.study.run.results import Cell, Key, Results, Training
from asrkit.study.run.splits import Fold, Split
from asrkit.study.run.steps import Step, WarningLog
from asrkit.study.run.system import DegradedSet, System, run_cells, system_for

SMALL_TRAINING = 2 * 3600.0
"""Seconds of audio, up to which trainings run side by side."""
SMALL_VOCABULARY = 2000
"""Words, up to which cells run side by side."""
_SYSTEMS_AT_ONCE = 12  # Their recognisers are in memory together, each with its language model.
_LARGE_LM = 20_000_000  # Bytes.

log = logging.getLogger(__name__)


def run_grid(study: Study, split: Split, cache: Cache) -> Results:
    """Train every system, and run every cell."""
    keys = itertools.product(split.whole.tests, study.systems, study.conditions)
    cells = {Key(system, condition, test): Cell() for test, system, condition in keys}
    trainings: dict[str, list[Training]] = {system: [] for system in study.systems}
    places, warnings = {key: place for place, key in enumerate(cells)}, WarningLog()
    with warnings.collecting(), cache.with_folder() as kept:
        assert kept.folder
        housekeeping.tidy(kept.folder)
        runs = _runs(study, split, kept)
        if pending := _pending(runs):
            log.info(estimate(pending))
        outcomes = _map(_Run.outcome, runs, "runs" if len(runs) > 1 else None, runs[0].small)
        for run, (trained, steps) in zip(runs, outcomes, strict=True):
            for name, step in trained.items():
                history, summary, _ = warnings.add(step)
                trainings[name].append(Training(history, summary, step.seconds))
            for key in sorted(steps, key=places.__getitem__):
                cell, (decoding, *measures) = cells[key], steps[key]
                cell.hypotheses.setdefault(run.seed, {}).update(warnings.add(decoding))
                cell.seconds += decoding.seconds
                for name, step in zip(study.signal_measures, measures, strict=True):
                    cell.values.setdefault(name, []).append(warnings.add(step))
    return Results(study, split, cells, trainings, [*study.notes, *warnings.messages()], cache)


def time_left(study: Study, split: Split, cache: Cache) -> str:
    """A sentence with the time that :func:`run_grid` would take, for which users' front ends are timed."""
    with progress.held_warnings():
        pending = _pending(_runs(study, split, cache))
    sample = next(iter(prepared(split.folds[0], study, 0).tests.values()))[:3]
    return estimate(pending, sample) if pending else "All of its work is in the cache"


@dataclass(frozen=True)
class _Run:
    """Some of the systems, on one fold with one seed."""

    study: Study
    fold: Fold
    seed: int
    names: list[str]
    cache: Cache
    small: bool
    found: list[System] = field(default_factory=list)  # By :meth:`pending`, so that they are looked up only once.

    def outcome(self) -> tuple[dict[str, Step], dict[Key, list[Step]]]:
        """Each system's training; and each cell's decoding, followed by its signal measures."""
        systems = _trained(self.found or self._systems(), self._where, self.small)
        self.found.clear()
        cells: dict[Key, list[Step]] = {}
        for alike, test_sets in self._by_test_sets(systems):
            cells |= _cells(alike, test_sets, self._where)
        return {system.name: system.training for system in systems if system.training}, cells

    def pending(self) -> list[Work]:
        """What the cache lacks."""
        self.found[:], work = self._systems(), []
        for alike, test_sets in self._by_test_sets(self.found):
            for system in alike:
                left = [each.corpus for each in test_sets if not system.training or system.missing(each)]
                train = 0.0 if system.training else system.train.durations().sum()
                work += [Work(system.name, system.settings, train, sum(e.durations().sum() for e in left))] * bool(left)
        return work

    @cached_property
    def _prepared(self) -> Fold:
        return prepared(self.fold, self.study, self.seed)

    @property
    def _where(self) -> str:
        return f", seed {self.seed}" * (len(self.study.seeds) > 1) + f", without {self.fold.name}" * bool(
            self.fold.name
        )

    def _systems(self) -> list[System]:
        study, fold = self.study, self._prepared
        shared = fold.train, fold.dev, self.seed, list(study.signal_measures.values()), self.cache
        return [
            system_for(name, name + self._where, study.systems[name].value, *shared).with_cached_training()
            for name in self.names
        ]

    def _by_test_sets(self, systems: list[System]) -> Iterator[tuple[list[System], list[DegradedSet]]]:
        """The systems that hear the same audio, with that audio."""
        chains = [each.value for each in self.study.conditions.values()]
        train = one_of_each_rate([self._prepared.train])
        by_rates: dict[tuple[int, ...], list[System]] = {}
        for system in systems:
            by_rates.setdefault(tuple(noise_rates(system.settings, train, chains)), []).append(system)
        return ((alike, self._test_sets(self._prepared, rates)) for rates, alike in by_rates.items())

    def _test_sets(self, fold: Fold, rates: Sequence[int]) -> list[DegradedSet]:
        """Each test set under each condition, whose SNR is set at its own one of ``rates``."""
        return [
            DegradedSet(
                name,
                test,
                name + f", {test}" * (len(self.study.data.tests) > 1),
                degrade(corpus, each.value, self.seed, rate=rate),
                noiseless(each.value),
                len(each.value),
            )
            for test, corpus in fold.tests.items()
            for (name, each), rate in zip(self.study.conditions.items(), rates, strict=True)
        ]


def _runs(study: Study, split: Split, cache: Cache) -> list[_Run]:
    names, copies = list(study.systems), max(len(system.value.train_on) for system in study.systems.values())
    small = copies * split.whole.train.durations().sum() <= SMALL_TRAINING
    largest = max(system.value.lm.stat().st_size if system.value.lm else 0 for system in study.systems.values())
    at_once = _SYSTEMS_AT_ONCE if largest < _LARGE_LM else 3
    return [
        _Run(study, fold, seed, names[first : first + at_once], cache, small)
        for seed, fold in itertools.product(study.seeds, split.folds)
        for first in range(0, len(names), at_once)
    ]


def _pending(runs: list[_Run]) -> list[Work]:
    """The last fold and seed are done last, and stand for them all."""
    last = [run for run in runs if run.fold is runs[-1].fold and run.seed == runs[-1].seed]
    times = len(runs) // len(last)
    work = [each for run in last for each in run.pending()]
    return [each._replace(train=each.train * times, decode=each.decode * times) for each in work]


def _trained(systems: list[System], run: str, small: bool) -> list[System]:
    """First one system for each acoustic model, and then those that will find theirs in the cache."""
    done = {system.name: system for system in systems if system.training}
    first = {system.model_name(): system for system in reversed(systems) if system.name not in done}
    for wave in list(first.values())[::-1], systems:
        if wave := [system for system in wave if system.name not in done]:
            _start_numba()
            log.info("Training %s%s", listing(system.name for system in wave), run)
            done |= {system.name: system for system in _map(System.trained, wave, "training" + run, small)}
    return [done[system.name] for system in systems]


def _cells(systems: list[System], test_sets: list[DegradedSet], run: str) -> dict[Key, list[Step]]:
    wanted = [[index for index, system in enumerate(systems) if system.missing(each)] for each in test_sets]
    needed = set().union(*wanted)
    systems = [system.loaded() if index in needed else system for index, system in enumerate(systems)]
    cells: dict[Key, list[Step]] = {}
    for each, indices in zip(test_sets, wanted, strict=True):
        cells |= run_cells(systems, (each, [index for index in range(len(systems)) if index not in indices]))
    if not needed:
        return cells
    # A large vocabulary's search is compiled code throughout, and keeps the threads busy by itself.
    small = all(system.vocabulary <= SMALL_VOCABULARY for system in systems)
    cluster = parallel.workers()
    small, cores = (True, cluster.threads()) if cluster else (small, parallel.jobs())
    parts = -(-3 * cores // sum(map(bool, wanted))) if small and cores > 1 else 1
    tasks = [
        (each, indices[part::parts])
        for each, indices in zip(test_sets, wanted, strict=True)
        for part in range(min(parts, len(indices)))
    ]
    log.info("Decoding %d cells%s", sum(map(len, wanted)), run)
    for found in _map(partial(run_cells, systems), tasks, "cells" + run, small):
        cells |= found
    return cells


def _map[T, R](function: Callable[[T], R], items: Sequence[T], label: str | None, small: bool) -> Iterator[R]:
    if small:
        return parallel.each(function, items, label, nested=True)
    return progress.track(map(function, items), label, len(items))


def _start_numba() -> None:
    """The first kernel takes a third of a second to load, which each forked process would otherwise spend again."""
    Frontend.plan(Logmel(), 8000)(Audio(np.zeros(800, np.float32), 8000))
