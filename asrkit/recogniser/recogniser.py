"""A trained recogniser, and its model file."""

import logging
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from asrkit.adaptation import Adaptation
from asrkit.adaptation.pipeline import Pipeline
from asrkit.alignment import Aligner, FrameLabels, Segmentation, Timing
from asrkit.alignment.timing import fitting
from asrkit.chain import Chain, ChainLike
from asrkit.corpus import Corpus, CorpusLike, Utterance, load_corpus
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.frontends import Frontend, Weighting, fit_frontend
from asrkit.frontends.streams.weighting import OwnFunction, check_weights
from asrkit.hmm import Hmm, Pronunciations
from asrkit.hmm.fillers import MIN_FIT
from asrkit.language import Lexicon, WordAutomaton, read_lexicon
from asrkit.lattice import Hypotheses, Search
from asrkit.lattice.calibration import Calibration
from asrkit.multiband import each_stream
from asrkit.recogniser import probing, scores
from asrkit.recogniser.decoding import Decoding
from asrkit.recogniser.recognition import Reader, Recognition
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.vocabulary import language_lexicon, read_language, with_words
from asrkit.recogniser.windows import by_windows, joined_recognition, joined_text
from asrkit.runtime import archive, parallel
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import PathLike
from asrkit.search import BeamSearch, Network, SearchOptions, build_network
from asrkit.training import AcousticModel
lazy from asrkit.alignment.adapting import adapt_model
lazy from asrkit.alignment.segmenting import segment
lazy from asrkit.lattice.rescoring import RescoredSearch, Rescorer, read_rescoring

_log = logging.getLogger(__name__)

_REACH, _ONE_WORD_REACH = 8.0, 25.0  # Of a lattice, in log odds.
_SEARCH_SETTINGS = ("lm_weight", "word_penalty", "beam", "max_active", "mbr", "weights")
_SMALL_NETWORK, _LARGE_NETWORK = 2000, 50_000  # Nodes. A small one can all be searched at little cost.
_LIMITS = (1000.0, 8000), (200.0, 8000), (190.0, 1000)  # The beam and max_active, from small networks to large.
_SMALL_NGRAM_BEAM = 300.0  # With an n-gram no path is a dead end, so a small network needs no more.


