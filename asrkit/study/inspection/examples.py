"""The report's scenes: a few utterances on which a system and its rival differ most."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from asrkit.errors import AsrkitError
from asrkit.runtime import progress
from asrkit.study.inspection.scene import LONGEST, render, scene_html
from asrkit.study.inspection.subject import Subject
from asrkit.study.run.combinations import combinations
from asrkit.study.run.results import Results
from asrkit.study.run.system import System
from asrkit.study.verdict.findings import leading_systems

EXAMPLES = 3
MOST_BYTES = 1_500_000


class Pair(NamedTuple):
    """A user's system, and its best rival on a test set."""

    system: str
    rival: str
    test: str


class Example(NamedTuple):
    """``lead`` is the rival's errors less the system's."""

    pair: Pair
    condition: str
    id: str
    lead: int


def examples_html(results: Results) -> str:
    """Nothing if the systems never differ. The recognisers come from the cache, or else are trained again."""
    leaders = [(system, test) for test in results.tests for system in leading_systems(results, test)]
    pairs: dict[object, Pair] = {}  # Two systems may be each other's rivals.
    for system, test in leaders[: 2 * EXAMPLES]:
        if system not in combinations(results.study) and (rival := results.best_rival(system, test=test)):
            pairs.setdefault((frozenset([system, rival]), test), Pair(system, rival, test))
    shown: list[tuple[Example, str, str]] = []
    systems: dict[tuple[str, str], System] = {}
    for example in choose_examples(results, list(pairs.values())):
        (system, rival, test), scene, failure = example.pair, "", ""
        subject = Subject(
            results.study, results.split, results.cache, test, example.id, results.study.seeds[0], systems
        )
        try:
            with progress.held_warnings():  # The study has given them all.
                scene = scene_html(subject, example.condition, [system, rival], compact=True)
        except AsrkitError as error:  # A picture is not worth the report.
            failure = str(error)
        if sum(len(each[1]) for each in shown) + len(scene) <= MOST_BYTES:
            shown.append((example, scene, failure))
    return render("examples.html", examples=shown, results=results) if shown else ""


def choose_examples(results: Results, pairs: Sequence[Pair]) -> list[Example]:
    """Different utterances, taken in turn from each pair."""
    chosen: dict[tuple[str, str], Example] = {}
    for row in zip_longest(*(_candidates(results, pair) for pair in pairs[:EXAMPLES])):
        for example in filter(None, row):
            chosen.setdefault((example.pair.test, example.id), example)
            if len(chosen) == EXAMPLES:
                return list(chosen.values())
    return list(chosen.values())


def _candidates(results: Results, pair: Pair) -> Iterator[Example]:
    """The system's greatest wins and its greatest losses in turn, so that neither side is hidden.

    Utterances that can be shown whole come first. Among equals, so do the conditions that lean most the same way.
    """
    corpus, ranked = results.split.whole.tests[pair.test], []
    too_long = {each.id for each, seconds in zip(corpus, corpus.durations(), strict=True) if seconds > LONGEST}
    measure = next((each for each in results.study.error_rates if each != "per"), "wer")
    for condition in results.conditions:
        own, rivals = (results.score(name, condition, test=pair.test, measure=measure) for name in pair[:2])
        lean = rivals.errors - own.errors
        for one, other in zip(own.utterances[: len(corpus)], rivals.utterances, strict=False):  # The first seed's.
            if lead := other.errors - one.errors:
                rank = one.id in too_long, -abs(lead), -lean if lead > 0 else lean
                ranked.append((rank, Example(pair, condition, one.id, lead)))
    ranked.sort(key=lambda each: each[0])
    wins, losses = ([each for _, each in ranked if sign * each.lead > 0] for sign in (1, -1))
    sides = (wins, losses) if ranked and ranked[0][1].lead > 0 else (losses, wins)
    return (each for row in zip_longest(*sides) for each in row if each)
