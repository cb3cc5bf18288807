"""Lost packets, independently or in the bursts of Gilbert's two-state chain (1960).

For a long-run share ``p`` and bursts of mean length ``b``, a loss follows a loss with probability ``1 - 1/b``, and
follows an arrival with probability ``p / (b (1 - p))``.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asrkit.conditions.condition import Condition, Draw
from asrkit.corpus import Audio


@dataclass(frozen=True)
class PacketLoss(Condition):
    """Lose a ``share`` of the packets of ``ms`` milliseconds: independently, or in runs of mean length ``burst``.

    A lost packet is silent. With ``conceal='repeat'`` it repeats the last that arrived, at half the amplitude for each
    further loss.
    """

    share: float = 0.05
    burst: float | None = None
    ms: float = 20.0
    conceal: Literal["silence", "repeat"] = "silence"

    def check(self) -> None:
        check_losses(self, "share", self.share, self.burst)
        self.require(1 <= self.ms <= 1000, "ms must be 1 to 1000 milliseconds")

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        size = round(self.ms * audio.rate / 1000)
        count = -(-len(audio.samples) // size)
        lost = lost_packets(count, self.share, self.burst, draw.random)
        if not lost.any():
            return audio
        last = np.maximum.accumulate(np.where(lost, -1, np.arange(count)))
        fading = (last >= 0) * 0.5 ** np.maximum(np.arange(count) - last - 1, 0)
        gains = (fading if self.conceal == "repeat" else ~lost).astype(np.float32)[:, None]

        def received(samples: np.ndarray) -> np.ndarray:
            packets = np.pad(samples, (0, count * size - len(samples))).reshape(count, size)
            return (packets[last] * gains).ravel()[: len(samples)]

        return audio.filtered(received)


def check_losses(condition: Condition, option: str, share: float, burst: float | None) -> None:
    """Refuse a ``share``, the condition's ``option``, that cannot be lost in such bursts."""
    condition.require(0 <= share <= 1, f"{option} must be 0 to 1: for 5%, write 0.05")
    if burst is not None:
        condition.require(burst >= 1, "burst is the mean length of a run of losses, and must be at least 1")
        most = burst / (burst + 1)
        condition.require(share <= most, f"with burst={burst:g}, {option} can be at most {most:.3g}. Raise burst")


def lost_packets(count: int, share: float, burst: float | None, random: np.random.Generator) -> np.ndarray:
    """Whether each of ``count`` packets is lost."""
    draws = random.random(count)
    if burst is None:
        return draws < share
    after = share / (burst * (1 - share)), 1 - 1 / burst
    lost, chance = [], share
    for draw in draws.tolist():
        lost.append(draw < chance)
        chance = after[lost[-1]]
    return np.array(lost, bool)
