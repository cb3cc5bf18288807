"""Saving audio as WAV files."""

import logging
import re
import wave
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.audio.signal import Audio
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.features.source import stored_features
from asrkit.corpus.utterance import Utterance
from asrkit.dsp.pcm import as_pcm16
from asrkit.errors import AsrkitError, listing
from asrkit.gsm.codec import wav49
from asrkit.runtime import parallel

logger = logging.getLogger(__name__)

_BLOCK = 1 << 23  # Samples.


def save_audio(corpus: Corpus, folder: Path, destination: Path | None = None) -> Corpus:
    """Save each utterance as WAV in a new ``folder``, and return the corpus of those files.

    If the folder is a draft that will be moved, the result refers to its ``destination``. Files are named by id if
    all ids are safe as names, even where letter case does not count, and are otherwise numbered. A GSM file that
    no condition has changed is kept where it is, so that it keeps its frames.
    """
    ids = [utterance.id for utterance in corpus]
    safe = len({name.lower() for name in ids}) == len(ids) and all(
        re.fullmatch(r"\w[\w.+-]{,59}", name) for name in ids
    )
    names = {name: f"{name if safe else number}.wav" for number, name in enumerate(ids, 1)}
    folder.mkdir()
    runs = parallel.chunks(corpus.durations(), smallest=30, largest=600)
    parts = [[(corpus[index], folder / names[ids[index]]) for index in run] for run in runs]
    outcomes = dict(zip(ids, parallel.total(_save_part, parts, "Writing audio"), strict=True))
    warn_of_scaling(outcomes)
    home = (destination or folder).resolve()
    saved = {name: Segment(Recording(str(home / names[name]))) for name in ids if outcomes[name] != "kept"}
    return Corpus(replace(each, source=saved.get(each.id, each.source), steps=()) for each in corpus)


def warn_of_scaling(outcomes: Mapping[str, str]) -> None:
    """Name the audio for which :func:`save_wav` answered ``"scaled"``."""
    if scaled := [name for name, outcome in outcomes.items() if outcome == "scaled"]:
        logger.warning("%d utterances were scaled down so as not to clip: %s", len(scaled), listing(scaled, 5))


def _save_part(part: list[tuple[Utterance, Path]]) -> list[str]:
    outcomes: list[str] = []
    for utterance, path in part:
        audio = utterance.load()
        untouched = audio.gsm is not None and audio.uncoded is None and isinstance(utterance.source, Segment)
        outcomes.append("kept" if untouched else save_wav(audio, path))
    return outcomes


def save_wav(audio: Audio, path: Path) -> Literal["scaled", "saved"]:
    """Write WAV49 if the audio has GSM frames, and otherwise 16-bit WAV, scaled down if it would clip."""
    if stored_features(audio) is not None:
        raise AsrkitError(f"{audio.id} has features but no audio to write. Use asrkit features")
    peak = 1.0
    try:
        if audio.gsm is not None and audio.gsm.offset == 0:
            path.write_bytes(wav49(audio.gsm.parameters, audio.gsm.length))
        else:
            peak = float(np.abs(audio.samples).max(initial=1))
            _write_wav(path, [audio.samples], peak, audio.rate)
    except OSError as error:
        raise AsrkitError(f"cannot write the audio of {audio.id}: {error}") from None
    return "scaled" if peak > 1 else "saved"


def save_recording(recording: Recording, path: Path) -> Literal["scaled", "saved"]:
    """As :func:`save_wav`, for a whole file, which may be too long to hold in memory."""
    header = recording.header
    if header.length <= _BLOCK or header.coding in ("gsm", "wav49"):
        return save_wav(recording.read(0, header.length, recording.path), path)

    def blocks() -> Iterator[np.ndarray]:
        starts = range(0, header.length, _BLOCK)
        return (recording.read(start, min(start + _BLOCK, header.length)).samples for start in starts)

    peak = max(float(np.abs(block).max(initial=1)) for block in blocks())
    _write_wav(path, blocks(), peak, header.rate)
    return "scaled" if peak > 1 else "saved"


def _write_wav(path: Path, blocks: Iterable[np.ndarray], peak: float, rate: int) -> None:
    """Not by soundfile, which waits for the disk after each file that it opens itself."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for samples in blocks:
            file.writeframesraw(as_pcm16(samples / peak if peak > 1 else samples).data)
