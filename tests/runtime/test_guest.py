"""Importing and using asrkit changes nothing in the process that does so."""

import platform
import subprocess
import sys

import pytest

STATE = """
import csv, gc, logging, os, signal, sys, warnings
import matplotlib, matplotlib.figure, numba, numpy, scipy.signal, scipy.sparse, threadpoolctl

def state():
    return {
        "logging": (logging.getLogRecordFactory(), logging.root.level, logging.root.handlers[:]),
        "warnings": (warnings.filters[:], warnings.showwarning),
        "matplotlib": (dict(dict.items(matplotlib.rcParams)), "matplotlib.pyplot" in sys.modules),
        "folder": os.getcwd(),
        "interpreter": (sys.path[:], sys.excepthook, sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold()),
        "signals": [signal.getsignal(number) for number in sorted(signal.valid_signals())],
        "numba": {name: value for name, value in vars(numba.config).items() if name.isupper()},
        "numpy": (numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist()),
        "blas": {library["num_threads"] for library in threadpoolctl.threadpool_info()},
        "csv": csv.field_size_limit(),
        **os.environ,
    }

before = state()
"""
IMPORT_ALL = """
import importlib, asrkit
for name in "frontends", "conditions", "corpus", "language", "scoring", "study", "cli":
    package = importlib.import_module("asrkit." + name)
    [getattr(package, each) for each in getattr(package, "__all__", ())]
[getattr(asrkit, each) for each in asrkit.__all__]
"""
STUDY = """
import pathlib, soundfile
rows = ["audio,text,speaker"]
for k in range(8):
    tone = numpy.sin(numpy.arange(4000) * (0.3 + k % 2)) * numpy.hanning(4000)
    soundfile.write(f"{k}.wav", 0.3 * tone + numpy.random.default_rng(k).normal(0, 0.01, 4000), 8000)
    rows.append(f"{k}.wav,{'ab'[k % 2]},s{k // 2}")
pathlib.Path("train.csv").write_text("\\n".join(rows[:7]))
pathlib.Path("test.csv").write_text("\\n".join(rows[:1] + rows[7:]))
pathlib.Path("study.toml").write_text('''
[data]
train = "train.csv"
test = "test.csv"
[systems]
plain = "mfcc"
[conditions]
noise = "noise('white', snr=[10, 0])"
''')
asrkit.run_study("study.toml", "out", jobs=2)
assert list(pathlib.Path("out").rglob("*.svg"))
"""


def run(script, folder):
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def test_a_whole_study_leaves_the_process_as_it_was(tmp_path):
    changed = "print([name for name, now in state().items() if now != before.get(name)])"
    assert run(STATE + IMPORT_ALL + STUDY + changed, tmp_path).stdout == "[]\n"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator is glibc's")
def test_only_the_command_line_changes_the_allocator(tmp_path):
    """A large block starts 16 bytes into a page of its own, until the threshold for that is raised."""
    mapped = "import numpy\nprint(numpy.empty(30 << 20, 'u1').ctypes.data % 4096 == 16)\n"
    assert run("import asrkit.runtime.parallel, asrkit.cli\n" + mapped, tmp_path).stdout == "True\n"
    command = "import asrkit.cli\ntry:\n    asrkit.cli.main()\nexcept SystemExit:\n    pass\n"
    assert run(command + mapped, tmp_path).stdout.endswith("False\n")


def test_warnings_are_held_and_then_printed_once_where_logging_is_not_set_up(tmp_path):
    script = """
import logging
from asrkit.runtime import progress
with progress.held_warnings() as held:
    logging.getLogger("asrkit.made.late").warning("ours")
    logging.getLogger("other").warning("theirs")
progress.warn(held)
logging.basicConfig(format="set up: %(message)s")
progress.warn(held)
"""
    assert run(script, tmp_path).stderr == "theirs\nours\nset up: ours\n"
