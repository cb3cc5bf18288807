"""Recipes: folders of studies on a corpus, with the command line that prepares their data and runs them."""

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from asrkit.errors import AsrkitError, unknown
from asrkit.preparation.shipping import plain_name, preparations, recipes
from asrkit.runtime.files import PathLike, new_folder, read_text


def copy_recipe(name: str, folder: PathLike) -> Path:
    """Copy a shipped recipe for editing, unless ``folder`` holds it already. Returns the path of its ``run.py``."""
    known, script = recipes(), Path(folder) / "run.py"
    if plain_name(name) not in known:
        raise unknown("recipe", name, known)
    source = known[plain_name(name)]
    if not script.is_file() or read_text(script) != read_text(source / "run.py"):
        with new_folder(folder) as draft:
            for file in filter(Path.is_file, source.iterdir()):
                (draft / file.name).write_bytes(file.read_bytes())  # Not an installation's read-only permissions.
    return script


def run_recipe(script: PathLike, corpus: str) -> None:
    """The command line of a recipe's ``run.py``, which is ``script``. ``corpus`` is as ``asrkit prepare`` names it."""
    recipe = Path(script).resolve().parent
    data = recipe / "data"
    studies = sorted({path.stem for path in recipe.iterdir() if path.suffix in (".toml", ".py")} - {"run"})
    parser = _command_line(recipe, corpus, studies)
    options, preparation = parser.parse_known_args()
    names = [name.removesuffix(".toml").removesuffix(".py") for name in options.studies] or ["baseline"]
    if missing := [name for name in names if name not in studies]:
        parser.error(f"unknown study '{missing[0]}'. Choose from: {', '.join(studies)}")
    if options.noise and not options.noise.is_dir():
        parser.error(f"--noise {options.noise} is not a folder")

    if options.source:
        preparation += ["--source", options.source]
    site = [
        part for name in ("mirror", "downloads") if (value := getattr(options, name)) for part in (f"--{name}", value)
    ]
    if not data.exists():
        _python(
            "-m", "asrkit", "prepare", recipe / corpus if corpus.endswith(".py") else corpus, data, *preparation, *site
        )
    elif preparation:
        print(f"Ignoring {' '.join(preparation)}: {data} exists. Remove it to prepare it again", file=sys.stderr)
    try:
        if options.noise:
            _link(data / "noise", options.noise.resolve())
        further = [name for name in _further_data(recipe, names) if not (data / name).exists()]
    except AsrkitError as error:
        sys.exit(f"error: {error}")
    for name in further:
        _python("-m", "asrkit", "prepare", name, data / name, *site)
    split = ["--split", "dev"] if options.split == "dev" else []
    for name in names:
        if (recipe / f"{name}.py").exists():
            _python(recipe / f"{name}.py", *split)
        else:
            out = recipe / "results" / (f"{name}-dev" if split else name)
            _python("-m", "asrkit", "study", recipe / f"{name}.toml", "--out", out, *split)


def _command_line(recipe: Path, corpus: str, studies: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=f"Prepare {recipe / 'data'} unless it exists, and run each STUDY into {recipe / 'results'}.",
        epilog=f"Other options, after any STUDY, go to the preparation: see asrkit prepare {corpus} --help.",
        allow_abbrev=False,
    )
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"of {', '.join(studies)} (default: baseline)")
    parser.add_argument("--source", metavar="DIR", help="a copy of the corpus, instead of the download")
    parser.add_argument("--noise", type=Path, metavar="DIR", help="your own recordings, to be linked as data/noise")
    parser.add_argument("--downloads", metavar="DIR", help="where to keep downloads")
    parser.add_argument("--mirror", metavar="URL", help="a site that has the same paths as the publishers'")
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="choose on dev, then run test")
    return parser


def _further_data(recipe: Path, studies: Sequence[str]) -> list[str]:
    """Each ``data/NAME`` of the studies that ``asrkit prepare`` knows. A script has ``STUDY_*.toml`` too."""
    files = [recipe / f"{name}.toml" for name in studies]
    files += [file for name in studies if (recipe / f"{name}.py").exists() for file in recipe.glob(f"{name}_*.toml")]
    named = {name for file in files if file.exists() for name in re.findall(r"[\"']data/(\w+)", read_text(file))}
    return sorted(named & set(preparations()))


def _python(*arguments: str | Path) -> None:
    if status := subprocess.run([sys.executable, *arguments]).returncode:
        sys.exit(status)


def _link(link: Path, target: Path) -> None:
    if link.resolve() == target:
        return
    if link.exists() and not link.is_symlink():
        raise AsrkitError(f"{link} is not a link. Leave out --noise to use it, or move it away")
    link.unlink(missing_ok=True)
    link.symlink_to(target, target_is_directory=True)
