"""Aligning a transcript that may lack some of the speech, have unknown words, or not be the audio's at all.

A filler stands for any speech. It scores a frame as the whole model does, by the mean of p(x | s) over the states,
which is less than right words score and more than wrong ones do. One may follow any pause, and takes the place of an
unknown word. A frame *fits* if its state on the best path scores more than the filler.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from asrkit.gmm import Occupancy
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.graph import PAUSE, GraphBuilder, Graphs, Pronunciations, Variants
from asrkit.hmm.model import Hmm
from asrkit.hmm.sweep import sweep
from asrkit.hmm.tying import PHONE
from asrkit.language import Lexicon

MIN_FIT = 0.6
"""The fit under which a transcript is taken not to be the audio's."""

SURE_FIT = 0.8

UNKNOWN_PHONES = ("<unknown>",) * 6
"""The pronunciation of any word, in the phones of :func:`with_fillers`. Each takes a frame or more."""

_SAMPLE = 48  # The states over which the mean is taken.
_SELF_LOOP, _ENTRY = np.exp(-0.1), np.exp(-40)  # The second is the weight of each stretch of untranscribed speech.
_WORD_STEP = 0.6  # About what the transitions of words cost a frame, beyond those of a filler.
_BEAMS = 250.0, 8000.0  # The second is for a path that needs fillers, as a wrong one may then lead for long.
_STRAY_FRAMES = 10  # Less untranscribed speech than this is a click or a breath.
_CONVINCING_FRAMES = 300  # With more frames of words than this, untranscribed speech counts for less against them.
_DOUBTFUL_FRAMES = 100  # Fewer frames of speech than this are weak evidence against a single word.
_WORD_FRAMES = 30  # Less untranscribed speech than this may be part of a single word that fits badly.
_CHUNK, _BLOCK = 4096, 128


@dataclass(frozen=True, eq=False)
class ForcedPath:
    """The arrays are (frames,). ``states`` and ``phones`` are negative under a filler."""

    words: np.ndarray  # the position in the transcript, or PAUSE
    nodes: np.ndarray  # changes whenever the phone does
    phones: np.ndarray
    states: np.ndarray
    untranscribed: np.ndarray  # whether it is speech that the transcript lacks
    fitting: np.ndarray
    fit: float
    posteriors: Callable[[], Occupancy]  # of the model's states, by forward-backward


def force(emissions: Emissions, words: Sequence[str], lexicon: Lexicon, decoded: bool = False) -> ForcedPath | None:
    """The best path through ``words`` and fillers, or ``None`` if the audio is too short for them.

    Words that were ``decoded`` from this audio lack little, and so need less search.
    """
    scores, unknown = WithFillers(emissions.loaded()), len(emissions.hmm.tying.roots)
    variants = Pronunciations(lexicon, emissions.hmm).variants(sorted(set(words)))
    spellings = [variants[word] or [(unknown,) * len(UNKNOWN_PHONES)] for word in words]
    path = _best_path(emissions, scores, spellings, [unknown + 1], decoded)
    if path and len(words) == 1 and not decoded and path.fit < MIN_FIT and 0 < path.untranscribed.sum() < _WORD_FRAMES:
        return _best_path(emissions, scores, spellings, [], decoded) or path
    return path


def _best_path(
    emissions: Emissions, scores: WithFillers, spellings: list[Variants], fillers: list[int], decoded: bool
) -> ForcedPath | None:
    builder, first = GraphBuilder(scores.hmm.tying, fillers), scores.first
    builder.add_graph(spellings)
    graph = builder.graphs([0])
    for beam in _BEAMS:
        (_, states, _), nodes, _ = sweep(scores, graph, beam)
        untranscribed = (states == first + 1) & scores.speech[: len(states)]
        if len(states) and (decoded or untranscribed.sum() < _STRAY_FRAMES):
            break
    if not len(states):
        return None
    filled, fitting = states >= first, scores.fitting(states)
    fit = fit_of(np.where(filled, PAUSE, graph.word[nodes]), fitting, int(untranscribed.sum()))
    phones = np.where(filled, -1, graph.contexts[nodes, PHONE])
    return ForcedPath(
        graph.word[nodes],
        nodes,
        phones,
        np.where(filled, np.int32(-1), states),
        untranscribed,
        fitting,
        fit,
        partial(_posteriors, emissions, graph, beam),
    )


