"""Hybrid networks: frames trained a second beside Kaldi's nnet3, whole trainings, and decoding beside the Gaussians.

The first rows use random frames, and the network that LibriSpeech's four hours get with fMLLR.
"""

import shutil
import subprocess
import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import asrkit
from asrkit.frontends import Frontend
from asrkit.neural import Tdnn
from asrkit.neural.augmentation import Augmentation
from asrkit.neural.batches import CHUNK, batches, pieces_of
from asrkit.neural.examples import Shard
from asrkit.neural.inputs import Inputs
from asrkit.neural.running import Runner, threads
from asrkit.neural.sequence import Denominator
from asrkit.neural.trainer import Trainer
from asrkit.runtime import parallel
from benchmarks.harness import Bench

STAGE, COLUMNS, STATES, CHUNKS, JOBS = Tdnn().sized_for(4), 80, 1755, 32, 2
FRAMES = 3 * CHUNK  # of a chunk


def run(bench: Bench) -> None:
    frames_a_second(bench)
    for name in "an4", "librispeech":
        data = bench.data / name
        line = ["--lexicon", data / "lexicon.txt", "--lm", data / "lm.arpa", "--units=triphone", "--adapt=fmllr"]
        line += ["--dev", data / "dev"] * (name == "librispeech")
        for kind in "gmm", "tdnn":
            shutil.rmtree(bench.scratch / "cache", ignore_errors=True)  # Or the network would find its Gaussians there.
            command = "-m", "asrkit", "train", data / "train", kind, f"--acoustic={kind}", f"--jobs={JOBS}"
            bench.once(f"{name}: train {kind} with fMLLR", *command, *line)
        test = bench.corpus(f"{name}/test")
        network, gaussians = (partial(asrkit.load(bench.scratch / kind).decode, test) for kind in ("tdnn", "gmm"))
        bench.time(f"{name}: decode", network, audio=test.durations().sum(), jobs=JOBS, Gaussians=gaussians)


def frames_a_second(bench: Bench) -> None:
    ours = _ours(sequence=False)
    theirs = _kaldi(bench.scratch) if shutil.which("nnet3-train") else 0
    beside = f"nnet3-train {theirs:,.0f}, ratio {ours / theirs:.3g}" if theirs else ""
    bench.note("frames a second, cross-entropy", f"{ours:,.0f}", peers=beside)
    bench.note("frames a second, lattice-free MMI", f"{_ours(sequence=True):,.0f}")


def _ours(sequence: bool, warm: int = 17, timed: int = 48) -> float:
    """With augmentation, the cutting of minibatches and the optimiser's rotations."""
    rng, length = np.random.default_rng(0), (warm + timed) * CHUNKS * FRAMES // 1200 * 1200 + 12_000
    labels = (np.cumsum(rng.integers(1, 6, length // 3)) % STATES).repeat(3).astype(np.int32)  # Five successors each.
    starts = np.arange(0, length + 1, 1200)
    frames, transform = rng.standard_normal((length, COLUMNS), np.float32), np.eye(40, 41)
    shard = Shard(frames, labels, starts, list(map(str, starts[1:])), 40, [transform])
    inputs = Inputs(np.zeros(COLUMNS, np.float32), np.ones(COLUMNS, np.float32), 3)
    augment = Augmentation(Frontend.plan("logmel(40)", 16000).layout, 40, inputs)
    trainer = Trainer(Runner(STAGE, inputs.width, STATES, None), np.zeros(STATES, np.float32))
    stream = batches(pieces_of([shard]), inputs, CHUNKS, rng, augment)
    denominator = Denominator([labels], STATES) if sequence else None
    with parallel.using(JOBS), threads(JOBS):
        for count in warm, timed:
            start = time.perf_counter()
            done = sum(trainer.update(batch, 1e-3, denominator)[1] for batch, _ in islice(stream, count))
    return done / (time.perf_counter() - start)


def _kaldi(folder: Path, warm: int = 11, timed: int = 12) -> float:
    """One process a core, as its scripts train. A shorter run is subtracted, and with it the start-up."""
    rng, shell = (
        np.random.default_rng(0),
        partial(subprocess.run, shell=True, check=True, capture_output=True, cwd=folder),
    )
    (folder / "config").write_text("\n".join(_kaldi_network()))
    rows = "\n".join(" ".join(f"{value:.2f}" for value in row) for row in rng.normal(size=(FRAMES, COLUMNS)))
    targets = " ".join(f"[ {state} 1 ]" for state in rng.integers(STATES, size=CHUNK))
    (folder / "frames").write_text("".join(f"u{index} [\n{rows} ]\n" for index in range(CHUNKS)))
    (folder / "targets").write_text("".join(f"u{index} {targets}\n" for index in range(CHUNKS)))
    info = shell("nnet3-init config raw && nnet3-info raw", text=True).stdout.split()
    context = " ".join(f"--{side}-context={info[info.index(f'{side}-context:') + 1]}" for side in ("left", "right"))
    shell(
        f"nnet3-get-egs --num-pdfs={STATES} --num-frames={FRAMES} --frame-subsampling-factor=3 {context} "
        f"ark:frames ark:targets ark:- | nnet3-merge-egs --minibatch-size={CHUNKS} ark:- ark:egs"
    )
    times = []
    for count in warm, warm + timed:
        job = f"cat {'egs ' * count} | OMP_NUM_THREADS=1 nnet3-train --use-gpu=no raw ark:- trained{{}}"
        start = time.perf_counter()
        shell(f"seq {JOBS} | xargs -P {JOBS} -I {{}} sh -c '{job}'")
        times.append(time.perf_counter() - start)
    return JOBS * timed * CHUNKS * FRAMES / (times[1] - times[0])


def _kaldi_network() -> list[str]:
    """The same layers at the same rates, in the components of Kaldi's factored TDNNs."""
    assert STAGE.layers and STAGE.width
    lines, wide, narrow = [f"input-node name=input dim={COLUMNS}"], STAGE.width, STAGE.width // 2

    def add(kind: str, source: str, options: str) -> str:
        name = f"n{len(lines)}"
        lines.append(f"component name={name} type={kind}Component {options}")
        lines.append(f"component-node name={name} component={name} input={source}")
        return name

    def narrowed(source: str) -> str:
        return add("Linear", add("BatchNorm", source, f"dim={wide}"), f"input-dim={wide} output-dim={narrow}")

    def blocks(x: str, count: int, lag: int) -> str:
        for _ in range(count):
            y = add("Tdnn", narrowed(x), f"input-dim={narrow} output-dim={wide} time-offsets=-{lag},0,{lag}")
            x = add("NoOp", f"Sum({x}, {add('RectifiedLinear', y, f'dim={wide}')})", f"dim={wide}")
        return x

    heard = f"Append({', '.join(f'Offset(input, {frame})' for frame in range(-1, 4))})"
    first = add("NaturalGradientAffine", heard, f"input-dim={5 * COLUMNS} output-dim={wide}")
    early = blocks(add("RectifiedLinear", first, f"dim={wide}"), 2, 3)
    middle = add("NoOp", f"Sum({early}, Round({blocks(early, STAGE.layers - 4, 6)}, 6))", f"dim={wide}")
    last = add("NaturalGradientAffine", narrowed(blocks(middle, 2, 3)), f"input-dim={narrow} output-dim={STATES}")
    output = add("LogSoftmax", last, f"dim={STATES}")
    return [*lines, f"output-node name=output input={output}"]
