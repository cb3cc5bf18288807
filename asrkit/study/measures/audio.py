"""Measures of what a system's audio stages put out, against the clean audio."""

import math

import numpy as np

from asrkit.corpus import Audio
from asrkit.errors import AsrkitError, optional_module
from asrkit.study.measures.measure import Measure

SI_SDR_LIMIT = 60.0
"""In dB, each way. An exact copy and silence would otherwise make a mean infinite."""
_PESQ_SECONDS = 0.25, 19.5  # The C code has room for 50 stretches of speech, and each takes 0.4 s with its pause.
_WORST_PESQ = 1.0


class Stoi(Measure):
    """Short-time objective intelligibility (Taal et al., 2011), up to 1. It needs 0.4 s of speech."""

    title = "Short-time objective intelligibility"
    higher_is_better = True

    def accepts(self, clean: Audio) -> bool:
        """pystoi gives 1e-5 if it has fewer than ``N`` frames that are not silent."""
        from pystoi import utils
        from pystoi.stoi import DYN_RANGE, FS, N_FRAME, NFFT, N

        if clean.seconds < N * N_FRAME / 2 / FS:
            return False
        samples = clean.samples.astype(float)
        samples = samples if clean.rate == FS else utils.resample_oct(samples, FS, clean.rate)
        speech, _ = utils.remove_silent_frames(samples, samples, DYN_RANGE, N_FRAME, N_FRAME // 2)
        return len(utils.stft(speech, N_FRAME, NFFT, overlap=2)) >= N

    def apply(self, clean: Audio, output: Audio) -> float:
        import pystoi

        return pystoi.stoi(clean.samples.astype(float), output.samples.astype(float), clean.rate)


class SiSdr(Measure):
    """Scale-invariant signal-to-distortion ratio (Le Roux et al., 2019), in dB.

    It is 10 log₁₀ |αs|² / |αs - ŝ|² with α = ŝ·s / |s|², for clean audio s and output ŝ without their means.
    """

    title = "Scale-invariant signal-to-distortion ratio (dB)"
    higher_is_better = True

    def apply(self, clean: Audio, output: Audio) -> float:
        wanted, found = (audio.samples - audio.samples.mean(dtype=float) for audio in (clean, output))
        target = wanted * (found @ wanted) / (wanted @ wanted)
        ratio = target @ target / (np.square(found - target).sum() + 1e-30)
        return float(np.clip(10 * np.log10(ratio + 1e-30), -SI_SDR_LIMIT, SI_SDR_LIMIT))


class Pesq(Measure):
    """Perceptual evaluation of speech quality, from 1 to 4.6: ITU-T P.862.2 at 16 kHz, or P.862.1 at 8 kHz."""

    title = "Perceptual evaluation of speech quality (MOS-LQO)"
    higher_is_better = True

    def check(self) -> None:
        optional_module("pesq", "pesq")

    def rate(self, highest: int) -> int:
        return 16000 if highest >= 16000 else 8000

    def accepts(self, clean: Audio) -> bool:
        return _PESQ_SECONDS[0] <= clean.seconds <= _PESQ_SECONDS[1] and _pesq(clean, clean) is not None

    def apply(self, clean: Audio, output: Audio) -> float:
        return (output.samples.any() and _pesq(clean, output)) or _WORST_PESQ


def _pesq(clean: Audio, output: Audio) -> float | None:
    """``None`` if the algorithm finds no speech."""
    pesq = optional_module("pesq", "pesq")
    mode = "wb" if clean.rate == 16000 else "nb"
    value = pesq.pesq(clean.rate, clean.samples, output.samples, mode, pesq.PesqError.RETURN_VALUES)
    if value in (pesq.PesqError.NO_UTTERANCES_DETECTED, pesq.PesqError.BUFFER_TOO_SHORT) or math.isnan(value):
        return None
    if value < 0:
        raise AsrkitError(f"pesq failed on {clean.id}, with its error code {value}")
    return value
