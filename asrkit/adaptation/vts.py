"""Model-domain VTS: each utterance is decoded with the model's Gaussians moved into its own noise and channel."""

from dataclasses import dataclass
from typing import Any

from asrkit.adaptation.compensated import compensate
from asrkit.adaptation.noise_adaptive import train_for_vts
from asrkit.adaptation.stage import Adaptation
from asrkit.frontends import Layout
from asrkit.hmm import GaussianEmissions
from asrkit.training import GaussianModel, TrainingOptions, TrainingSet
from asrkit.training.acoustic_model import FirstPass

RAW_FRONTEND = "mfcc | deltas"


@dataclass(frozen=True)
class ModelVts(Adaptation):
    """Move the model into each utterance's noise and, with ``channel``, the speaker's channel.

    Both are re-estimated from ``passes`` first passes. ``phase`` is α in y = log(eˣ + eⁿ + 2α e^((x + n) / 2)): at 0
    speech and noise add in power, and at 1 in magnitude.
    """

    name = "vts"

    passes: int = 1
    phase: float = 1.5
    channel: bool = True

    def check(self) -> None:
        self.require(0 <= self.passes <= 10, "passes must be 0 to 10")
        self.require(0 <= self.phase <= 5, "phase must be 0 to 5")

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"frontend": RAW_FRONTEND, "lda": False}

    def check_training(self, options: TrainingOptions) -> None:
        self.require(not options.lda, "it cannot be used with lda")
        super().check_training(options)

    def check_features(self, layouts: list[Layout], before: tuple[Adaptation, ...]) -> None:
        self.require(not before, f'it must come first, as in adapt = "{self} | fmllr"')
        self.require(
            len(layouts) == 1,
            'it takes one stream. Use recombine = "word", or the stage on each band: subbands | logmel | vts | dct',
        )
        obstacles = [name for name in layouts[0].altered_by if name != "deltas"]
        reason = f", so it cannot follow {obstacles[0]}" if obstacles else ""
        self.require(
            layouts[0].domain == "cepstral" and layouts[0].dct is not None and not obstacles,
            f"as an adaptation it needs plain mel cepstra with c0{reason}. "
            f'It removes the channel itself. Use the front end "{RAW_FRONTEND}"',
        )

    def train(self, data: TrainingSet) -> list[GaussianModel]:
        return train_for_vts(data, self.phase, self.channel)

    def adapt(
        self, emissions: list[GaussianEmissions], model: GaussianModel, layout: Layout, first_pass: FirstPass
    ) -> list[GaussianEmissions]:
        self.check_features([layout], ())
        speaker = compensate(emissions, layout, self.phase, self.channel, self.passes, first_pass)
        return speaker.emissions(emissions, [each.frames for each in emissions])
