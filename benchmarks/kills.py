"""Twenty times over, kill a study at a random moment, run it again, and compare with a run that was left alone."""

import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import asrkit.study
from benchmarks.harness import Bench

KILLS = 20
STUDY = """
data = {{ train = '{digits}/test', test = '{digits}/dev' }}
recogniser = {{ iterations = 6, grammar = "loop" }}
systems = {{ mfcc = "mfcc | deltas", adapted = {{ adapt = "fmllr" }} }}
conditions = {{ white = "noise('white', snr=[20, 10])" }}
"""


def run(bench: Bench) -> None:
    (bench.scratch / "study.toml").write_text(STUDY.format(digits=Path(asrkit.study.__file__).parent / "demo_data"))
    arguments, out = ["study", "study.toml", "--out", "out"], bench.scratch / "out"

    def forget() -> None:
        bench.command("cache", "--clear")()
        shutil.rmtree(out, ignore_errors=True)

    for _ in range(2):  # The first may have to compile.
        forget()
        start = time.perf_counter()
        bench.command(*arguments)()
        seconds, expected = time.perf_counter() - start, _results(out)
    dice, counts = random.Random(0), Counter[str]()
    while counts["killed"] < KILLS:
        forget()
        command = [sys.executable, "-m", "asrkit", *arguments]
        with subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=dice.uniform(0, seconds))
            process.kill()
        if process.returncode == -signal.SIGKILL:
            counts.update({"killed": 1, "had kept work": any(bench.scratch.glob("cache/*/*.asrkit.zip"))})
            bench.command(*arguments)()
            counts["resumed to the same results"] += _results(out) == expected
            counts["left something behind"] += any([*out.rglob(".*.partial*"), *bench.scratch.glob("cache/*.asrkit*")])
    for name, count in counts.items():
        bench.note(f"runs that {'were killed' if name == 'killed' else name}", str(count))


def _results(out: Path) -> dict[Path, bytes]:
    """Every file but those that hold timings."""
    files = [path for path in out.rglob("[!.]*.*") if path.name != "report.html"]
    return {path: path.read_bytes() for path in files}
