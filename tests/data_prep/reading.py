from asrkit.corpus import load_corpus


def texts(folder):
    return {name: " ".join(words) for name, words in load_corpus(folder).transcripts().items()}


def speakers(folder):
    return sorted({utterance.speaker for utterance in load_corpus(folder)})
