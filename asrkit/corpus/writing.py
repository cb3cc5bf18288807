"""Writing a corpus as a Kaldi data directory."""

import io
import logging
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

from asrkit import parallel
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.loading import CorpusLike, load_corpus
from asrkit.corpus.manifest import without_spaces
from asrkit.corpus.recording import Recording, Segment
from asrkit.corpus.tables import write_keyed_lines
from asrkit.corpus.utterance import Utterance
from asrkit.dsp.pcm import as_pcm16
from asrkit.errors import AsrkitError, listing
from asrkit.files import PathLike, new_folder

logger = logging.getLogger(__name__)


def write_kaldi_directory(corpus: CorpusLike, folder: PathLike) -> None:
    """Write ``wav.scp``, ``text``, ``utt2spk``, ``spk2utt`` and any ``segments`` to a new or empty folder.

    Audio that is in a file is referred to by its absolute path. Arrays and degraded audio are saved in ``wav/``, as
    16-bit WAV or, if the last condition was the GSM codec, as WAV49 with its frames.
    """
    utterances = sorted(load_corpus(list(load_corpus(corpus))), key=lambda utterance: utterance.id)
    with new_folder(folder) as draft:
        unsaved = Corpus(each for each in utterances if each.steps or not isinstance(each.source, Segment))
        saved = {each.id: each for each in save_audio(unsaved, draft / "wav", Path(folder, "wav"))} if unsaved else {}
        _write_manifests(Corpus(saved.get(each.id, each) for each in utterances), draft)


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
    if scaled := [name for name in ids if outcomes[name] == "scaled"]:
        logger.warning("%d utterances were scaled down so as not to clip: %s", len(scaled), listing(scaled, 5))
    home = (destination or folder).resolve()
    saved = {name: Segment(Recording(str(home / names[name]))) for name in ids if outcomes[name] != "kept"}
    return Corpus(replace(each, source=saved.get(each.id, each.source), steps=()) for each in corpus)


def _save_part(part: list[tuple[Utterance, Path]]) -> list[str]:
    return [_save(utterance, path) for utterance, path in part]


def _save(utterance: Utterance, path: Path) -> Literal["kept", "scaled", "saved"]:
    audio = utterance.load()
    if audio.features is not None:
        raise AsrkitError(f"{utterance.id} has features but no audio to write. Use asrkit features")
    if audio.gsm is not None and audio.uncoded is None and isinstance(utterance.source, Segment):
        return "kept"
    samples, subtype = (audio.samples, "PCM_16") if audio.uncoded is None else (audio.uncoded, "GSM610")
    peak = float(np.abs(samples).max(initial=1)) if subtype == "PCM_16" else 1
    try:
        _write_wav(path, as_pcm16(samples / peak if peak > 1 else samples), audio.rate, subtype)
    except (OSError, soundfile.SoundFileError) as error:
        raise AsrkitError(f"cannot write the audio of {utterance.id}: {error}") from None
    return "scaled" if peak > 1 else "saved"


def _write_wav(path: Path, samples: np.ndarray, rate: int, subtype: str) -> None:
    """By way of memory, since soundfile waits for the disk after each file that it opens itself."""
    stream = io.BytesIO()
    soundfile.write(stream, samples, rate, subtype, format="WAV")
    path.write_bytes(stream.getbuffer())


def _write_manifests(corpus: Corpus, folder: Path) -> None:
    def write(name: str, lines: Iterable[tuple[str, str]]) -> None:
        write_keyed_lines(folder / name, lines)

    sources = {each.id: each.source for each in corpus if isinstance(each.source, Segment)}
    if any(source.start or source.end for source in sources.values()):
        entries = sorted({_entry(source.recording) for source in sources.values()})
        names = {entry: f"recording{number:0{len(str(len(entries)))}d}" for number, entry in enumerate(entries, 1)}
        write("wav.scp", ((name, entry) for entry, name in names.items()))
        times = {key: f"{source.start} {source.end or -1}" for key, source in sources.items()}
        write("segments", ((key, f"{names[_entry(source.recording)]} {times[key]}") for key, source in sources.items()))
    else:
        write("wav.scp", ((key, _entry(source.recording)) for key, source in sources.items()))
    if transcribed := [(each.id, " ".join(each.words)) for each in corpus if each.words is not None]:
        write("text", transcribed)
    write("utt2spk", ((each.id, without_spaces(each.speaker)) for each in corpus))
    groups = (corpus.subset(indices) for indices in corpus.by_speaker())
    write("spk2utt", sorted((without_spaces(own[0].speaker), " ".join(each.id for each in own)) for own in groups))


def _entry(recording: Recording) -> str:
    if recording.channel is None:
        return recording.path
    return f"sox {shlex.quote(recording.path)} -t wav - remix {recording.channel + 1} |"
