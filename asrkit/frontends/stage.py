"""The base class of front-end stages, built-in and users' alike."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from asrkit.chain import Stage
from asrkit.errors import AsrkitError
from asrkit.frontends.data import TrainingData
from asrkit.frontends.features import Domain, Features, Layout

_ORIGINS = {"spectrum": "a spectrum", "logmel": "logmel features", "cepstral": "cepstra", "other": "other features"}
_PLACES = {
    ("audio",): "before mfcc, logmel or spectrum",
    ("audio", "spectrum"): "before mfcc or logmel",
    ("spectrum",): "after spectrum and before mfcc or logmel",
    ("logmel",): "after logmel and before dct",
}


@dataclass(frozen=True)
class FeatureStage(Stage):
    """Define :meth:`apply`, or :meth:`apply_speaker` to pool over a speaker. All else has a default."""

    family: ClassVar[str] = "frontend"
    takes: ClassVar[tuple[Domain, ...]] = ("logmel", "cepstral", "other")
    gives: ClassVar[Domain | None] = None
    """The result's domain, if it differs from the input's."""
    test_only: ClassVar[bool] = False
    """Leave clean training features alone, so that systems with and without the stage share one acoustic model."""
    any_rate: ClassVar[bool] = False
    """As the first stage, take audio at its own rate and not resampled to the model's."""
    reads_samples: ClassVar[bool] = True
    """If not, as the first stage it is given only ``features.audio``, so that coded audio need not be decoded."""
    replaces_audio: ClassVar[bool] = False
    """Bring features from elsewhere. Such a stage comes first, and can take a corpus that has no audio."""
    oracle = False
    """Whether it is told something that it could not know in use. A user's stage that reads it is found out."""

    learned: Any = field(default=None, kw_only=True, repr=False, compare=False)
    """What :meth:`fit` returned."""

    def apply(self, features: Features) -> np.ndarray | Features:
        """One utterance's new values. Return ``dataclasses.replace(features, ...)`` to change its notes as well."""
        raise AsrkitError(f"the stage {type(self).__name__} must define apply(self, features)")

    def apply_speaker(
        self, utterances: list[Features]
    ) -> list[np.ndarray] | list[Features] | list[np.ndarray | Features]:
        """The new values of some of one speaker's utterances: up to a quarter of an hour, and perhaps just one."""
        return [self.apply(features) for features in utterances]

    def fit(self, data: TrainingData) -> Any:
        """Learn from the training data. Arrays, numbers, and lists or dicts of them are stored with the model."""
        return None

    def learns(self) -> bool:
        """Whether the stage defines :meth:`fit`."""
        return type(self).fit is not FeatureStage.fit

    def output(self, layout: Layout) -> Layout:
        """The layout of the result, or an error if the stage cannot take ``layout``.

        What a user's stage does to the frame rate and the width is measured, and corrects this.
        """
        self.check_input(layout)
        return layout if self.gives in (None, layout.domain) else replace(layout, domain=self.gives, width=None)

    def check_input(self, layout: Layout) -> None:
        """Refuse a layout whose domain is not one that the stage ``takes``."""
        if layout.domain not in self.takes:
            given, *wanted = (_ORIGINS.get(domain, domain) for domain in (layout.domain, *self.takes))
            place = _PLACES.get(tuple(self.takes), "after mfcc")
            self.require(False, f"it takes {' or '.join(wanted)}, but is given {given}. Put it {place}")

    def expand(self) -> tuple[FeatureStage, ...]:
        """The stages that this one is short for."""
        return (self,)

    def tailor(self, later: FeatureStage) -> tuple[FeatureStage, ...]:
        """What a ``later`` stage of this one's stream becomes: perhaps itself with defaults that suit the stream."""
        return (later,)

    def branches(self) -> tuple[FeatureStage, ...]:
        """To split the signal into streams: one stage for each, which may expand. The rest is then run on each."""
        return (self,)
