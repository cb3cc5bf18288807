"""Names that pass Kaldi's validation, which needs utterances in order of id to be in order of speaker too."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from asrkit.corpus.manifests.common import without_spaces
from asrkit.corpus.rows import numbered_lines, write_keyed_lines
from asrkit.corpus.utterance import Utterance
from asrkit.runtime.files import read_text

ORIGINALS = ("utt2original", "spk2original")
"""The files that give the corpus's own name for each id and speaker that was renamed."""

Names = dict[str, tuple[str, str]]
"""The id and the speaker to write, by the corpus's own id."""


def kaldi_names(utterances: Iterable[Utterance]) -> Names:
    """The first naming that Kaldi accepts. Ids are changed only if speakers are interleaved in their order."""
    return next(
        names for names in _namings(dict(sorted((each.id, each.speaker) for each in utterances))) if _fits(names)
    )


def _namings(speakers: dict[str, str]) -> Iterator[Names]:
    plain = {name: without_spaces(speaker) for name, speaker in speakers.items()}
    yield {name: (name, speaker) for name, speaker in plain.items()}
    order = dict.fromkeys(plain.values())
    numbered = {speaker: f"{number:0{len(str(len(order)))}d}-{speaker}" for number, speaker in enumerate(order, 1)}
    yield {name: (name, numbered[speaker]) for name, speaker in plain.items()}
    yield {name: (f"{speaker}-{name}", speaker) for name, speaker in plain.items()}
    yield {name: (f"{numbered[speaker]}-{name}", numbered[speaker]) for name, speaker in plain.items()}


def _fits(names: Names) -> bool:
    return all(a[0] < b[0] and a[1] <= b[1] for a, b in itertools.pairwise(sorted(names.values())))


def write_labels(folder: Path, utterances: list[Utterance], names: Names) -> None:
    """Write ``text``, ``utt2spk`` and ``spk2utt`` under those ``names``, and the way back from any that changed."""
    rows = sorted(((*names[each.id], each) for each in utterances), key=lambda row: row[0])
    groups = itertools.groupby(sorted(rows, key=lambda row: row[1]), lambda row: row[1])
    speakers = {speaker: without_spaces(each.speaker) for _, speaker, each in rows}
    tables = {
        "text": [(name, " ".join(each.words)) for name, _, each in rows if each.words is not None],
        "utt2spk": [row[:2] for row in rows],
        "spk2utt": [(speaker, " ".join(row[0] for row in own)) for speaker, own in groups],
        "utt2original": [(name, each.id) for name, _, each in rows if name != each.id],
        "spk2original": [pair for pair in sorted(speakers.items()) if pair[0] != pair[1]],
    }
    for name, lines in tables.items():
        if lines:
            write_keyed_lines(folder / name, lines)


def original_names(path: Path) -> dict[str, str]:
    """One of the ``ORIGINALS``, which may be absent."""
    lines = numbered_lines(read_text(path)) if path.is_file() else ()
    return {line.split()[0]: line.split()[-1] for _, line in lines}


def with_original_names(utterances: list[Utterance], folder: Path) -> list[Utterance]:
    """The utterances of a directory, under the names that they had before it was written."""
    ids, speakers = (original_names(folder / name) for name in ORIGINALS)
    if not ids and not speakers:
        return utterances
    return [
        replace(each, id=ids.get(each.id, each.id), speaker=speakers.get(each.speaker, each.speaker))
        for each in utterances
    ]
