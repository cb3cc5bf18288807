"""A study's audio before any condition."""

from collections.abc import Callable
from functools import partial

from asrkit.chain import Chain
from asrkit.conditions import Additive, Condition, prepare
from asrkit.conditions.condition import SPEECH_RATE
from asrkit.corpus import Corpus
from asrkit.study.run.file import Study
from asrkit.study.run.splits import Fold


def preparation(study: Study, train: Corpus) -> Callable[..., Corpus]:
    """What applies ``[data] prepare`` to a corpus."""
    return partial(prepare, chain=study.data.prepare, rate=preparation_rate(study, train))


def preparation_rate(study: Study, train: Corpus) -> int:
    """All systems share the prepared audio, so any noise in it is set in the widest of their bands."""
    lowest = int(train.rates().min())
    return max((system.value.model_rate(lowest) for system in study.systems.values()), default=SPEECH_RATE)


def prepared(fold: Fold, study: Study, seed: int) -> Fold:
    """The fold after ``[data] prepare``."""
    apply = partial(preparation(study, fold.train), seed=seed)
    tests = {name: apply(corpus) for name, corpus in fold.tests.items()}
    return Fold(fold.name, apply(fold.train, role="train"), fold.dev and apply(fold.dev, role="train"), tests)


def one_of_each_rate(corpora: list[Corpus]) -> Corpus:
    """One utterance for each sample rate in the corpora."""
    return corpora[0].with_utterances({each.source.rate: each for corpus in corpora for each in corpus}.values())


def noiseless(chain: Chain[Condition]) -> bool:
    """Whether a condition is known to add no noise."""
    return all(stage.built_in() and not isinstance(stage, Additive) for stage in chain)
