"""Audio files, and stretches of them."""

import hashlib
import logging
import math
import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import soundfile

from asrkit import gsm, parallel
from asrkit.corpus.audio import Audio, require_finite
from asrkit.corpus.headers import Header, read_header
from asrkit.errors import AsrkitError
from asrkit.gsm.frames import FRAME_BYTES, SIGNATURE

OVERSHOOT = 0.5
"""Seconds by which a segment may end after its file does, as in Kaldi."""

_KEPT_SAMPLES = 1 << 25
_PCM16_STEP = np.float32(1 / 32768)
_Decoded = np.ndarray | gsm.GsmFrames

logger = logging.getLogger(__name__)


class Recording:
    """An audio file, or one of its channels (counted from 0). Its header and its digest are each read once."""

    __slots__ = ("_digest", "_header", "channel", "path")

    def __init__(self, path: str, channel: int | None = None) -> None:
        self.path, self.channel = path, channel
        self._header: Header | None = None
        self._digest: str | None = None

    def __repr__(self) -> str:
        return f"Recording({self.path!r}, channel={self.channel})"

    @property
    def header(self) -> Header:
        """The file's coding, rate and length."""
        if self._header is None:
            try:
                header = read_header(self.path)
            except (OSError, soundfile.SoundFileError) as error:
                raise self._unreadable(error) from None
            if self.channel is not None and not 0 <= self.channel < header.channels:
                raise AsrkitError(
                    f"{self.path} has no channel {self.channel}: it has {header.channels}, counted from 0"
                )
            if header.damage:
                logger.warning("%s", header.damage)
            self._header = header
        return self._header

    def digest(self) -> str:
        """A hash of the file's contents, and the channel."""
        if self._digest is None:
            digest = hashlib.sha256()
            try:
                with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
                    while block := file.read(1 << 16):
                        digest.update(block)
            except OSError as error:
                raise self._unreadable(error) from None
            self._digest = f"{digest.hexdigest()}:{self.channel}"
        return self._digest

    def read(self, start: int, stop: int, id: str = "") -> Audio:
        """The samples from ``start`` up to ``stop``."""
        coding, rate, length = self.header[:3]
        try:
            if coding == "pcm16":
                return Audio(self._pcm16(start, stop), rate, id)
            if coding == "seekable" or (coding == "stream" and length > _KEPT_SAMPLES):
                return Audio(self._by_libsndfile(start, stop), rate, id, after_gsm=self.header.hidden_gsm)
            whole = self.decode() if stop - start == length else _recent.decoded(self)
        except (OSError, soundfile.SoundFileError) as error:
            raise self._unreadable(error) from None
        if isinstance(whole, gsm.GsmFrames):
            return Audio.from_gsm(whole.segment(start, stop), id=id)
        return Audio(whole[start:stop].copy(), rate, id, after_gsm=self.header.hidden_gsm)

    def decode(self) -> _Decoded:
        """All the samples of a compressed file, or all its frames if it is GSM."""
        coding, _, length, _, offset = self.header[:5]
        if coding == "stream":
            return self._by_libsndfile(0, length)
        data = self._bytes(offset, -1)
        if coding == "wav49":
            return gsm.GsmFrames(gsm.unpack_wav49(data)[: -(-length // gsm.FRAME_SAMPLES)])
        wrong = np.flatnonzero(np.frombuffer(data, np.uint8)[::FRAME_BYTES] >> 4 != SIGNATURE)
        if len(wrong):
            raise AsrkitError(
                f"{self.path}: frame {wrong[0] + 1} lacks the signature of GSM full rate (06.10). The file is "
                "damaged, or holds another codec such as GSM half rate, GSM-EFR or AMR. Convert it to WAV"
            )
        return gsm.GsmFrames(gsm.unpack(data))

    def _bytes(self, offset: int, count: int) -> bytes:
        # Unbuffered reading is faster for short files, but one call of it gives at most 2 GB.
        with open(self.path, "rb", buffering=0 if count < 1 << 30 else -1) as file:  # noqa: PTH123
            file.seek(offset)
            return file.read(count)

    def _pcm16(self, start: int, stop: int) -> np.ndarray:
        channels, offset = self.header[3:5]
        data = self._bytes(offset + 2 * channels * start, 2 * channels * (stop - start))
        if len(data) < 2 * channels * (stop - start):
            raise AsrkitError(f"{self.path} changed while it was in use. Run again")
        samples = np.frombuffer(data, "<i2") * _PCM16_STEP
        return samples if channels == 1 else self._mono(samples.reshape(-1, channels))

    def _by_libsndfile(self, start: int, stop: int) -> np.ndarray:
        with soundfile.SoundFile(self.path) as file:
            if start:
                file.seek(start)
            # In blocks, since a damaged header can state any length.
            blocks = [np.empty(0, np.float32)]
            while start < stop and len(block := file.read(min(stop - start, 1 << 22), "float32", always_2d=True)):
                blocks.append(self._mono(block))
                start += len(block)
        if start < stop and self.header.coding == "seekable":
            raise AsrkitError(f"{self.path} is cut short: it ends before its header says. Replace it, or leave it out")
        samples = np.concatenate(blocks)
        require_finite(samples, self.path)
        return samples

    def _mono(self, samples: np.ndarray) -> np.ndarray:
        channels = samples.shape[1]
        if self.channel is not None or channels == 1:
            return samples[:, self.channel or 0]
        return sum(samples.T[1:], samples[:, 0]) / np.float32(channels)

    def _unreadable(self, error: Exception) -> AsrkitError:
        if isinstance(error, OSError):
            return AsrkitError(f"cannot read the audio file {self.path}: {error.strerror}")
        reason = str(getattr(error, "error_string", error)).rstrip(".")
        return AsrkitError(f"cannot read the audio file {self.path}: {reason}. Convert it to WAV or FLAC")


def read_digests(recordings: Iterable[Recording]) -> None:
    """Hash the files that have not been hashed yet, in parallel if they are long."""
    pending = list(dict.fromkeys(each for each in recordings if each._digest is None))
    runs = parallel.chunks([each.header.length for each in pending], smallest=1 << 25, largest=1 << 27)
    if len(runs) > 1:
        digests = parallel.total(_digests, [pending[run.start : run.stop] for run in runs], "Hashing audio")
        for recording, digest in zip(pending, digests, strict=True):
            recording._digest = digest


def _digests(recordings: list[Recording]) -> list[str]:
    return [recording.digest() for recording in recordings]


@dataclass(frozen=True, slots=True)
class Segment:
    """A recording from ``start`` to ``end`` seconds; an ``end`` of ``None`` is the file's.

    ``recording_id`` and ``channel_name`` are what the corpus calls the recording and its channel, as the first two
    fields of a CTM or STM line do. They are empty when unknown, and enter no fingerprint.
    """

    recording: Recording
    start: float = 0.0
    end: float | None = None
    recording_id: str = ""
    channel_name: str = ""

    def __post_init__(self) -> None:
        if not (0 <= self.start < (math.inf if self.end is None else self.end) and self.end != math.inf):
            raise AsrkitError(f"a segment cannot run from {self.start} to {self.end} s. Give 0 <= start < end")

    @property
    def rate(self) -> int:
        """The file's sample rate."""
        return self.recording.header.rate

    @property
    def seconds(self) -> float:
        """The duration."""
        start, stop = self.bounds()
        return (stop - start) / self.rate

    def bounds(self) -> tuple[int, int]:
        """The first sample, and the one after the last."""
        rate, length = self.recording.header[1:3]
        seconds = length / rate
        end = seconds if self.end is None else self.end
        if 0 < self.start >= seconds or end > seconds + OVERSHOOT:
            raise AsrkitError(
                f"{self.recording.path} is {seconds:g} s long, and has no segment from {self.start:g} to {end:g} s. "
                "Give times in seconds"
            )
        return round(self.start * rate), min(round(end * rate), length)


class _RecentlyDecoded:
    """Compressed files seek slowly, inexactly or not at all, so their segments are cut from a kept decoding."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: OrderedDict[Recording, _Decoded] = OrderedDict()
        self._samples = 0
        self._latest = threading.local()

    def decoded(self, recording: Recording) -> _Decoded:
        """Each thread also keeps its latest, or threads on different long files would evict each other's."""
        if getattr(self._latest, "recording", None) is not recording:
            self._latest.decoded, self._latest.recording = self._shared(recording), recording
        return self._latest.decoded

    def _shared(self, recording: Recording) -> _Decoded:
        with self._lock:
            if recording in self._kept:
                self._kept.move_to_end(recording)
                return self._kept[recording]
        decoded = recording.decode()
        with self._lock:
            if recording not in self._kept:
                self._kept[recording] = decoded
                self._samples += recording.header.length
            while self._samples > _KEPT_SAMPLES and len(self._kept) > 1:
                self._samples -= self._kept.popitem(last=False)[0].header.length
        return decoded


_recent = _RecentlyDecoded()
