"""One system on one fold with one seed. Its recogniser is trained, or loaded, only if a result is missing."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import asrkit.recogniser
from asrkit.conditions import Noise, degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.audio.recording import Segment
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.study.run.measures import SIGNAL_MEASURES
from asrkit.study.run.replay import Trial, record_trials, replayed
from asrkit.study.run.results import Key
from asrkit.study.run.steps import Step, is_cached, located, run_step, store_step

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser, Settings

HELD_SECONDS = 1800.0
"""The longest test set that is held in memory once degraded."""


class DegradedSet(NamedTuple):
    """A test set under a condition. ``where`` names the two in messages."""

    condition: str
    test: str
    where: str
    corpus: Corpus
    noiseless: bool


@dataclass(frozen=True)
class System:
    """``kinds`` are the steps of each cell: "hypotheses", then the signal measures."""

    name: str
    where: str
    settings: "Settings"
    train: Corpus
    dev: Corpus | None
    seed: int
    kinds: list[str]
    cache: Cache
    training: Step | None = None
    recogniser: "Recogniser | None" = None

    def with_cached_training(self) -> "System":
        """This system with its ``training``, if the cache has that."""
        kind = "trials" if self.settings.has_plugins() else "training"
        return self.trained() if is_cached(self.cache, kind, [self._digest()]) else self

    def trained(self) -> "System":
        """This system with its ``training``: the history, the summary and a hash of the recogniser."""
        from asrkit.recogniser.probing import uses_oracle

        recogniser, digest, plugins = None, self._digest(), self.settings.has_plugins()

        def describe() -> tuple[Any, Any, str | None]:
            nonlocal recogniser
            recogniser = self._recogniser()
            summary = recogniser.summary() | ({"oracle": True} if uses_oracle(recogniser) else {})
            return recogniser.history, summary, fingerprint(recogniser) or (None if plugins else digest)

        if not plugins:
            training = run_step(self.cache, "training", self.where, [digest], describe)
        elif is_cached(self.cache, "trials", [digest]) and (seen := replayed(self._trials(digest, None))):
            training = run_step(self.cache, "training", self.where, [digest, *seen], describe)
        else:  # Users' stages are probed as the recogniser is put together, so that is done anew, from cached parts.
            training = run_step(self.cache, "training", self.where, [None], describe)
            if digest and training.result[2]:
                seen = replayed(self._trials(digest, recogniser)) or [training.result[2]]
                training = store_step(self.cache, "training", [digest, *seen], training)
        return replace(self, training=training, recogniser=recogniser)

    def loaded(self) -> "System":
        """This system with its ``recogniser``."""
        with progress.held_warnings(), located(self.where):  # The training's step has the same warnings.
            return replace(self, recogniser=self._recogniser())

    def model_name(self) -> str:
        """The same for systems that should share an acoustic model."""
        stages = [stage for whole in self.settings.frontend for stage in whole.expand() if not stage.test_only]
        model = self.settings.train_on, self.settings.training, self.settings.recombination
        return fingerprint(stages, model) or self.name

    def missing(self, test_set: DegradedSet) -> int:
        """How many of a cell's steps are not in the cache."""
        return sum(not is_cached(self.cache, kind, self._cell_digests(test_set)) for kind in self.kinds)

    def cell(self, test_set: DegradedSet, corpus: Corpus, warnings: list[str]) -> list[Step]:
        """A cell's steps. ``corpus`` has the audio of ``test_set``, and reading it gave ``warnings``."""
        if self.settings.oracle and test_set.noiseless:
            corpus = degrade(corpus, Noise(snr=200))  # Tells the oracle that there is none, which it cannot know.

        def compute(kind: str) -> Any:
            progress.warn(warnings)
            recogniser = self.loaded().recogniser
            assert recogniser
            return (
                SIGNAL_MEASURES[kind].compute(recogniser, corpus) if kind != "hypotheses" else recogniser.decode(corpus)
            )

        where, digests = f"{self.where}, {test_set.where}", self._cell_digests(test_set)
        return [run_step(self.cache, kind, where, digests, partial(compute, kind)) for kind in self.kinds]

    def _digest(self) -> str | None:
        return fingerprint(self.settings, self.train, self.dev, self.seed)

    def _trials(self, digest: str | None, recogniser: "Recogniser | None") -> list[Trial] | None:
        return self.cache.fetch("trials", [digest], lambda: record_trials(recogniser) if recogniser else None)

    def _cell_digests(self, test_set: DegradedSet) -> list[str | None]:
        """Test transcripts play no part, so correcting one only rescores."""
        assert self.training
        return [self.training.result[2], test_set.corpus.audio_fingerprint()]

    def _recogniser(self) -> "Recogniser":
        return self.recogniser or asrkit.recogniser.train(
            self.train, settings=self.settings, dev=self.dev, seed=self.seed, cache=self.cache
        )


def run_cells(systems: list[System], task: tuple[DegradedSet, Iterable[int]]) -> dict[Key, list[Step]]:
    """Some systems' cells under one condition. The audio is degraded once for them all, if it fits in memory."""
    test_set, chosen = task[0], [systems[index] for index in task[1]]
    corpus, shared = test_set.corpus, sum(system.missing(test_set) for system in chosen) > 1
    with progress.held_warnings() as warnings, located(test_set.where):
        if shared and corpus.durations().sum() <= HELD_SECONDS and not parallel.workers():
            runs = [corpus[run.start : run.stop] for run in parallel.chunks(corpus.durations(), 60, 300)]
            corpus = corpus.with_utterances(itertools.chain.from_iterable(parallel.each(_in_memory, runs)))
    return {
        Key(system.name, test_set.condition, test_set.test): system.cell(test_set, corpus, warnings)
        for system in chosen
    }


def _in_memory(corpus: Corpus) -> list[Utterance]:
    return [
        replace(each, source=each.load(), steps=()) if each.steps or isinstance(each.source, Segment) else each
        for each in corpus
    ]
