"""Whole-word models to and from hmmlearn, with equal scores.

hmmlearn's paths end in any state, at no cost. Ours end by leaving a word's last state, and silence is optional around
the word. So an exported model is a :class:`FiniteGMMHMM`, and an imported word has a pronunciation for each state
that it may end in: the states before that one, then a copy of it whose way out is free.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from asrkit.chain import Chain
from asrkit.corpus import Corpus, CorpusLike
from asrkit.corpus.features.source import FeatureSource, as_matrix
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import FeatureStage, Frontend
from asrkit.gmm import Mixtures
from asrkit.hmm import SILENCE, GmmHmm, Hmm, Pronunciations, Tying, align, build_graphs
from asrkit.language import Lexicon, isolated_words
from asrkit.recogniser.extraction import FrontendLike, ready_frontend
from asrkit.recogniser.recogniser import Recogniser
from asrkit.recogniser.settings import Settings
from asrkit.training import GaussianModel

_NEVER = 1e-300  # For a self-loop that hmmlearn has trained away.
_NO_UPPER_BAND = -150.0


class _State(NamedTuple):
    """A state's Gaussians, and the weights of its self-loop, of its step to the next state, and of ending the word."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    loop: float
    step: float
    end: float


def word_scores(recogniser: Recogniser, features: Any, *, viterbi: bool = False) -> dict[str, float]:
    """Each word's log likelihood for one utterance's (frames, columns): over all paths, or on the best."""
    model, words = _plain_model(recogniser), recogniser.words
    frames = FeatureSource(as_matrix(features, "the utterance")).values("the utterance")
    if frames.shape[1] != model.packed.columns[-1]:
        raise AsrkitError(f"the features have {frames.shape[1]} columns, and the model {model.packed.columns[-1]}")
    graphs = build_graphs([[word] for word in words], Pronunciations(recogniser.lexicon, model.hmm))
    starts = len(frames) * np.arange(len(words) + 1)
    scores = align(model, np.tile(frames, (len(words), 1)), starts, graphs, soft=not viterbi, beam=1e30).log_likelihoods
    return dict(zip(words, scores.tolist(), strict=True))


def to_hmmlearn(recogniser: Recogniser, *, silence: bool = True) -> dict[str, Any]:
    """A ``GMMHMM`` for each word. Its ``score`` and ``decode`` equal :func:`word_scores`, if it keeps ``silence``."""
    model = _plain_model(recogniser)
    pause = _states(model, [SILENCE]) if silence and model.tying.lengths[SILENCE] else []
    models = {}
    for word, variants in Pronunciations(recogniser.lexicon, model.hmm).variants(recogniser.words).items():
        names = [model.hmm.phones[phone - 1] for phones in variants for phone in phones]
        if (
            not names
            or len(names) > len(variants)
            or any(word not in (name, name.rpartition("#")[0]) for name in names)
        ):
            raise AsrkitError(f"only whole-word models convert, and '{word}' is made of phones. Train with word units")
        models[word] = _exported(_states(model, [phone for (phone,) in variants]), pause)
    return models


def from_hmmlearn(
    models: Mapping[Any, Any],
    frontend: FrontendLike = "precomputed",
    *,
    rate: int = 16000,
    train: CorpusLike | None = None,
    must_finish: bool = False,
) -> Recogniser:
    """A recogniser of isolated words from each word's left-to-right ``GMMHMM`` or ``GaussianHMM``.

    ``frontend`` makes their features: a recogniser's, or a chain, which is fitted on ``train`` or else takes audio at
    ``rate``. ``must_finish`` allows only the paths that reach a word's last state.
    """
    parts = {str(word): _imported(str(word), hmm, must_finish) for word, hmm in models.items()}
    if not parts or len({word.casefold() for word in parts if word.split() == [word]}) < len(models):
        raise AsrkitError(f"give a model for each word, with no spaces or repeats, not for: {listing(parts) or 'none'}")
    widths = {states[0].means.shape[1]: word for word, (states, _) in parts.items()}
    if len(widths) > 1:
        raise AsrkitError(f"the models take different features: {listing(f'{w} has {n}' for n, w in widths.items())}")
    pause, *others = (one for _, pauses in parts.values() for one in pauses)
    if not all(_alike(pause, other) for other in others):
        raise AsrkitError("the models' silence states differ, and a recogniser has one. Export with silence=False")
    lexicon, model = _assembled({word: states for word, (states, _) in parts.items()}, pause)
    return Recogniser(
        frontend=_frontend(frontend, rate, train),
        model=GaussianModel(model),
        adapt=Chain(),
        lexicon=lexicon,
        words=list(parts),
        language=isolated_words(parts),
        lm_weight=1.0,
        word_penalty=0.0,
        beam=1e30,
        max_active=None,
        upper_band=_NO_UPPER_BAND,
    )


