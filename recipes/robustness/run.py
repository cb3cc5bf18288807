"""The robustness benchmark: front ends in noise, channels, rooms and competing speech. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "an4")
