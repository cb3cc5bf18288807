"""A trained recogniser, and its model file."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from asrkit.adaptation.stage import Adaptation
from asrkit.alignment.forced import Aligner, fitting
from asrkit.alignment.timing import Timing
from asrkit.chain import Chain, ChainLike
from asrkit.corpus import Corpus, CorpusLike, load_corpus
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.frontends import Frontend, fit_frontend
from asrkit.frontends.streams.weighting import OwnFunction, Weighting, check_weights
from asrkit.hmm import Pronunciations
from asrkit.hmm.fillers import MIN_FIT
from asrkit.language import Lexicon, WordAutomaton
from asrkit.recogniser.passes import Listener, Passes, speaker_batches
from asrkit.recogniser.probing import checked, probed
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.vocabulary import read_language
from asrkit.runtime import archive, parallel
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import PathLike
from asrkit.search import Hypothesis, Lattice, Network, SearchOptions, build_network
from asrkit.training import Acoustics

T = TypeVar("T")
_log = logging.getLogger(__name__)

LATTICE_BEAM = 100.0
_SEARCH_SETTINGS = ("lm_weight", "word_penalty", "beam", "max_active", "weights")
_BEAM, _MAX_ACTIVE = 170.0, 8000
_SMALL_NETWORK = 2000  # Nodes. So few can all be searched at little cost.


@dataclass(frozen=True)
class Recognition:
    """One utterance's words, each with a confidence from 0 to 1, and the best word sequences in order."""

    words: tuple[str, ...]
    confidences: list[float]
    nbest: list[Hypothesis]

    def to_dict(self) -> dict[str, Any]:
        """As JSON data."""
        nbest = [{"text": " ".join(words), "score": round(score, 3)} for words, score in self.nbest]
        return {
            "text": " ".join(self.words),
            "confidences": [round(each, 4) for each in self.confidences],
            "nbest": nbest,
        }


