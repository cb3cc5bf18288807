"""Ids for the rows of a table that names audio files, and perhaps times in them, but not utterances."""

import functools
import os
from collections import Counter
from pathlib import Path

from asrkit.corpus.manifests.common import channel_index, file_ids
from asrkit.corpus.manifests.stretches import Placement, _time
from asrkit.corpus.rows import Row
from asrkit.errors import AsrkitError
from asrkit.scoring.transcripts import Place, Transcripts


def names_from_audio(
    path: Path, rows: list[Row], given: list[str], said: Transcripts | None
) -> tuple[list[str], dict[str, Place]]:
    """Ids as a corpus gives them, or those that the reference has for the same places."""
    folder = str(path.absolute().parent)
    files = file_ids([os.path.join(folder, row.cells["audio"].replace("\\", "/")) for row in rows])  # noqa: PTH118
    placement = functools.cache(Placement)
    known = {place: name for name, place in said.places.items()} if said else {}
    uses, seen = Counter(files), Counter[str]()
    names, places = [], {}
    for name, file, (line, cells) in zip(given, files, rows, strict=True):
        columns = placement(tuple(cells))
        seen[file] += 1
        if not (columns._start or columns._channel):
            names.append(name or file)
            continue
        try:
            channel = channel_index(cells[columns._channel[0]]) if columns._channel else None
            place = file, round(_time(cells, columns._start) or 0.0, 3), str(channel or "")
        except AsrkitError as error:
            raise AsrkitError(f"{path}, line {line}: {error}") from None
        if known:
            name = name or known.get(place, f"{file} from {place[1]} s")
        names.append(name or (f"{file}-{seen[file]:04d}" if uses[file] > 1 else file))
        places[names[-1]] = place
    return names, places
