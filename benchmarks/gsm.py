"""From the bytes of .gsm files to features, beside decoding them and taking MFCCs of the waveform."""

import librosa
import numpy as np
import soundfile

from asrkit import gsm
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.frontends import Frontend, nmse
from benchmarks.harness import Bench, Work

RAW = {"samplerate": gsm.RATE, "channels": 1, "format": "RAW", "subtype": "GSM610"}
OTHER_SETS = ["'lar'", "'residual'", "'sum'", "'concatenation'", "'concatenation', scale='linear'"]


def run(bench: Bench) -> None:
    speech = degrade(bench.corpus("an4/test"), "resample(8000)")
    speech = Corpus(Utterance(each.id, each.load(), speaker=each.speaker) for each in speech)
    streams = [gsm.pack(gsm.encode(each.source.samples)) for each in speech]
    repeats = max(1, round(15 * bench.minutes / speech.durations().sum()))
    inputs = {
        f"{len(streams)} files of {speech.durations().mean():.1f} s": streams,
        f"one file of {repeats * speech.durations().sum() / 60:.0f} min": [b"".join(streams) * repeats],
    }
    for name, contents in inputs.items():
        paths = [bench.scratch / f"{number}.gsm" for number in range(len(contents))]
        for path, data in zip(paths, contents, strict=True):
            path.write_bytes(data)
        _time_files(bench, name, Corpus(Utterance.from_file(path.stem, path) for path in paths))

    seconds = speech.durations().sum()
    for chain in ("gsm_cepstra", "gsm_cepstra('sum', quantised=False)"):
        bench.time(f"{chain} from PCM", _extraction(chain, speech), audio=seconds)
    bench.time("nmse of gsm_cepstra against mfcc, from PCM", lambda: nmse(speech, "gsm_cepstra", "mfcc"), audio=seconds)


def _time_files(bench: Bench, name: str, corpus: Corpus) -> None:
    mfcc, paths = Frontend.plan("mfcc", gsm.RATE), [each.source.recording.path for each in corpus]
    sizes = [round(seconds * gsm.RATE) for seconds in corpus.durations()]

    def decoded() -> list[np.ndarray]:
        return [soundfile.read(path, size, dtype="float32", **RAW)[0] for path, size in zip(paths, sizes, strict=True)]

    options = {"sr": gsm.RATE, "n_mfcc": 13, "n_mels": 23, "n_fft": 256, "win_length": 200, "hop_length": 80}
    peers = {
        "libsndfile and librosa": lambda: [librosa.feature.mfcc(y=samples, **options) for samples in decoded()],
        "libsndfile and our mfcc": lambda: [mfcc(Audio(samples, gsm.RATE)) for samples in decoded()],
    }
    seconds = corpus.durations().sum()
    bench.time(f"gsm_cepstra, {name}", _extraction("gsm_cepstra", corpus), audio=seconds, **peers)
    for options_text in OTHER_SETS:
        chain = f"gsm_cepstra({options_text})"
        bench.time(f"{chain}, {name}", _extraction(chain, corpus), audio=seconds)


def _extraction(chain: str, corpus: Corpus) -> Work:
    frontend = Frontend.plan(chain, gsm.RATE)
    return lambda: [frontend(utterance.load()) for utterance in corpus]
