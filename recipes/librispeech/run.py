"""Read English with a large vocabulary, and GSM cepstra. See --help."""

from asrkit.preparation import run_recipe

if __name__ == "__main__":
    run_recipe(__file__, "librispeech")
