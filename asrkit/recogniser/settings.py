"""All that can be chosen about a recogniser: the keys of a study's ``[recogniser]``, and ``train``'s keywords."""

import dataclasses
import inspect
import math
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

import asrkit.neural  # noqa: F401 (it defines the networks that ``acoustic`` can name)
from asrkit import language
from asrkit.adaptation.stage import Adaptation
from asrkit.chain import Chain, Stage, parse
from asrkit.conditions import Condition
from asrkit.errors import AsrkitError, unknown
from asrkit.frontends import FeatureStage, Frontend
from asrkit.frontends.streams.weighting import Weighting, check_weights, parse_weights
from asrkit.multiband import RECOMBINATIONS, Recombination
from asrkit.text.chains import TextStep
from asrkit.training import TrainingOptions
from asrkit.training.acoustic import DEFAULT_FRONTEND, Acoustic, Gmm
from asrkit.training.options import Units

TASKS = ("isolated", "loop")
_RANGES = {
    "states": (1, 100),
    "mixtures": (1, 1024),
    "leaves": (1, 100_000),
    "iterations": (1, 1000),
    "mmi": (0, 100),
    "rate": (1000, 192_000),
    "lm_weight": (0, 1000),
    "word_penalty": (-10_000, 10_000),
    "beam": (1, math.inf),
    "max_active": (10, 2**30),
}


