"""Whole processes of ``asrkit score`` beside sclite and jiwer, on seeded random transcripts with 15% errors.

sclite is found as ``sclite`` or Debian's ``sctk sclite``, and left out if there is neither.
"""

import random
import shutil
import subprocess
import sys
from functools import partial
from itertools import accumulate
from pathlib import Path

import asrkit
from asrkit.scoring import compare
from benchmarks.harness import Bench

VOCABULARY = [f"w{rank}" for rank in range(1, 20_001)]
ZIPF = list(accumulate(1 / rank for rank in range(1, 20_001)))
JIWER = """
import sys, jiwer
said, heard = ([line.rpartition("(")[0] for line in open(path)] for path in sys.argv[1:])
print(jiwer.process_words(said, heard).wer)
"""
# Name, words, words in an utterance, whether each utterance has alternatives, peers.
CASES = [
    ("1,000 words", 1000, 20, False, ["sclite", "jiwer"]),
    ("a million words", 1_000_000, 20, False, ["sclite", "jiwer"]),
    ("a million words, alternatives in every utterance", 1_000_000, 20, True, ["sclite"]),
    ("one utterance of 50,000 words", 50_000, 50_000, False, ["jiwer"]),
    ("one utterance of 50,000 words, with alternatives", 50_000, 50_000, True, []),
]


def write_pair(folder: Path, words: int, length: int, alternatives: bool) -> tuple[str, str]:
    """Reference and hypothesis trn files."""
    generator = random.Random(0)
    references, hypotheses = [], []
    for index in range(words // length):
        said = generator.choices(VOCABULARY, cum_weights=ZIPF, k=length)
        edits = generator.choices(["{0}", "{1}", "", "{0} {1}"], [85, 9, 3, 3], k=length)
        heard = " ".join(map(str.format, edits, said, generator.choices(VOCABULARY, k=length), strict=False)).split()
        if alternatives:
            place = generator.randrange(length)
            said[place] = f"{{ {said[place]} / uh / @ }}"
        references.append(f"{' '.join(said)} (s{index // 100}-{index})\n")
        hypotheses.append(f"{' '.join(heard)} (s{index // 100}-{index})\n")
    (folder / "ref.trn").write_text("".join(references))
    (folder / "hyp.trn").write_text("".join(hypotheses))
    return str(folder / "ref.trn"), str(folder / "hyp.trn")


def run(bench: Bench) -> None:
    sclite = ["sclite"] if shutil.which("sclite") else ["sctk", "sclite"] if shutil.which("sctk") else []
    for name, words, length, alternatives, wanted in CASES:
        said, heard = write_pair(bench.scratch, words, length, alternatives)
        lines = {"jiwer": [sys.executable, "-c", JIWER, said, heard]}
        if sclite:
            lines["sclite"] = [*sclite, "-r", said, "trn", "-h", heard, "trn", "-i", "rm", "-o", "sum", "stdout"]
        peers = {
            peer: partial(subprocess.run, line, check=True, capture_output=True)
            for peer, line in lines.items()
            if peer in wanted
        }
        bench.time(f"asrkit score: {name}", bench.command("score", said, heard), **peers)
        if length == words:
            bench.once(f"asrkit score: {name}, once more", "-m", "asrkit", "score", said, heard)
        elif not alternatives:
            scores = asrkit.score(said, heard), asrkit.score(said, said)
            bench.time(f"compare: {name}", partial(compare, *scores))
