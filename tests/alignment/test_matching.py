from difflib import SequenceMatcher

import numpy as np
import pytest

from asrkit.alignment.matching import Run, common_runs, sure_runs


def prose(rng, count):
    return list(map(str, rng.zipf(1.2, count) % 5000))


@pytest.mark.parametrize("seed", range(5))
def test_the_words_that_were_not_changed_are_found_at_their_own_places(seed):
    rng = np.random.default_rng(seed)
    text = prose(rng, 20_000)
    places = np.r_[15_000:16_000, 3000:3400, 3440:4000]
    changed = rng.random(len(places)) < 0.05
    changed[500:540] = True
    heard = [None if wrong else text[place] for place, wrong in zip(places, changed, strict=True)]
    runs = common_runs(heard, text, 5000)
    found = np.array([(at + step, place + step) for at, place, length in runs for step in range(length)])
    assert (np.diff(found[:, 0]) > 0).all()
    assert all(heard[at] == text[place] for at, place in found)
    assert (places[found[:, 0]] == found[:, 1]).sum() >= max(0.98 * (~changed).sum(), 0.995 * len(found))


def test_unrelated_texts_have_next_to_nothing_in_common():
    rng = np.random.default_rng(0)
    assert sum(run.length for run in common_runs(prose(rng, 3000), prose(rng, 3000), 5000)) < 30


def test_a_repeated_passage_is_matched_in_turn():
    verse = prose(np.random.default_rng(0), 30)
    assert common_runs([*verse, None, *verse], [*verse, "and", *verse], 100) == [Run(0, 0, 30), Run(31, 31, 30)]


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("abcde-ghijk", ["abcde", "ghijk"]),
        ("abcde--ghijk", ["abcde", "ghijk"]),
        ("abcdeghijk", ["abcd", "hijk"]),
        ("abc-ef-hijk", ["abc", "hijk"]),
        ("bcdefghijk", ["cdefghijk"]),
        ("abcijk", ["abc", "ijk"]),
    ],
)
def test_very_short_runs_and_words_beside_a_swallowed_one_are_not_trusted(heard, expected):
    text = "abcdefghijk"
    runs = [Run(*each) for each in SequenceMatcher(None, heard, text).get_matching_blocks()[:-1]]
    found = list(sure_runs(runs, len(heard), len(text)))
    assert [heard[at : at + n] for at, _, n in found] == [text[at : at + n] for _, at, n in found] == expected