@dataclass(frozen=True)
class Settings:
    """``None`` leaves a choice to the data. docs/recognisers.md describes each field."""

    frontend: Chain[FeatureStage] = field(default_factory=Chain)  # An empty one means the default: see ``chain``.
    test_frontend: Chain[FeatureStage] = field(default_factory=Chain)
    train_on: tuple[Chain[Condition], ...] = (Chain(),)
    tune_on: Chain[Condition] = field(default_factory=Chain)
    adapt: Chain[Adaptation] = field(default_factory=Chain)
    recombine: Literal["word", "frame", "features"] | None = None  # These two matter only with several streams.
    weights: Chain[Weighting] = field(default_factory=Chain)

    text_steps: Chain[TextStep] = field(default_factory=Chain)  # for the transcripts
    lexicon: Path | str | None = None  # A file, or GRAPHEMES.
    lm: Path | None = None
    grammar: Path | str | None = None  # A JSGF file, or one of TASKS.

    units: Units | None = None
    states: int | None = None
    mixtures: int | None = None
    leaves: int | None = None
    iterations: int | None = None
    silence: bool = True
    algorithm: Literal["baum-welch", "viterbi"] = "baum-welch"
    lda: bool | None = None
    mmi: int | None = None
    rate: int | None = None

    lm_weight: float | None = None
    word_penalty: float | None = None
    beam: float | None = None
    max_active: int | None = None

    acoustic: Chain[Acoustic] = field(default_factory=Chain)  # One stage, or none for Gaussians.
    rescore: Path | None = None  # A second ARPA model, for the lattices.
    mbr: bool | None = None
    pauses: bool | None = None

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not lowest <= value <= highest:
                raise AsrkitError(f"{name} must be from {lowest} to {highest}, not {value}")
        if self.lm and self.grammar:
            raise AsrkitError("give either lm or grammar, not both")
        if self.units not in (None, "word") and not self.lexicon:
            raise AsrkitError(f'{self.units} units need a lexicon. Give one, or "graphemes", or use units "word"')
        if not self.train_on:
            raise AsrkitError('train_on is empty. Give at least one condition; "" is the clean audio')
        for stage in self.adapt:
            stage.check_training(self.training)
        if len(self.acoustic) > 1:
            raise AsrkitError(f'acoustic names one kind of model, and "{self.acoustic}" has {len(self.acoustic)}')
        self.acoustic_stage.check_settings(self.adapt.stages, self.recombination)

    @classmethod
    def chain_families(cls) -> dict[str, type[Stage]]:
        """The fields that hold chains, and of what."""
        frontends = dict.fromkeys(("frontend", "test_frontend"), FeatureStage)
        conditions = dict.fromkeys(("train_on", "tune_on"), Condition)
        others = {"acoustic": Acoustic, "adapt": Adaptation, "weights": Weighting}
        return {**frontends, **others, **conditions, "text_steps": TextStep}

    @classmethod
    def from_options(cls, options: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Check users' values. Chains may be text, and paths are relative to ``folder``."""
        return cls().changed(options, folder)

    def changed(self, options: Mapping[str, Any], folder: Path | None = None) -> Self:
        """These settings with some replaced, as :meth:`from_options` takes them. ``None`` changes nothing."""
        types = typing.get_type_hints(type(self))
        for name in options:
            if name not in types:
                raise unknown("recogniser setting", name, types)
        given = {name: value for name, value in options.items() if value is not None}
        values = {name: _convert(name, value, types[name], folder or Path.cwd()) for name, value in given.items()}
        return dataclasses.replace(self, **values)

    @property
    def chain(self) -> Chain[FeatureStage]:
        """The front end: the user's, or else the one that ``acoustic`` or ``adapt`` asks for, or else the default."""
        return self.frontend or parse(self._defaults().get("frontend", DEFAULT_FRONTEND), FeatureStage, built_in=True)

    @property
    def training(self) -> TrainingOptions:
        """The part that decides the acoustic model."""
        units = self.units or ("monophone" if self.lexicon else "word")
        values: dict[str, Any] = {
            "units": units,
            "lda": units == "triphone",
            "mmi": 6 * (units != "word"),
        } | self._defaults()
        values |= {name: value for name, value in vars(self).items() if value is not None}
        return TrainingOptions(**{name: values[name] for name in TrainingOptions.__annotations__ if name in values})

    @property
    def acoustic_stage(self) -> Acoustic:
        return next(iter(self.acoustic), Gmm())

    def _defaults(self) -> dict[str, Any]:
        stages: list[Adaptation | Acoustic] = [*self.adapt, *self.acoustic]
        return {name: value for stage in stages for name, value in stage.defaults().items()}

    @property
    def oracle(self) -> bool:
        """Whether the stream weights declare that they need the noise to be known."""
        return self.recombination in ("word", "frame") and any(stage.oracle for stage in self.weights)

    @property
    def recombination(self) -> str | None:
        """How the front end's streams are merged, or ``None`` if it has just one."""
        several = any(len(part.branches()) > 1 for stage in self.chain for part in stage.expand())
        return (self.recombine or self._defaults().get("recombine", "frame")) if several else None

    @property
    def recombiner(self) -> Recombination:
        return RECOMBINATIONS[self.recombination or "frame"]

    def check(self, rate: int) -> None:
        """Refuse chains that cannot work for audio at ``rate``."""
        frontend = Frontend.declared(self.chain, self.model_rate(rate))
        if self.test_frontend:
            ours, theirs = (
                frontend.streams,
                Frontend.declared(self.test_frontend, frontend.source.rate, frontend).streams,
            )
            if len(theirs) != len(ours):
                raise AsrkitError(f"test_frontend has {len(theirs)} streams and frontend {len(ours)}. Split both alike")
        check_weights(self.weights, len(self.recombiner.frontend(frontend).layouts))
        self.check_adaptation(self.recombiner.frontend(frontend))

    def check_adaptation(self, frontend: Frontend) -> None:
        """Refuse features that ``adapt`` cannot work with."""
        for modelled in self.recombiner.modelled(frontend):
            for index, stage in enumerate(self.adapt):
                stage.check_features(modelled.layouts, self.adapt.stages[:index])

    def model_rate(self, lowest: int) -> int:
        """The model's sample rate, given the training audio's lowest. Speech holds little to recognise above 8 kHz."""
        return self.rate or min(lowest, 16000)

    def has_plugins(self) -> bool:
        """Whether decoding or training runs a user's stage, other than a condition."""
        stages = [part for whole in (*self.chain, *self.test_frontend) for part in (whole, *whole.expand())]
        return not all(stage.built_in() for stage in (*stages, *self.weights, *self.adapt, *self.acoustic))

    def files(self) -> list[Path]:
        """The files that training reads, apart from the corpora."""
        chains: tuple[Chain[Any], ...] = self.frontend, self.test_frontend, self.weights, self.tune_on, *self.train_on
        own = [path for path in (self.lexicon, self.lm, self.grammar, self.rescore) if isinstance(path, Path)]
        chains += self.acoustic, self.text_steps
        return own + self.imports() + [path for chain in chains for stage in chain for path in stage.files()]

    def imports(self) -> list[Path]:
        """The files that the grammar draws on."""
        return language.grammar_files(self.grammar)[1:] if isinstance(self.grammar, Path) else []

    def describe(self) -> dict[str, Any]:
        """The settings as JSON data, without those that are left to the data."""
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        values |= {"frontend": self.chain, "train_on": list(map(str, self.train_on))}
        plain = {name: str(value) if isinstance(value, Chain | Path) else value for name, value in values.items()}
        return {name: value for name, value in plain.items() if value not in (None, "", [""])}


def _convert(name: str, value: Any, annotation: Any, folder: Path) -> Any:
    if name == "weights":
        return parse_weights(value, folder)
    if family := Settings.chain_families().get(name):
        if name == "train_on":
            return tuple(
                parse(chain, family, folder) for chain in (value if isinstance(value, list | tuple) else [value])
            )
        return parse(value, family, folder)
    if (name == "grammar" and value in TASKS) or (name == "lexicon" and str(value) == language.GRAPHEMES):
        return str(value)
    if Path in typing.get_args(annotation):
        if not isinstance(value, str | Path) or not (folder / value).is_file():
            raise AsrkitError(f"the {name} {value} is not a file" + (f" (looked in {folder})" * (folder != Path.cwd())))
        return folder / value
    try:
        return msgspec.convert(value.item() if hasattr(value, "item") else value, annotation)
    except msgspec.ValidationError:
        kinds = (annotation, *typing.get_args(annotation))
        choices = [choice for kind in kinds if typing.get_origin(kind) is Literal for choice in typing.get_args(kind)]
        if choices:
            raise unknown(name, str(value), choices) from None
        expected = inspect.formatannotation(annotation).removesuffix(" | None")
        raise AsrkitError(f"{name} = {value!r} is not valid; expected {expected}") from None
