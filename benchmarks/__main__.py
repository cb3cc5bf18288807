"""Time asrkit beside its peers, and print a Markdown table. A ratio above 1 means that asrkit is faster."""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

_SHARED = {"__main__", "harness", "kaldi", "kaldi_comparison"}
TOPICS = sorted({module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])} - _SHARED)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)} (default: all)")
    parser.add_argument("--data", type=Path, required=True, help="holds an4/, fsdd/ and librispeech/ from data_prep")
    parser.add_argument("--minutes", type=float, default=120, help="the length of a long input (default: 120)")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"unknown topics: {', '.join(sorted(unknown))}")
    for topic in arguments.topics or TOPICS:
        print(f"\n## {topic}\n\n| work | asrkit | times real time | peers |\n| --- | --- | --- | --- |")
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ASRKIT_CACHE"] = str(Path(scratch) / "cache")
            bench = Bench(arguments.data.resolve(), Path(scratch), arguments.minutes)
            importlib.import_module(f"benchmarks.{topic}").run(bench)


if __name__ == "__main__":
    main()
