"""LibriSpeech with fMLLR: what lattices and their functions cost, and what they gain."""

from functools import partial

import numpy as np
import soundfile

import asrkit
from asrkit.lattice import confusion_network, oracle_errors, write_lattices
from benchmarks.harness import Bench, on_each


def run(bench: Bench) -> None:
    data = bench.data / "librispeech"
    files = {"lexicon": data / "lexicon.txt", "lm": data / "lm.arpa"}
    measure(bench, asrkit.train(data / "train", dev=data / "dev", units="triphone", adapt="fmllr", **files))


def measure(bench: Bench, recogniser: asrkit.Recogniser) -> None:
    test = bench.corpus("librispeech/test")
    seconds, words = test.durations().sum(), sum(len(each.words or ()) for each in test)
    plain = recogniser.with_search(mbr=False)
    bench.time("the best path only", partial(plain.decode, test), audio=seconds)
    bench.time("lattices, times and confidences", partial(recogniser.recognise, test, nbest=0), audio=seconds)

    found = recogniser.recognise(test, nbest=0, lattices=True)
    lattices = {name: each.lattice for name, each in found.items() if each.lattice}
    for name, texts in [
        ("the best path", {name: lattice.best() for name, lattice in lattices.items()}),
        ("minimum risk", {name: each.words for name, each in found.items()}),
    ]:
        bench.note(f"WER of {name}", f"{asrkit.score(test, texts).error_rate:.1%}")
    least = sum(oracle_errors(lattices[each.id], each.words or ()) for each in test)
    bench.note("oracle WER", f"{least / words:.1%}")
    bench.note("arcs for each word", f"{sum(len(each.arcs) for each in lattices.values()) / words:.0f}")
    bench.time("confusion networks", on_each(confusion_network, list(lattices.values())), audio=seconds)
    bench.time("100-best lists", on_each(lambda each: each.nbest(100), list(lattices.values())), audio=seconds)
    folders = (bench.scratch / f"lattices{number}" for number in range(10))
    bench.time("writing both formats", lambda: write_lattices(lattices, next(folders)), audio=seconds)

    recogniser.save(bench.scratch / "model")
    speech = np.concatenate([each.load().samples for each in test])
    for minutes in 6, 60:
        soundfile.write(bench.scratch / "long.wav", np.resize(speech, minutes * 60 * 16000), 16000)
        line = "-m", "asrkit", "decode", "model", "long.wav", "--ctm", "ctm", "--lattices", f"long{minutes}"
        bench.once(f"one {minutes}-minute recording, with its CTM and lattice", *line, audio=60 * minutes)
