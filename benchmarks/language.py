"""Time the language tools, beside KenLM where its lmplz and query are on the PATH. Each runs in a fresh process."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def measure(label: str, command: list[str | Path], text: str | Path = os.devnull) -> None:
    """Print the command's CPU time and peak memory."""
    if not shutil.which(command[0]):
        print(f"{label:<44} skipped: {command[0]} is not on the PATH")
        return
    with Path(text).open("rb") as stdin:
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    figures = f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss / 1024:6.0f} MB"
    print(f"{label:<44} {'failed' if process.returncode else figures}", flush=True)


def calling(function: str, path: Path) -> list[str | Path]:
    return [sys.executable, "-c", f"import sys; from asrkit.language import {function}; {function}(sys.argv[1])", path]


def write_synthetic_text(path: Path, words: int) -> None:
    """Sentences of 20 words, drawn from a Zipf distribution."""
    ranks = np.random.default_rng(0).zipf(1.2, (words // 20, 20)) % (words // 5)
    np.savetxt(path, ranks, fmt="w%d")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arpa", type=Path, help="a model to compile (default: the one estimated here)")
    parser.add_argument("--lexicon", type=Path, help="a lexicon to read")
    parser.add_argument("--words", type=int, default=2_000_000, help="the length of the synthetic text")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ASRKIT_CACHE=folder, OPENBLAS_NUM_THREADS="1")
        text, model, grammar = (Path(folder, name) for name in ("text", "lm.arpa", "loop.jsgf"))
        write_synthetic_text(text, options.words)
        lm: list[str | Path] = [sys.executable, "-m", "asrkit", "lm", text, "--no-ids"]
        measure(f"trigram from {options.words:,} words: asrkit", [*lm, "--out", model])
        measure("  lmplz", ["lmplz", "-o", "3", "-S", "500M", "-T", folder, "--discount_fallback"], text)
        measure("perplexity, ARPA load included: asrkit", [*lm, "--perplexity", model])
        measure("  query", ["query", "-v", "summary", model], text)
        shutil.rmtree(Path(folder, "ngram"))
        measure("load ARPA: asrkit", calling("read_arpa", options.arpa or model))
        measure("  asrkit, cached", calling("read_arpa", options.arpa or model))
        measure("  query", ["query", options.arpa or model])
        grammar.write_text(f"public <s> = ({' | '.join(f'w{n}' for n in range(20_000))})+;")
        measure("JSGF loop of 20,000 words", calling("read_grammar", grammar))
        if options.lexicon:
            measure("read lexicon", calling("read_lexicon", options.lexicon))


if __name__ == "__main__":
    main()
