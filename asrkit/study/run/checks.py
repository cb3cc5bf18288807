"""Checking a study against its corpora before any work, and adding the baselines that suit it."""

import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from asrkit.chain import Chain, parse
from asrkit.conditions import Condition, Talker, degrade
from asrkit.corpus import Corpus
from asrkit.corpus.features.source import FeatureSource
from asrkit.errors import AsrkitError, listing
from asrkit.recogniser import Settings
from asrkit.recogniser.rates import noise_rates
from asrkit.runtime.cache import Cache, fingerprint
from asrkit.study.measures.error_rates import load_lexicon
from asrkit.study.run import sweeps
from asrkit.study.run.baselines import BASELINES, baseline_names
from asrkit.study.run.fairness import made_fair
from asrkit.study.run.file import Study
from asrkit.study.run.outside_features import check_features
from asrkit.study.run.preparation import noiseless, one_of_each_rate, preparation
from asrkit.study.run.pretrained import PretrainedSettings
from asrkit.study.run.splits import Split
from asrkit.study.run.steps import located
from asrkit.study.run.sweeps import Variant

# These settings belong to the study's own front ends.
_NOT_FOR_BASELINES = "frontend", "test_frontend", "weights", "recombine"

log = logging.getLogger(__name__)


def checked_study(study: Study, split: Split, cache: Cache) -> Study:
    """The study with its baselines. A system, condition or measure that cannot suit the corpora is refused."""
    with located("[data] prepare"):
        apply = preparation(study, split.whole.train)
        train = apply(one_of_each_rate([split.whole.train]), role="train")
        test = apply(one_of_each_rate(list(split.whole.tests.values())))
        train.rates()
        _check_talkers([study.data.prepare], split, "train")
        _check_talkers([study.data.prepare], split, "test")
    check = partial(_check_system, study, split, train)
    for name, system in study.systems.items():
        with located(f"[systems] {name}"):
            check(system.value)
    with located("baselines"):
        if study.baselines:
            _require_audio(train)
        study = _with_baselines(study, check)
    study = made_fair(study, split)
    for name, condition in study.conditions.items():
        with located(f"[conditions] {name}"):
            for rate in {noise_rates(each.value, train, [condition.value])[0] for each in study.systems.values()}:
                degrade(test, condition.value, rate=rate).rates()
            _check_talkers([condition.value], split, "test")
            fingerprint(condition.value)
    for name, system in study.systems.items():
        with located(f"[systems] {name}"):
            check_features(study, split, system.value)
    with located("measures"):
        if set(study.signal_measures) - {"lsd", "nmse"}:
            _require_audio(test)
        if "per" in study.error_rates:
            _check_pronunciations(study, split, cache)
    for note in study.notes:
        log.warning(note)
    return study


def _check_system(study: Study, split: Split, train: Corpus, settings: Settings) -> None:
    if isinstance(settings, PretrainedSettings):
        _require_audio(train)
    fingerprint(settings)
    noise_rates(settings, train, [settings.tune_on])
    _check_talkers(settings.train_on, split, "train")
    _check_talkers([settings.tune_on], split, "tune")
    settings.check(int(train.rates().min()))
    if settings.oracle and all(noiseless(each.value) for each in study.conditions.values()):
        raise AsrkitError("oracle weights need known noise, and no condition adds any. Use estimated_snr")


def _check_talkers(chains: Sequence[Chain[Condition]], split: Split, use: str) -> None:
    """In every fold a talker must have enough speakers. To train or tune, it must have none of the test set's."""
    for stage, fold in itertools.product(itertools.chain(*chains), split.folds):
        if isinstance(stage, Talker):
            for test in fold.tests.values():
                corpus = {"train": fold.train, "tune": fold.dev or fold.train, "test": test}[use]
                stage.within(corpus, corpus, "test" if use == "test" else "train").check_speakers()
                if use != "test":
                    stage.check_unheard(fold.train, test)


def _require_audio(corpus: Corpus) -> None:
    if any(isinstance(each.source, FeatureSource) for each in corpus):
        raise AsrkitError(f"these need audio, and {corpus.name} has only features. Give its audio")


def _with_baselines(study: Study, check: Callable[[Settings], None]) -> Study:
    """They follow the study's own systems. One that cannot suit it is refused if it was named, and else left out."""
    systems, notes, known = dict(study.systems), [], []
    for name in baseline_names(study.baselines):
        try:
            with located(name):
                variants, changed = _baseline(name, study)
                for variant in variants:
                    check(variant.value)
        except AsrkitError as error:
            if name in study.baselines or not systems:
                raise
            notes.append(f"Left out the baseline {error}.")
            continue
        own = [each for each in study.systems.values() if each.entry == name]
        if own == variants:
            known += [each.name for each in own]
            continue
        entry = name
        while any(each.entry == entry for each in systems.values()):
            entry += " (known)"
        added = {each.name: each for each in (replace(variant, entry=entry) for variant in variants)}
        systems |= added
        known += added
        notes += [f"The baseline {entry} is trained without {setting}, which it cannot take." for setting in changed]
    sweeps.check_size(len(systems) * len(study.conditions) * len(study.seeds) * max(len(study.data.tests), 1))
    return replace(study, systems=systems, notes=tuple(notes), own=tuple(study.systems), known=tuple(known))


def _baseline(name: str, study: Study) -> tuple[list[Variant[Settings]], list[str]]:
    """A baseline under the shared settings, and the defaults that its adaptation turns off.

    Its stages are the built-in ones, whatever plugins define.
    """
    families, known = Settings.chain_families(), BASELINES[name]
    frontend = parse(known.frontend, families["frontend"], built_in=True)
    adapt = parse(known.adapt, families["adapt"], built_in=True)
    shared = {key: value for key, value in study.shared.items() if key not in _NOT_FOR_BASELINES}
    variants, changed = [], set()
    for plain in sweeps.systems(name, {"frontend": frontend}, shared, study.path.absolute().parent):
        settings = before = plain.value
        if not all(type(stage) in map(type, before.adapt) for stage in adapt):
            # Model-domain VTS must come first, and fMLLR last.
            settings = before.changed({"adapt": adapt | before.adapt if known.adapt == "vts" else before.adapt | adapt})
        changed |= {key for key in ("lda", "mmi") if getattr(before.training, key) != getattr(settings.training, key)}
        variants.append(replace(plain, value=settings))
    return variants, sorted(changed)


def _check_pronunciations(study: Study, split: Split, cache: Cache) -> None:
    paths = {name: system.value.lexicon for name, system in study.systems.items()}
    if lacking := [name for name, path in paths.items() if not isinstance(path, Path)]:
        raise AsrkitError(
            f"per needs a lexicon file, and there is none for {listing(lacking)}. Give one in [recogniser]"
        )
    path, *others = {path.resolve() for path in paths.values() if isinstance(path, Path)}
    if others:
        raise AsrkitError("per needs one lexicon for all systems, or their phones are not comparable. Use wer or cer")
    whole_words = any(system.value.training.units == "word" for system in study.systems.values())
    corpora = [*split.whole.tests.values(), *[split.whole.train] * whole_words]
    words = (word for corpus in corpora for each in corpus for word in each.words or ())
    if missing := load_lexicon(path, cache).missing(words):
        raise AsrkitError(f"per needs every word's phones, and {path} lacks {listing(missing, 30)}. Add them to it")
