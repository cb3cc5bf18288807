"""The output folder's count of the different systems that have been run on each test set."""

import dataclasses
import json
from contextlib import suppress
from pathlib import Path

import msgspec

from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError
from asrkit.recogniser import Settings
from asrkit.runtime.cache import fingerprint
from asrkit.runtime.files import read_text, write_text
from asrkit.study.run.file import Study
from asrkit.study.run.splits import Split

RECORD = ".asrkit-looks.json"

Record = dict[str, dict[str, str]]
"""By a hash of each test set's ids, the first name of each system, by a hash of what it is."""


class _Cell(msgspec.Struct):
    system: str
    test: str
    split: str


def read_looks(folder: Path) -> Record:
    """The folder's record, which is empty at first."""
    if not (path := folder / RECORD).exists():
        return {}
    try:
        return msgspec.json.decode(read_text(path), type=Record)
    except msgspec.DecodeError:
        raise AsrkitError(f"{path} is damaged. Restore it, or delete it to count looks at test afresh") from None


def record_looks(folder: Path, study: Study, split: Split) -> dict[str, int]:
    """Add the study's systems to the record, unless this is a dev run, and return each test set's count."""
    record, earlier = read_looks(folder), _uncounted(folder)
    if split.name != "test":
        return {}
    data = split.whole.train, split.whole.dev, study.data.prepare, study.data.folds
    systems = {_identity(each.value, data): name for name, each in reversed(study.systems.items())}
    counts = {}
    for test, corpus in split.whole.tests.items():
        named = {cell.system for cell in earlier if (cell.test, cell.split) == (test, "test")} - set(study.systems)
        key = _test_identity(corpus)
        record[key] = {f"named {name}": name for name in sorted(named)} | systems | record.get(key, {})
        counts[test] = len(record[key])
    write_text(folder / RECORD, json.dumps(record, indent=1, sort_keys=True))
    return counts


def _uncounted(folder: Path) -> list[_Cell]:
    """The cells in a folder that has results but no record."""
    with suppress(AsrkitError, msgspec.DecodeError):
        if not (folder / RECORD).exists():
            return msgspec.json.decode(read_text(folder / "results.json"), type=list[_Cell])
    return []


def _identity(settings: Settings, data: object) -> str:
    """Renaming a system keeps this, and editing its plugin does not. Settings left at their defaults play no part."""
    defaults = vars(Settings())
    values = {each.name: getattr(settings, each.name) for each in dataclasses.fields(settings)}
    chosen = {name: value for name, value in values.items() if value != defaults.get(name)}
    return fingerprint(chosen, data) or str(fingerprint(settings.describe()))


def _test_identity(corpus: Corpus) -> str:
    """It is still the same test set once it is moved, or a transcript is corrected."""
    return str(fingerprint(sorted(each.id for each in corpus)))
