"""Time whole processes of ``asrkit score`` beside sclite and jiwer, on seeded random transcripts.

    python benchmarks/scoring.py [--words 1000000] [--repeats 3]

sclite is found as ``sclite`` or Debian's ``sctk sclite``, and left out if there is neither.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

VOCABULARY = [f"w{rank}" for rank in range(1, 20_001)]
ZIPF = list(accumulate(1 / rank for rank in range(1, 20_001)))
JIWER = """
import sys, jiwer
said, heard = ([line.rpartition("(")[0] for line in open(path)] for path in sys.argv[1:])
print(jiwer.process_words(said, heard).wer)
"""


def write_pair(folder: Path, words: int, length: int, alternatives: bool) -> tuple[str, str]:
    """Reference and hypothesis trn files with 15% errors. ``alternatives`` puts one choice in each utterance."""
    generator = random.Random(0)
    references, hypotheses = [], []
    for index in range(words // length):
        said, heard = generator.choices(VOCABULARY, cum_weights=ZIPF, k=length), []
        for word in said:
            other = generator.choice(VOCABULARY)
            heard += generator.choices([[word], [other], [], [word, other]], [85, 9, 3, 3])[0]
        if alternatives:
            place = generator.randrange(length)
            said[place] = f"{{ {said[place]} / uh / @ }}"
        references.append(f"{' '.join(said)} (s{index // 100}-{index})\n")
        hypotheses.append(f"{' '.join(heard)} (s{index // 100}-{index})\n")
    (folder / "ref.trn").write_text("".join(references))
    (folder / "hyp.trn").write_text("".join(hypotheses))
    return str(folder / "ref.trn"), str(folder / "hyp.trn")


def measure(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one run."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--words", type=int, default=1_000_000, help="the size of the large cases")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs is shown")
    options = parser.parse_args()
    sclite = ["sclite"] if shutil.which("sclite") else ["sctk", "sclite"] if shutil.which("sctk") else []
    cases = [
        ("1,000 words", 1000, 20, False, ["sclite", "jiwer"]),
        (f"{options.words:,} words", options.words, 20, False, ["sclite", "jiwer"]),
        (f"{options.words:,} words, alternatives", options.words, 20, True, ["sclite"]),
        ("one utterance of 50,000", 50_000, 50_000, False, ["jiwer"]),
        ("one of 50,000, alternatives", 50_000, 50_000, True, []),
    ]
    print(f"{'case':32}{'program':8}{'wall s':>8}{'CPU s':>8}{'MB':>7}")
    for case, words, length, alternatives, peers in cases:
        with tempfile.TemporaryDirectory() as folder:
            said, heard = write_pair(Path(folder), words, length, alternatives)
            commands = {"asrkit": [sys.executable, "-m", "asrkit", "score", said, heard]}
            if "jiwer" in peers:
                commands["jiwer"] = [sys.executable, "-c", JIWER, said, heard]
            if "sclite" in peers and sclite:
                commands["sclite"] = [*sclite, "-r", said, "trn", "-h", heard, "trn", "-i", "rm", "-o", "sum", "stdout"]
            for program, command in commands.items():
                wall, cpu, megabytes = min(measure(command) for _ in range(options.repeats))
                print(f"{case:32}{program:8}{wall:8.2f}{cpu:8.2f}{megabytes:7.0f}", flush=True)


if __name__ == "__main__":
    main()