def _posteriors(emissions: Emissions, graph: Graphs, beam: float) -> Occupancy:
    occupancy = sweep(WithFillers(emissions.loaded()), graph, beam, soft=True).occupancy
    return Occupancy(*(part[occupancy.state < emissions.hmm.states] for part in occupancy))


def invites_filler(margins: np.ndarray, speech: np.ndarray) -> bool:
    """Whether a filler might pay for its entry along a path whose states beat it by ``margins``.

    It must gain more than the entry costs, as the words that it displaces have to be squeezed in elsewhere.
    """
    gains = np.cumsum(np.where(speech, _WORD_STEP - margins, -np.maximum(margins, 0)), dtype=float)
    return bool((gains - np.minimum.accumulate(np.minimum(gains, 0))).max() > -1.5 * np.log(_ENTRY))


def fit_of(words: np.ndarray, fitting: np.ndarray, untranscribed: int) -> float:
    """The mean over the words of the share of their frames that fit, times the share of the speech that is theirs.

    A few frames decide the fit of a single word, so it is given some more frames that fit.
    """
    known = words != PAUSE
    if not known.any():
        return float(untranscribed < _STRAY_FRAMES)
    _, word, lengths = np.unique(words[known], return_inverse=True, return_counts=True)
    against = untranscribed * min(1, _CONVINCING_FRAMES / len(word))
    frames = len(word) + untranscribed
    doubt = max(0, min(frames / 2, (_DOUBTFUL_FRAMES - frames) / 4)) if len(lengths) == 1 else 0
    share = (np.bincount(word, fitting[known]) / lengths).mean()
    return float((share * len(word) + doubt) / (len(word) + against + doubt))


@lru_cache(maxsize=8)
def with_fillers(hmm: Hmm) -> Hmm:
    """``hmm`` with two more phones of one state: an unknown word's, and that of speech between words."""
    self_loops, exits = np.append(hmm.self_loops, [_SELF_LOOP] * 2), np.append(hmm.leaving, [1, _ENTRY])
    return Hmm([*hmm.phones, UNKNOWN_PHONES[0], "<filler>"], hmm.tying.with_phones(2), self_loops, exits)


class WithFillers(Emissions):
    """``emissions`` with two more states: any speech, and any speech or silence. Speech pays ``cost`` a frame."""

    def __init__(self, emissions: Emissions, cost: float = 0.0) -> None:
        tying = emissions.hmm.tying
        self.emissions, self.hmm, self.first = emissions, with_fillers(emissions.hmm), tying.states
        spoken = np.flatnonzero(~tying.silent)
        sample = spoken[np.linspace(0, len(spoken), min(len(spoken), _SAMPLE), endpoint=False).astype(int)]
        states = np.append(sample, np.flatnonzero(tying.silent)).astype(np.int32)
        self.fillers = np.empty((len(emissions), 2), np.float32)
        self.speech = np.empty(len(emissions), bool)
        for start in range(0, len(emissions), _CHUNK):
            stop = min(start + _CHUNK, len(emissions))
            scores, quiet = np.split(emissions.block(start, stop, states).T.copy(), [len(sample)])
            peak, silence = scores.max(axis=0, initial=-1e30), quiet.max(axis=0, initial=-np.inf)
            mean = peak + np.log(np.exp(np.maximum(scores - peak, -30)).mean(axis=0)) - cost
            self.fillers[start:stop] = np.stack([mean, np.maximum(mean, silence - 0.5)], axis=1)
            self.speech[start:stop] = mean > silence

    def __len__(self) -> int:
        return len(self.emissions)

    def block(self, start: int, stop: int, states: np.ndarray | None = None) -> np.ndarray:
        states = np.arange(self.first + 2, dtype=np.int32) if states is None else states
        scores = self.emissions.block(start, stop, np.minimum(states, self.first - 1))
        for column in np.flatnonzero(states >= self.first):
            scores[:, column] = self.fillers[start:stop, states[column] - self.first]
        return scores

    def fitting(self, states: np.ndarray) -> np.ndarray:
        """Whether each frame's state scores more than the filler."""
        own = np.empty(len(states), np.float32)
        for start in range(0, len(states), _BLOCK):
            distinct, column = np.unique(states[start : start + _BLOCK], return_inverse=True)
            stop = start + len(column)
            own[start:stop] = self.block(start, stop, distinct)[np.arange(len(column)), column]
        return own > self.fillers[:, 0]
