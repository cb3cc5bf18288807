"""Recognition from the GSM bitstream: three tables and three figures. See gsm.md."""

import runpy
from pathlib import Path

from asrkit.preparation import shipped

if __name__ == "__main__":
    runpy.run_path(str(shipped("recipes") / "gsm_paper.py"))["main"](Path(__file__).resolve().parent)
