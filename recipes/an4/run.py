"""AN4: the ladder, noise, GSM cepstra, bandwidth extension and sub-bands. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "an4")
