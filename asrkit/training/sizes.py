"""A model's sizes follow from the training audio as it was recorded, so that no front end or condition changes them."""

from collections.abc import Sequence
from dataclasses import replace

from asrkit.chain import parse
from asrkit.corpus import Corpus
from asrkit.corpus.features.source import FeatureSource
from asrkit.frontends import FeatureStage, Frontend, fit_frontend
from asrkit.language import Lexicon
from asrkit.runtime.cache import Cache
from asrkit.training.blocks import extract_blocks, frame_store
from asrkit.training.flat_start import word_lengths
from asrkit.training.options import TrainingOptions

_PLAIN = "mfcc | cms | deltas"
_FRAME_RATE = 100
_EDGE_FRAMES = 2  # A window of 25 ms fits this many times fewer into an utterance.


def sized(
    options: TrainingOptions, parts: Sequence[Corpus], lexicon: Lexicon, rate: int, cache: Cache
) -> TrainingOptions:
    """With the ``frames`` of the first part, and any ``word_states`` of them all. Without audio, features must do."""
    if any(isinstance(each.source, FeatureSource) for part in parts for each in part):
        return options
    options = replace(options, frames=round((parts[0].durations() * _FRAME_RATE - _EDGE_FRAMES).clip(0).sum()))
    if options.units != "word" or options.states:
        return options
    plain = Frontend.plan(parse(_PLAIN, FeatureStage, built_in=True), max(rate, 8000))
    plain = fit_frontend(plain, parts[0], cache=cache).for_training()  # The default's features are then cached once.
    with frame_store(sum(part.durations().sum() for part in parts), cache) as store:
        blocks = [block for part in parts for block in extract_blocks([(plain, part)], store, cache)]
        return replace(options, word_states=tuple(word_lengths(blocks, lexicon, plain.layout).tolist()))
