"""Telephone codecs. Each resamples to 8 kHz, and clips at full scale as a real one does."""

from dataclasses import dataclass

from asrkit import gsm
from asrkit.conditions.channels import TELEPHONE_RATE, Narrowband
from asrkit.conditions.condition import Draw
from asrkit.corpus import Audio
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.dsp.pcm import companded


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
    """Code at 8 kHz with GSM 06.10 full rate, and decode. Audio that already has its GSM frames is left as it is."""

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        if audio.gsm is not None:
            return audio
        audio = audio.resampled(TELEPHONE_RATE)
        frames = gsm.GsmFrames(gsm.encode(audio.samples), length=len(audio.samples))
        kept = {"id": audio.id, "clean": audio.clean, "noise": audio.noise, "span": audio.span}
        return Audio.from_origin(GsmOrigin(frames, audio.samples), gsm.RATE, **kept)


def _companded(audio: Audio, law: str) -> Audio:
    audio = audio.resampled(TELEPHONE_RATE)
    return audio.with_samples(companded(audio.samples, law))
