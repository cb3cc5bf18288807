"""The command line of every recipe: prepare its corpus once, then run studies on it."""

import argparse
import subprocess
import sys
from pathlib import Path

DATA_PREP = Path(__file__).resolve().parents[1] / "data_prep"


def main(recipe: Path) -> None:
    """Run the recipe in a folder, whose name is that of its script in data_prep."""
    script, data = DATA_PREP / f"{recipe.name}.py", recipe / "data"
    studies = sorted({path.stem for path in recipe.iterdir() if path.suffix in (".toml", ".py")} - {"run"})
    parser = argparse.ArgumentParser(
        description=f"Prepare {data} unless it exists, and run each STUDY into {recipe / 'results'}.",
        epilog=f"Other options, after any STUDY, go to {script}: see its --help.",
        allow_abbrev=False,
    )
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"of {', '.join(studies)} (default: baseline)")
    parser.add_argument("--source", metavar="DIR", help="a copy of the corpus, instead of the download")
    parser.add_argument("--noise", type=Path, metavar="DIR", help="noise recordings, to be linked as data/noise")
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="choose on dev, then run test")
    options, preparation = parser.parse_known_args()
    names = [name.removesuffix(".toml").removesuffix(".py") for name in options.studies] or ["baseline"]
    if unknown := [name for name in names if name not in studies]:
        parser.error(f"unknown study '{unknown[0]}'. Choose from: {', '.join(studies)}")
    if options.noise and not options.noise.is_dir():
        parser.error(f"--noise {options.noise} is not a folder")

    if options.source:
        preparation += ["--source", options.source]
    if not data.exists():
        _python(script, data, *preparation)
    elif preparation:
        print(f"Ignoring {' '.join(preparation)}: {data} exists. Remove it to prepare it again", file=sys.stderr)
    if options.noise:
        _link(data / "noise", options.noise.resolve())
    split = ["--split", "dev"] if options.split == "dev" else []
    for name in names:
        if (recipe / f"{name}.py").exists():
            _python(recipe / f"{name}.py", *split)
        else:
            out = recipe / "results" / (f"{name}-dev" if split else name)
            _python("-m", "asrkit", "study", recipe / f"{name}.toml", "--out", out, *split)


def _python(*arguments: str | Path) -> None:
    if status := subprocess.run([sys.executable, *arguments]).returncode:
        sys.exit(status)


def _link(link: Path, target: Path) -> None:
    if link.resolve() == target:
        return
    if link.exists() and not link.is_symlink():
        sys.exit(f"error: {link} is not a link. Leave out --noise to use it, or move it away")
    link.unlink(missing_ok=True)
    link.symlink_to(target, target_is_directory=True)
