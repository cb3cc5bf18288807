"""What a manifest says of each utterance besides its audio and words, and the groups that this sorts them into."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests import folder, lhotse, table
from asrkit.corpus.manifests.common import without_spaces
from asrkit.corpus.rows import OTHER, Row, by_id, is_table, keyed_lines, plain_heading, read_table
from asrkit.errors import AsrkitError, unknown
from asrkit.runtime.files import read_text

UNKNOWN = "unknown"
MOST_GROUPS = 1000
_MOST_NUMBERS = 10
_BINS = 4

Values = dict[str, str]
Attributes = dict[str, Callable[[], Values]]
"""By name, what reads each utterance's value, by its id."""
Groups = dict[str, list[str]]
"""By label, the ids of each group's utterances."""


def corpus_attributes(corpus: Corpus) -> Attributes:
    """``speaker``, ``duration``, and the columns, pattern fields or Kaldi files of the corpus's manifest."""
    found: Attributes = {}
    speakers = {each.id: each.speaker for each in corpus if each.speaker != each.id}
    first, name = next(iter(corpus.manifests), Path()), Path(corpus.name)
    if folder.is_pattern(name) and not os.path.exists(name):  # noqa: PTH110 - a pattern may be too long for a path
        fields = folder.pattern_fields(name)[0]
        found = _columns({each.id: fields[file.path] for each, file in zip(corpus, corpus.recordings(), strict=True)})
    elif ".json" in first.name.lower() and lhotse.is_lhotse(first):
        found = _columns(lhotse.supervision_fields(first))
    elif first == name and (is_table(first) or first.suffix.lower() in (".json", ".txt")):
        found = _row_columns(table.rows_by_id(first))
    elif name.is_dir() or (name.parent / "utt2spk").is_file():
        found = kaldi_attributes(name if name.is_dir() else name.parent, speakers)
    seconds = {"duration": lambda: dict(zip((each.id for each in corpus), map(str, corpus.durations()), strict=True))}
    return found | seconds | ({"speaker": lambda: speakers} if speakers else {})


def table_attributes(path: Path) -> Attributes:
    """The columns of a table that has ids."""
    rows = read_table(path, also=bool)
    return _row_columns({without_spaces(row.cells["id"]): row for row in rows if row.cells.get("id")})


def kaldi_attributes(directory: Path, speakers: Mapping[str, str]) -> Attributes:
    """``gender`` from ``spk2gender``, ``lang`` from ``utt2lang``, and so on. ``speakers`` is by id."""

    def read(path: Path) -> Values:
        return by_id(path, keyed_lines(read_text(path))) if path.is_file() else {}

    def values(path: Path) -> Values:
        kind, listed = path.name[:3], read(path)
        originals = read(directory / f"{kind}2original")
        listed |= {originals[key]: value for key, value in listed.items() if key in originals}
        return listed if kind == "utt" else {name: listed.get(speaker, "") for name, speaker in speakers.items()}

    paths = [path for kind in ("spk", "utt") for path in sorted(directory.glob(f"{kind}2?*")) if path.is_file()]
    names = {"duration" if path.name == "utt2dur" else path.name[4:]: path for path in paths}
    return {name: partial(values, path) for name, path in names.items() if name not in ("utt", "spk", "original")}


def find_groups(attributes: Attributes, name: str, ids: Iterable[str]) -> Groups:
    """The groups by one attribute, in order. Many different numbers are cut into ranges with equal counts."""
    known = {plain_heading(each): read for each, read in attributes.items()}
    read = known.get(plain_heading(name)) or known.get(plain_heading(name.removeprefix("spk2").removeprefix("utt2")))
    if not read:
        if not attributes:
            raise AsrkitError(f"nothing gives each utterance's {name}. Add a column, or a file utt2{name}")
        raise unknown("grouping", name, attributes)
    listed = read()
    values = {each: " ".join(listed.get(each, "").split()) for each in ids}
    if not (given := {each: value for each, value in values.items() if value}):
        raise AsrkitError(f"no utterance has a value for {name}. Check that the manifest gives it for these ids")
    groups = _numeric_groups(given, name == "duration") if name != "speaker" else {}
    for each, value in () if groups else sorted(given.items(), key=lambda item: item[1].casefold()):
        groups.setdefault(value, []).append(each)
    if len(groups) > MOST_GROUPS:
        raise AsrkitError(f"{name} has {len(groups):,} values, and there can be at most {MOST_GROUPS:,} groups")
    if blank := [each for each in values if each not in given]:
        groups[UNKNOWN] = groups.get(UNKNOWN, []) + blank
    return groups


def _numeric_groups(values: Values, seconds: bool) -> Groups:
    """Nothing, unless every value is a number."""
    groups: Groups = {}
    with suppress(ValueError):
        numbers = {name: float(value) for name, value in values.items()}
        if not all(map(math.isfinite, numbers.values())):
            return {}
        ordered = sorted(numbers, key=numbers.__getitem__)
        if len(set(numbers.values())) <= _MOST_NUMBERS and not seconds:
            for name in ordered:
                groups.setdefault(values[name], []).append(name)
            return groups
        if seconds:
            numbers = {name: round(value, 2) for name, value in numbers.items()}
        for names in _bins(ordered, [numbers[name] for name in ordered]):
            ends = dict.fromkeys(f"{numbers[name]:.10g}" for name in (names[0], names[-1]))
            groups[" to ".join(ends) + " s" * seconds] = names
    return groups


def _bins(names: Sequence[str], rising: Sequence[float]) -> list[list[str]]:
    """Equal values stay together."""
    edges = np.quantile(rising, np.arange(1, _BINS) / _BINS, method="lower")
    cuts = [0, *np.searchsorted(rising, edges, "right").tolist(), len(names)]
    return [list(names[start:stop]) for start, stop in itertools.pairwise(cuts) if stop > start]


def _row_columns(rows: Mapping[str, Row]) -> Attributes:
    return _columns(
        {
            name: {key[1:]: cell for key, cell in row.cells.items() if key.startswith(OTHER)}
            for name, row in rows.items()
        }
    )


def _columns(fields: Mapping[str, Mapping[str, str]]) -> Attributes:
    def column(heading: str) -> Values:
        return {name: cells.get(heading, "") for name, cells in fields.items()}

    return {heading: partial(column, heading) for heading in {key: None for each in fields.values() for key in each}}
