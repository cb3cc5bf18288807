"""Prepare LibriSpeech, and run this folder's studies. See --help."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    runpy.run_path(str(here.parent / "runner.py"))["main"](here)
