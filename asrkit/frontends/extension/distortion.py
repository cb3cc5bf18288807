"""RMS log-spectral distortion: D = sqrt(mean over a band's frequencies of (10 log₁₀ S / Ŝ)²), for envelopes S and Ŝ.

D is found for each frame, and averaged over all of them, pauses too.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from asrkit.corpus import Audio, Corpus, CorpusLike, load_corpus
from asrkit.errors import AsrkitError
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.extension.envelope import BANDS, FREQUENCIES, WIDE, Analysis
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.frontend import Frontend
from asrkit.runtime import parallel

Bands = Mapping[str, tuple[float, float]]


def log_spectral_distortion(reference: Audio, estimate: Audio | Features, bands: Bands = BANDS) -> dict[str, float]:
    """In dB, for each of ``bands``: by default "low", "narrow" and "high", which meet at 300 and 3400 Hz.

    Two signals are compared by 19 cepstra of 64 mel filters. If ``estimate`` is cepstra or log-mel energies,
    ``reference`` is analysed as they were, and a band that their filters mostly miss is left out.
    """
    return _means(_frame_sums(reference, estimate, bands), bands)


def mean_distortion(corpus: CorpusLike, frontend: Frontend | None = None, bands: Bands = BANDS) -> dict[str, float]:
    """The distortion of a degraded ``corpus`` against its clean original, over all its frames.

    With a fitted ``frontend``, it is that of the features just before any normalisation or deltas, and the result is
    empty if they are not a spectrum.
    """
    corpus = load_corpus(corpus)
    if frontend:
        plain = [count for count, layout in enumerate(frontend.steps[0]) if _is_spectrum(layout)]
        if not plain or len(frontend.streams) > 1:
            return {}
        frontend = Frontend(frontend.source, (frontend.streams[0][: plain[-1]],))
    speakers = [corpus.subset(group) for group in speaker_groups(corpus)]
    return _means(parallel.total(partial(_speaker_sums, frontend, bands), speakers, "comparing spectra"), bands)


def _is_spectrum(layout: Layout) -> bool:
    known = layout.domain == "logmel" or (layout.domain == "cepstral" and layout.dct is not None)
    return known and layout.bank is not None and not layout.altered_by


def _speaker_sums(frontend: Frontend | None, bands: Bands, speaker: Corpus) -> np.ndarray:
    degraded = [utterance.load() for utterance in speaker]
    estimates: Sequence[Audio | Features] = frontend.apply_speaker(degraded) if frontend else degraded
    return np.sum([_frame_sums(a.clean or a, b, bands) for a, b in zip(degraded, estimates, strict=True)], axis=0)


def _frame_sums(reference: Audio, estimate: Audio | Features, bands: Bands) -> np.ndarray:
    """For each band, the sum of D and the number of frames."""
    if isinstance(estimate, Audio):
        analysis, values = WIDE, WIDE(estimate)
    elif _is_spectrum(estimate.layout):
        analysis, values = Analysis.of(estimate.layout), estimate.values
    else:
        raise AsrkitError("spectral distortion needs audio, or mfcc or logmel features before normalisation and deltas")
    wanted = analysis(reference)
    if abs(len(wanted) - len(values)) > 1 + 0.02 / analysis.layout.shift:  # A codec may pad its last 20 ms.
        raise AsrkitError(
            f"{reference.id or 'the reference'} has {len(wanted)} frames and its estimate {len(values)}. "
            "Spectral distortion compares two versions of one recording, aligned in time"
        )
    count = min(len(wanted), len(values))
    errors = (wanted[:count] - values[:count, : wanted.shape[1]]).astype(float) * (10 / np.log(10))
    sums = np.zeros((len(bands), 2))
    for row, (name, (low, high)) in zip(sums, bands.items(), strict=True):
        inside = (low <= FREQUENCIES) & (high >= FREQUENCIES)
        if not inside.any():
            raise AsrkitError(f"the band '{name}' is empty. Give (low, high) in Hz, up to 8000 and at least 32 apart")
        if analysis.bank.low <= (low + high) / 2 <= analysis.bank.high:
            spread = analysis.spread[:, inside].astype(float)
            squares = np.vecdot(errors @ (spread @ spread.T), errors) / inside.sum()
            row[:] = np.sqrt(np.maximum(squares, 0)).sum(), count
    return sums


def _means(sums: np.ndarray, bands: Bands) -> dict[str, float]:
    return {name: float(total / count) for name, (total, count) in zip(bands, sums, strict=True) if count}
