"""Which library reads an audio file, and the file's rate, channels and true length."""

# open() is several times faster than pathlib, which tells in a corpus of short files.
# ruff: noqa: PTH123

import os
import re
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
import soundfile

from asrkit import gsm
from asrkit.corpus.audio.decoders import SoundFile, ffmpeg_blocks, libsndfile_length
from asrkit.corpus.audio.kept import Decoding, gathered, kept
from asrkit.corpus.audio.signal import valid_rate
from asrkit.errors import AsrkitError
from asrkit.gsm.frames import FRAME_BYTES, WAV49_BLOCK_BYTES

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".flac", ".wv", ".ape"),
    *(".sph", ".nist", ".wv1", ".wv2", ".shn", ".gsm", ".amr", ".awb", ".3gp", ".3ga", ".spx", ".ogg", ".oga", ".opus"),
    *(".mp2", ".mp3", ".aac", ".m4a", ".m4b", ".mp4", ".mov", ".webm", ".weba", ".mka", ".mkv", ".wma", ".ac3"),
)
"""In lower case, the endings by which a file in a folder is known to be audio. Its contents decide how it is read."""

_FOR_FFMPEG = re.compile(
    rb"ID3|\xff[\xe0-\xff]|\x0b\x77"  # MP3, MP2 and AAC; AC-3
    rb"|....(?:ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75"  # MP4; WebM and Matroska; WMA
    rb"|#!AMR|wvpk|MAC |ajkg|NIST_1A.*shorten|caff.{24}(?:aac |opus)"
    rb"|OggS(?!.{24}(?:\x01vorbis|OpusHead))"
    rb"|RIFF....WAVEfmt ....(?:[\x45\x50\x55\xff]\x00|\x8f\x02)",  # G.726, MP2, MP3, AAC and G.722 in WAV
    re.DOTALL,
)
_EXACT_SEEKING = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNREAD = {".hr": "GSM half rate", ".gsmhr": "GSM half rate", ".efr": "GSM-EFR"}
_CUT_SHORT = re.compile(r"^ *(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_STREAMED = 0x7F000000  # A program that writes to a pipe states a size from here up.
_LARGEST_OGG_PAGE = 65307
_SHORT = 1 << 15


class Header(NamedTuple):
    """``length`` counts the samples of one channel that decode. ``seekable`` and ``stream`` are read by libsndfile."""

    coding: Literal["seekable", "stream", "ffmpeg", "gsm", "wav49"]
    rate: int
    length: int
    channels: int = 1
    container: str = ""
    subtype: str = ""
    """The container and the coding by libsndfile's names, such as ``FLAC`` and ``PCM_16``."""
    misstated: bool = False
    """Whether a program that believes the file's own header may find another length."""
    damage: str = ""
    """What is wrong with a file that can still be read."""
    offset: int = 0
    """The byte at which GSM frames begin."""


def read_header(path: str) -> tuple[Header, np.ndarray | None]:
    """The header, and the samples of a file so short that opening it again would cost more than reading them.

    Raises ``OSError`` or ``soundfile.SoundFileError`` for a file that cannot be read at all.
    """
    with open(path, "rb", buffering=0) as file:
        header, samples = _routed(path, file)
    valid_rate(header.rate, path)
    return header, samples


def _routed(path: str, file: BinaryIO) -> tuple[Header, np.ndarray | None]:
    start, size = file.read(1024), file.seek(0, os.SEEK_END)
    suffix = path[path.rfind(".") :].lower()
    if size == 0:
        raise AsrkitError(f"{path} is empty. Replace it, or leave it out")
    if suffix in _UNREAD:
        raise AsrkitError(f"{path} is {_UNREAD[suffix]} audio, which is not read. Convert it to WAV")
    if suffix == ".raw":
        raise AsrkitError(f"{path} has no header to give its rate and coding. Convert it to WAV")
    if _FOR_FFMPEG.match(start) or (start[:4] == b"OggS" and _is_chained(path, start, size)):
        return _ffmpeg_header(path), None
    if suffix == ".gsm" and start[:4] != b"RIFF":
        cut_short = size % FRAME_BYTES and start[0] >> 4 == gsm.frames.SIGNATURE
        damage = f"{path}: its last GSM frame is cut short, and is left out" if cut_short else ""
        return Header("gsm", gsm.RATE, size // FRAME_BYTES * gsm.FRAME_SAMPLES, damage=damage), None
    file.seek(0)
    # libsndfile knows a few formats by their names alone. Others need not be opened twice.
    shared = start[:4] == b"RIFF" and os.name == "posix"
    with SoundFile(file.fileno(), closefd=False) if shared else SoundFile(path) as sound:
        return _libsndfile_header(path, sound, start, size)


def ffmpeg_decoding(path: str) -> Decoding:
    """All that FFmpeg decodes of a file."""

    def decode() -> Decoding:
        faults: list[str] = []
        decoding = gathered(path, ffmpeg_blocks(path, faults))
        return decoding._replace(damage=faults[0] if faults else "")

    return kept(path, decode)


def _ffmpeg_header(path: str) -> Header:
    decoding = ffmpeg_decoding(path)
    length, channels = decoding.values.shape
    return Header("ffmpeg", decoding.rate, length, channels, damage=decoding.damage)


def _is_chained(path: str, start: bytes, size: int) -> bool:
    """Whether an Ogg file ends in another stream than it starts with. libsndfile would read only the first."""
    with open(path, "rb", buffering=0) as file:
        file.seek(max(0, size - _LARGEST_OGG_PAGE))
        serials = re.findall(rb"OggS\0.{9}(.{4})", file.read(), re.DOTALL)
    return bool(serials) and serials[-1] != start[14:18]


def _libsndfile_header(path: str, file: SoundFile, start: bytes, size: int) -> tuple[Header, np.ndarray | None]:
    container, subtype, length = file.format, file.subtype, file.frames
    is_riff = start[:4] == b"RIFF"
    misstated = is_riff and int.from_bytes(start[4:8], "little") + 8 != size
    if subtype.startswith("MPEG") or (is_riff and not length and size > 1024):
        return _ffmpeg_header(path), None  # The second is a WAV file whose recorder never wrote its size.
    cut = _CUT_SHORT.search(file.extra_info) if misstated or not is_riff else None
    damage = ""
    if cut and int(cut[2]) < int(cut[1]) < _STREAMED:
        damage = f"{path} is cut short: it holds {cut[2]} of the {cut[1]} bytes of audio that it should"
    if container == "FLAC" and not _reaches_its_end(file):
        stated, length, misstated = length, libsndfile_length(path), True
        if stated < 1 << 36:
            damage = f"{path} is cut short: {length} of its {stated} samples decode"
    elif container == "NIST" and (count := re.search(rb"sample_count -i (\d+)", start)) and int(count[1]) > length:
        damage = f"{path} is cut short: it holds {length} of its {int(count[1])} samples"
    seekable = subtype.startswith(_EXACT_SEEKING) and not (container == "FLAC" and misstated)
    shape = file.samplerate, length, file.channels
    header = Header("seekable" if seekable else "stream", *shape, container, subtype, misstated or bool(damage), damage)
    if subtype == "GSM610" and is_riff and shape[::2] == (gsm.RATE, 1):
        return _wav49_header(path, size, header), None
    return header, file.next(length) if seekable and container != "FLAC" and length <= _SHORT else None


def _reaches_its_end(file: SoundFile) -> bool:
    try:
        file.seek(file.frames - 1)
        return len(file.next(1)) == 1
    except soundfile.LibsndfileError:
        return False


def _wav49_header(path: str, size: int, header: Header) -> Header:
    """Where the frames of GSM in WAV are, which libsndfile hides."""
    unpadded = 0
    with open(path, "rb") as file:
        file.seek(12)
        while len(chunk := file.read(8)) == 8:
            offset, stated = file.tell(), int.from_bytes(chunk[4:], "little")
            if chunk[:4] == b"data":
                length = min(stated, size - offset) // WAV49_BLOCK_BYTES * 2 * gsm.FRAME_SAMPLES
                return header._replace(coding="wav49", length=min(unpadded or length, length), offset=offset)
            if chunk[:4] == b"fact":
                unpadded = int.from_bytes(file.read(4), "little")
            file.seek(offset + stated + stated % 2)
    raise AsrkitError(f"{path} has a damaged header. Replace it, or leave it out")
