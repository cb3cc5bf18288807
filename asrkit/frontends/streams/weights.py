"""From a ``weights`` setting to the numbers that scale each stream's scores. The methods are in :mod:`.weighting`."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.chain import Chain, parse
from asrkit.errors import AsrkitError
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.streams.weighting import EstimatedSnr, Fixed, OwnFunction, Weighting

_log = logging.getLogger(__name__)

RECOMMENDED: Chain[Weighting] = Chain((EstimatedSnr(),))
SOLE_WEIGHT = "weight"  # A note on one stream that is made of several.


def parse_weights(value: Any, folder: Path | None = None) -> Chain[Weighting]:
    """Weights from a chain, from a function of an utterance's streams, or from a number for each stream."""
    if isinstance(value, list | tuple | np.ndarray):
        return Chain((Fixed(tuple(value)),))
    if callable(value) and not isinstance(value, type):
        return Chain((OwnFunction(value),))
    return parse(value, Weighting, folder)


def check_weights(weights: Chain[Weighting], streams: int) -> None:
    """Refuse weights that do not suit so many streams. One stream ignores them, so that a study can share them."""
    if streams == 1 and weights:
        _log.warning(f"stream weights have no effect on a model with one stream, so this is ignored: {weights}")
    for stage in weights if streams > 1 else ():
        stage.check_streams(streams)


def stream_weights(weights: Any, features: Features) -> np.ndarray | None:
    """One utterance's α under a ``weights`` setting, or ``None`` if it has one stream. All 0 becomes equal."""
    if not features.streams:
        return features.notes.get(SOLE_WEIGHT)
    product = np.ones(len(features.streams))
    for stage in (weights if isinstance(weights, Chain) else parse_weights(weights)) or RECOMMENDED:
        values = _vetted(stage, features)
        product *= values / (values.max() or 1)
    return scaled(product if product.any() else np.ones(len(product)), [each.layout for each in features.streams])


def training_weights(layouts: Sequence[Layout]) -> np.ndarray:
    """The weights that align training data: the full band's alone if it is a stream, which is quicker and better."""
    whole = np.array([layout.band is None for layout in layouts], float)
    return scaled(whole if whole.any() else np.ones(len(layouts)), layouts)


def _vetted(stage: Weighting, features: Features) -> np.ndarray:
    given, count = stage.weigh(features.streams), len(features.streams)
    with suppress(TypeError, ValueError):
        values = np.asarray(given, float)
        if values.shape == (count,) and ((values >= 0) & (values < np.inf)).all():
            return values
    raise AsrkitError(
        f"{stage.name}: it gave {given!r} for {features.audio.id}, and must give {count} numbers of 0 or more"
    )


def scaled(weights: np.ndarray, layouts: Sequence[Layout]) -> np.ndarray:
    """Scale to α_full + Σ_b α_b / √B = 1 for B bands, so that beams and LM weights hold whichever streams decide.

    A band has only part of the evidence, so a plain average of bands would give the language too much say.
    """
    bands = np.array([layout.band is not None for layout in layouts])
    return weights / (weights[~bands].sum() + weights[bands].sum() / math.sqrt(bands.sum() or 1))