def _plain_model(recogniser: Recogniser) -> GmmHmm:
    model = recogniser.model
    if not isinstance(model, GaussianModel):
        kind = "several streams" if model.parts() else "other emissions than Gaussians"
        raise AsrkitError(f"a model with {kind} has no equal in hmmlearn. Train without that")
    extras = {"lda": model.projection, "adapt": recogniser.adapt, "several streams": len(model.gmm.streams) > 1}
    for name, used in extras.items():
        if used:
            raise AsrkitError(f"a model with {name} has no equal in hmmlearn. Train without that")
    return model.gmm


def _states(model: GmmHmm, phones: list[int]) -> list[_State]:
    """The states of the longest of ``phones``. Each of the others is a shorter way through them."""
    rows = [row[row >= 0] for row in model.tying.lookup(np.array([[phone, 0, 0, 0] for phone in phones]))]
    ends, mixtures = {len(row) - 1: model.hmm.leaving[row[-1]] for row in rows}, model.streams[0]
    states = []
    for index, state in enumerate(max(rows, key=len)):
        own = slice(*mixtures.first[state : state + 2])
        gaussians = mixtures.weights[own], mixtures.means[own], mixtures.variances[own]
        step = model.hmm.leaving[state] * (index < max(ends))
        states.append(_State(*gaussians, model.hmm.self_loops[state], step, ends.get(index, 0.0)))
    return states


