"""Alignment with fMLLR beside Kaldi's ``steps/align_fmllr.sh``, on AN4: the time from audio, and the word boundaries.

KALDI_AN4 names the folder of a Kaldi recipe for AN4, which has steps/, utils/, conf/, lang/ and a model in exp/sat/.
Kaldi's programs must be on the PATH.
"""

import os
import subprocess
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

import asrkit
from asrkit.corpus import Corpus, Utterance, load_corpus, write_kaldi_directory
from benchmarks.alignment import LADDER, synthetic, within
from benchmarks.harness import Bench

JOBS = 2
_ALIGN = f"""steps/make_mfcc.sh --nj {JOBS} $1 && steps/compute_cmvn_stats.sh $1 &&
steps/align_fmllr.sh --nj {JOBS} $1 lang exp/sat $1/aligned"""
_TIMES = "steps/get_train_ctm.sh $1 lang $1/aligned"


def run(bench: Bench) -> None:
    if not os.environ.get("KALDI_AN4"):
        bench.note("skipped", "set KALDI_AN4")
        return
    data, model = bench.data / "an4", bench.scratch / "model"
    train, test = (load_corpus(data / split) for split in ("train", "test"))
    asrkit.train(train, lexicon=data / "lexicon.txt", **LADDER).save(model)
    for name, corpus in ("test", test), ("all", Corpus([*train, *test])):
        folder = written(corpus, bench.scratch / name)
        ours, seconds = bench.command("align", model, folder, "--jobs", JOBS), corpus.durations().sum()
        bench.time(f"align {name}", ours, audio=seconds, Kaldi=partial(kaldi, _ALIGN, folder))
    boundaries(bench, asrkit.load(model), test)


def boundaries(bench: Bench, recogniser: asrkit.Recogniser, corpus: Corpus) -> None:
    """Real speech has no true times, so there the two aligners are compared with each other."""
    ours, theirs = word_times(recogniser, written(corpus, bench.scratch / "real"))
    differences = [np.ravel(ours[name] - theirs[name]) for name in theirs]
    bench.note("real speech: word starts and ends against Kaldi's", within(np.concatenate(differences)))
    speech, starts = synthetic(corpus)
    found = word_times(recogniser, written(speech, bench.scratch / "synthetic"))
    for aligner, times in zip(("asrkit", "Kaldi"), found, strict=True):
        errors = [times[name][index, 0] - start for (name, index), start in starts.items() if name in found[1]]
        bench.note(f"synthetic speech: {aligner}'s word starts", within(np.array(errors)))


def written(corpus: Corpus, folder: Path) -> Path:
    """As plain WAV files at 16 kHz, so that neither aligner pays for a codec."""
    (audio := folder.with_suffix(".audio")).mkdir()
    for each in corpus:
        soundfile.write(audio / f"{each.id}.wav", each.load().resampled(16000).samples, 16000)
    files = (Utterance.from_file(each.id, audio / f"{each.id}.wav", each.words, each.speaker) for each in corpus)
    write_kaldi_directory(Corpus(files), folder)
    return folder


def word_times(recogniser: asrkit.Recogniser, folder: Path) -> list[dict[str, np.ndarray]]:
    """Ours and Kaldi's (words, 2) starts and ends, by id. Kaldi leaves out an utterance that it cannot align."""
    ours = {name: [span[1:] for span in each.words] for name, each in recogniser.align(folder, min_fit=0).items()}
    kaldi(f"{_ALIGN} && {_TIMES}", folder)
    theirs = defaultdict(list)
    for name, _, start, length, _ in map(str.split, (folder / "aligned/ctm").read_text().splitlines()):
        theirs[name].append((float(start), float(start) + float(length)))
    return [{name: np.array(times) for name, times in each.items()} for each in (ours, theirs)]


def kaldi(script: str, folder: Path) -> None:
    recipe = Path(os.environ["KALDI_AN4"]).resolve()
    path = os.pathsep.join([str(recipe / "utils"), str(recipe / "utils/parallel"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "LC_ALL": "C", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(["bash", "-c", script, "-", folder], check=True, capture_output=True, cwd=recipe, env=environment)