@storable
@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Made by :func:`asrkit.train` or :func:`asrkit.load`."""

    frontend: Frontend
    acoustics: Acoustics
    adapt: Chain[Adaptation]
    lexicon: Lexicon
    words: list[str]  # of the training transcripts
    language: WordAutomaton
    lm_weight: float
    word_penalty: float
    beam: float | None
    max_active: int | None
    upper_band: float  # The training audio's, in dB.
    test_frontend: Frontend | None = None
    weights: Chain[Weighting] = field(default_factory=Chain)  # of the streams; none means the recommended ones

    def __post_init__(self) -> None:
        expect(len(self.acoustics.model.tying.roots) == len(self.lexicon.phones) + 1, "phones of lexicon and model")
        expect(self.lm_weight >= 0 and np.isfinite(self.lm_weight + self.word_penalty), "decoder weights")

    def __repr__(self) -> str:
        return "<Recogniser: " + ", ".join(f"{name} {value:g}" for name, value in self.summary().items()) + ">"

    def decode(
        self,
        corpus: CorpusLike,
        *,
        lm: PathLike | None = None,
        grammar: PathLike | None = None,
        jobs: int | None = None,
    ) -> dict[str, str]:
        """Each utterance's words, by id. One that cannot be decoded is reported, and has none."""
        return self.with_language(lm=lm, grammar=grammar).search(corpus, _text, jobs=jobs)

    def recognise(self, corpus: CorpusLike, *, nbest: int = 10, jobs: int | None = None) -> dict[str, Recognition]:
        """As :meth:`decode`, with word confidences and up to ``nbest`` alternatives."""
        return self.search(corpus, partial(_recognition, nbest), LATTICE_BEAM, jobs)

    def align(self, corpus: CorpusLike, *, min_fit: float = MIN_FIT, jobs: int | None = None) -> dict[str, Timing]:
        """The times of each transcript's words and phones, by id. One under ``min_fit`` is reported and left out."""
        with parallel.using(jobs):
            timings = Aligner(self.listener, self.adapt, self.pronunciations).timings(load_corpus(corpus))
        return fitting(timings, min_fit)

    def adapted(self, corpus: CorpusLike, method: str = "mllr | map", *, jobs: int | None = None) -> "Recogniser":
        """This recogniser after supervised adaptation to ``corpus``, by "mllr", "map", or both in turn."""
        with parallel.using(jobs):
            aligner = Aligner(self.listener, self.adapt, self.pronunciations)
            return replace(self, acoustics=aligner.adapted(load_corpus(corpus), method))

    def with_language(self, *, lm: PathLike | None = None, grammar: PathLike | None = None) -> "Recogniser":
        """This recogniser with another ARPA model, or another grammar: a JSGF file, "isolated" or "loop"."""
        if lm is None and grammar is None:
            return self
        settings = Settings.from_options({"lm": lm, "grammar": grammar})
        return replace(self, language=read_language(settings.lm, settings.grammar, self.words, Cache()))

    def with_test_frontend(
        self, chain: ChainLike, fit_on: CorpusLike | None = None, *, jobs: int | None = None
    ) -> "Recogniser":
        """This recogniser, fed by another chain. Stages that the model lacks learn from the audio of ``fit_on``."""
        plan = Frontend.plan(chain, self.frontend.source.rate, self.frontend)
        corpus = None if fit_on is None else load_corpus(fit_on)
        with parallel.using(jobs):
            return replace(self, test_frontend=fit_frontend(plan, corpus, cache=Cache(), model=self.frontend))

    def with_search(self, **options: Any) -> "Recogniser":
        """This recogniser with another ``lm_weight``, ``word_penalty``, ``beam``, ``max_active`` or ``weights``."""
        for name in options:
            if name not in _SEARCH_SETTINGS:
                raise unknown("search setting", name, _SEARCH_SETTINGS)
        settings = Settings.from_options(options)
        check_weights(settings.weights, len(self.frontend.layouts))
        return replace(self, **{name: getattr(settings, name) for name in options}) if options else self

    def save(self, path: PathLike) -> None:
        """Write one file that holds all that decoding needs, apart from the code of any plugin."""
        if any(isinstance(stage, OwnFunction) for stage in self.weights):
            raise AsrkitError(
                "a weights function cannot be saved. Write it as a Weighting stage, or save "
                "recogniser.with_search(weights='') and give the function again after loading"
            )
        archive.save(path, "model", probed(self))

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each training iteration's stage, number of Gaussians and log likelihood per frame."""
        return self.acoustics.history

    def summary(self) -> dict[str, float]:
        """Sizes and decoder weights."""
        model = self.acoustics.model
        sizes = {"rate": self.frontend.source.rate, "states": model.tying.states, "gaussians": model.gaussians}
        return {
            **sizes,
            "words": len(self.language.words),
            "lm_weight": self.lm_weight,
            "word_penalty": self.word_penalty,
        }

    @cached_property
    def pronunciations(self) -> Pronunciations:
        return Pronunciations(self.lexicon, self.acoustics.model.tying)

    @property
    def listener(self) -> Listener:
        return Listener(self.test_frontend or self.frontend, self.acoustics, self.upper_band, self.weights)

    @cached_property
    def network(self) -> Network:
        return build_network(self.pronunciations, self.language)

    def passes(self, lattice_beam: float = 0.0) -> Passes:
        """What decodes a speaker's utterances."""
        beam = self.beam or (1000.0 if len(self.network.nodes) < _SMALL_NETWORK else _BEAM)
        options = SearchOptions(self.lm_weight, self.word_penalty, beam, self.max_active or _MAX_ACTIVE, lattice_beam)
        return Passes(self.listener, self.adapt, self.pronunciations, self.network, options)

    def search(
        self,
        corpus: CorpusLike,
        read: Callable[[Lattice | None], T],
        lattice_beam: float = 0.0,
        jobs: int | None = None,
    ) -> dict[str, T]:
        """``read`` of each utterance's lattice, which is ``None`` if there is no path."""
        corpus = load_corpus(corpus)
        found: dict[str, T] = {}
        failed, narrow = [], []
        with parallel.using(jobs):
            work = partial(_search_speakers, self.passes(lattice_beam), read)
            self._report_unspoken()
            for results, lost, lacking in parallel.each(work, speaker_batches(corpus), "decoding"):
                found |= results
                failed += lost
                narrow += lacking
        if narrow:
            _log.warning(
                f"{len(narrow)} of {len(corpus)} utterances lack the bandwidth of the model's "
                f"{self.frontend.source.rate} Hz audio, so expect errors: {listing(narrow, 5)}. "
                "Train on audio like theirs, or extend them with fe_bwe"
            )
        if failed:
            _log.warning(
                f"{len(failed)} of {len(corpus)} utterances have no words, as they are shorter than any that the "
                f"language allows or no path survived the search: {listing(failed)}"
            )
        return {utterance.id: found[utterance.id] for utterance in corpus}

    def _report_unspoken(self) -> None:
        unspoken = np.array(self.network.unspoken, object)
        absent = self.lexicon.find(unspoken) < 0
        for words, reason in (
            (unspoken[absent], "have no pronunciation"),
            (unspoken[~absent], "need a phone unseen in training"),
        ):
            if len(words):
                _log.warning(f"{len(words)} words of the language {reason}, and cannot be recognised: {listing(words)}")


def load(path: PathLike) -> Recogniser:
    """Read a model file. Plugins that its front end uses must be loaded first, and behave as they did."""
    import asrkit.multiband.recombination  # noqa: F401 (it defines the other kind of recogniser that a file may hold)

    recogniser = archive.load(path, "model")
    if not isinstance(recogniser, Recogniser):
        raise archive.DamagedError(f"{path} is not an asrkit model")
    return checked(recogniser)


def _search_speakers(
    passes: Passes, read: Callable[[Lattice | None], T], speakers: list[Corpus]
) -> tuple[dict[str, T], list[str], list[str]]:
    results, failed, narrow = {}, [], []
    for speaker in speakers:
        lattices, lacking = passes.decode(speaker)
        narrow += lacking
        for utterance, lattice in zip(speaker, lattices, strict=True):
            results[utterance.id] = read(lattice)
            failed += [utterance.id] * (lattice is None)
    return results, failed, narrow


def _text(lattice: Lattice | None) -> str:
    return " ".join(lattice.best()) if lattice else ""


def _recognition(count: int, lattice: Lattice | None) -> Recognition:
    return (
        Recognition(lattice.best(), lattice.confidences(), lattice.nbest(count)) if lattice else Recognition((), [], [])
    )
