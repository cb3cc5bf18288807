"""Two streams that fail in different ways: log p(frame | state) = ½ log p(VPP's cepstra) + ½ log p(PNCC).

VPP estimates the clean speech under a steady noise, and a floor hides where that estimate is worst. PNCC has no model
of speech, and follows a noise that changes. Each stream gets its own LDA and its own fMLLR transform.
"""

from dataclasses import dataclass

from asrkit.frontends.analysis.mfcc import Dct, Logmel
from asrkit.frontends.analysis.pncc import Pncc
from asrkit.frontends.compensation.vts import Vpp
from asrkit.frontends.normalisation.floor import Floor
from asrkit.frontends.normalisation.mean_variance import Cms, Cmvn
from asrkit.frontends.stage import FeatureStage


@dataclass(frozen=True)
class VppPncc(FeatureStage):
    """Two streams for noise: ``logmel | vpp | floor(depth) | dct | cms``, and ``pncc(filters=30, low=100) | cmvn``.

    The rest of the chain is run on each.
    """

    takes = ("audio", "spectrum")
    gives = "cepstral"

    depth: float = 12.0

    def check(self) -> None:
        self.require(0 <= self.depth <= 200, "depth must be 0 to 200 dB")

    def branches(self) -> tuple[FeatureStage, ...]:
        return _VppStream(self.depth), _PnccStream()


class _VppStream(VppPncc, abstract=True):
    def expand(self) -> tuple[FeatureStage, ...]:
        return Logmel(), Vpp(), Floor(self.depth), Dct(), Cms()


class _PnccStream(VppPncc, abstract=True):
    def expand(self) -> tuple[FeatureStage, ...]:
        return *Pncc(filters=30, low=100).expand(), Cmvn()
