"""A study, from its file to its output folder."""

from pathlib import Path
from typing import Any

from asrkit.corpus import Corpus
from asrkit.corpus.attributes import Groups
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import PathLike
from asrkit.study.notebook import StudyResults
from asrkit.study.report.folder import check_folder, write_folder
from asrkit.study.report.outputs import ALWAYS_WRITTEN, output_files
from asrkit.study.run.cells import run_grid, time_left
from asrkit.study.run.checks import checked_study
from asrkit.study.run.combinations import with_combinations, without_combinations
from asrkit.study.run.file import Study, read_study
from asrkit.study.run.groups import study_groups
from asrkit.study.run.labels import short_labels
from asrkit.study.run.looks import read_looks, record_looks
from asrkit.study.run.splits import Split, load_split
from asrkit.study.run.steps import located
from asrkit.study.run.votes import with_votes


def run_study(
    path: PathLike,
    out: PathLike | None = None,
    split: str = "test",
    *,
    jobs: int | None = None,
    cache: Cache | None = None,
) -> StudyResults:
    """Run each system of a study file under each of its conditions, and write the results and report in ``out``.

    ``split="dev"`` decodes the dev corpus, or speakers held out of train, and leaves the test sets unopened.
    ``cache`` defaults to the user's; ``Cache(None)`` keeps nothing.
    """
    cache = cache or Cache()
    with parallel.using(jobs):
        study, corpora, groups = _checked(path, split, cache)
        inputs = [*study.inputs(), *(file for _, corpus in corpora.corpora() for file in corpus.files())]
        if out is not None:
            check_folder(Path(out), ALWAYS_WRITTEN, inputs)
            read_looks(Path(out))
        with cache.with_folder() as kept:  # The report's examples need the recognisers too.
            done = with_votes(run_grid(without_combinations(study), corpora, kept), study)
            looks = {} if out is None else record_looks(Path(out), study, corpora)
            results = StudyResults(study, corpora, done.cells, done.trainings, done.warnings, kept, looks, groups)
            if out is not None:
                write_folder(Path(out), output_files(results), inputs)
    results.cache = cache
    return results


def check_study(
    path: PathLike, split: str = "test", *, jobs: int | None = None, cache: Cache | None = None
) -> dict[str, Any]:
    """Make the checks that :func:`run_study` starts with, and return the study's size and the time it would take."""
    cache = cache or Cache()
    with parallel.using(jobs):
        study, corpora, _ = _checked(path, split, cache)
        return {
            "systems": list(study.systems),
            "conditions": list(short_labels(study.conditions).values()),
            "seeds": len(study.seeds),
            "folds": len(corpora.folds),
            "corpora": {role: _size(corpus) for role, corpus in corpora.corpora()},
            "time": time_left(without_combinations(study), corpora, cache),
        }


def _checked(path: PathLike, split: str, cache: Cache) -> tuple[Study, Split, dict[str, dict[str, Groups]]]:
    study = read_study(path)
    with located(f"{study.path}: [data]"):
        corpora = load_split(study.data, split, cache)
    with located(study.path):
        groups = study_groups(study.groups, corpora)
        return with_combinations(checked_study(without_combinations(study), corpora, cache), study), corpora, groups


def _size(corpus: Corpus) -> dict[str, float]:
    speakers = {each.speaker for each in corpus if each.speaker != each.id}
    return {"utterances": len(corpus), "speakers": len(speakers), "minutes": round(corpus.durations().sum() / 60, 1)}
