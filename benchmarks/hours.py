"""The whole triphone ladder at one model size, on LibriSpeech's training set and on ten perturbed copies of it."""

from asrkit.corpus import load_corpus
from benchmarks.harness import Bench

SPEEDS = 0.9, 0.92, 0.94, 0.96, 0.98, 1.02, 1.04, 1.06, 1.08, 1.1
SETTINGS = "units=triphone", "adapt=fmllr", "leaves=1750", "mixtures=12", "lm_weight=14", "word_penalty=0"


def run(bench: Bench) -> None:
    data = bench.data / "librispeech"
    seconds = load_corpus(data / "train").durations().sum()
    line = ["-m", "asrkit", "train", data / "train", "model", "--lexicon", data / "lexicon.txt", "--jobs", 2]
    line += [f"--set={setting}" for setting in SETTINGS]
    for speeds in SPEEDS[5:6], SPEEDS:
        audio = sum(seconds / speed for speed in speeds)
        bench.once(f"{audio / 3600:.0f} hours", *line, *(f"--train-on=speed({speed})" for speed in speeds), audio=audio)
