"""Mandarin characters on AISHELL-1. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "aishell")
