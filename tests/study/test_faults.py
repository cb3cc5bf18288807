"""Studies as processes that are interrupted, killed, or short of disk."""

import signal
import subprocess
import sys
import time

import pytest

from asrkit import run_study
from asrkit.runtime import housekeeping
from asrkit.runtime.cache import Cache

GRID = """
[systems]
mfcc = { frontend = "mfcc | deltas", mixtures = [1, 2] }
cms = "mfcc | cms | deltas"

[conditions]
white = "noise('white', snr=[20, 15, 10, 5, 0])"
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def start(path, out, **options):
    command = [sys.executable, "-m", "asrkit", "study", path, "--out", out, "--jobs", "2"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def records(out):
    return {path.relative_to(out): path.read_bytes() for path in [out / "results.json", *out.rglob("*.txt")]}


def leftovers(folder):
    return [*folder.glob("cache/*.asrkit*"), *folder.rglob("*.partial*")]


def test_a_stopped_study_resumes_to_the_same_results(study, tmp_path):
    path, out = study(GRID), tmp_path / "out"
    run_study(path, tmp_path / "whole", cache=Cache(tmp_path / "other"))
    moments = [("cache/features/*", signal.SIGINT), ("cache/hypotheses/*", signal.SIGKILL), ("out/*", signal.SIGKILL)]
    for sign, stop in moments:
        # A shell's background job ignores Ctrl-C, and so would its children.
        with start(path, out, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
            while not any(tmp_path.glob(sign)) and run.poll() is None:
                time.sleep(0.002)
            run.send_signal(stop)
            assert "Traceback" not in run.stderr.read()
        assert run.returncode in (130, -signal.SIGKILL) or sign == "out/*"
    (out / ".0123456789ab.partial.html").touch()
    kept = {entry.path: entry.path.stat().st_ino for entry in housekeeping.entries(tmp_path / "cache")}
    run_study(path, out)
    assert records(out) == records(tmp_path / "whole")
    assert kept and all(path.stat().st_ino == inode for path, inode in kept.items())
    assert leftovers(tmp_path) == []


def test_a_study_shares_its_cache_with_one_that_cannot_write_large_files(study, tmp_path):
    import resource

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    path = study(GRID)
    whole = run_study(path, cache=Cache(None))
    with start(path, tmp_path / "a") as sound, start(path, tmp_path / "b", preexec_fn=fill_disk) as starved:
        assert sound.wait() == 0, sound.stderr.read()
        message = starved.stderr.read()
    assert starved.returncode == 1 and "error: cannot write" in message and "Traceback" not in message
    assert not (tmp_path / "b" / "report.html").exists() and leftovers(tmp_path) == []
    again = run_study(path, tmp_path / "b")
    assert records(tmp_path / "a") == records(tmp_path / "b")
    assert [cell.hypotheses for cell in again.cells.values()] == [cell.hypotheses for cell in whole.cells.values()]
