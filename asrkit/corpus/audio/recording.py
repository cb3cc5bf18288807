"""Audio files, and stretches of them."""

import hashlib
import logging
import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import soundfile

from asrkit import gsm
from asrkit.corpus.audio.channels import MIX, choose_channel, excerpts, mono
from asrkit.corpus.audio.decoders import SoundFile, libsndfile_blocks
from asrkit.corpus.audio.headers import Header, ffmpeg_decoding, read_header
from asrkit.corpus.audio.kept import Decoding, copied, gathered, kept
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.corpus.audio.signal import Audio, require_finite
from asrkit.errors import AsrkitError
from asrkit.gsm.frames import FRAME_BYTES, SIGNATURE
from asrkit.runtime import parallel

OVERSHOOT = 0.5
"""Seconds by which a segment may end after its file does, as in Kaldi."""

_HOW_TO_CHOOSE = "Add #0 or #1 to the corpus's path to choose one, or #mix for their mean; a table can name a channel"

_just_read = threading.local()  # The recording whose header a thread read last, and any samples that came with it.

logger = logging.getLogger(__name__)


class Recording:
    """An audio file, or one of its channels (counted from 0), or their ``MIX``.

    With no ``channel``, the samples decide: see :mod:`asrkit.corpus.audio.channels`. The header and the digest are
    each read once.
    """

    __slots__ = ("_chosen", "_digest", "_header", "channel", "path")

    def __init__(self, path: str, channel: int | None = None) -> None:
        self.path, self.channel = path, channel
        self._header: Header | None = None
        self._digest: str | None = None
        self._chosen: int | None = None

    def __repr__(self) -> str:
        return f"Recording({self.path!r}, channel={self.channel})"

    @property
    def header(self) -> Header:
        """The file's coding, rate and length."""
        if self._header is None:
            try:
                header, samples = read_header(self.path)
            except (OSError, soundfile.SoundFileError) as error:
                raise self._unreadable(error) from None
            if self.channel is not None and not MIX <= self.channel < header.channels:
                raise AsrkitError(
                    f"{self.path} has no channel {self.channel}: it has {header.channels}, counted from 0"
                )
            if header.damage:
                logger.warning("%s", header.damage)
            self._header, _just_read.file = header, (self, samples)
        return self._header

    def digest(self) -> str:
        """A hash of the file's contents, then a colon and the channel if it has several."""
        if self._digest is None:
            digest = hashlib.sha256()
            try:
                with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
                    while block := file.read(1 << 16):
                        digest.update(block)
            except OSError as error:
                raise self._unreadable(error) from None
            several = self.channel is not None and self.header.channels > 1
            self._digest = f"{digest.hexdigest()}:{self.channel if several else None}"
        return self._digest

    def chosen_channel(self) -> int:
        """The channel that is read, or ``MIX``. All the segments of a file get the same."""
        header = self.header
        if header.channels == 1:
            return 0
        if self.channel is not None and self.channel != MIX:
            return self.channel
        if self._chosen is None:
            heard = np.concatenate([self.channels(*part) for part in excerpts(header.length, header.rate)])
            self._chosen = choose_channel(heard, header.rate, self.channel == MIX)
            if self._chosen is None:
                raise AsrkitError(
                    f"{self.path} has different speech on its {header.channels} channels. {_HOW_TO_CHOOSE}"
                )
        return self._chosen

    def read(self, start: int, stop: int, id: str = "") -> Audio:
        """The samples from ``start`` up to ``stop``."""
        header = self.header
        if header.coding in ("gsm", "wav49"):
            try:
                frames = kept(self.path, self._gsm_frames).values.segment(start, stop)
                return Audio.from_origin(GsmOrigin(frames), header.rate, id=id)
            except OSError as error:
                raise self._unreadable(error) from None
        samples = mono(self.channels(start, stop), self.chosen_channel())
        return Audio(samples, header.rate, id, origin=GsmOrigin() if header.subtype == "GSM610" else None)

    def channels(self, start: int, stop: int) -> np.ndarray:
        """A new array (samples, channels) of a file that is not GSM frames."""
        header = self.header
        try:
            samples = self._decoded(start, stop)
        except (OSError, soundfile.SoundFileError) as error:
            raise self._unreadable(error) from None
        if len(samples) < stop - start:
            raise AsrkitError(
                f"{self.path} is damaged, or changed while it was in use: some of its {header.length} samples do not "
                "decode. Replace it, or leave it out"
            )
        if not header.subtype.startswith("PCM"):
            require_finite(samples, self.path)
        return samples

    def _decoded(self, start: int, stop: int) -> np.ndarray:
        header, path = self.header, self.path
        recording, samples = vars(_just_read).pop("file", (None, None))
        if recording is self and samples is not None:
            return samples[start:stop]
        if header.coding == "ffmpeg":
            return copied(ffmpeg_decoding(path).values, start, stop)
        if header.coding == "stream" and (stop - start < header.length or header.length > 1 << 24):
            whole = kept(path, lambda: gathered(path, libsndfile_blocks(path, header.length))).values
            return copied(whole, start, stop if len(whole) == header.length else start)
        with SoundFile(path) as file:
            if 0 < start < stop:
                file.seek(start)
            return file.next(stop - start)

    def _gsm_frames(self) -> Decoding:
        header = self.header
        with open(self.path, "rb") as file:  # noqa: PTH123
            file.seek(header.offset)
            data = file.read()
        if header.coding == "wav49":
            parameters = gsm.unpack_wav49(data)[: -(-header.length // gsm.FRAME_SAMPLES)]
        elif len(wrong := np.flatnonzero(np.frombuffer(data, np.uint8)[::FRAME_BYTES] >> 4 != SIGNATURE)):
            raise AsrkitError(
                f"{self.path}: frame {wrong[0] + 1} lacks the signature of GSM full rate (06.10). The file is "
                "damaged, or holds another codec such as GSM half rate or GSM-EFR. Convert it to WAV"
            )
        else:
            parameters = gsm.unpack(data)
        # The frames keep their samples and excitation once these are asked for.
        return Decoding(gsm.RATE, gsm.GsmFrames(parameters), 8 * header.length)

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
