"""Enhancement by a user's PyTorch network, from waveform to waveform."""

import math
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import soxr

from asrkit.chain.dependencies import Stamp, named_files, stamp
from asrkit.chain.sources import module_sources
from asrkit.errors import AsrkitError, optional_module
from asrkit.frontends.features import Features
from asrkit.frontends.stage import FeatureStage
from asrkit.pretrained.running import LONGEST, at_least, inference, loaded_once, windows
from asrkit.runtime.cache import fingerprint

_STEP = 0.25  # Seconds. Audio is padded to a multiple, so that its padding does not depend on the rest of its batch.


@dataclass(frozen=True)
class NeuralEnhancer(FeatureStage, abstract=True):
    """Define :meth:`load`, and set ``rate`` unless it is 16 kHz. The stage then turns audio into audio."""

    takes = ("audio",)
    test_only = True
    any_rate = True
    rate: ClassVar[int] = 16000
    """The network's sample rate. Audio is resampled to it, and back."""

    def load(self) -> Any:
        """The ``torch.nn.Module``, with its weights. This is called once in each process."""
        raise AsrkitError(f"the stage {type(self).__name__} must define load(self), which returns its network")

    def enhance(self, network: Any, batch: Any) -> Any:
        """The enhanced samples of a (utterances, samples) tensor, in the same shape."""
        return network(batch)

    def apply(self, features: Features) -> np.ndarray:
        return self.apply_speaker([features])[0]

    def apply_speaker(self, utterances: list[Features]) -> list[np.ndarray]:
        signals = [soxr.resample(each.values, each.audio.rate, self.rate) for each in utterances]
        cuts = [windows(len(signal), self.rate) for signal in signals]
        pieces = [signal[each.samples] for signal, own in zip(signals, cuts, strict=True) for each in own]
        enhanced, results = iter(self._in_batches(pieces)), []
        for features, own in zip(utterances, cuts, strict=True):
            joined = np.concatenate([np.empty(0, np.float32), *(next(enhanced)[each.kept] for each in own)])
            length = len(features.values)
            results.append(at_least(soxr.resample(joined, self.rate, features.audio.rate), length)[:length])
        return results

    def _in_batches(self, pieces: list[np.ndarray]) -> list[np.ndarray]:
        torch = optional_module("torch", "neural")
        made_from = type(self), fingerprint(self.options(), self.learned) or id(self), self._weights()
        network, step = _network(_Source(made_from, self)), round(_STEP * self.rate)
        by_length = defaultdict(list)
        results: dict[int, np.ndarray] = {}
        for index, piece in enumerate(pieces):
            by_length[step * math.ceil(len(piece) / step)].append(index)
        for length, indices in by_length.items():
            size = max(int(LONGEST * self.rate / length), 1)
            for chosen in (indices[start : start + size] for start in range(0, len(indices), size)):
                batch = torch.from_numpy(np.stack([at_least(pieces[index], length) for index in chosen]))
                try:
                    with inference():
                        output = self.enhance(network, batch)
                except RuntimeError as error:  # PyTorch's word for a wrong shape.
                    raise ValueError(f"for a batch of shape {tuple(batch.shape)}: {error}") from error
                self.require(
                    getattr(output, "shape", None) == batch.shape,
                    f"its network must return a tensor of the batch's shape, {tuple(batch.shape)}. Adapt it in enhance",
                )
                results.update(zip(chosen, output.float().numpy(force=True), strict=True))
        return [results[index] for index in range(len(pieces))]

    def _weights(self) -> tuple[Stamp, ...]:
        """The stamps of the files that the stage may read. If one changes, the network is loaded again."""
        module = type(self).__module__
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        named = named_files(module_sources(module) or {"": ""}, file, self.options().values())
        return tuple(stamp(path) for path in (*self.files(), *named) if path.is_file())


@dataclass(frozen=True)
class _Source:
    """A stage, known by all that decides its network."""

    made_from: tuple[Any, ...]
    stage: NeuralEnhancer = field(compare=False)


@loaded_once
def _network(source: _Source) -> Any:
    stage = source.stage
    try:
        return stage.load().eval()
    except (OSError, RuntimeError) as error:
        raise AsrkitError(f"the stage {stage.name} could not load its network: {error}") from error
