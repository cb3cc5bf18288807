"""Ids for the rows of a table that names audio files, and perhaps times in them, but not utterances."""

import functools
import os
from collections import Counter
from pathlib import Path

from asrkit.corpus.manifests.common import Problems, file_ids
from asrkit.corpus.manifests.stretches import Placement
from asrkit.corpus.rows import Row
from asrkit.scoring.transcripts import Place, Transcripts, place_in


def names_from_audio(
    path: Path, rows: list[Row], given: list[str], said: Transcripts | None
) -> tuple[list[str], dict[str, Place]]:
    """Ids as a corpus gives them, or those that the reference has for the same places."""
    folder = str(path.absolute().parent)
    files = file_ids([os.path.join(folder, row.cells["audio"].replace("\\", "/")) for row in rows])  # noqa: PTH118
    placement, problems = functools.cache(Placement), Problems()
    known = {place: name for name, place in said.places.items()} if said else {}
    uses, seen = Counter(files), Counter[str]()
    names, places = [], {}
    for name, file, (line, cells) in zip(given, files, rows, strict=True):
        seen[file] += 1
        with problems.at(path, line):
            origin = placement(tuple(cells)).origin(cells)
        problems.refuse()
        if origin is None:
            names.append(name or file)
            continue
        place = place_in(file, *origin)
        if known:
            name = name or known.get(place, f"{file} from {place[1]} s")
        names.append(name or (f"{file}-{seen[file]:04d}" if uses[file] > 1 else file))
        places[names[-1]] = place
    return names, places
