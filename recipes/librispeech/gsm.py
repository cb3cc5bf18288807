"""Recognition from the GSM bitstream: three tables and three figures. See gsm.md."""

import runpy
from pathlib import Path

from asrkit.corpus import load_corpus, write_kaldi_directory

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    if not (quarter := here / "results/gsm_train").exists():
        write_kaldi_directory(load_corpus(here / "data/train")[::4], quarter)
    runpy.run_path(str(here.parent / "gsm_paper.py"))["main"](here)
