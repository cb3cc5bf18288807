"""From a corpus and settings to a recogniser. Each step is cached under what it depends on, and nothing else."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from asrkit.adaptation.noise_adaptive import levelled, train_in_noise
from asrkit.chain import ChainLike
from asrkit.conditions import Noise, degrade
from asrkit.corpus import Corpus, CorpusLike, check_disjoint, load_corpus
from asrkit.errors import listing
from asrkit.frontends import Frontend, fit_frontend
from asrkit.language import Lexicon
from asrkit.multiband.recombination import WordRecombiner, list_sentences, one_stream
from asrkit.recogniser.bandwidth import typical_upper_band
from asrkit.recogniser.hearing import noise_rates
from asrkit.recogniser.probing import probed
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.settings import Settings
from asrkit.recogniser.tuning import DEFAULT_WEIGHTS, tune, tuning_system
from asrkit.recogniser.vocabulary import default_grammar, distinct_words, read_language, training_lexicon
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.training import Acoustics, Ladder
from asrkit.training.blocks import extract_blocks, frame_store
from asrkit.training.cutting import check_lengths, cut_long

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

    The decoder's weights are tuned on ``dev``. Without it, a tenth of the corpus is held out for that, and joins the
    rest for the last iterations. ``seed`` is for the conditions of ``train_on``. ``Cache(None)`` keeps nothing.
    """
    settings = (settings or Settings()).changed({"frontend": frontend, **options})
    corpus, cache = load_corpus(corpus), cache or Cache()
    transcripts = list(corpus.transcripts().values())
    check_lengths(corpus)
    if dev is not None:
        dev = load_corpus(dev)
        dev.transcripts()
        check_disjoint(corpus, dev, cache)
    with parallel.using(jobs):
        tuning_rate, *noise_at = noise_rates(settings, corpus, [settings.tune_on, *settings.train_on])
        copies = _copies(corpus, settings, seed, noise_at)
        rate = _model_rate(settings, copies)
        lexicon = training_lexicon(settings, transcripts, cache)
        words = distinct_words(chain.from_iterable(transcripts))
        grammar = settings.grammar or default_grammar(transcripts)
        language = read_language(settings.lm, grammar, words, cache)
        by_word = settings.recombination == "word"
        if by_word:
            list_sentences(language)
        fitted, tested = _frontends(settings, rate, corpus, copies, cache)
        settings.check_adaptation(fitted)

        given = settings.lm_weight, settings.word_penalty
        tunes = (settings.lm or grammar != "isolated") and None in given and not by_word
        parts = _hold_out(corpus) if tunes and dev is None else [corpus]
        modelled = [one_stream(fitted, index) for index in range(len(fitted.streams))] if by_word else [fitted]
        models = [_acoustics(parts, each, lexicon, settings, seed, noise_at, cache) for each in modelled]
        lm_weight, word_penalty = (
            own if value is None else value for value, own in zip(given, DEFAULT_WEIGHTS, strict=True)
        )
        recogniser = (partial(WordRecombiner, others=tuple(each[0] for each in models[1:])) if by_word else Recogniser)(
            frontend=fitted,
            test_frontend=tested,
            acoustics=models[0][0],
            adapt=settings.adapt,
            lexicon=lexicon,
            words=words,
            language=language,
            lm_weight=lm_weight,
            word_penalty=word_penalty,
            beam=settings.beam,
            max_active=settings.max_active,
            upper_band=typical_upper_band(copies, rate),
            weights=settings.weights,
        )
        if tunes and (held := dev or (parts[1] if len(parts) > 1 else None)):
            tuned, held = tuning_system(probed(recogniser, corpus), held, settings, seed, tuning_rate)
            lm_weight, word_penalty = cache.fetch("weights", (tuned, held, given), partial(tune, tuned, held, *given))
    if left_out := sorted({name for each in models for name in each[-1].left_out}):
        _log.warning(
            f"{len({name.split()[0] for name in left_out})} of {len(corpus)} training utterances were left out, wholly "
            f"or in part, as they are too short for their transcripts or cannot be aligned: {listing(left_out)}"
        )
    return probed(replace(recogniser, acoustics=models[0][-1], lm_weight=lm_weight, word_penalty=word_penalty), corpus)


def _frontends(
    settings: Settings, rate: int, corpus: Corpus, copies: list[Corpus], cache: Cache
) -> tuple[Frontend, Frontend | None]:
    """The fitted front end, and the test front end if there is one."""
    fitted = fit_frontend(Frontend.declared(settings.frontend, rate), corpus, copies, cache)
    if not settings.test_frontend:
        return settings.recombined(fitted), None
    tested = fit_frontend(Frontend.declared(settings.test_frontend, rate, fitted), corpus, copies, cache, fitted)
    return settings.recombined(fitted), settings.recombined(tested)


def _copies(corpus: Corpus, settings: Settings, seed: int, rates: list[int]) -> list[Corpus]:
    count = len(settings.train_on)
    return [
        degrade(corpus, condition, seed * count + index, "train", rate=rates[index])
        for index, condition in enumerate(settings.train_on)
    ]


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


def _acoustics(
    parts: list[Corpus],
    frontend: Frontend,
    lexicon: Lexicon,
    settings: Settings,
    seed: int,
    rates: list[int],
    cache: Cache,
) -> list[Acoustics]:
    """The model of ``parts[0]``; then, if there is a held-out part, that model refined on both."""
    frontends = [frontend if condition else frontend.for_training() for condition in settings.train_on]
    sources = [list(zip(frontends, _copies(part, settings, seed, rates), strict=True)) for part in parts]

    # For model-domain VTS, the ladder climbs without the noisy copies if it can. They refine its result.
    for_vts = any(stage.noise_adaptive for stage in settings.adapt)
    noisy = np.array([for_vts and any(isinstance(step, Noise) for step in chain) for chain in settings.train_on])
    later = noisy & ~noisy.all()
    climbed = [list(compress(part, ~later)) for part in sources]

    def make() -> list[Acoustics]:
        with frame_store(sum(copy.durations().sum() for part in sources for _, copy in part), cache) as store:
            cut = partial(cut_long, lexicon=lexicon, layouts=frontend.layouts, options=settings.training, store=store)
            blocks = cut([extract_blocks(part, store, cache) for part in climbed])
            blocks = levelled(blocks, frontend.layout, store) if for_vts else blocks
            ladder = Ladder(blocks, lexicon, frontend.layouts, settings.training, store)
            models = [ladder.climb(cache, (climbed, lexicon, for_vts))]
            models += [ladder.refine(models[0])] if len(parts) > 1 else []
            if noisy.any():
                noisy_sources = (list(compress(part, later)) for part in sources if later.any())
                blocks += cut([extract_blocks(part, store, cache) for part in noisy_sources])
                models[-1] = train_in_noise(models[-1], blocks, lexicon, frontend.layout, settings.adapt, store)
            return models

    return cache.fetch(
        "acoustics", (sources, lexicon, settings.training, settings.adapt if noisy.any() else for_vts), make
    )
