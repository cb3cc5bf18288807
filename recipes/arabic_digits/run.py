"""Isolated Arabic digits, and wavelet sub-bands. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "arabic_digits")
