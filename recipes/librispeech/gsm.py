"""Recognition from the GSM bitstream: three tables and three figures. See gsm.md."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    runpy.run_path(str(here.parent / "gsm_paper.py"))["main"](here)
