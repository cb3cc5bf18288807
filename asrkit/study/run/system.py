"""One system on one fold with one seed. Its recogniser is trained, or loaded, only if a result is missing."""

import itertools
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import asrkit.recogniser
from asrkit.conditions import Noise, degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.corpus.audio.recording import Segment
from asrkit.frontends.fitting import real_speaker
from asrkit.pretrained.transcribers import Function
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.study.measures import Measure
from asrkit.study.measures.features import Lsd, Nmse
from asrkit.study.run.pretrained import PretrainedRecogniser, PretrainedSettings
from asrkit.study.run.replay import Trial, record_trials, replayed
from asrkit.study.run.results import Key
from asrkit.study.run.steps import Step, is_cached, located, run_step, store_step

if TYPE_CHECKING:
    from asrkit.recogniser import Recogniser, Settings

HELD_SECONDS = 1800.0
"""The longest test set that is held in memory once degraded."""


class DegradedSet(NamedTuple):
    """A test set under a condition. ``where`` names the two in messages, and ``stages`` counts the condition's."""

    condition: str
    test: str
    where: str
    corpus: Corpus
    noiseless: bool
    stages: int


@dataclass(frozen=True)
class System:
    """Each cell's steps are its decoding, and then its ``measures``."""

    name: str
    where: str
    settings: Settings
    train: Corpus
    dev: Corpus | None
    seed: int
    measures: list[Measure]
    cache: Cache
    training: Step | None = None
    recogniser: Recogniser | None = None

    def with_cached_training(self) -> System:
        """This system with its ``training``, if the cache has that."""
        kind = "trials" if self.settings.has_plugins() else "training"
        return self.trained() if is_cached(self.cache, kind, [self._digest()]) else self

    def trained(self) -> System:
        """This system with its ``training``: the history, the summary and a hash of the recogniser."""
        recogniser, digest, plugins = None, self._digest(), self.settings.has_plugins()

        def describe() -> tuple[Any, Any, str | None]:
            nonlocal recogniser
            recogniser = self._recogniser()
            summary = recogniser.summary() | ({"oracle": True} if recogniser.oracle else {})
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

    def loaded(self) -> System:
        """This system with its ``recogniser``."""
        with progress.held_warnings(), located(self.where):  # The training's step has the same warnings.
            return replace(self, recogniser=self._recogniser())

    def model_name(self) -> str:
        """The same for systems that should share an acoustic model."""
        stages = [stage for whole in self.settings.chain for stage in whole.expand() if not stage.test_only]
        model = (
            self.settings.train_on,
            self.settings.training,
            self.settings.recombination,
            self.settings.acoustic_stage,
        )
        return fingerprint(stages, model) or self.name

    @property
    def vocabulary(self) -> int:
        """The number of words that its loaded recogniser searches."""
        return len(self.recogniser.language.words) if self.recogniser else 0

    def missing(self, test_set: DegradedSet) -> int:
        """How many of a cell's steps are not in the cache."""
        return sum(not is_cached(self.cache, kind, digests) for kind, digests in self._cell_keys(test_set))

    def cell(self, test_set: DegradedSet, corpus: Corpus, warnings: list[str]) -> list[Step]:
        """A cell's steps. ``corpus`` has the audio of ``test_set``, and reading it gave ``warnings``."""

        def compute(measure: Measure | None) -> Any:
            progress.warn(warnings)
            recogniser = self.loaded().recogniser
            assert recogniser
            if measure:
                aligned = _keeps_clean(corpus, test_set.stages, measure)
                return self._means(measure, recogniser, corpus) if aligned else None
            if self.settings.oracle and test_set.noiseless:
                # Tells the oracle that there is no noise, which it cannot know.
                return recogniser.decode(degrade(corpus, Noise(snr=200)))
            return recogniser.decode(corpus)

        where, steps = (
            f"{self.where}, {test_set.where}",
            zip(self._cell_keys(test_set), [None, *self.measures], strict=True),
        )
        return [run_step(self.cache, kind, where, digests, partial(compute, each)) for (kind, digests), each in steps]

    def _means(self, measure: Measure, recogniser: Recogniser, corpus: Corpus) -> Any:
        return measure.means(recogniser, corpus)

    def _digest(self) -> str | None:
        return fingerprint(self.settings, self.settings.imports(), self.train, self.dev, self.seed)

    def _trials(self, digest: str | None, recogniser: Recogniser | None) -> list[Trial] | None:
        return self.cache.fetch("trials", [digest], lambda: record_trials(recogniser) if recogniser else None)

    def _cell_keys(self, test_set: DegradedSet) -> list[tuple[str, list[str | None]]]:
        """Each step's kind and digests. Test transcripts play no part, so correcting one only rescores."""
        assert self.training
        digests = [self.training.result[2], test_set.corpus.audio_fingerprint()]
        return [("hypotheses", digests), *(("measure", [*digests, measure.digest]) for measure in self.measures)]

    def _recogniser(self) -> Recogniser:
        return self.recogniser or asrkit.recogniser.train(
            self.train, settings=self.settings, dev=self.dev, seed=self.seed, cache=self.cache
        )


class PretrainedSystem(System):
    """Its only training is that of its audio stages. It is known by them and by its model, and so not by the corpus."""

    def with_cached_training(self) -> System:
        return self.trained()

    def trained(self) -> System:
        built: list[Any] = []

        def describe() -> tuple[Any, Any, str | None]:
            built.append(recogniser := self._recogniser())
            summary = {"rate": recogniser.frontend.source.rate} | ({"oracle": True} if recogniser.oracle else {})
            # What a function loads from elsewhere is known only by what it makes of some speech.
            probe = real_speaker(self.train) if isinstance(recogniser.transcriber, Function) else []
            heard = [recogniser.transcriber(audio.resampled(summary["rate"])) for audio in probe]
            return [], summary, fingerprint(recogniser, heard)

        training = run_step(self.cache, "training", self.where, [None], describe)
        return replace(self, training=training._replace(seconds=0.0), recogniser=built[0])

    @property
    def vocabulary(self) -> int:
        return 0

    def _recogniser(self) -> Any:
        assert isinstance(self.settings, PretrainedSettings)
        return self.recogniser or PretrainedRecogniser.build(self.settings, self.train, self.seed, self.cache)

    def _means(self, measure: Measure, recogniser: Recogniser, corpus: Corpus) -> Any:
        """It has no features to measure."""
        return None if isinstance(measure, Lsd | Nmse) else super()._means(measure, recogniser, corpus)


def system_for(name: str, where: str, settings: Settings, *shared: Any) -> System:
    """A system of the kind that ``settings`` ask for. ``shared`` are its fields after those."""
    return (PretrainedSystem if isinstance(settings, PretrainedSettings) else System)(name, where, settings, *shared)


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


def _keeps_clean(corpus: Corpus, stages: int, measure: Measure) -> bool:
    """Whether each utterance has, aligned with it, its audio from before the condition's first stage."""
    for audio in map(Utterance.load, corpus if stages else ()):
        if not audio.clean or len(audio.conditions) - len(audio.clean.conditions) < stages:
            logging.getLogger(__name__).warning(f"{measure} has no value, as the condition has no aligned clean audio")
            return False
    return True


def _in_memory(corpus: Corpus) -> list[Utterance]:
    return [
        replace(each, source=each.load(), steps=()) if each.steps or isinstance(each.source, Segment) else each
        for each in corpus
    ]
