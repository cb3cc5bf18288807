"""Triphone trees on phones of one state, of which only A depends on its context."""

import numpy as np
import pytest

from tests.training.known import errors, fit, gaussians, self_loops, states_of

# B, D and G sound alike, and so do P, T and K. No list of phone classes is given.
MEANS = {
    "A": (0, 0, 0),
    "B": (9, 0, 0),
    "D": (9, 4, 0),
    "G": (9, 0, 4),
    "P": (-9, 0, 0),
    "T": (-9, 4, 0),
    "K": (-9, 0, 4),
}
SHIFT = np.array([0, -3, -3])


def spoken(words, shifted, copies=30):
    """A word is spelled by its phones. In the words ``shifted``, A is moved by ``SHIFT``."""
    rng = np.random.default_rng(0)

    def frames(word):
        means = [MEANS[phone[0]] + SHIFT * (phone[0] == "A" and word in shifted) for phone in word.split("-")]
        return np.repeat(means, 8, axis=0) + rng.normal(size=(8 * len(means), 3))

    return [(word, frames(word)) for word in words * copies]


@pytest.fixture
def grow(tmp_path):
    def run(examples, **options):
        words = sorted({word for word, _ in examples})
        (tmp_path / "lexicon").write_text("".join(f"{word} {word.replace('-', ' ')}\n" for word in words))
        return fit(examples, **{"lexicon": tmp_path / "lexicon", "units": "triphone", "leaves": 8} | options)

    return run


def words_with(neighbours, side="left"):
    """A between each neighbour and each of B and P, and words in which no A is heard."""
    words = [f"{near}-A-{far}" if side == "left" else f"{far}-A-{near}" for near in neighbours for far in "BP"]
    return [*words, *"BDGPTK"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_one_split_is_the_true_one_and_an_unheard_context_joins_those_that_sound_like_it(grow, side):
    words = words_with("BDPT", side)
    recogniser = grow(spoken(words, shifted=words[:4]))
    state = {near: states_of(recogniser, "A", **{"left": "B", "right": "B", side: near})[0] for near in "BDGPTK"}
    assert recogniser.summary()["states"] == 8
    assert state["B"] == state["D"] == state["G"] != state["P"] == state["T"] == state["K"]
    np.testing.assert_allclose(gaussians(recogniser).means[[state["B"], state["P"]]], [SHIFT, [0, 0, 0]], atol=0.15)
    np.testing.assert_allclose(self_loops(recogniser), 7 / 8, atol=0.01)


def test_a_context_with_too_few_frames_stays_tied(grow):
    def tied(copies):
        rare = spoken(["G-A-B"], shifted=["G-A-B"], copies=copies)
        recogniser = grow(spoken(words_with("BDPT"), shifted=[]) + rare)
        return states_of(recogniser, "A", "G", "B") in [states_of(recogniser, "A", near, "B") for near in "BDPT"]

    assert tied(3) and not tied(10)


def test_stress_variants_share_a_root_that_the_tree_can_split(grow):
    examples = spoken(["B-A0-P", "B-A1-P", "B", "P"], shifted=["B-A1-P"])
    shared, split = grow(examples, leaves=3), grow(examples, leaves=4)
    assert states_of(shared, "A0", "B", "P") == states_of(shared, "A1", "B", "P")
    assert errors(shared, examples) >= 20 and errors(split, examples) == 0


@pytest.mark.parametrize("rung", [{"lda": True}, {"adapt": "fmllr"}], ids=["lda", "fmllr"])
def test_later_rungs_grow_the_tree_to_its_full_size(grow, rung):
    words = words_with("BDPT")
    assert grow(spoken(words, shifted=words[:4]), **rung).summary()["states"] == 8
