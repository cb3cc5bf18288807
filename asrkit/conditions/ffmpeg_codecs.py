"""Speech and audio codecs, by FFmpeg's libraries."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from asrkit.conditions.channels import TELEPHONE_RATE
from asrkit.conditions.condition import Condition, Draw
from asrkit.corpus import Audio
from asrkit.dsp.pcm import as_pcm16


class _Format(NamedTuple):
    encoder: str
    decoder: str
    rates: tuple[int, ...]
    kbps: float
    """The default."""
    look_ahead: int = 0
    """Samples of delay that the encoder does not declare."""


_MPEG_RATES = 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000
_FORMATS = {
    "opus": _Format("libopus", "libopus", (8000, 12000, 16000, 24000, 48000), 16),
    "g722": _Format("g722", "g722", (16000,), 64),
    "g726": _Format("g726", "g726", (TELEPHONE_RATE,), 32),
    "g723.1": _Format("g723_1", "g723_1", (TELEPHONE_RATE,), 6.3, look_ahead=60),
    "mp3": _Format("libmp3lame", "mp3float", _MPEG_RATES, 32),
    "aac": _Format("aac", "aac", _MPEG_RATES, 32),
}
_MP3_LOW = 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160
_MP3_HIGH = 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320
_FLUSH = 2048  # Samples of silence that push the end of the audio through any codec.


@dataclass(frozen=True)
class Codec(Condition):
    """Code at ``kbps`` kilobits a second and decode, with the delay removed.

    G.722 brings the audio down to 16 kHz, and G.726 and G.723.1 to 8 kHz. The others keep its rate.
    """

    kind: Literal["opus", "g722", "g726", "g723.1", "mp3", "aac"] = "opus"
    kbps: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        continuous = self.kind in ("opus", "aac")
        self.require(continuous or not self.ranges(), f"{self.kind} has fixed bit rates. Give one, or sweep a list")

    def check(self) -> None:
        if len(rates := _FORMATS[self.kind].rates) == 1 or self.kind == "opus":
            self._check_kbps(rates[0])

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        rates = _FORMATS[self.kind].rates
        coded = min(rate, *rates) if len(rates) == 1 else rate
        nearest = min(rates, key=lambda each: abs(each - rate))
        self.require(
            coded in rates,
            f"{self.kind} takes {', '.join(map(str, rates))} Hz, not {rate}. Put resample({nearest}) before it",
        )
        self._check_kbps(coded)
        return coded, seconds

    def apply(self, audio: Audio, draw: Draw) -> Audio:
        audio = audio.resampled(self.shape(audio.rate, audio.seconds)[0])
        return audio.with_samples(_round_trip(audio.samples, audio.rate, _FORMATS[self.kind], self._kbps))

    @property
    def _kbps(self) -> float:
        return _FORMATS[self.kind].kbps if self.kbps is None else self.kbps

    def _check_kbps(self, rate: int) -> None:
        """The encoders would take another bit rate in silence."""
        if self.kind in ("opus", "aac"):
            low, high = (6, 256) if self.kind == "opus" else (rate / 2000, rate / 250)
            valid, choices = low <= self._kbps <= high, f"{low:g} to {high:g}"
        else:
            mp3 = _MP3_HIGH if rate >= 32000 else _MP3_LOW if rate >= 16000 else _MP3_LOW[:8]
            fixed = {"mp3": mp3, "g726": (16, 24, 32, 40)}.get(self.kind, (_FORMATS[self.kind].kbps,))
            valid, choices = self._kbps in fixed, ", ".join(map(str, fixed))
        where = f" at {rate} Hz" * (self.kind in ("mp3", "aac"))
        self.require(valid, f"for {self.kind}{where}, kbps must be {choices}")


def _round_trip(samples: np.ndarray, rate: int, format: _Format, kbps: float) -> np.ndarray:
    import av

    def context(name: str, mode: Any) -> Any:
        codec: Any = av.CodecContext.create(name, mode)
        codec.sample_rate, codec.layout, codec.bit_rate, codec.thread_count = rate, "mono", round(1000 * kbps), 1
        return codec

    encoder, decoder = context(format.encoder, "w"), context(format.decoder, "r")
    encoder.format = encoder.codec.audio_formats[0]
    if format.encoder == "libopus":
        encoder.options = {"application": "voip"}
    frame = av.AudioFrame.from_ndarray(np.pad(as_pcm16(samples), (0, _FLUSH * rate // 16000))[None], "s16", "mono")
    frame.sample_rate, frame.pts = rate, 0
    packets = encoder.encode(frame) + encoder.encode(None)
    if format.decoder == "aac":
        decoder.extradata = encoder.extradata
    if format.decoder == "g726":
        decoder.options = {"bits_per_coded_sample": f"{kbps / 8:g}"}
    # Bare packets, so that the decoder skips nothing and the delay is the one that the encoder declares.
    frames = [each for packet in packets for each in decoder.decode(av.Packet(bytes(packet)))] + decoder.decode(None)
    decoded = Audio(np.concatenate([each.to_ndarray()[0] for each in frames]), frames[0].sample_rate)
    delay = format.look_ahead - packets[0].pts
    return decoded.resampled(rate).samples[delay : delay + len(samples)]
