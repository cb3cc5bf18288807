"""Finding, before any work, all the audio that a system's precomputed features do not cover."""

import itertools
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from asrkit.chain import Chain
from asrkit.conditions import Condition, degrade
from asrkit.conditions.condition import Role
from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import FeatureStage, Precomputed
from asrkit.recogniser import Settings
from asrkit.recogniser.rates import noise_rates
from asrkit.recogniser.vocabulary import default_grammar
from asrkit.study.run.file import Study
from asrkit.study.run.preparation import one_of_each_rate, preparation, preparation_rate
from asrkit.study.run.splits import Split

_MOST_SHOWN = 30


def check_features(study: Study, split: Split, settings: Settings) -> None:
    """Refuse a system whose features are missing, with each command that writes the audio to compute them from."""
    missing: dict[str, None] = {}
    for stage, use, corpus, role, chain, seed, own_seed in _uses(study, split, settings):
        clean = preparation(study, split.whole.train)
        train = clean(one_of_each_rate([split.whole.train]), role="train")
        rate = noise_rates(settings, train, [chain])[0] if chain else preparation_rate(study, split.whole.train)
        heard = degrade(clean(corpus, seed=seed, role=role), chain, own_seed, role, rate=rate)
        if not (lacking := stage.lacking(heard)):
            continue
        what = f"{use}, such as {listing(lacking, 1)}"
        if not chain and not study.data.prepare:
            missing[f"{what}: save them in the Kaldi data directory of {corpus.name}"] = None
            continue
        folder = study.path.parent / f"heard-{len(missing) + 1}"
        options = {"condition": chain, "prepare": study.data.prepare, "role": role, "seed": own_seed, "rate": rate}
        missing[f"{what}: {_command(corpus, folder, options, study.plugins)}"] = None
    if missing:
        lines = "".join(f"\n  {line}" for line in list(missing)[:_MOST_SHOWN])
        more = f"\n  and {len(missing) - _MOST_SHOWN} more" * (len(missing) > _MOST_SHOWN)
        raise AsrkitError(
            "precomputed has no features for some audio. Write that audio with any command below, save its features in "
            f"the command's folder, and add them to the path:{lines}{more}"
        )


def _uses(
    study: Study, split: Split, settings: Settings
) -> Iterator[tuple[Precomputed, str, Corpus, Role, Chain[Condition], int, int]]:
    """Each stage with audio that it will meet: its use, corpus and role, its chain, and the run's and chain's seeds."""
    trained, tested = _stage(settings.chain), _stage(settings.test_frontend or settings.chain)
    copies = len(settings.train_on)
    for seed in study.seeds:
        which = f", seed {seed}" * (len(study.seeds) > 1)
        for index, chain in enumerate(settings.train_on) if trained else ():
            assert trained
            name = "train" + f" under {chain}" * bool(chain) + which * bool(chain)
            yield trained, name, split.whole.train, "train", chain, seed, seed * copies + index
        if trained and split.whole.dev and _tunes_on_clean(settings, split.whole.train):
            yield trained, "dev", split.whole.dev, "train", Chain(), seed, seed
        for (test, corpus), (name, each) in itertools.product(split.whole.tests.items(), study.conditions.items()):
            if tested:
                yield tested, f"{test}, {name}{which}", corpus, "test", each.value, seed, seed


def _tunes_on_clean(settings: Settings, train: Corpus) -> bool:
    grammar = settings.grammar or default_grammar(list(train.transcripts().values()))
    unset = None in (settings.lm_weight, settings.word_penalty)
    return unset and not settings.tune_on and bool(settings.lm or grammar != "isolated")


def _stage(chain: Chain[FeatureStage]) -> Precomputed | None:
    return next((stage for stage in chain if isinstance(stage, Precomputed) and stage.path), None)


def _command(corpus: Corpus, folder: Path, options: Mapping[str, object], plugins: list[Path]) -> str:
    defaults = {"prepare": "", "role": "test", "seed": "0", "rate": "16000"}
    words = ["asrkit", "corrupt", corpus.name, str(folder)]
    for name, value in options.items():
        words += [f"--{name}", str(value)] * (str(value) != defaults.get(name))
    return shlex.join([*words, *(word for plugin in plugins for word in ("--plugin", str(plugin)))])
