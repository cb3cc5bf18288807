"""What an audio file holds, from its first bytes."""

import os
import shlex
import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import soundfile

from asrkit import gsm
from asrkit.corpus.audio import valid_rate
from asrkit.errors import AsrkitError
from asrkit.gsm.frames import FRAME_BYTES, WAV49_BLOCK_BYTES

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".flac", ".wv", ".ape"),
    *(".sph", ".nist", ".wv1", ".wv2", ".shn", ".gsm", ".amr", ".awb", ".3gp", ".3ga", ".spx", ".ogg", ".oga", ".opus"),
    *(".mp2", ".mp3", ".aac", ".m4a", ".m4b", ".mp4", ".mov", ".webm", ".weba", ".mka", ".mkv", ".wma", ".ac3"),
)
"""In lower case, the endings by which a file in a folder is known to be audio. Its contents decide how it is read."""

_PCM, _WAV49 = 0x01, 0x31
_STREAMED = 0x7FFF0000  # A program that writes WAV to a pipe states a size from here up.
_EXACT_SEEKING = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_OTHER_CODECS = {".amr": "AMR", ".awb": "AMR-WB", ".hr": "GSM half rate", ".gsmhr": "GSM half rate", ".efr": "GSM-EFR"}


class Header(NamedTuple):
    """``length`` counts one channel's samples. Samples that asrkit unpacks itself begin at the byte ``offset``."""

    coding: Literal["pcm16", "gsm", "wav49", "seekable", "stream"]
    rate: int
    length: int
    channels: int = 1
    offset: int = 0
    damage: str = ""
    """What is wrong with a file that can still be read."""
    hidden_gsm: bool = False
    """Whether it is GSM in a container from which only libsndfile can read, and so not as frames."""


def read_header(path: str) -> Header:
    """Raises ``OSError`` or ``soundfile.SoundFileError`` for a file that cannot be read at all."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        start, size = file.read(1024), os.fstat(file.fileno()).st_size
        if size == 0:
            raise AsrkitError(f"{path} is empty. Replace it, or leave it out")
        header = _wav_header(path, file, start, size) if start[:4] == b"RIFF" and start[8:12] == b"WAVE" else None
    header = header or _other_header(path, start, size)
    valid_rate(header.rate, path)
    return header


def _wav_header(path: str, file: BinaryIO, start: bytes, size: int) -> Header | None:
    """16-bit PCM, which is read several times faster without libsndfile, and GSM, whose frames libsndfile hides."""
    chunks: dict[bytes, bytes] = {}
    offset, stated = 12, 0
    while b"data" not in chunks:
        position = offset + stated + stated % 2
        if len(chunk := start[position : position + 24]) < 24:
            file.seek(position)
            chunk = file.read(24)
        if len(chunk) < 8 or chunk[:4] in chunks:
            return None
        chunks[chunk[:4]] = chunk[8:]
        offset, stated = position + 8, int.from_bytes(chunk[4:8], "little")
    if len(chunks.get(b"fmt ", b"")) < 16:
        return None
    tag, channels, rate, _, block, bits = struct.unpack("<HHIIHH", chunks[b"fmt "])
    held = min(stated, size - offset)
    cut_short = held < stated < _STREAMED
    damage = f"{path} is cut short: it holds {held} of the {stated} bytes of audio that it should" if cut_short else ""
    if tag == _PCM and bits == 16 and held and block == 2 * channels > 0:
        return Header("pcm16", rate, held // block, channels, offset, damage)
    if tag == _WAV49 and (channels, rate, block) == (1, gsm.RATE, WAV49_BLOCK_BYTES):
        length = held // block * 2 * gsm.FRAME_SAMPLES
        unpadded = int.from_bytes(chunks.get(b"fact", b"")[:4], "little")
        return Header("wav49", rate, min(unpadded or length, length), 1, offset, damage)
    return _libsndfile_header(path)._replace(damage=damage)


def _other_header(path: str, start: bytes, size: int) -> Header:
    suffix = Path(path).suffix.lower()
    codec = "AMR" if start.startswith(b"#!AMR") else _OTHER_CODECS.get(suffix)
    if codec:
        raise AsrkitError(
            f"{path} is {codec} audio, and the only GSM codec read is full rate (06.10). Convert it to WAV"
        )
    if start.startswith(b"NIST_1A") and b"shorten" in start:
        command = shlex.join(["sph2pipe", "-f", "wav", path, os.path.splitext(path)[0] + ".pcm.wav"])  # noqa: PTH122
        raise AsrkitError(f"{path} is SPHERE compressed with shorten, which cannot be read. Convert it with: {command}")
    if suffix == ".gsm":
        cut_short = size % FRAME_BYTES and start[0] >> 4 == gsm.frames.SIGNATURE
        damage = f"{path}: its last GSM frame is cut short, and is left out" if cut_short else ""
        return Header("gsm", gsm.RATE, size // FRAME_BYTES * gsm.FRAME_SAMPLES, damage=damage)
    if suffix == ".raw":
        raise AsrkitError(f"{path} has no header to give its rate and coding. Convert it to WAV")
    return _libsndfile_header(path)


def _libsndfile_header(path: str) -> Header:
    with soundfile.SoundFile(path) as sound:
        exact = sound.subtype.startswith(_EXACT_SEEKING)
        shape = sound.samplerate, sound.frames, sound.channels
        return Header("seekable" if exact else "stream", *shape, hidden_gsm=sound.subtype == "GSM610")
