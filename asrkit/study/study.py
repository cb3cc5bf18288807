"""A study, from its file to its output folder."""

from pathlib import Path

from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import PathLike
from asrkit.study.report.folder import check_folder, write_folder
from asrkit.study.report.outputs import ALWAYS_WRITTEN, output_files
from asrkit.study.run.cells import run_grid
from asrkit.study.run.checks import checked_study
from asrkit.study.run.file import read_study
from asrkit.study.run.looks import read_looks, record_looks
from asrkit.study.run.results import Results
from asrkit.study.run.splits import load_split
from asrkit.study.run.steps import located


def run_study(
    path: PathLike,
    out: PathLike | None = None,
    split: str = "test",
    *,
    jobs: int | None = None,
    cache: Cache | None = None,
) -> Results:
    """Run each system of a study file under each of its conditions, and write the results and report in ``out``.

    ``split="dev"`` decodes the dev corpus, or speakers held out of train, and leaves the test sets unopened.
    ``cache`` defaults to the user's; ``Cache(None)`` keeps nothing.
    """
    cache = cache or Cache()
    with parallel.using(jobs):
        study = read_study(path)
        with located(f"{study.path}: [data]"):
            corpora = load_split(study.data, split, cache)
        with located(study.path):
            study = checked_study(study, corpora, cache)
        inputs = [*study.inputs(), *(file for _, corpus in corpora.corpora() for file in corpus.files())]
        if out is not None:
            check_folder(Path(out), ALWAYS_WRITTEN, inputs)
            read_looks(Path(out))
        results = run_grid(study, corpora, cache)
        if out is not None:
            results.looks = record_looks(Path(out), study, corpora)
            write_folder(Path(out), output_files(results), inputs)
    return results
