"""Power-normalised cepstral coefficients (Kim and Stern, 2016): c = C (S P / μ)^(1/15), for gammatone powers P.

The gain S takes out what changes slowly. Q is P's mean over five frames, and L a filter that follows its input up
slowly and down quickly. Q₀ = max(Q - L(Q), 0) is then the power above the noise, and L(Q₀) its floor. R is that floor
where Q < 2 L(Q); elsewhere it is Q₀ after temporal masking, if that is more. S is R / Q, averaged over nine channels.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from asrkit.dsp.filterbank import BankKind
from asrkit.frontends.analysis.mfcc import Logmel
from asrkit.frontends.analysis.root import RootDct
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime.jit import inlined, kernel

# The paper's constants, for frames 10 ms apart and 40 channels.
_SHIFT, _CHANNELS = 0.01, 40
_FRAMES_EACH_SIDE, _CHANNELS_EACH_SIDE = 2, 4
_RISE, _FALL, _PEAK_DECAY = 0.999, 0.5, 0.85
_START, _EXCITATION, _MASKED = 0.9, 2.0, 0.2
_LEAST_GAIN = 1e-12  # Keeps the logarithm finite for a signal that never changes.


@dataclass(frozen=True)
class MediumTime(FeatureStage):
    """PNCC's noise suppression and temporal masking, of the energies of any filter bank."""

    takes = ("logmel",)

    def output(self, layout: Layout) -> Layout:
        self.check_input(layout)
        self.require(layout.orders == 1 and layout.bank is not None, "put it straight after logmel")
        return replace(layout, altered_by=(*layout.altered_by, self.name))

    def apply(self, features: Features) -> np.ndarray:
        assert features.layout.bank
        values, filters, pace = features.values.copy(), features.layout.bank.filters, features.layout.shift / _SHIFT
        frames, channels = round(_FRAMES_EACH_SIDE / pace), round(_CHANNELS_EACH_SIDE * filters / _CHANNELS)
        values[:, :filters] += np.log(_gains(np.exp(values[:, :filters], dtype=float), frames, channels, pace))
        return values


@dataclass(frozen=True)
class Pncc(Logmel):
    """Power-normalised cepstra. Short for ``logmel(bank='gammatone') | medium_time | root_dct``."""

    filters: int | None = 40
    low: float = 200.0
    bank: BankKind = field(default="gammatone", kw_only=True)
    cepstra: int | None = None
    exponent: float = 1 / 15

    def expand(self) -> tuple[FeatureStage, ...]:
        logmel = Logmel(**{option: getattr(self, option) for option in Logmel.option_types()})
        return logmel, MediumTime(), RootDct(self.cepstra, 0.0, self.exponent)


@inlined
def _follow(level: float, value: float, rise: float, fall: float) -> float:
    return value + (rise if value >= level else fall) * (level - value)


@kernel
def _gains(power: np.ndarray, frames: int, channels: int, pace: float) -> np.ndarray:
    """S for ``power`` (frames, channels). Means reach ``frames`` and ``channels`` to each side, or to the edge."""
    count, width = power.shape
    rise, fall, decay = _RISE**pace, _FALL**pace, _PEAK_DECAY**pace
    gains, medium, ratio = np.empty((count, width), np.float32), np.empty(width), np.empty(width)
    noise, floor, peak = np.zeros(width), np.zeros(width), np.zeros(width)
    for t in range(count):
        first, stop = max(t - frames, 0), min(t + frames + 1, count)
        medium[:] = 0
        for k in range(first, stop):
            for i in range(width):
                medium[i] += power[k, i] / (stop - first)
        for i in range(width):
            noise[i] = _follow(noise[i], medium[i], rise, fall) if t else _START * medium[i]
            above = max(medium[i] - noise[i], 0.0)
            floor[i] = _follow(floor[i], above, rise, fall) if t else _START * above
            masked = above if above >= decay * peak[i] else _MASKED * peak[i]
            peak[i] = max(decay * peak[i], above)
            kept = max(masked, floor[i]) if medium[i] >= _EXCITATION * noise[i] else floor[i]
            ratio[i] = kept / max(medium[i], 1e-300)
        for i in range(width):
            low, high, total = max(i - channels, 0), min(i + channels + 1, width), 0.0
            for k in range(low, high):
                total += ratio[k]
            gains[t, i] = max(total / (high - low), _LEAST_GAIN)
    return gains
