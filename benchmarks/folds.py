"""AN4 by three folds of its training speakers: what each part of training is worth, and Kaldi if it is installed."""

import asrkit
from asrkit.corpus import Corpus, load_corpus
from asrkit.scoring import compare
from benchmarks import kaldi
from benchmarks.harness import Bench
from benchmarks.kaldi_comparison import note_errors

FOLDS = 3
SYSTEMS = {
    "defaults": {},
    "without MMI": {"mmi": 0},
    "with speed perturbation": {"train_on": ["", "speed(0.9)", "speed(1.1)"]},
}


def fold(corpus: Corpus, number: int) -> tuple[Corpus, Corpus, Corpus]:
    """The speakers to train on, to tune on and to test on. Every third one, by name, is tested."""
    tested = sorted({each.speaker for each in corpus})[number::FOLDS]
    rest = corpus.with_utterances(each for each in corpus if each.speaker not in tested)
    return *rest.hold_out(), corpus.with_utterances(each for each in corpus if each.speaker in tested)


def run(bench: Bench) -> None:
    data = bench.data / "an4"
    corpus, scores = load_corpus(data / "train"), {}
    shared = {"units": "triphone", "adapt": "fmllr", "lexicon": data / "lexicon.txt", "lm": data / "lm.arpa"}
    for name, options in SYSTEMS.items():
        words: dict[str, str] = {}
        for number in range(FOLDS):
            train, dev, test = fold(corpus, number)
            words |= asrkit.train(train, dev=dev, **shared, **options).decode(test)
        scores[name] = asrkit.score(corpus, words)
        difference = str(compare(scores["defaults"], scores[name])) if options else ""
        bench.note(f"WER {name}", f"{scores[name].error_rate:.2%}", peers=difference)
    if kaldi.installed():
        theirs = asrkit.score(corpus, kaldi_words(bench, corpus))
        for name in "defaults", "without MMI":
            note_errors(bench, f"WER {name}", scores[name], theirs)


def kaldi_words(bench: Bench, corpus: Corpus) -> dict[str, str]:
    words: dict[str, str] = {}
    for number in range(FOLDS):
        system = kaldi.Kaldi(bench.scratch / f"fold{number}", bench.data / "an4")
        for name, part in zip(("train", "dev", "test"), fold(corpus, number), strict=True):
            system.write(name, part)
        system.train("train")
        system.compile()
        system.tune("dev")
        words |= system.decode("test")
    return words
