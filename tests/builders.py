"""Random models and small synthetic corpora."""

from pathlib import Path

import numpy as np

import asrkit
from asrkit.corpus import Corpus, Utterance
from asrkit.gmm import Mixtures
from asrkit.hmm import GmmHmm, Hmm, Tying

DEMO = Path(asrkit.__file__).parent / "study" / "demo_data"
LEXICONS = Path(__file__).parent.parent / "lexicons"


def random_mixtures(rng, states, dimensions, most=3):
    sizes = rng.integers(1, most + 1, states)
    weights = np.concatenate([rng.dirichlet(np.full(size, 3.0)) for size in sizes])
    shape = len(weights), dimensions
    first = np.cumsum([0, *sizes], dtype=np.int32)
    return Mixtures(first, weights, rng.normal(size=shape), rng.uniform(0.3, 2, shape))


def naive_components(mixtures, frames):
    """log w N(x) as (frames, gaussians), in float64."""
    distances = (frames[:, None].astype(float) - mixtures.means) ** 2 / mixtures.variances
    return np.log(mixtures.weights) - 0.5 * (distances + np.log(2 * np.pi * mixtures.variances)).sum(axis=2)


def naive_scores(mixtures, frames):
    return np.logaddexp.reduceat(naive_components(mixtures, frames), mixtures.first[:-1], axis=1)


def random_model(rng, phones, *, context, silence=True, dimensions=3):
    """Phones of one or two states. With ``context``, each state's tree asks about both neighbours and the position."""
    lengths = rng.integers(1, 3, phones + 1)
    models = np.append(0, np.arange(1, phones + 1)) if silence else np.arange(-1, phones)
    tying = Tying.independent(lengths if silence else lengths[1:], models, np.arange(phones + 1) * context)
    if context:
        nodes = [[-1, 0, 0, 0] for _ in tying.nodes]
        questions = rng.random((20, max(phones + 1, 4))) < 0.5
        leaves = tying.roots[1:][tying.roots[1:] >= 0].tolist()
        for column in 2, 3, 1:
            for leaf in leaves[:]:
                nodes[leaf] = [column, rng.integers(20), len(nodes), len(nodes) + 1]
                leaves = [*leaves[1:], len(nodes), len(nodes) + 1]
                nodes += [[-1, 0, 0, 0], [-1, 0, 0, 0]]
        nodes = np.array(nodes, np.int32)
        nodes[nodes[:, 0] < 0, 1] = np.arange((nodes[:, 0] < 0).sum())
        tying = Tying(tying.roots, tying.classes, nodes, questions)
    streams = (random_mixtures(rng, tying.states, dimensions),)
    return GmmHmm(Hmm(list("xyzuvw"[:phones]), tying, rng.uniform(0.3, 0.8, tying.states)), streams)


def spoken_rows(words, lexicon, tying):
    """Every row of states that ``words`` can be spoken as, found by listing pronunciations and pauses."""
    pauses = [[], [(0, 0)]] if tying.lengths[0] else [[]]
    spellings = pauses
    for word in words:
        variants = [
            [(lexicon.phones.index(phone) + 1, (i == 0) + 2 * (i == len(phones) - 1)) for i, phone in enumerate(phones)]
            for phones in lexicon.pronunciations(word)
        ]
        spellings = [before + variant + pause for before in spellings for variant in variants for pause in pauses]
    for spelling in filter(None, spellings):
        around = [0, *(tying.classes[phone] for phone, _ in spelling), 0]
        states = tying.lookup(np.array([(*each, around[i], around[i + 2]) for i, each in enumerate(spelling)]))
        yield states[states >= 0]


def naive_forward(row, scores, stay, combine):
    """α as (frames, len(row)) for one left-to-right row of states, and the score of leaving its last at the end."""
    alpha = np.full((len(scores), len(row)), -np.inf)
    alpha[0, 0] = scores[0, row[0]]
    for t in range(1, len(scores)):
        moved = np.append(-np.inf, alpha[t - 1, :-1] + np.log1p(-stay[row[:-1]]))
        alpha[t] = combine(alpha[t - 1] + np.log(stay[row]), moved) + scores[t, row]
    return alpha, alpha[-1, -1] + np.log1p(-stay[row[-1]])


def connected(corpus, length=3):
    """Each speaker's isolated words in a random order, joined into utterances of ``length`` words."""
    rng, utterances = np.random.default_rng(0), []
    for indices in corpus.by_speaker():
        for group in np.array_split(rng.permutation(indices), len(indices) // length):
            parts = corpus.subset(group)
            samples, words = np.concatenate([each.load().samples for each in parts]), [each.words[0] for each in parts]
            utterances.append(Utterance.from_array(parts[0].id, samples, 16000, words, parts[0].speaker))
    return Corpus(utterances)


def joined(corpus, name="long"):
    """All the utterances end to end, as one."""
    samples = np.concatenate([each.load().samples for each in corpus])
    return Utterance.from_array(name, samples, 16000, [word for each in corpus for word in each.words])
