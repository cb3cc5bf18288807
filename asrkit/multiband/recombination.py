"""Where the streams of a front end are merged: in each frame's score, in the features, or in each word's score."""

from collections.abc import Sequence
from typing import Any

from asrkit.frontends import Concatenated, Frontend
from asrkit.language import WordAutomaton
from asrkit.multiband.sentences import list_sentences
from asrkit.multiband.words import BandModels
from asrkit.training import AcousticModel


class Recombination:
    """By frame: one HMM, whose states weigh the streams' scores. It also serves a front end with one stream."""

    def frontend(self, frontend: Frontend) -> Frontend:
        """``frontend`` as the recogniser holds it."""
        return frontend

    def modelled(self, frontend: Frontend) -> list[Frontend]:
        """The front ends that each get an acoustic model."""
        return [frontend]

    def joined(self, models: Sequence[Any]) -> AcousticModel:
        """Those models as one."""
        return models[0]

    def tunes(self, language: WordAutomaton) -> bool:
        """Whether decoder weights can be tuned. A language that cannot be decoded is refused."""
        return True


class _ByFeatures(Recombination):
    def frontend(self, frontend: Frontend) -> Frontend:
        return Concatenated(frontend.source, frontend.streams)


class _ByWord(Recombination):
    def modelled(self, frontend: Frontend) -> list[Frontend]:
        return each_stream(frontend)

    def joined(self, models: Sequence[Any]) -> AcousticModel:
        return BandModels(tuple(models))

    def tunes(self, language: WordAutomaton) -> bool:
        list_sentences(language)
        return False


RECOMBINATIONS = {"frame": Recombination(), "features": _ByFeatures(), "word": _ByWord()}


def each_stream(frontend: Frontend) -> list[Frontend]:
    """The front ends that each give one of the streams."""
    return [Frontend(frontend.source, (stages,)) for stages in frontend.streams]