def _weights(word: list[_State], pause: list[_State]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights of starting, stepping and ending, in the row of states pause + word + pause."""
    loop, step, end = np.array([(state.loop, state.step, state.end) for state in [*pause, *word, *pause]], float).T
    start, steps, first = np.zeros(len(end)), np.diag(loop) + np.diag(step[:-1], 1), len(pause)
    start[[0, first]] = 1
    if pause:
        steps[first - 1, first], end[:first] = end[first - 1], 0
        steps[first:-first, -first] = end[first:-first]
    return start, steps, end


def _exported(word: list[_State], pause: list[_State]) -> Any:
    try:
        from asrkit.recogniser.finite_hmm import FiniteGMMHMM
    except ImportError:
        raise AsrkitError("this needs hmmlearn. Install it with: pip install hmmlearn") from None
    states = [*pause, *word, *pause]
    size = max(len(state.weights) for state in states)
    hmm = FiniteGMMHMM.from_weights(*_weights(word, pause), size, len(pause))
    # hmmlearn's mixtures are all one size, so a smaller one repeats Gaussians, which share their weight.
    picks = [(state, np.arange(size) % len(state.weights)) for state in states]
    hmm.weights_ = np.array([(state.weights / np.bincount(pick))[pick] for state, pick in picks], float)
    hmm.means_ = np.array([state.means[pick] for state, pick in picks], float)
    hmm.covars_ = np.array([state.variances[pick] for state, pick in picks], float)
    hmm.n_features = hmm.means_.shape[2]
    return hmm


def _imported(word: str, hmm: Any, must_finish: bool) -> tuple[list[_State], list[list[_State]]]:
    """A word's states, and those of the pauses before and after it."""
    name = f"the model of '{word}'"
    try:
        weights, means, variances = _gaussians(hmm, name)
        start = np.asarray(hmm.startprob_, float).reshape(len(means)) * getattr(hmm, "start_total_", 1)
        steps = np.asarray(hmm.transmat_, float).reshape(len(means), len(means))
    except (AttributeError, ValueError, TypeError) as error:
        raise AsrkitError(f"{name} is not a trained GMMHMM or GaussianHMM: {error}") from None
    steps = steps * np.reshape(getattr(hmm, "step_totals_", 1), (-1, 1))
    end, quiet = np.array(getattr(hmm, "end_weights_", np.ones(len(means)))), getattr(hmm, "silence_states_", 0)
    loop, step, last = np.maximum(np.diag(steps), _NEVER), np.append(np.diag(steps, 1), 0), len(means) - quiet
    states = []
    for k, used in enumerate(weights != 0):
        gaussians = weights[k, used], means[k, used], variances[k, used]
        if not (used.any() and all(np.isfinite(part).all() for part in (*gaussians, steps[k], start))):
            raise AsrkitError(f"{name} has NaN or no Gaussians in state {k}. Train it again, with fewer Gaussians")
        if min(gaussians[0].min(), gaussians[2].min()) <= 0:
            raise AsrkitError(f"{name} has a weight or variance of 0 or less in state {k}. Floor its covars_")
        onward, out = (0, step[k]) if k == quiet - 1 else (step[k] * (k != last - 1), end[k])
        states.append(_State(*gaussians, loop[k], onward, out))
    own, pauses = states[quiet:last], [states[:quiet], states[last:]]
    _require_left_to_right(name, start, steps, own, pauses[0])
    if must_finish:
        own = [*(state._replace(end=0.0) for state in own[:-1]), own[-1]]
    return own, pauses


def _gaussians(hmm: Any, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights (states, mixtures), then means and variances (states, mixtures, columns)."""
    means, covars = np.asarray(hmm.means_, float), np.asarray(hmm.covars_, float)
    weights: np.ndarray
    if means.ndim == 2:  # A GaussianHMM, which shows its covariances in full, and spherical ones perhaps repeated.
        states, columns = means.shape
        means, weights = means[:, None], np.ones((states, 1))
        covars = covars.reshape(states, -1, columns, columns)[:, :1]
    else:
        weights = np.asarray(hmm.weights_, float).reshape(means.shape[:2])
        covars = {"spherical": covars[..., None], "tied": covars[:, None]}.get(hmm.covariance_type, covars)
    if covars.ndim == 4:
        if (np.abs(np.triu(covars, 1)) > 0).any():
            raise AsrkitError(f"{name} has {hmm.covariance_type} covariances. Train it with covariance_type='diag'")
        covars = np.diagonal(covars, axis1=2, axis2=3)
    return weights, means, np.broadcast_to(covars, means.shape)


def _require_left_to_right(
    name: str, start: np.ndarray, steps: np.ndarray, word: list[_State], pause: list[_State]
) -> None:
    own_start, own_steps, _ = _weights(word, pause)
    remedy = "A word starts in state 0, and each state loops or steps to the next: set startprob_ and transmat_ so"
    if not np.allclose(start, own_start, rtol=0, atol=1e-9):
        raise AsrkitError(f"{name} can start in state {np.argmax(start - own_start)}. {remedy}")
    for source, target in np.argwhere((np.abs(steps - own_steps) > 1e-9) | (steps < 0) | (steps > 1 + 1e-9)):
        kind = "goes back" if target < source else "skips" if target > source + 1 else "has no valid probability"
        raise AsrkitError(f"{name} {kind} from state {source} to {target}. {remedy}")
    for index, state in enumerate(word[:-1]):
        if not state.step:
            raise AsrkitError(f"{name} never leaves state {index}. Train it with fewer states")


def _alike(one: list[_State], other: list[_State]) -> bool:
    """Whether two pauses are the same, however their mixtures were padded."""

    def numbers(states: list[_State]) -> np.ndarray:
        parts = [(s.weights @ s.means, s.weights @ s.variances, [s.loop, s.step, s.end]) for s in states]
        return np.concatenate([[], *(part for group in parts for part in group)])

    return len(one) == len(other) and np.allclose(numbers(one), numbers(other))


def _assembled(words: dict[str, list[_State]], pause: list[_State]) -> tuple[Lexicon, GmmHmm]:
    kept: list[tuple[_State, float]] = []  # Each of the model's states, with the weight of leaving it.

    def add(states: list[_State]) -> list[list[int]]:
        ways: list[list[int]] = []
        before: list[int] = []
        for state in states:
            if state.end:
                ways.append([*before, len(kept)])
                kept.append((state, state.end))
            if state.step:
                before.append(len(kept))
                kept.append((state, state.step))
        return ways

    ways = {(word, f"{word}#{len(way)}"): way for word, states in words.items() for way in add(states)}
    lexicon, rows = Lexicon.from_entries(ways), {phone: way for (_, phone), way in ways.items()}
    phones = [next(iter(add(pause)), []), *(rows[phone] for phone in lexicon.phones)]
    longest = max(map(len, phones))
    roots = np.array([row + [-1] * (longest - len(row)) for row in phones], np.int32)
    leaves = np.array([(-1, state, 0, 0) for state in range(len(kept))], np.int32)
    tying = Tying(roots, np.zeros(len(roots), np.int32), leaves, np.zeros((0, max(len(roots), 4)), bool))
    first = np.cumsum([0, *(len(state.weights) for state, _ in kept)], dtype=np.int32)
    mixtures = Mixtures(first, *(np.concatenate([state[part] for state, _ in kept]) for part in range(3)))
    loop, leave = np.minimum([(state.loop, out) for state, out in kept], 1).T
    return lexicon, GmmHmm(Hmm(lexicon.phones, tying, loop, leave), (mixtures,))


def _frontend(frontend: FrontendLike, rate: int, train: CorpusLike | None) -> Frontend:
    if train is not None or isinstance(frontend, Frontend | Recogniser):
        return ready_frontend(frontend, train, Corpus([]))
    plan = Frontend.plan(Settings.from_options({"frontend": frontend}).chain, rate)
    for stage in plan.streams[0]:
        learns = type(stage).fit is not FeatureStage.fit and getattr(stage, "scope", None) != "utterance"
        stage.require(stage.replaces_audio or not learns, "it learns from training audio. Give that as train")
    return plan
