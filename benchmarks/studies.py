"""The demo and studies as whole processes, with an empty cache and a full one."""

import os
from unittest import mock

from benchmarks.harness import Bench

AN4 = """
[data]
train = '{an4}/train'
test = '{an4}/test'

[recogniser]
lexicon = '{an4}/lexicon.txt'
lm = '{an4}/lm.arpa'

[systems]
mfcc = "mfcc | deltas"
cms = "mfcc | cms | deltas"
vpp = "logmel | vpp | dct | deltas"

[conditions]
clean = ""
white = "noise('white', snr=[20, 10, 5])"
"""


def run(bench: Bench) -> None:
    def once(name: str, *arguments: object) -> None:
        bench.once(name, "-m", "asrkit", *arguments)

    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(bench.scratch / "kernels")):
        once("demo, the first time: kernels to compile", "demo")
        bench.time("demo, again", bench.command("demo"))
        bench.time("cache", bench.command("cache"))
        bench.time("--help", bench.command("--help"))
        bench.command("cache", "--clear")()
        once("demo, after emptying the cache", "demo")

        (bench.scratch / "an4.toml").write_text(text := AN4.format(an4=bench.data / "an4"))
        study = "study", "an4.toml", "--out", "an4"
        once("AN4 monophones, 3 systems by 4 conditions", *study)
        bench.time("the same study, unchanged", bench.command(*study))
        (bench.scratch / "an4.toml").write_text(text + "car = \"noise('car', snr=10)\"")
        once("the same study, with one more condition", *study)
