"""Recognition from the GSM bitstream: the paper's claims, three tables and three figures."""

from pathlib import Path

from asrkit.preparation import shipped_module

if __name__ == "__main__":
    shipped_module("gsm_paper").main(Path(__file__).resolve().parent)
