"""The two libraries that decode audio files, each giving float32 blocks of shape (samples, channels)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile

from asrkit.corpus.audio.signal import full_scale
from asrkit.errors import AsrkitError

# FFmpeg also opens playlists, which name other files and URLs. Only these containers are let through.
_CONTAINERS = "aac,ac3,amr,ape,asf,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,wav,wv"
_BLOCK = 1 << 20
_LONGEST_GAP = 60  # Seconds. A damaged packet can state any duration.

Blocks = Iterator[tuple[int, np.ndarray]]
"""Each block with its sample rate."""


class SoundFile(soundfile.SoundFile):
    """A file that is read straight on. By default soundfile seeks after each read, which fails at the end of a FLAC
    file of unknown length, and is inexact in Opus."""

    __setattr__ = object.__setattr__  # Nothing is written, so neither tags nor flushing need cost time.

    def flush(self) -> None:
        pass

    def seekable(self) -> bool:
        return False

    def next(self, count: int) -> np.ndarray:
        """The next ``count`` samples, or as many as decode."""
        if self.subtype == "PCM_16":  # NumPy converts several times faster than libsndfile.
            pcm = np.empty((count, self.channels), np.int16)
            return pcm[: self.buffer_read_into(pcm, "int16")] * np.float32(2**-15)
        samples = np.empty((count, self.channels), np.float32)
        return samples[: self.buffer_read_into(samples, "float32")]


def libsndfile_blocks(path: str, length: int) -> Blocks:
    """The first ``length`` samples of a file that libsndfile reads, or as many as it has."""
    with SoundFile(path) as file:
        while length and len(block := file.next(min(length, _BLOCK))):
            length -= len(block)
            yield file.samplerate, block


def libsndfile_length(path: str) -> int:
    """How many samples decode before a file ends or breaks off."""
    with SoundFile(path) as file:
        try:
            while len(file.next(_BLOCK)):
                pass
        except soundfile.LibsndfileError:
            pass
        return file.tell()


def ffmpeg_blocks(path: str, faults: list[str]) -> Blocks:
    """All the audio of a file that FFmpeg reads, without the encoder's priming where the container marks it.

    A packet that does not decode is noted in ``faults``. If audio follows, silence stands in for it, so that later
    times hold.
    """
    import av

    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options) as container:
            if len(tracks := container.streams.audio) != 1:
                raise AsrkitError(f"{path} has {len(tracks)} audio tracks. Save the one that you want as WAV")
            queue, shape, lost = av.AudioFifo(), None, 0.0
            for packet in container.demux(tracks[0]):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    faults.append(f"{path} is damaged or cut short: not all of it decodes")
                    lost += float((packet.duration or 0) * (packet.time_base or 0))
                    continue
                for frame in frames:
                    assert isinstance(frame, av.AudioFrame)
                    shape = shape or (frame.sample_rate, frame.layout.nb_channels)
                    if shape != (frame.sample_rate, frame.layout.nb_channels):
                        raise AsrkitError(f"{path} changes its rate or channels part of the way. Convert it to WAV")
                    if lost:
                        yield from _emptied(queue)
                        yield shape[0], np.zeros((round(min(lost, _LONGEST_GAP) * shape[0]), shape[1]), np.float32)
                        lost = 0
                    frame.pts = None
                    queue.write(frame)
                if queue.samples >= _BLOCK:
                    yield from _emptied(queue)
            yield from _emptied(queue)
    except av.FFmpegError as error:
        raise AsrkitError(f"cannot read the audio file {path}: {error.strerror}. Convert it to WAV or FLAC") from None


def _emptied(queue: Any) -> Blocks:
    if queue.samples:
        frame = queue.read()
        values = frame.to_ndarray()
        yield frame.sample_rate, full_scale(values.T if frame.format.is_planar else values.reshape(frame.samples, -1))
