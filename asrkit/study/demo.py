"""The study that ships with the package, on synthetic digits."""

import logging
import shutil
from pathlib import Path

from asrkit.runtime.files import PathLike, new_folder
from asrkit.study.run.results import Results
from asrkit.study.study import run_study

DEMO_STUDY = Path(__file__).parent / "demo_data" / "demo.toml"


def run_demo(out: PathLike) -> tuple[Results, Path]:
    """Run the demo into ``out``. Also returns the path of a copy of its study file, which is never replaced."""
    copy = Path(out) / "study" / DEMO_STUDY.name
    if not copy.exists():
        with new_folder(copy.parent) as draft:
            # The files are copied one by one, so as not to inherit a read-only installation's permissions.
            for source in sorted(DEMO_STUDY.parent.rglob("*")):
                target = draft / source.relative_to(DEMO_STUDY.parent)
                if source.is_dir():
                    target.mkdir()
                else:
                    shutil.copyfile(source, target)
    elif copy.read_bytes() != DEMO_STUDY.read_bytes():
        logging.getLogger(__name__).warning("%s has been edited, and is left as it is. Running the original", copy)
    return run_study(DEMO_STUDY, out), copy
