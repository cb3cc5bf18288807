"""Isolated English digits, clean and in noise. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "fsdd")