@storable(
    "recogniser",
    "frontend model adapt lexicon words language "
    "lm_weight word_penalty beam max_active upper_band test_frontend weights mbr rescore calibration",
)
@dataclass(frozen=True, eq=False, repr=False)
class Recogniser:
    """Made by :func:`asrkit.train` or :func:`asrkit.load`."""

    frontend: Frontend
    model: AcousticModel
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
    mbr: bool | None = None  # None means minimum-risk decoding only with an n-gram model.
    rescore: WordAutomaton | None = None
    calibration: Calibration = field(default_factory=Calibration)

    def __post_init__(self) -> None:
        expect(len(self.model.parts()) in (0, len(self.frontend.streams)), "streams and their models")
        expect(self.lm_weight >= 0 and np.isfinite(self.lm_weight + self.word_penalty), "decoder weights")

    def __repr__(self) -> str:
        return "<Recogniser: " + ", ".join(f"{name} {value:g}" for name, value in self.summary().items()) + ">"

    def decode(
        self,
        corpus: CorpusLike,
        *,
        lm: PathLike | None = None,
        grammar: PathLike | None = None,
        rescore: PathLike | None = None,
        jobs: int | None = None,
    ) -> dict[str, str]:
        """Each utterance's words, by id. One that cannot be decoded is reported, and has none."""
        own = self.with_language(lm=lm, grammar=grammar, rescore=rescore)
        search = partial(own.search, read=partial(_text, own.reader), lattice_beam=own._text_beam)
        return own._by_windows(corpus, search, joined_text, jobs)

    def recognise(
        self, corpus: CorpusLike, *, nbest: int = 10, lattices: bool = False, jobs: int | None = None
    ) -> dict[str, Recognition]:
        """As :meth:`decode`, with word times and confidences, up to ``nbest`` alternatives, and perhaps lattices."""
        reader = replace(self.reader, nbest=nbest, keeps_lattice=lattices)
        search = partial(self.search, read=reader, lattice_beam=reader.beam(self.lm_weight), sentences=nbest)
        return self._by_windows(corpus, search, partial(joined_recognition, nbest), jobs)

    def align(
        self,
        corpus: CorpusLike,
        *,
        min_fit: float = MIN_FIT,
        normalise: ChainLike | None = None,
        jobs: int | None = None,
    ) -> dict[str, Timing]:
        """The times of each transcript's words and phones, by id. One under ``min_fit`` is reported and left out.

        Words keep their spelling. The text steps of ``normalise`` only say how each is read.
        """
        with parallel.using(jobs):
            timings = Aligner(self.pipeline, self.lexicon, min_fit).timings(load_corpus(corpus), normalise)
        return fitting(timings, min_fit)

    def segment(self, corpus: CorpusLike, *, jobs: int | None = None) -> Segmentation:
        """Recordings of any length as short utterances. What their text does not match is reported and left out."""
        with parallel.using(jobs):
            return segment(Aligner(self.pipeline, self.lexicon), load_corpus(corpus))

    def adapted(self, corpus: CorpusLike, method: str = "mllr | map", *, jobs: int | None = None) -> Recogniser:
        """This recogniser after supervised adaptation to ``corpus``, by "mllr", "map", or both in turn."""
        if self.bands:
            parts = [band.adapted(corpus, method, jobs=jobs).model for band in self.bands]
            return replace(self, model=self.model.with_parts(parts))
        with parallel.using(jobs):
            return replace(self, model=adapt_model(Aligner(self.pipeline, self.lexicon), load_corpus(corpus), method))

    def frame_labels(self, corpus: CorpusLike, *, jobs: int | None = None) -> dict[str, FrameLabels]:
        """Each frame's state, phone and posteriors, under an utterance's transcript or else its decoded words."""
        corpus = load_corpus(corpus)
        untranscribed = corpus.with_utterances(each for each in corpus if each.words is None)
        decoded = self.decode(untranscribed, jobs=jobs) if untranscribed else {}
        corpus = corpus.with_utterances(
            replace(each, words=tuple(decoded[each.id].split())) if each.id in decoded else each for each in corpus
        )
        with parallel.using(jobs):
            return Aligner(self.pipeline, self.lexicon).frame_labels(corpus)

    def state_scores(self, corpus: CorpusLike, *, jobs: int | None = None) -> dict[str, np.ndarray]:
        """The float32 (frames, states) log scores that decoding uses, after any adaptation, by id."""
        with parallel.using(jobs):
            return scores.state_scores(self.decoding(), load_corpus(corpus))

    def decode_scores(self, matrices: Mapping[str, Any], *, jobs: int | None = None) -> dict[str, str]:
        """As :meth:`decode`, for your own (frames, states) log scores of each utterance."""
        with parallel.using(jobs):
            found = scores.decode(self.beam_search(self.search_options(self._text_beam)), self.hmm, matrices)
        return {name: self.reader.text(each) for name, each in found.items()}

    def align_scores(
        self, matrices: Mapping[str, Any], transcripts: Mapping[str, str | Sequence[str]], *, min_fit: float = MIN_FIT
    ) -> dict[str, Timing]:
        """As :meth:`align`, for your own (frames, states) log scores of each utterance."""
        return fitting(scores.align(Aligner(self.pipeline, self.lexicon), matrices, transcripts), min_fit)

    def with_lexicon(self, lexicon: PathLike | Lexicon | None) -> Recogniser:
        """This recogniser with the pronunciations of ``lexicon``, which add to its own and replace those of its words.

        The grammars "isolated" and "loop" then range over the new words too. Any other language stays as it is.
        """
        if lexicon is None:
            return self
        new = lexicon if isinstance(lexicon, Lexicon) else read_lexicon(lexicon)
        words, language = with_words(self.words, self.language, new, self.hmm)
        return replace(self, lexicon=self.lexicon.updated(new), words=words, language=language)

    def with_language(
        self, *, lm: PathLike | None = None, grammar: PathLike | None = None, rescore: PathLike | None = None
    ) -> Recogniser:
        """This recogniser with another ARPA model, or another grammar: a JSGF file, "isolated" or "loop".

        ``rescore`` is a second ARPA model, for the lattices. Any earlier one goes with the earlier language.
        """
        if lm is None and grammar is None and rescore is None:
            return self
        settings = Settings.from_options({"lm": lm, "grammar": grammar, "rescore": rescore})
        language = self.language
        if settings.lm or settings.grammar:
            language = read_language(settings.lm, settings.grammar, self.words, Cache())
        return replace(self, language=language, rescore=read_rescoring(settings.rescore, language, Cache()))

    def with_test_frontend(
        self, chain: ChainLike, fit_on: CorpusLike | None = None, *, jobs: int | None = None
    ) -> Recogniser:
        """This recogniser, fed by another chain. Stages that the model lacks learn from the audio of ``fit_on``."""
        plan = Frontend.plan(chain, self.frontend.source.rate, self.frontend)
        corpus = None if fit_on is None else load_corpus(fit_on)
        with parallel.using(jobs):
            return replace(self, test_frontend=fit_frontend(plan, corpus, cache=Cache(), model=self.frontend))

    def with_search(self, **options: Any) -> Recogniser:
        """With another ``lm_weight``, ``word_penalty``, ``beam``, ``max_active``, ``mbr`` or ``weights``."""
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
        archive.save(path, "model", self.probed())

    def probed(self, corpus: Corpus | None = None) -> Recogniser:
        """With a record of what each user's weighting and adaptation does: on ``corpus``, if no other audio will do."""
        weights, adapt = probing.probed(replace(self.pipeline, frontend=self.frontend), corpus)
        built_in = all(stage.built_in() for stage in (*weights, *adapt))
        return self if built_in else replace(self, weights=weights, adapt=adapt)

    @property
    def oracle(self) -> bool:
        """Whether a stage that decodes is told something that it could not know in use."""
        return probing.uses_oracle(self.pipeline)

    @property
    def hmm(self) -> Hmm:
        """The phones, their tied states and their transitions."""
        return self.model.hmm

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each training iteration's stage, number of Gaussians and log likelihood per frame."""
        return self.model.history

    @cached_property
    def bands(self) -> list[Recogniser]:
        """If each stream has its own acoustic model, the recogniser of each."""
        tested = each_stream(self.test_frontend) if self.test_frontend else [None] * len(self.frontend.streams)
        rows = zip(self.model.parts(), each_stream(self.frontend), tested, strict=False)
        return [replace(self, model=model, frontend=own, test_frontend=test) for model, own, test in rows]

    def summary(self) -> dict[str, float]:
        """Sizes and decoder weights."""
        weights = {"lm_weight": self.lm_weight, "word_penalty": self.word_penalty}
        return {"rate": self.frontend.source.rate, **self.model.sizes(), "words": len(self.language.words), **weights}

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.test_frontend or self.frontend, self.weights, self.model, self.adapt)

    @cached_property
    def decoding_lexicon(self) -> Lexicon:
        """With guesses for the language's other words."""
        return language_lexicon(self.lexicon, self.language)

    @cached_property
    def network(self) -> Network:
        return build_network(Pronunciations(self.decoding_lexicon, self.hmm), self.language)

    @cached_property
    def reader(self) -> Reader:
        """Minimum-risk words need not be a sentence of a grammar, so by default only an n-gram model gets them."""
        language, shift = self.language, self.pipeline.frontend.layout.shift
        ngram = _is_ngram(language)
        one_word = not ngram and not np.diff(language.first_arc)[language.arc_next].any()
        mbr = ngram if self.mbr is None else self.mbr
        return Reader(mbr, _ONE_WORD_REACH if one_word else _REACH, self.calibration, shift)

    @property
    def _text_beam(self) -> float:
        """The lattice beam that is needed only to choose the words."""
        return self.reader.beam(self.lm_weight) if self.reader.mbr or self.rescore else 0.0

    @cached_property
    def rescorer(self) -> Rescorer | None:
        return Rescorer(self.language, self.rescore) if self.rescore else None

    def search_options(
        self, lattice_beam: float = 0.0, sentences: int = 1, weights: tuple[float, float] | None = None
    ) -> SearchOptions:
        """With its own LM weight and word penalty, or other ``weights``. Heavy ones widen the default beam."""
        lm_weight, word_penalty = weights or (self.lm_weight, self.word_penalty)
        beam, most = _LIMITS[size := bisect((_SMALL_NETWORK, _LARGE_NETWORK), self.network.size)]
        if not size and sentences > 1:
            beam = np.inf  # Even the worst word may be asked for.
        elif not size and _is_ngram(self.language):
            beam = _SMALL_NGRAM_BEAM
        beam *= max((lm_weight + abs(word_penalty) / 6) / 25, 1)
        limits = self.beam or beam, self.max_active or most, lattice_beam, sentences
        options = SearchOptions(lm_weight, word_penalty, *limits, looks_ahead=size > 0)
        return replace(options, margin=options.beam / 9, first_share=0.6) if size > 1 else options

    def beam_search(self, options: SearchOptions) -> Search:
        return self._rescored(BeamSearch(self.network, options))

    def _rescored(self, search: Search) -> Search:
        return RescoredSearch(search, self.rescorer) if self.rescorer else search

    def decoding(self, lattice_beam: float = 0.0, sentences: int = 1) -> Decoding:
        own = self.model.search(self.decoding_lexicon, self.language, self.lm_weight, self.word_penalty)
        search = self._rescored(own) if own else self.beam_search(self.search_options(lattice_beam, sentences))
        large = not own and self.network.size >= _LARGE_NETWORK
        return Decoding(self.pipeline, self.decoding_lexicon, search, self.upper_band, large)

    def search[T](
        self,
        corpus: CorpusLike,
        read: Callable[[Utterance, Hypotheses | None], T],
        lattice_beam: float = 0.0,
        sentences: int = 1,
        jobs: int | None = None,
    ) -> dict[str, T]:
        """``read`` of each utterance and its hypotheses, which are ``None`` if there is no path."""
        corpus = load_corpus(corpus)
        with parallel.using(jobs):
            decoding = self.decoding(lattice_beam, sentences)
            self._report_unspoken()
            return decoding.run(corpus, read)

    def _by_windows[T](
        self, corpus: CorpusLike, search: Callable[[Corpus], dict[str, T]], join: Callable[..., T], jobs: int | None
    ) -> dict[str, T]:
        with parallel.using(jobs):
            return by_windows(load_corpus(corpus), self.pipeline.frontend, self.language, search, join)

    def _report_unspoken(self) -> None:
        unspoken = np.array(self.network.unspoken, object)
        absent = self.decoding_lexicon.find(unspoken) < 0
        for words, reason in (
            (unspoken[absent], "have no pronunciation"),
            (unspoken[~absent], "need a phone unseen in training"),
        ):
            if len(words):
                _log.warning(f"{len(words)} words of the language {reason}, and cannot be recognised: {listing(words)}")


def load(path: PathLike) -> Recogniser:
    """Read a model file. Plugins that its front end uses must be loaded first, and behave as they did."""
    recogniser = archive.load(path, "model")
    if not isinstance(recogniser, Recogniser):
        raise archive.DamagedError(f"{path} is not an asrkit model")
    probing.check(replace(recogniser.pipeline, frontend=recogniser.frontend), recogniser.test_frontend)
    test_frontend = recogniser.test_frontend and probing.with_true_layouts(recogniser.test_frontend)
    return replace(recogniser, frontend=probing.with_true_layouts(recogniser.frontend), test_frontend=test_frontend)


def _is_ngram(language: WordAutomaton) -> bool:
    return len(language.backoff) == 1 or bool((language.backoff >= 0).any())


def _text(reader: Reader, utterance: Utterance, found: Hypotheses | None) -> str:
    return reader.text(found)
