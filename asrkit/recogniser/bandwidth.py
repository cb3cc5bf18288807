"""Noticing test audio that lacks the band that the model was trained on."""

from collections.abc import Sequence

import numpy as np

from asrkit.corpus import Audio, Corpus
from asrkit.dsp.bandwidth import upper_band_level

_EMPTY = -35.0  # dB: an upper band this far under the lower holds no speech.
_EMPTY_IF_BRIEF = -42.0  # dB: the same for under two seconds, which may be one dull word.
_MARGIN = 18.0  # dB: nor is it just a dull voice, if it is this far under the training audio's.


def typical_upper_band(copies: Sequence[Corpus], rate: int) -> float:
    """The median upper-band level of a sample of the training audio, in the copy where that is lowest."""
    medians = []
    for corpus in copies:
        levels = [upper_band_level(each.load().resampled(rate).samples) for each in corpus[:: len(corpus) // 15 + 1]]
        medians.append(float(np.median(np.nan_to_num(levels, nan=-150))))
    return min(medians)


def lacks_band(audio: Audio, own_rate: int, typical: float) -> bool:
    """Whether ``audio``, resampled from ``own_rate``, lacks an upper band whose training level is ``typical``."""
    if typical < _EMPTY:
        return False
    empty = _EMPTY_IF_BRIEF if audio.seconds < 2 else _EMPTY
    return own_rate < 0.9 * audio.rate or upper_band_level(audio.samples) < min(empty, typical - _MARGIN)
