"""The page of ``asrkit inspect``."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from asrkit.errors import AsrkitError, listing, unknown
from asrkit.runtime import parallel, progress
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import Output, PathLike, first_bytes
from asrkit.study.inspection.scene import render, scene_html
from asrkit.study.inspection.subject import Subject
from asrkit.study.run.checks import checked_study
from asrkit.study.run.combinations import without_combinations
from asrkit.study.run.file import read_study
from asrkit.study.run.splits import load_split
from asrkit.study.run.steps import located
from asrkit.study.run.sweeps import Variant

PAGE = Output("a page of 'asrkit inspect'", lambda path: b'content="asrkit inspect"' in first_bytes(path, 300))
MOST_PANELS = 60
_USUAL_SYSTEMS, _USUAL_CONDITIONS = 4, 3

Names = str | Sequence[str] | None


def inspect_study(
    path: PathLike,
    utterance: str,
    out: PathLike,
    *,
    systems: Names = None,
    conditions: Names = None,
    split: str = "test",
    test: str | None = None,
    seed: int | None = None,
    start: float = 0.0,
    jobs: int | None = None,
    cache: Cache | None = None,
) -> None:
    """Write one page that shows and plays an ``utterance`` under some of a study's ``conditions`` and ``systems``.

    The name of a sweep stands for all its values. What the cache lacks is trained, and decoded for one speaker.
    """
    if not 0 <= start < math.inf:
        raise AsrkitError(f"start is the seconds into the utterance, from 0 up, and not {start:g}")
    cache = cache or Cache()
    with parallel.using(jobs), cache.with_folder() as cache:
        study = read_study(path)
        PAGE.check(out, study.inputs())
        with located(f"{study.path}: [data]"):
            corpora = load_split(study.data, split, cache)
        with located(study.path):
            study = checked_study(without_combinations(study), corpora, cache)
        subject = Subject.find(study, corpora, cache, utterance, test, seed)
        names, rows = list(study.systems), list(study.conditions)
        spread = [rows[round(each * (len(rows) - 1) / (_USUAL_CONDITIONS - 1))] for each in range(_USUAL_CONDITIONS)]
        names = _chosen("system", systems, study.systems, names[:_USUAL_SYSTEMS])
        rows = _chosen("condition", conditions, study.conditions, spread)
        if len(names) * len(rows) > MOST_PANELS:
            raise AsrkitError(
                f"a page has at most {MOST_PANELS} panels, and {len(names)} systems by {len(rows)} conditions are "
                "more. Choose fewer"
            )
        with progress.held_warnings() as warnings:
            scenes = {row: scene_html(subject, row, names, start) for row in progress.track(rows, "drawing", len(rows))}
        progress.warn(dict.fromkeys(warnings))
    others = {
        "systems": listing((name for name in study.systems if name not in names), 20),
        "conditions": listing((name for name in study.conditions if name not in rows), 20),
    }
    PAGE.write_text(out, render("page.html", subject=subject, name=Path(path).name, scenes=scenes, others=others))


def _chosen(kind: str, given: Names, known: Mapping[str, Variant], usual: list[str]) -> list[str]:
    if not given:
        if len(set(usual)) < len(known):
            logging.getLogger(__name__).info(
                "Showing %d of the %d %ss. Choose others with --%s", len(set(usual)), len(known), kind, kind
            )
        return list(dict.fromkeys(usual))
    names = []
    for name in [given] if isinstance(given, str) else given:
        found = [name] if name in known else [each.name for each in known.values() if each.entry == name]
        if not found:
            raise unknown(kind, name, {*known, *(each.entry for each in known.values())})
        names += found
    return list(dict.fromkeys(names))
