"""A normaliser is a chain of steps, each from text to text."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from asrkit.chain import Chain, Stage


@dataclass(frozen=True)
class TextStep(Stage):
    """Derive from this, and write :meth:`apply`."""

    family = "text"

    def apply(self, text: str) -> str:
        """One sentence or transcript, normalised. The amount of space between words does not matter."""
        raise NotImplementedError


@dataclass(frozen=True)
class FileStep(TextStep, abstract=True):
    """A step whose rules are in a file."""

    file: str

    def located(self, folder: Path) -> Self:
        return dataclasses.replace(self, file=str((folder / Path(self.file).expanduser()).absolute()))

    def files(self) -> list[Path]:
        return [Path(self.file)]


def through(steps: Chain[TextStep], text: str) -> str:
    """``text`` after each of ``steps``."""
    for step in steps.stages:
        text = step.apply(text)
    return text
