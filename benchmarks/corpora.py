"""Reading, hashing, checking and writing corpora, and how that grows from 10,000 utterances to 100,000."""

import io
import shutil
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile
from scipy.io import wavfile

from asrkit.corpus import check_corpus, check_disjoint, load_corpus
from benchmarks.harness import Bench

SAMPLES = 1600


def run(bench: Bench) -> None:
    for name in "fsdd/train", "librispeech/train":
        real_corpus(bench, name)
    one = next(load_corpus(bench.data / "fsdd/test").recordings()).path
    bench.time("read one short file", lambda: load_corpus(one)[0].load(), soundfile=lambda: soundfile.read(one))
    bench.time("asrkit check, one short file", bench.command("check", one))
    for count in 10_000, 100_000:
        many_utterances(bench, count)


def real_corpus(bench: Bench, name: str) -> None:
    """Every reader gives float32 samples, and ours also reads the manifests."""
    folder = bench.data / name
    paths, audio = [each.path for each in load_corpus(folder).recordings()], load_corpus(folder).durations().sum()
    peers = {
        "soundfile": lambda: [len(soundfile.read(path, dtype="float32")[0]) for path in paths],
        "librosa": lambda: [len(librosa.load(path, sr=None)[0]) for path in paths],
    }
    if paths[0].endswith(".wav"):
        peers["scipy.io.wavfile"] = lambda: [len(wavfile.read(path)[1] / np.float32(32768)) for path in paths]
    bench.time(f"read {name}", lambda: [each.load().seconds for each in load_corpus(folder)], audio=audio, **peers)
    bench.time(f"fingerprint {name}", lambda: load_corpus(folder).fingerprint(), audio=audio)
    bench.time(f"asrkit check {name}", bench.command("check", folder, "--jobs", 1), audio=audio)


def many_utterances(bench: Bench, count: int) -> None:
    folder = bench.scratch / "many"
    write_synthetic_corpus(folder, count)
    forms = {"Kaldi directory": "kaldi", "CSV table": "list.csv", "name pattern": "wav/{speaker}/{text}_{id}.wav"}
    for form, path in forms.items():
        bench.time(f"load_corpus, {count:,} utterances, {form}", partial(load_corpus, folder / path))
    bench.time(f"check_corpus, {count:,} files", partial(check_corpus, folder / "kaldi"))
    bench.time(f"check_disjoint, {count:,} files", lambda: check_disjoint(*load_corpus(folder / "kaldi").hold_out()))
    shutil.rmtree(folder)


def write_synthetic_corpus(folder: Path, count: int) -> None:
    """Files of 0.2 s of noise, a hundred for each speaker, in three corpus forms."""
    template = io.BytesIO()
    soundfile.write(template, np.zeros(SAMPLES, np.int16), 8000, format="WAV")
    header, noise = template.getvalue()[: -2 * SAMPLES], np.random.default_rng(0).integers(-999, 999, count + SAMPLES)
    rows = []
    for number in np.random.default_rng(0).permutation(count).tolist():
        speaker, word = f"s{number // 100}", f"w{number % 1000}"
        path = folder / "wav" / speaker / f"{word}_u{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header + noise[number : number + SAMPLES].astype("<i2").tobytes())
        rows.append((f"u{number}", str(path), word, speaker))
    (folder / "list.csv").write_text("id,audio,text,speaker\n" + "".join(",".join(row) + "\n" for row in rows))
    (folder / "kaldi").mkdir()
    for column, name in enumerate(["wav.scp", "text", "utt2spk"], 1):
        (folder / "kaldi" / name).write_text("".join(f"{row[0]} {row[column]}\n" for row in rows))
