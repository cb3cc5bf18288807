"""Each condition on 16 kHz speech in memory, beside the NumPy, SciPy or libsndfile code that would do its job."""

import io
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from asrkit.conditions import degrade
from asrkit.corpus import load_corpus
from benchmarks.harness import Bench, on_each

RATE = 16000
RANDOM = np.random.default_rng(0)
LOW_PASS = signal.firwin(513, 3400, window=("kaiser", 8), fs=RATE).astype(np.float32)
TELEPHONE = signal.ellip(2, 0.5, 15, (300, 3400), "bandpass", output="sos", fs=8000).astype(np.float32)
PINK = [0.0499, -0.0960, 0.0506, -0.0044], [1, -2.4950, 2.0173, -0.5222]

Process = Callable[[np.ndarray], object]


def mixed(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return speech + noise * np.sqrt(np.mean(speech**2) / np.mean(noise**2) / 10)


def white(speech: np.ndarray) -> np.ndarray:
    return RANDOM.standard_normal(len(speech), np.float32)


def narrowed(speech: np.ndarray) -> np.ndarray:
    return soxr.resample(speech, RATE, 8000)


def coded(subtype: str, speech: np.ndarray) -> np.ndarray:
    stream = io.BytesIO()
    soundfile.write(stream, narrowed(speech), 8000, subtype, format="WAV")
    stream.seek(0)
    return soundfile.read(stream, dtype="float32")[0]


def chains(folder: Path) -> dict[str, dict[str, Process]]:
    """Each chain, and its peers."""
    noise = 0.1 * RANDOM.standard_normal(60 * RATE, np.float32)
    room = noise[: RATE // 4] * np.exp(-np.arange(RATE // 4, dtype=np.float32) / 800)
    soundfile.write(folder / "noise.wav", noise, RATE)
    soundfile.write(folder / "room.wav", room, RATE)
    (folder / "rooms").mkdir(exist_ok=True)
    for name in "ab":
        soundfile.write(folder / "rooms" / f"{name}.wav", room, RATE)
    return {
        "noise('white')": {"numpy": lambda x: mixed(x, white(x))},
        "noise('white', level='active')": {},
        "noise('pink')": {"scipy": lambda x: mixed(x, signal.lfilter(*PINK, white(x)))},
        "noise('noise.wav')": {"numpy": lambda x: mixed(x, noise[RANDOM.integers(30 * RATE) :][: len(x)])},
        "pad": {},
        "lowpass(3400)": {"scipy": lambda x: signal.oaconvolve(x, LOW_PASS, "same")},
        "channel('room.wav')": {"scipy": lambda x: signal.oaconvolve(x, room)},
        "resample(8000)": {"soxr": narrowed, "scipy": lambda x: signal.resample_poly(x, 1, 2)},
        "speed(0.9)": {"scipy": lambda x: signal.resample_poly(x, 10, 9)},
        "telephone": {"soxr and scipy": lambda x: signal.sosfilt(TELEPHONE, narrowed(x))},
        "mulaw": {"soxr and soundfile": partial(coded, "ULAW")},
        "alaw": {"soxr and soundfile": partial(coded, "ALAW")},
        "gsm": {"soxr and soundfile": partial(coded, "GSM610")},
        "gsm(bit_errors=0.01, lost=0.05)": {},
        "reverb('rooms')": {"scipy": lambda x: signal.oaconvolve(x, room)},
        "reverb(rt60=0.6)": {},
        "talker": {},
        "talker(8)": {},
        "clip": {},
        "packet_loss(0.1, burst=3)": {},
        **{f"codec('{kind}')": {} for kind in ("opus", "g722", "g726", "g723.1", "mp3", "aac")},
    }


def run(bench: Bench) -> None:
    speech = bench.corpus("an4/train")
    for size, corpus in ("one utterance", speech[:1]), (f"{bench.minutes:g} minutes", bench.lengthened(speech)):
        arrays, audio = [utterance.source.samples for utterance in corpus], corpus.durations().sum()
        for chain, peers in chains(bench.scratch).items():
            heard = degrade(corpus, chain, folder=bench.scratch, among=corpus if len(corpus) > 1 else speech)
            ours = on_each(lambda utterance: utterance.load().samples, heard)
            theirs = {name: on_each(peer, arrays) for name, peer in peers.items()}
            bench.time(f"{chain}, {size}", ours, audio=audio, **theirs)

    def corrupt(folder: Path) -> None:
        bench.command("corrupt", folder, "out", "--condition", "noise | telephone", "--jobs", 1)()
        shutil.rmtree(bench.scratch / "out")

    for name in "an4/test", "librispeech/train":
        audio = load_corpus(bench.data / name).durations().sum()
        bench.time(f"asrkit corrupt {name}, noise | telephone", partial(corrupt, bench.data / name), audio=audio)
