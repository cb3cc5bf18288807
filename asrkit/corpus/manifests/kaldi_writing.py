"""Writing a corpus as a Kaldi data directory."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import numpy as np

from asrkit.corpus.audio.channels import MIX
from asrkit.corpus.audio.recording import Recording, Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.loading import CorpusLike, load_corpus
from asrkit.corpus.manifests.common import without_spaces
from asrkit.corpus.manifests.kaldi_names import kaldi_names, write_labels
from asrkit.corpus.rows import write_keyed_lines
from asrkit.corpus.saving import save_audio, save_recording, warn_of_scaling
from asrkit.runtime import parallel
from asrkit.runtime.files import PathLike, new_folder

# What every build of sox reads, and can state the length of when it writes to a pipe, as wav-to-duration needs.
_FOR_SOX = re.compile(
    r"(?:WAV(?:EX)?|FLAC|AIFF|AU) PCM_\w+|WAV(?:EX)? (?:FLOAT|DOUBLE|[UA]LAW|GSM610)|NIST (?:PCM_16|ULAW)|OGG VORBIS"
)


def write_kaldi_directory(corpus: CorpusLike, folder: PathLike) -> None:
    """Write a data directory that Kaldi validates and reads, in a new or empty folder.

    A file is referred to by its absolute path if it is 16-bit WAV, and by a ``sox`` command if sox reads it. Other
    files, arrays and degraded audio are saved in ``wav/``, as 16-bit WAV or, to keep GSM frames, as WAV49.
    """
    utterances = sorted(load_corpus(list(load_corpus(corpus))), key=lambda utterance: utterance.id)
    with new_folder(folder) as draft:
        unsaved = Corpus(each for each in utterances if each.steps or not isinstance(each.source, Segment))
        saved = {each.id: each for each in save_audio(unsaved, draft / "wav")} if unsaved else {}
        sources = {each.id: cast(Segment, saved.get(each.id, each).source) for each in utterances}
        entries = _entries([source.recording for source in sources.values()], draft, Path(folder).resolve())
        names = kaldi_names(utterances)
        write_labels(draft, utterances, names)
        _write_sources({names[name][0]: source for name, source in sources.items()}, entries, draft)


def _entries(recordings: list[Recording], draft: Path, home: Path) -> dict[Recording, str]:
    """Each recording's line of ``wav.scp``. Those that neither Kaldi nor sox can read are saved again, whole."""
    awkward = {(each.path, each.channel): each for each in recordings if not _sox_reads(each)}
    paths = [draft.resolve() / "wav" / "recordings" / f"{number}.wav" for number in range(1, len(awkward) + 1)]
    if awkward:
        paths[0].parent.mkdir(parents=True)
    outcomes = parallel.each(_save_recording, list(zip(awkward.values(), paths, strict=True)), "Converting audio")
    warn_of_scaling({path: outcome for (path, _), outcome in zip(awkward, outcomes, strict=True)})
    copies = {key: Recording(str(path)) for key, path in zip(awkward, paths, strict=True)}
    inside = f"{draft.resolve()}{os.sep}"

    def entry(recording: Recording) -> str:
        path = recording.path
        return _entry(recording, str(home / path.removeprefix(inside)) if path.startswith(inside) else path)

    return {each: entry(copies.get((each.path, each.channel), each)) for each in dict.fromkeys(recordings)}


def _sox_reads(recording: Recording) -> bool:
    """A file that is not there yet is taken on trust."""
    if not Path(recording.path).exists():
        return True
    header = recording.header
    return not header.misstated and bool(_FOR_SOX.fullmatch(f"{header.container} {header.subtype}"))


def _save_recording(task: tuple[Recording, Path]) -> str:
    return save_recording(*task)


def _entry(recording: Recording, path: str) -> str:
    channel = recording.channel
    if Path(recording.path).exists():
        header = recording.header
        if (header.container, header.subtype, header.channels) == ("WAV", "PCM_16", 1):
            return path
        channel = recording.chosen_channel() if header.channels > 1 else None
    elif channel is None and path.endswith(".wav"):
        return path
    effect = "" if channel is None else " channels 1" if channel == MIX else f" remix {channel + 1}"
    return f"sox -D {shlex.quote(path)} -t wav -e signed -b 16 -{effect} |"


def _write_sources(sources: dict[str, Segment], entries: dict[Recording, str], folder: Path) -> None:
    """``wav.scp``, with ``segments`` and ``reco2file_and_channel`` if they have something to say."""
    tables: dict[str, dict[str, str]] = {"wav.scp": {}, "segments": {}, "reco2file_and_channel": {}}
    cut = any(source.start or source.end for source in sources.values())
    keys = {name: (entries[each.recording], each.recording_id, each.channel_name) for name, each in sources.items()}
    recording_ids = _recording_ids(keys.values())
    for name, source in sources.items():
        recording = recording_ids[keys[name]] if cut else name
        tables["wav.scp"][recording] = entries[source.recording]
        side = {"B": "B", "b": "B", "2": "B", "1": "1"}.get(source.channel_name, "A")
        tables["reco2file_and_channel"][recording] = f"{without_spaces(source.recording_id) or recording} {side}"
        if cut:
            end = source.end or source.recording.header.length / source.rate
            tables["segments"][name] = f"{recording} {_plain(source.start)} {_plain(end)}"
    named = tables["reco2file_and_channel"].items()
    if not any(each.channel_name for each in sources.values()) and all(line == f"{name} A" for name, line in named):
        del tables["reco2file_and_channel"]
    for name, table in tables.items():
        if table:
            write_keyed_lines(folder / name, sorted(table.items()))


def _recording_ids(keys: Iterable[tuple[str, str, str]]) -> dict[tuple[str, str, str], str]:
    """A name for each (entry, recording id, channel name): the id, with the channel or a number if that is taken."""
    distinct = sorted(set(keys))
    uses = Counter(name for _, name, _ in distinct)
    names = [without_spaces(f"{name}-{side}" if side and uses[name] > 1 else name) for _, name, side in distinct]
    uses, width = Counter(names), len(str(len(distinct)))
    return {
        key: name if name and uses[name] == 1 else _unused(f"{name or 'recording'}{number:0{width}d}", uses)
        for number, (key, name) in enumerate(zip(distinct, names, strict=True), 1)
    }


def _unused(name: str, taken: Counter[str]) -> str:
    while name in taken:
        name += "_"
    taken[name] += 1
    return name


def _plain(seconds: float) -> str:
    return np.format_float_positional(seconds, trim="0")
