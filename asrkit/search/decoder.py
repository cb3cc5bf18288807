"""The search of one utterance, in blocks of frames and in bounded memory."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from asrkit.hmm import AcousticModel
from asrkit.search.kernels import FULL, LOOKUP, START, TOKEN, TOKENS, TRACE, TRACES, Workspace, advance, collect
from asrkit.search.lattice import Lattice
from asrkit.search.network import Network

_BLOCK = 480


@dataclass(frozen=True)
class SearchOptions:
    """A path scores acoustic log likelihood + ``lm_weight`` · log p(words) + ``word_penalty`` · number of words.

    ``beam`` and ``max_active`` prune tokens. Alternatives within ``lattice_beam`` of the best path are kept.
    """

    lm_weight: float
    word_penalty: float
    beam: float = np.inf
    max_active: float = 2**30
    lattice_beam: float = 0.0


class Decoder:
    """Holds the memory that searches of one network reuse. Each thread needs its own."""

    def __init__(self, network: Network) -> None:
        self._network = network
        language = network.language
        lookups = np.zeros(_power_of_two(min(4 * len(language.scopes) * len(language.backoff), 2**17)), LOOKUP)
        capacity = 256
        tokens, slots = np.zeros(capacity, TOKEN), np.zeros(4 * capacity, np.int64)
        self._work = Workspace(tokens, tokens.copy(), slots, np.zeros(4096, TRACE), lookups, np.zeros(4, np.int64))

    def search(
        self, model: AcousticModel, frames: np.ndarray, options: SearchOptions, weights: np.ndarray | None = None
    ) -> Lattice | None:
        """Decode (frames, dimensions) under stream ``weights``. If no path survives even a wider search: ``None``."""
        wider = dataclasses.replace(options, beam=4 * options.beam, max_active=4 * options.max_active)
        # Speech that is cut off within a word loses its paths only at the very end, so that part is widened first.
        body, ending = frames[:-_BLOCK], frames[-_BLOCK:]
        for first, lasts in [(options, [options, wider]), (wider, [wider])][: 1 + bool(len(body))]:
            tokens, traces = np.zeros(1, TOKEN), np.zeros(1, TRACE)
            tokens[0] = 0, 0, 0, START, len(model.stay), self._network.start, 0
            if len(body):
                tokens, traces = self._advance(tokens, traces, model, body, weights, first, closing=False)
            for last in lasts:
                ends, kept = self._advance(tokens, traces, model, ending, weights, last, closing=True)
                if len(ends):
                    best = int(ends[0]["trace"]), float(ends[0]["score"])
                    return Lattice(kept, *best, self._network.words, options.lm_weight, options.word_penalty)
        return None

    def _advance(
        self,
        tokens: np.ndarray,
        traces: np.ndarray,
        model: AcousticModel,
        frames: np.ndarray,
        weights: np.ndarray | None,
        options: SearchOptions,
        closing: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """What ``tokens`` and their ``traces`` become after ``frames``, and then the utterance's end if ``closing``."""
        network, work = self._network, self._work
        limits = options.beam, options.max_active, options.lattice_beam
        settings = tuple(map(float, (options.lm_weight, options.word_penalty, *limits)))
        fixed = network.nodes, network.arcs, model.transitions, network.language, settings
        work.tokens[: len(tokens)], work.traces[: len(traces)] = tokens, traces
        work.counts[TOKENS], work.counts[TRACES] = len(tokens), len(traces)
        for start in range(0, max(len(frames), 1), _BLOCK):
            scores = model.scores(frames[start : start + _BLOCK], weights)
            while (done := advance(scores, closing, *fixed, self._work)) < len(scores) + closing:  # type: ignore[arg-type]
                scores = scores[done:]
                self._make_room(options.lattice_beam)
        self._collect(options.lattice_beam)
        work = self._work
        return work.tokens[: work.counts[TOKENS]].copy(), work.traces[: work.counts[TRACES]].copy()

    def _collect(self, beam: float) -> None:
        tokens, _, _, traces, _, counts = self._work
        counts[TRACES] = collect(traces[: counts[TRACES]], tokens[: counts[TOKENS]], float(beam))

    def _make_room(self, lattice_beam: float) -> None:
        work = self._work
        if work.counts[FULL] == TOKENS:
            size = 2 * len(work.tokens)
            grown = {
                "tokens": np.resize(work.tokens, size),
                "fresh": np.zeros(size, TOKEN),
                "slots": np.zeros(4 * size, np.int64),
            }
            self._work = work._replace(**grown)
            return
        before = work.counts[TRACES]
        self._collect(lattice_beam)
        if work.counts[TRACES] == before or len(work.traces) < max(4 * work.counts[TRACES], 16 * len(work.tokens)):
            self._work = work._replace(traces=np.resize(work.traces, 2 * len(work.traces)))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
