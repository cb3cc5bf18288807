"""Telephone codecs. Each resamples to 8 kHz, and clips at full scale as a real one does."""

from dataclasses import dataclass

import numpy as np

from asrkit import gsm
from asrkit.conditions.channels import TELEPHONE_RATE, Narrowband
from asrkit.conditions.condition import Draw
from asrkit.conditions.losses import check_losses, lost_packets
from asrkit.corpus import Audio
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.dsp.pcm import companded
from asrkit.gsm.damage import with_bit_errors, with_substitutes

_LEAD_IN = 50  # Frames of a long stream that are decoded before a segment, for the decoder to settle.


@dataclass(frozen=True)
class Mulaw(Narrowband):
    """Code at 8 kHz with the µ-law of ITU-T G.711, and decode."""

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        return _companded(audio, "ULAW")


@dataclass(frozen=True)
class Alaw(Narrowband):
    """Code at 8 kHz with the A-law of ITU-T G.711, and decode."""

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        return _companded(audio, "ALAW")


@dataclass(frozen=True)
class Gsm(Narrowband):
    """Code at 8 kHz with GSM 06.10 full rate, and decode. Audio that already has its GSM frames is not coded again.

    On the way, a share ``bit_errors`` of the bits are flipped, and a share ``lost`` of the frames are lost:
    independently, or in runs of mean length ``burst``. The receiver replaces these as GSM 06.11 says.
    """

    bit_errors: float = 0.0
    lost: float = 0.0
    burst: float | None = None

    def check(self) -> None:
        self.require(0 <= self.bit_errors <= 0.5, "bit_errors must be 0 to 0.5: for 1% of the bits, write 0.01")
        check_losses(self, "lost", self.lost, self.burst)

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if audio.gsm is not None and not (self.bit_errors or self.lost):
            return audio
        audio = audio.resampled(TELEPHONE_RATE)
        frames = audio.gsm or gsm.GsmFrames(gsm.encode(audio.samples), length=len(audio.samples))
        if self.bit_errors or self.lost:
            frames = self._received(frames, draw.random)
        sent = audio.samples if audio.uncoded is None else audio.uncoded
        kept = {"id": audio.id, "clean": audio.clean, "noise": audio.noise, "span": audio.span}
        return Audio.from_origin(GsmOrigin(frames, sent), gsm.RATE, **kept)

    def _received(self, frames: gsm.GsmFrames, random: np.random.Generator) -> gsm.GsmFrames:
        first = max(frames.offset // gsm.FRAME_SAMPLES - _LEAD_IN, 0)
        parameters = frames.parameters[first : -(-(frames.offset + frames.length) // gsm.FRAME_SAMPLES)]
        lost = lost_packets(len(parameters), self.lost, self.burst, random)
        parameters = with_substitutes(with_bit_errors(parameters, self.bit_errors, random), lost, random)
        return gsm.GsmFrames(parameters, frames.offset - first * gsm.FRAME_SAMPLES, frames.length)


def _companded(audio: Audio, law: str) -> Audio:
    audio = audio.resampled(TELEPHONE_RATE)
    return audio.with_samples(companded(audio.samples, law))
