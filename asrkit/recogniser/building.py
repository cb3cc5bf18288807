"""From a corpus and settings to a recogniser. Each step is cached under what it depends on, and nothing else."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from asrkit.alignment.cutting import cut_long
from asrkit.chain import ChainLike
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, CorpusLike, check_disjoint
from asrkit.corpus.beside import load_transcribed
from asrkit.errors import listing
from asrkit.frontends import Frontend, fit_frontend
from asrkit.language.reading import normalised
from asrkit.language.spelling import distinct_words
from asrkit.lattice.rescoring import read_rescoring
from asrkit.recogniser.bandwidth import typical_upper_band
from asrkit.recogniser.rates import noise_rates
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.tuning import DEFAULT_WEIGHTS, tune, tuning_system
from asrkit.recogniser.vocabulary import default_grammar, language_lexicon, read_language, training_text
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.training import AcousticModel, TrainingSet

_log = logging.getLogger(__name__)


def train(
    corpus: CorpusLike,
    frontend: ChainLike | None = None,
    *,
    dev: CorpusLike | None = None,
    settings: Settings | None = None,
    seed: int = 0,
    cache: Cache | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Recogniser:
    """Train a recogniser. ``frontend`` and ``options`` are fields of :class:`Settings`, and override ``settings``.

    The decoder's weights and confidences are tuned on ``dev``. Without it, a tenth of the corpus is held out if the
    weights need that, and joins the rest for the last iterations.
    ``seed`` is for ``train_on`` and for a network. ``Cache(None)`` keeps nothing.
    """
    settings = (settings or Settings()).changed({"frontend": frontend, **options})
    corpus, cache = load_transcribed(corpus), cache or Cache()
    corpus.transcripts()
    if dev is not None:
        dev = load_transcribed(dev)
        dev.transcripts()
        check_disjoint(corpus, dev, cache)
    with parallel.using(jobs):
        text = training_text(settings, corpus, cache)
        corpus, lexicon, transcripts = text.corpus, text.lexicon, text.transcripts
        corpus = cut_long(corpus, lexicon, settings.training, settings.chain, cache)
        tuning_rate, *noise_at = noise_rates(settings, corpus, [settings.tune_on, *settings.train_on])
        copies = _copies(corpus, corpus, settings, seed, noise_at)
        rate = _model_rate(settings, copies)
        words = distinct_words(chain.from_iterable(transcripts))
        grammar = settings.grammar or default_grammar(transcripts)
        language = read_language(settings.lm, grammar, words, cache)
        rescore = read_rescoring(settings.rescore, language, cache)
        recombiner, given = settings.recombiner, (settings.lm_weight, settings.word_penalty)
        tunes = recombiner.tunes(language) and (settings.lm or grammar != "isolated") and None in given
        fitted, tested = _frontends(settings, rate, corpus, copies, cache)
        settings.check_adaptation(fitted)

        parts = _hold_out(corpus) if tunes and dev is None else [corpus]
        drawn = partial(_drawn, corpus, settings, seed, noise_at)
        degraded = [drawn(part, 0) for part in parts] if parts[1:] else [copies]
        data = TrainingSet(degraded, settings.train_on, fitted, lexicon, settings.training, cache, parts, drawn, seed)
        trained = [_models(replace(data, frontend=each), settings) for each in recombiner.modelled(fitted)]
        models = [recombiner.joined(each) for each in zip(*trained, strict=True)]
        lm_weight, word_penalty = (
            own if value is None else value for value, own in zip(given, DEFAULT_WEIGHTS, strict=True)
        )
        recogniser = Recogniser(
            frontend=fitted,
            test_frontend=tested,
            model=models[0],
            adapt=settings.adapt,
            lexicon=language_lexicon(lexicon, language, cache),
            words=words,
            language=language,
            lm_weight=lm_weight,
            word_penalty=word_penalty,
            beam=settings.beam,
            max_active=settings.max_active,
            upper_band=typical_upper_band(copies, rate),
            weights=settings.weights,
            mbr=settings.mbr,
            rescore=rescore,
        )
        chosen = {}
        if recombiner.tunes(language) and (held := dev or (parts[1] if len(parts) > 1 else None)):
            given = given if tunes else (lm_weight, word_penalty)  # Then only the confidences are calibrated.
            held = text.reference(normalised(held, settings.text_steps if dev else None), language)
            tuned, held = tuning_system(recogniser.probed(corpus), held, dev or corpus, settings, seed, tuning_rate)
            chosen = cache.fetch("weights", (tuned, held, given), partial(tune, tuned, held, *given))
    if left_out := sorted(set(models[-1].left_out)):
        _log.warning(
            f"{len({name.split()[0] for name in left_out})} of {len(corpus)} training utterances were left out, wholly "
            f"or in part, as they are too short for their transcripts or cannot be aligned: {listing(left_out)}"
        )
    return replace(recogniser, model=models[-1], **chosen).probed(corpus)


def _frontends(
    settings: Settings, rate: int, corpus: Corpus, copies: list[Corpus], cache: Cache
) -> tuple[Frontend, Frontend | None]:
    """The fitted front end, and the test front end if there is one."""
    fitted = fit_frontend(Frontend.declared(settings.chain, rate), corpus, copies, cache)
    if not settings.test_frontend:
        return settings.recombiner.frontend(fitted), None
    tested = fit_frontend(Frontend.declared(settings.test_frontend, rate, fitted), corpus, copies, cache, fitted)
    return settings.recombiner.frontend(fitted), settings.recombiner.frontend(tested)


def _copies(part: Corpus, whole: Corpus, settings: Settings, seed: int, rates: list[int]) -> list[Corpus]:
    """A ``part`` of the training corpus under each condition. Talkers are drawn from the ``whole``."""
    count = len(settings.train_on)
    return [
        degrade(part, condition, seed * count + index, "train", rate=rates[index], among=whole)
        for index, condition in enumerate(settings.train_on)
    ]


def _drawn(whole: Corpus, settings: Settings, seed: int, rates: list[int], part: Corpus, number: int) -> list[Corpus]:
    return _copies(part, whole, settings, seed + (number << 20), rates)


def _model_rate(settings: Settings, copies: list[Corpus]) -> int:
    rates = np.concatenate([copy.rates() for copy in copies])
    settings.check(int(rates.min()))
    rate = settings.model_rate(int(rates.min()))
    if rate > rates.min():
        _log.warning(f"{(rates < rate).sum()} training utterances have a lower sample rate than the model's {rate} Hz")
    elif rate < settings.model_rate(int(copies[0].rates().max())) and rate == copies[0].rates().min():
        _log.warning(
            f"the training audio has several sample rates, so the model works at the lowest: {rate} Hz, "
            f"that of {(rates == rate).sum()} of {len(rates)} utterances. Set rate to choose another"
        )
    return rate


def _hold_out(corpus: Corpus) -> list[Corpus]:
    """[the rest, the held-out part], or just [the corpus]. A small vocabulary stays whole in the rest."""
    rest, held = corpus.hold_out()
    counts = Counter(word for utterance in rest for word in utterance.words or ())
    if len(counts) < 500:
        familiar = [all(counts[word] for word in utterance.words or ()) for utterance in held]
        rest = corpus.with_utterances([*rest, *held.subset(np.flatnonzero(np.logical_not(familiar)))])
        held = held.subset(np.flatnonzero(familiar))
    return [rest, held] if held else [corpus]


def _models(data: TrainingSet, settings: Settings) -> Sequence[AcousticModel]:
    """The model of the first part; then, if there is a held-out part, that model refined on both."""
    own = next(filter(None, (stage.train(data) for stage in settings.adapt)), None)
    return own or settings.acoustic_stage.train(data)
